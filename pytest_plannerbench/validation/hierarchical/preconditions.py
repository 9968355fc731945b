"""A method's constraints and precondition, compiled once for all of its uses in a plan."""

from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import MAX_VARIABLES
from pytest_plannerbench.pddl.hddl.declarations import terms_in
from pytest_plannerbench.pddl.hddl.model import Method
from pytest_plannerbench.validation.evaluation import Compiler, Env
from pytest_plannerbench.validation.explanation import show, why_not
from pytest_plannerbench.validation.hierarchical.pairing import Binding
from pytest_plannerbench.validation.state import State
from pytest_plannerbench.validation.verdict import CannotJudge


class MethodCondition:
    """What a method asks of a state.

    A plan shows only the parameters that the task or a subtask mentions. Any objects will do for the others, as long
    as they meet the constraints and the precondition together.
    """

    def __init__(self, state: State, method: Method) -> None:
        self._state = state
        self._method = method
        network = method.network
        shown = {term for task in (method.task, *network.tasks) for term in task.args}
        self._shown = [parameter.name for parameter in network.parameters if parameter.name in shown]
        hidden = [parameter for parameter in network.parameters if parameter.name not in shown]
        # A method with a parameter that no object can take does not exist, even if nothing mentions the parameter.
        self.without_objects = [parameter for parameter in hidden if not state.members(parameter.types)]
        both = m.conjoin(network.constraints, method.precondition)
        mentioned = set(terms_in(both))
        self._hidden = tuple(parameter for parameter in hidden if parameter.name in mentioned)
        if len(self._hidden) > MAX_VARIABLES:
            raise CannotJudge(f"a method with over {MAX_VARIABLES} parameters that a plan does not show")
        self.is_trivial = both == m.TRUE
        self._compiler = Compiler(state, self._shown)
        self.holds = self._compiler.test(self._for_some_objects(both))
        self.constraints_hold = self._compiler.test(self._for_some_objects(network.constraints))

    def environment(self, binding: Binding) -> Env:
        return self._compiler.environment([binding[name] for name in self._shown])

    def why_constraints_fail(self, binding: Binding) -> str:
        return self._why_not(self._method.network.constraints, binding)

    def why_precondition_fails(self, binding: Binding) -> str:
        """The part of the precondition that is false in the current state."""
        return self._why_not(m.conjoin(self._method.network.constraints, self._method.precondition), binding)

    def _for_some_objects(self, condition: m.Condition) -> m.Condition:
        mentioned = set(terms_in(condition))
        variables = tuple(parameter for parameter in self._hidden if parameter.name in mentioned)
        return m.Exists(variables, condition) if variables else condition

    def _why_not(self, condition: m.Condition, binding: Binding) -> str:
        """Names a part that is false whatever the hidden parameters are, or else the parts that mention them."""
        known = []
        open_parts = []
        for part in m.conjuncts(condition):
            if self._for_some_objects(part) is part:
                known.append(part)
            else:
                open_parts.append(part)
        compiler = Compiler(self._state, binding)
        known_hold = compiler.test(m.conjoin(*known))
        if not known_hold(compiler.environment(list(binding.values()))):
            return why_not(self._state, m.conjoin(*known), binding)
        return f"{show(self._for_some_objects(m.conjoin(*open_parts)), binding)} is false"
