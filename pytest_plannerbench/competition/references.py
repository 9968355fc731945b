"""`references.json`: what a good answer looks like."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.competition.contest import Case, CompetitionConfig
from pytest_plannerbench.competition.measurement import finite
from pytest_plannerbench.experiment.config_file import convert_config, read_config


class Reference(msgspec.Struct, frozen=True, omit_defaults=True):
    benchmark: float
    # Fewer expansions than this cannot be true.
    floor: float = 0
    # Whether the benchmark is known to be the best cost.
    optimal: bool = False


Table = dict[str, dict[str, Reference]]


def read_table(contest: CompetitionConfig) -> Table:
    file = contest.references_file
    table: Table = {}
    for question, entries in convert_config(read_config(file), dict[str, Any], file).items():
        for name, entry in convert_config(entries, dict[str, Any], f"{file}: {question}").items():
            values = entry if isinstance(entry, dict) else {"benchmark": entry}
            table.setdefault(question, {})[name] = convert_config(values, Reference, f"{file}: {question}.{name}")
    return table


def load_references(contest: CompetitionConfig, cases: Iterable[Case]) -> dict[str, Reference]:
    """By case id. A case without a usable one is the organiser's error."""
    file, mend = contest.references_file, f"`plannerbench calibrate {contest.directory} MODEL`"
    if not file.exists():
        raise UserError(f"{file}: does not exist. Write it, or run {mend}.")
    table, references = read_table(contest), {}
    for case in cases:
        if (reference := table.get(case.question, {}).get(case.name)) is None:
            wanted = f"{case.question}.{case.name}"
            if near := _misspelling(wanted, contest, table):
                raise UserError(f"{file}: has nothing for {wanted}, and {near} is no case. Did you mean '{wanted}'?")
            raise UserError(f"{file}: has nothing for {wanted}. Add its benchmark, or run {mend}.")
        if problem := unusable(case, reference):
            raise UserError(f"{file}: {case.question}.{case.name}: {problem}. Mend it.")
        references[case.id] = reference
    return references


def _misspelling(wanted: str, contest: CompetitionConfig, table: Table) -> str | None:
    """Never another case's name: it could be hidden, and a kit shows its errors to competitors."""
    written = {f"{question}.{name}" for question, entries in table.items() for name in entries}
    strays = {name.casefold(): name for name in written - {f"{case.question}.{case.name}" for case in contest.cases}}
    return next(map(strays.get, get_close_matches(wanted.casefold(), strays, n=1, cutoff=0.85)), None)


def unusable(case: Case, reference: Reference) -> str | None:
    if finite(reference.benchmark) is None or finite(reference.floor) is None:
        return "the benchmark and the floor must be finite numbers"
    if case.self_reported and reference.benchmark <= 0:
        return f"the rule '{case.rule}' needs a benchmark above 0, not {reference.benchmark:g}"
    return None


def reference_warnings(cases: Iterable[Case], references: Mapping[str, Reference]) -> list[str]:
    """Where a reference works, but hardly as it was meant to."""
    found = []
    for case in cases:
        reference = references[case.id]
        if case.rule != "expansions" and reference.floor:
            found.append(f"the floor of {case.id} has no effect: only the rule 'expansions' reads one")
        elif case.rule == "expansions" and reference.floor > reference.benchmark:
            found.append(f"the floor of {case.id} is above its benchmark, so matching the benchmark earns nothing")
    return found
