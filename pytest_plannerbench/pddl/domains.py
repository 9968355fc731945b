"""Reads a domain, section by section."""

import os

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.pddl import actions, formulas, syntax
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import Scope, Unsupported
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt, expected, keyword_of

_DECLARATIONS = (":requirements", ":types", ":constants", ":predicates", ":functions")
_HYBRID = {":process": m.PROCESSES, ":event": m.EVENTS, ":constraint": m.GLOBAL_CONSTRAINTS}
_STRUCTURES = (":action", ":durative-action", ":derived", ":axiom", ":constraints", *_HYBRID)
_UNSUPPORTED = {
    ":task": m.HIERARCHY,
    ":method": m.HIERARCHY,
    ":extends": "domains that extend others",
    ":timeless": "timeless facts",
    ":safety": "safety constraints",
    ":domain-variables": "domain variables",
}


def read_domain(path: str | os.PathLike[str]) -> m.Domain:
    return parse_domain(read_text(path, syntax.MAX_BYTES), os.fspath(path))


def parse_domain(text: str, source: str = "domain") -> m.Domain:
    """The domain in the text. `source` names the text in errors."""
    with syntax.parsed(text, source) as top:
        name, sections = syntax.definition(top, "domain")
        draft = _Draft()
        # Declarations first, wherever they stand: only they tell a function from an object.
        for section in sorted(sections, key=lambda section: section[0] not in _DECLARATIONS):
            draft.add(section)
        domain = draft.finish(name)
        if m.HIERARCHY in domain.unsupported:
            from pytest_plannerbench.pddl.hddl import with_methods

            return with_methods(domain, sections)
        return domain


