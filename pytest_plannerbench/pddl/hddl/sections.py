"""Reads the sections `:task` and `:method` of a domain, and `:htn` of a problem."""

from collections.abc import Iterator

from msgspec.structs import replace

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.pddl import actions, formulas
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import Scope, Unsupported
from pytest_plannerbench.pddl.hddl.declarations import Signatures, check_condition, check_types, terms_in
from pytest_plannerbench.pddl.hddl.model import Method, Methods, Network
from pytest_plannerbench.pddl.hddl.networks import NETWORK_KEYS, read_network, read_task
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt, expected

_TASK_KEYS = (":parameters", ":precondition", ":effect")
_METHOD_KEYS = (":task", ":precondition", ":effect", *NETWORK_KEYS)


def with_methods(domain: m.Domain, sections: list[Form]) -> m.Domain:
    """The domain with the compound tasks and methods among its sections, or with the reason why it cannot have them."""
    try:
        tasks = _compound_tasks(domain, sections)
        signatures = _signatures(domain, tasks)
        methods: dict[str, dict[str, Method]] = {name: {} for name in tasks}
        for section in _called(":method", sections):
            method = _method(section, domain, tasks, signatures)
            if method.name in methods[method.task.name]:
                raise FormError(section, f"two methods of one task are called '{excerpt(method.name)}'. Rename one")
            methods[method.task.name][method.name] = method
    except Unsupported as feature:
        return replace(domain, unsupported=(*domain.unsupported, str(feature)))
    return replace(domain, htn=Methods(tasks, methods))


def with_network(domain: m.Domain, problem: m.Problem, sections: list[Form]) -> m.Problem:
    """The problem with the initial task network among its sections, or with the reason why it cannot have it."""
    found = _called(":htn", sections)
    if len(found) > 1:
        raise FormError(found[1], "expected one section (:htn ...), found a second. Join them")
    methods_are_unread = domain.htn is None and m.HIERARCHY in domain.unsupported
    if not found or methods_are_unread:
        return problem
    section = found[0]
    fields = actions.fields(section, 1, NETWORK_KEYS)
    parameters, scope = Scope(domain.functions).bind(fields[":parameters"], section)
    check_types(parameters, domain, section)
    signatures = _signatures(domain, domain.htn.tasks if domain.htn else {})
    try:
        network = read_network(fields, section, parameters, scope, signatures)
    except Unsupported as feature:
        return replace(problem, unsupported=(*problem.unsupported, str(feature)))
    check_condition(network.constraints, domain, section)
    _check_objects(domain, problem, network, section)
    return replace(problem, htn=network)


def _called(keyword: str, sections: list[Form]) -> list[Form]:
    return [section for section in sections if section[0] == keyword]


def _name(section: Form) -> str:
    if len(section) < 2 or not isinstance(section[1], str) or section[1][0] in ":?":
        raise expected(f"({section[0]} NAME ...)", section, section)
    return section[1]


def _signatures(domain: m.Domain, tasks: Signatures) -> Signatures:
    """The parameters of everything that can be a subtask."""
    primitive = {name: action.parameters for name, action in domain.actions.items()}
    return {**primitive, **tasks}


def _compound_tasks(domain: m.Domain, sections: list[Form]) -> Signatures:
    tasks: dict[str, tuple[m.Parameter, ...]] = {}
    for section in _called(":task", sections):
        name = _name(section)
        if name in tasks or name in domain.actions:
            raise FormError(section, f"there is already a task or an action '{excerpt(name)}'. Rename one")
        fields = actions.fields(section, 2, _TASK_KEYS)
        if _says_something(fields[":precondition"]) or _says_something(fields[":effect"]):
            raise Unsupported("preconditions and effects of compound tasks")
        tasks[name], _ = Scope(domain.functions).bind(fields[":parameters"], section)
        check_types(tasks[name], domain, section)
    return tasks


def _says_something(item: Form | str) -> bool:
    return item not in ([], ["and"])


def _method(section: Form, domain: m.Domain, tasks: Signatures, signatures: Signatures) -> Method:
    name = _name(section)
    fields = actions.fields(section, 2, _METHOD_KEYS)
    if not fields[":task"]:
        raise FormError(section, f"expected ':task (TASK ARGUMENT ...)' in the method '{excerpt(name)}'")
    if _says_something(fields[":effect"]):
        raise Unsupported("effects of methods")
    parameters, scope = Scope(domain.functions).bind(fields[":parameters"], section)
    check_types(parameters, domain, section)
    task = read_task(fields[":task"], section, scope, tasks, "compound task")
    precondition = formulas.condition(fields[":precondition"], section, scope)
    network = read_network(fields, section, parameters, scope, signatures)
    check_condition(m.conjoin(precondition, network.constraints), domain, section)
    return Method(name, task, precondition, network)


def _check_objects(domain: m.Domain, problem: m.Problem, network: Network, section: Form) -> None:
    """Refuses an undeclared object. Methods are checked here too, since some leave their constants to the problem."""
    objects = {**domain.constants, **problem.objects}
    for user, terms in _terms_by_user(domain, network):
        for term in terms:
            if not term.startswith("?") and term not in objects:
                message = f"{user} uses the object '{excerpt(term)}', which is not declared"
                raise FormError(section, f"{message}. {suggest(term[:100], objects)}", term)


def _terms_by_user(domain: m.Domain, initial: Network) -> Iterator[tuple[str, list[str]]]:
    yield "the initial network", _terms_of(initial)
    if domain.htn is None:
        return
    for methods in domain.htn.methods.values():
        for method in methods.values():
            terms = [*method.task.args, *terms_in(method.precondition), *_terms_of(method.network)]
            yield f"the domain's method '{excerpt(method.name)}'", terms


def _terms_of(network: Network) -> list[str]:
    terms = terms_in(network.constraints)
    for task in network.tasks:
        terms += task.args
    return terms
