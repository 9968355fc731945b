"""Does a PDDL problem mean the same as a reference? Every True and False rests on a proof; the rest is None."""

from pytest_plannerbench.equivalence.comparison import Verdict, compare_problems
from pytest_plannerbench.equivalence.graphs import ProblemGraph, SceneGraph
from pytest_plannerbench.equivalence.oracle import Oracle
from pytest_plannerbench.equivalence.oracles.check import check_oracle
from pytest_plannerbench.equivalence.oracles.registry import register_oracle
from pytest_plannerbench.equivalence.reduced import ReducedNode, ReducedProblemGraph, ReducedSceneGraph

__all__ = [
    "Oracle",
    "ProblemGraph",
    "ReducedNode",
    "ReducedProblemGraph",
    "ReducedSceneGraph",
    "SceneGraph",
    "Verdict",
    "check_oracle",
    "compare_problems",
    "register_oracle",
]
