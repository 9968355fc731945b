"""Setting up a place to work: a starter experiment, benchmarks, planners and the wizard."""
