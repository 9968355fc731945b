"""Reads a problem, section by section."""

import os

from msgspec.structs import replace

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.common.files import read_text
from pytest_plannerbench.pddl import actions, formulas, syntax
from pytest_plannerbench.pddl import model as m
from pytest_plannerbench.pddl.formulas import Scope, Unsupported
from pytest_plannerbench.pddl.syntax import Form, FormError, excerpt, expected, keyword_of

_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":constraints", ":metric", ":length")
_UNSUPPORTED = {":htn": m.HIERARCHY, ":situation": "named initial situations"}


def read_problem(path: str | os.PathLike[str], domain: m.Domain) -> m.Problem:
    return parse_problem(read_text(path, syntax.MAX_BYTES), domain, os.fspath(path))


def parse_problem(text: str, domain: m.Domain, source: str = "problem") -> m.Problem:
    """The problem in the text. `source` names the text in errors."""
    # Published PDDL+ problems end in a parenthesis too many, which their planners overlook.
    with syntax.parsed(text, source, spare_parenthesis=bool(domain.processes)) as top:
        name, sections = syntax.definition(top, "problem")
        draft = _Draft(domain)
        for section in sections:
            try:
                draft.add(section)
            except Unsupported as feature:
                draft.unsupported.append(str(feature))
        if not draft.goals and m.HYBRID_FEATURES.issuperset(draft.unsupported):
            raise FormError(top, "expected a section (:goal CONDITION), found none")
        problem = draft.finish(name)
        if m.HIERARCHY in problem.unsupported:
            from pytest_plannerbench.pddl.hddl import with_network

            return with_network(domain, problem, sections)
        return problem


class _Draft:
    """The sections of a problem that have been read so far."""

    def __init__(self, domain: m.Domain) -> None:
        self.domain = domain
        self.domain_name = ""
        self.objects: dict[str, tuple[str, ...]] = {}
        self.facts: list[m.Fact] = []
        self.values: dict[m.Fact, m.Number] = {}
        self.timed: list[m.TimedChange] = []
        self.goals: list[m.Condition] = []
        self.constraints: list[m.Condition] = []
        self.metric: m.Metric | None = None
        self.unsupported: list[str] = []
        self.scope = Scope(domain.functions, features=self.unsupported)

    def add(self, section: Form) -> None:
        keyword = section[0]
        if keyword in _UNSUPPORTED:
            raise Unsupported(_UNSUPPORTED[keyword])
        if keyword not in _SECTIONS:
            hint = suggest(keyword[:60], _SECTIONS)
            raise FormError(section, f"a problem has no section '{excerpt(keyword)}'. {hint}")
        if keyword == ":domain":
            self.domain_name = " ".join(syntax.words(section, 1))
        elif keyword == ":objects":
            syntax.declare(self.objects, section)
        elif "object fluents" in self.domain.unsupported:
            raise Unsupported("object fluents")
        elif keyword == ":init":
            self._add_init(section)
        elif keyword == ":goal":
            (goal,) = syntax.operands(section, 1, "(:goal CONDITION)")
            self.goals.append(formulas.goal(goal, section, self.scope))
        elif keyword == ":constraints":
            self.constraints += [formulas.constraint(item, section, self.scope) for item in section[1:]]
        elif keyword == ":metric":
            self._set_metric(section)

    def _add_init(self, section: Form) -> None:
        wrapped = len(section) == 2 and keyword_of(section[1]) == "and"
        items = section[1][1:] if wrapped else section[1:]
        for item in items:
            if not item or isinstance(item, str):
                raise expected("a fact in parentheses", item, section)
            # Nearly all of a large file is plain facts, and joining is the quickest test that all items are words.
            try:
                plain = "?" not in "".join(item) and item[0] != "="
            except TypeError:
                plain = False
            if plain:
                self.facts.append(tuple(item))
            else:
                self._add_compound(item)

    def _add_compound(self, form: Form) -> None:
        """Reads what is not a plain fact: a value, a timed literal or a negation."""
        match form:
            case ["=", target, value]:
                fluent = formulas.fluent(target, form, self.scope)
                self.values[fluent.function, *fluent.args] = formulas.number(value, form)
            case ["at", str(time), list(body)]:
                effect = actions.plain_effect([self._timed_change(body)])
                self.timed.append(m.TimedChange(formulas.number(time, form), effect))
            case ["not", body]:
                # What is not listed is false anyway.
                formulas.atom(body, form, self.scope)
            case ["unknown" | "oneof" | "or", list(), *_]:
                raise Unsupported("uncertain initial states")
            case _:
                raise expected("a fact about objects, (= (FUNCTION ...) NUMBER) or (at TIME FACT)", form, form)

    def _timed_change(self, form: Form) -> m.Atom | m.Not | m.Update:
        if keyword_of(form) != "=":
            return actions.change(form, self.scope)
        target, value = syntax.operands(form, 2, "(= (FUNCTION ...) NUMBER)")
        return m.Update("assign", formulas.fluent(target, form, self.scope), formulas.number(value, form))

    def _set_metric(self, section: Form) -> None:
        if len(section) != 3 or section[1] not in ("minimize", "maximize"):
            raise expected("(:metric minimize VALUE) or (:metric maximize VALUE)", section, section)
        value = formulas.expression(section[2], section, replace(self.scope, metric=True))
        metric = m.Metric(section[1] == "maximize", value)
        if self.metric not in (None, metric):
            raise Unsupported("several metrics")
        self.metric = metric

    def finish(self, name: str) -> m.Problem:
        return m.Problem(
            name=name,
            domain_name=self.domain_name,
            objects=self.objects,
            facts=frozenset(self.facts),
            values=self.values,
            timed=tuple(self.timed),
            goal=m.conjoin(*self.goals),
            constraints=m.conjoin(*self.constraints),
            metric=self.metric,
            unsupported=tuple(dict.fromkeys(self.unsupported)),
        )
