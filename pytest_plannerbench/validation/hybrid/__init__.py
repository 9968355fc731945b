"""Plans for PDDL+, where the world also changes between the steps. The rules are in docs/hybrid.md.

`grounding` turns the processes, events and invariants into `terms` over the fluents that change continuously, and
`instances` keeps those up to date. `simulation` applies the steps and fires the events. Time passes either in
`stepping`, or in `continuous`, where a `flow` is solved in `polynomials` or else by `integration`. `approximation`
holds all that is not exact, and `trials` runs a plan often enough to know that the error does not matter.
"""

from pytest_plannerbench.validation.hybrid.trials import run_hybrid_plan

__all__ = ["run_hybrid_plan"]
