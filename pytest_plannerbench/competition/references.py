"""`references.json`: what a good answer looks like."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.competition.definition import Case, CompetitionConfig
from pytest_plannerbench.competition.measurement import finite
from pytest_plannerbench.experiment.config_file import convert_config, read_config


class Reference(msgspec.Struct, frozen=True, omit_defaults=True):
    """The value that earns full marks on one case."""

    benchmark: float
    # Fewer expansions than this cannot be true.
    floor: float = 0
    # Whether the benchmark is known to be the best cost.
    optimal: bool = False


Table = dict[str, dict[str, Reference]]


def read_table(competition: CompetitionConfig) -> Table:
    """All that `references.json` holds, by question and case."""
    file = competition.references_file
    table: Table = {}
    for question, entries in convert_config(read_config(file), dict[str, Any], file).items():
        for name, entry in convert_config(entries, dict[str, Any], f"{file}: {question}").items():
            values = entry if isinstance(entry, dict) else {"benchmark": entry}
            table.setdefault(question, {})[name] = convert_config(values, Reference, f"{file}: {question}.{name}")
    return table


def load_references(competition: CompetitionConfig, cases: Iterable[Case]) -> dict[str, Reference]:
    """The references of these cases, by case id. A case without a usable one is the organiser's error."""
    file = competition.references_file
    mend = f"`plannerbench calibrate {competition.directory} MODEL`"
    if not file.exists():
        raise UserError(f"{file}: does not exist. Write it, or run {mend}.")
    table = read_table(competition)
    references = {}
    for case in cases:
        reference = table.get(case.question, {}).get(case.name)
        if reference is None:
            wanted = f"{case.question}.{case.name}"
            near = _misspelling(wanted, competition, table)
            if near:
                raise UserError(f"{file}: has nothing for {wanted}, and {near} is no case. Did you mean '{wanted}'?")
            raise UserError(f"{file}: has nothing for {wanted}. Add its benchmark, or run {mend}.")
        problem = unusable(case, reference)
        if problem:
            raise UserError(f"{file}: {case.question}.{case.name}: {problem}. Mend it.")
        references[case.id] = reference
    return references


def _misspelling(wanted: str, competition: CompetitionConfig, table: Table) -> str | None:
    """The entry of the table that was probably meant for the wanted case.

    It is never another case's name: that could be hidden, and a kit shows its errors to competitors.
    """
    written = {f"{question}.{name}" for question, entries in table.items() for name in entries}
    cases = {f"{case.question}.{case.name}" for case in competition.cases}
    strays = {name.casefold(): name for name in written - cases}
    nearest = get_close_matches(wanted.casefold(), strays, n=1, cutoff=0.85)
    return strays[nearest[0]] if nearest else None


def unusable(case: Case, reference: Reference) -> str | None:
    """Why no marks can be worked out from this reference, if none can."""
    if finite(reference.benchmark) is None or finite(reference.floor) is None:
        return "the benchmark and the floor must be finite numbers"
    if case.self_reported and reference.benchmark <= 0:
        return f"the rule '{case.rule}' needs a benchmark above 0, not {reference.benchmark:g}"
    return None


def reference_warnings(cases: Iterable[Case], references: Mapping[str, Reference]) -> list[str]:
    """A warning for each reference that works, but hardly as it was meant to."""
    found = []
    for case in cases:
        reference = references[case.id]
        if case.rule != "expansions" and reference.floor:
            found.append(f"the floor of {case.id} has no effect: only the rule 'expansions' reads one")
        elif case.rule == "expansions" and reference.floor > reference.benchmark:
            found.append(f"the floor of {case.id} is above its benchmark, so matching the benchmark earns nothing")
    return found
