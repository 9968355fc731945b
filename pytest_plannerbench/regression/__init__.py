"""Whether a planner has got worse, and since when: baselines, the gate's rule and its reruns, `compare`, `bisect`."""