class _Draft:
    """The sections of a domain that have been read so far."""

    def __init__(self) -> None:
        self.requirements: set[str] = set()
        self.types: dict[str, tuple[str, ...]] = {}
        self.constants: dict[str, tuple[str, ...]] = {}
        self.predicates: dict[str, tuple[m.Parameter, ...]] = {}
        self.functions: dict[str, tuple[m.Parameter, ...]] = {}
        self.actions: dict[str, m.Action | m.DurativeAction] = {}
        self.derived: dict[str, list[m.Rule]] = {}
        self.constraints: list[m.Condition] = []
        self.processes: list[m.Action] = []
        self.events: list[m.Action] = []
        self.global_constraints: list[m.GlobalConstraint] = []
        self.unsupported: list[str] = []
        self.scope = Scope(self.functions, features=self.unsupported)

    def add(self, section: Form) -> None:
        keyword = section[0]
        if keyword in _DECLARATIONS:
            self._declare(section)
        elif keyword in _UNSUPPORTED:
            self.unsupported.append(_UNSUPPORTED[keyword])
        elif keyword in _STRUCTURES:
            try:
                self._define(section)
            except Unsupported as feature:
                self.unsupported.append(str(feature))
        else:
            hint = suggest(keyword[:60], _DECLARATIONS + _STRUCTURES)
            raise FormError(section, f"a domain has no section '{excerpt(keyword)}'. {hint}")

    def _declare(self, section: Form) -> None:
        match section[0]:
            case ":requirements":
                self.requirements.update(syntax.words(section, 1))
            case ":types":
                syntax.declare(self.types, section)
            case ":constants":
                syntax.declare(self.constants, section)
            case ":predicates":
                self.predicates.update(self._signature(item, section) for item in section[1:])
            case ":functions":
                self._declare_functions(section)

    def _signature(self, item: Form | str, within: Form) -> tuple[str, tuple[m.Parameter, ...]]:
        name = keyword_of(item)
        if not name or name[0] in "?:":
            raise expected("(NAME ?PARAMETER ...)", item, within)
        return name, self.scope.bind(item, within, 1)[0]

    def _declare_functions(self, section: Form) -> None:
        items = iter(section[1:])
        for item in items:
            if isinstance(item, list) or item[0] != "-":
                name, parameters = self._signature(item, section)
                self.functions[name] = parameters
                continue
            value_type = item[1:] or next(items, "number")
            if value_type not in ("number", "int", "integer", "float", "real"):
                self.unsupported.append("object fluents")

    def _define(self, section: Form) -> None:
        if section[0] in (":action", ":durative-action"):
            self._define_action(section)
        elif "object fluents" in self.unsupported:
            return
        elif section[0] == ":constraints":
            self.constraints += [formulas.constraint(item, section, self.scope) for item in section[1:]]
        elif section[0] == ":derived":
            self._define_rule(section)
        elif section[0] in _HYBRID:
            self._define_hybrid(section)
        else:
            self._define_axiom(section)

    def _define_rule(self, section: Form) -> None:
        """A variable that stands twice in the head says that both arguments are one object."""
        head, written_body = syntax.operands(section, 2, "(:derived (PREDICATE ?PARAMETER ...) CONDITION)")
        name, _ = self._signature(head, section)
        parameters, scope = self.scope.bind(head, section, 1)
        body = formulas.condition(written_body, section, scope)
        for first, second in m.repeated_parameters(parameters):
            body = m.conjoin(m.Equals(parameters[first].name, parameters[second].name), body)
        self.derived.setdefault(name, []).append(m.Rule(parameters, body))

    def _define_hybrid(self, section: Form) -> None:
        _require_name(section)
        self.unsupported.append(_HYBRID[section[0]])
        if section[0] == ":process":
            self.processes.append(actions.process(section, self.scope))
        elif section[0] == ":event":
            self.events.append(actions.action(section, self.scope))
        else:
            self.global_constraints.append(actions.global_constraint(section, self.scope))

    def _define_action(self, section: Form) -> None:
        _require_name(section)
        name = section[1]
        durative = section[0] == ":durative-action"
        if name in self.actions:
            self.unsupported.append(f"two actions of one name ({excerpt(name)})")
        # The name stays known even if the body turns out to be unsupported.
        self.actions[name] = m.DurativeAction(name) if durative else m.Action(name)
        if "object fluents" not in self.unsupported:
            read = actions.durative_action if durative else actions.action
            self.actions[name] = read(section, self.scope)

    def _define_axiom(self, section: Form) -> None:
        """PDDL 1.2's way to derive a predicate. Its head may hold constants and repeat variables."""
        field = actions.fields(section, 1, (":vars", ":context", ":implies"))
        variables, scope = self.scope.quantify(field[":vars"], section)
        head = formulas.atom(field[":implies"], section, scope)
        parameters = tuple(m.Parameter(f"??{index}") for index in range(len(head.args)))
        same = [m.Equals(parameter.name, term) for parameter, term in zip(parameters, head.args, strict=True)]
        body = m.conjoin(*same, formulas.condition(field[":context"], section, scope))
        self.derived.setdefault(head.predicate, []).append(m.Rule(parameters, m.Exists(variables, body)))

    def finish(self, name: str) -> m.Domain:
        implied: dict[str, tuple[str, ...]] = {}
        for parents in self.types.values():
            implied.update(dict.fromkeys(parents, ("object",)))
        return m.Domain(
            name=name,
            requirements=frozenset(self.requirements),
            types={**implied, **self.types, "object": ()},
            constants=self.constants,
            predicates=self.predicates,
            functions=self.functions,
            actions=self.actions,
            derived={predicate: tuple(rules) for predicate, rules in self.derived.items()},
            constraints=m.conjoin(*self.constraints),
            unsupported=tuple(dict.fromkeys(self.unsupported)),
            processes=tuple(self.processes),
            events=tuple(self.events),
            global_constraints=tuple(self.global_constraints),
        )


def _require_name(section: Form) -> None:
    if len(section) < 2 or not isinstance(section[1], str) or section[1][0] == ":":
        raise expected(f"({section[0]} NAME ...)", section, section)
