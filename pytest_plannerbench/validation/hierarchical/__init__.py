"""Does a hierarchical plan's decomposition hold? The rules are in docs/hierarchical.md.

The steps themselves are run as those of any other plan. `tree` joins the plan's lines to a tree, `matching` searches
for a `pairing` of the subtasks on each line with those of its method, and `placement` finds each method a state in
which its `preconditions` hold, among those that `history` goes through. Nothing recurses, since a tree can be as deep
as the plan is long.
"""

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.plans import Plan
from pytest_plannerbench.validation.hierarchical.history import History
from pytest_plannerbench.validation.hierarchical.matching import Matcher
from pytest_plannerbench.validation.hierarchical.placement import Placement
from pytest_plannerbench.validation.hierarchical.tree import build_tree
from pytest_plannerbench.validation.verdict import CannotJudge


class DecompositionCheck:
    """The checks on one plan's decomposition. Each raises `Invalid` or `CannotJudge`.

    Making it checks all that does not depend on a state. `check_preconditions` does the rest, and is to be called
    once the steps are known to be executable.
    """

    def __init__(self, domain: m.Domain, problem: m.Problem, plan: Plan) -> None:
        if problem.htn is None:
            raise CannotJudge("a hierarchical domain with a problem that has no (:htn ...)")
        _refuse_unsupported(domain, problem)
        if plan.decomposition is None:
            raise CannotJudge(
                "a hierarchical plan without its decomposition. It needs the format of IPC 2020: '==>', the steps with "
                "their ids, 'root ID ...', and a line 'ID TASK -> METHOD ID ...' for each compound task"
            )
        self._history = History(domain, problem, plan.steps)
        nodes = build_tree(domain, problem.htn, plan.steps, plan.decomposition)
        self._root = nodes[0]
        self._matcher = Matcher(self._history.state, len(nodes) + len(plan.steps))
        for node in nodes:
            self._matcher.check(node)

    def check_preconditions(self) -> None:
        Placement(self._history, self._matcher).check(self._root)


def _refuse_unsupported(domain: m.Domain, problem: m.Problem) -> None:
    for action in domain.actions.values():
        if isinstance(action, m.DurativeAction):
            raise CannotJudge("durative actions in a hierarchical task")
        if action.variables:
            raise CannotJudge(":vars in a hierarchical task")
    if problem.timed:
        raise CannotJudge("timed initial literals in a hierarchical task")
