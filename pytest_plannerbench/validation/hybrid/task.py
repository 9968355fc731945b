"""Splits a hybrid task into what the ordinary validator checks at instants, and what must be followed through time."""

from msgspec.structs import replace

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.validation.explanation import show
from pytest_plannerbench.validation.hybrid.grounding import Continuity
from pytest_plannerbench.validation.schemas import Variables, quantified_parts
from pytest_plannerbench.validation.verdict import CannotJudge


class HybridTask:
    """A task with processes, events, continuous effects or global constraints.

    domain, problem: the task without the conditions below.
    over_all: for each durative action, its `over all` condition.
    constraints: the conditions that hold at all times, each with the words that name it.
    """

    def __init__(self, domain: m.Domain, problem: m.Problem) -> None:
        if any(event.variables for event in domain.events):
            raise CannotJudge(":vars in an event")
        self.continuity = Continuity(domain)
        self.over_all: dict[str, m.Condition] = {}
        self.constraints = [(f"the constraint '{each.name}'", each.condition) for each in domain.global_constraints]
        actions = {name: self._without_invariant(action) for name, action in domain.actions.items()}
        self.domain = replace(domain, actions=actions, constraints=self._discrete_constraints(domain.constraints))
        self.problem = replace(problem, constraints=self._discrete_constraints(problem.constraints))

    def _without_invariant(self, action: m.Action | m.DurativeAction) -> m.Action | m.DurativeAction:
        if isinstance(action, m.Action):
            return action
        self.over_all[action.name] = action.over_all
        preferences = []
        for variables, part in quantified_parts(action.over_all):
            if isinstance(part, m.Preference):
                preferences.append(_for_all(variables, part))
        if self.continuity.affects(*preferences, *(effect.if_over_all for effect in action.end_effects)):
            raise CannotJudge("over-all preferences or effect conditions on values that change continuously")
        return replace(action, over_all=m.conjoin(*preferences))

    def _discrete_constraints(self, constraints: m.Condition) -> m.Condition:
        """The PDDL3 constraints that need only the states at instants. A hard `always` can be followed through time."""
        discrete = []
        for variables, part in quantified_parts(constraints):
            modals = [node for node in m.walk(part) if isinstance(node, m.Modal) and node.operator != "at end"]
            if not self.continuity.affects(*modals):
                discrete.append(_for_all(variables, part))
            elif isinstance(part, m.Modal) and part.operator == "always":
                self.constraints.append((f"the constraint {show(part, {})}", _for_all(variables, part.parts[0])))
            else:
                raise CannotJudge(
                    "PDDL3 preferences, or operators other than always, on values that change continuously"
                )
        return m.conjoin(*discrete)


def _for_all(variables: Variables, condition: m.Condition) -> m.Condition:
    return m.Forall(variables, condition) if variables else condition
