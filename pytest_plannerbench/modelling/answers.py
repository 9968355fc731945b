"""Reads a modelling study: `modelling.json`, its domains, and each author's answers."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import MB, list_files, read_text
from pytest_plannerbench.equivalence.comparison import BUDGET_SECONDS
from pytest_plannerbench.equivalence.statement import Statement, read_domain_text, read_statement, with_newlines
from pytest_plannerbench.experiment.config_file import convert_config, fold, load_config
from pytest_plannerbench.experiment.units import TimeLimit
from pytest_plannerbench.modelling.plan_extraction import MAX_ANSWER_BYTES
from pytest_plannerbench.pddl import Domain, PddlError, Problem, parse_problem


class _Settings(msgspec.Struct, frozen=True):
    domains: str
    budget: TimeLimit = BUDGET_SECONDS


class _ProblemRow(msgspec.Struct, frozen=True):
    id: str
    domain: str
    reference: str
    candidate: str
    placeholder: bool = False


class _PlanRow(msgspec.Struct, frozen=True, rename="kebab"):
    id: str
    domain: str
    problem: str
    plan: str
    best_cost: float | None = None


@dataclass(frozen=True)
class DomainFile:
    """One of the study's domains."""

    path: Path
    text: str

    @property
    def name(self) -> str:
        return self.path.stem

    def read(self) -> Domain:
        return read_domain_text(self.text, str(self.path))


@dataclass(frozen=True)
class Answer:
    """One row of an author's file."""

    file: Path
    line: int
    id: str
    domain: DomainFile

    @property
    def author(self) -> str:
        return self.file.stem


@dataclass(frozen=True)
class ProblemAnswer(Answer):
    """A PDDL problem that should mean the same as the reference."""

    reference: str
    candidate: str
    placeholder: bool
    # The CPU seconds that the comparison may take.
    budget: float

    def read_reference(self) -> Statement:
        source = f"{self.file}:{self.line}: reference"
        return read_statement(self.domain.text, self.domain.read(), self.reference, source)


@dataclass(frozen=True)
class PlanAnswer(Answer):
    """A text that should hold a plan for the problem."""

    problem: str
    plan: str
    best_cost: float | None

    def read_problem(self) -> Problem:
        domain = self.domain.read()
        try:
            return _parsed_problem(self.domain, self.problem)
        except PddlError:
            # Many rows share a problem, so the row is named only once there is something to say of it.
            return parse_problem(with_newlines(self.problem), domain, f"{self.file}:{self.line}: problem")


@lru_cache(maxsize=1024)
def _parsed_problem(domain: DomainFile, text: str) -> Problem:
    return parse_problem(with_newlines(text), domain.read())


def load_answers(directory: Path) -> list[ProblemAnswer | PlanAnswer]:
    """All answers of the study: by author, then in the order of the file."""
    config = directory / "modelling.json"
    settings = load_config(config, _Settings)
    domains = _domains(config, settings)
    folder = directory / "answers"
    files = list_files(folder, ".jsonl") if folder.is_dir() else []
    if not files:
        raise UserError(f"{folder}: no answers. Put each author's rows in a file <author>.jsonl there.")
    if len({file.stem.casefold() for file in files}) < len(files):
        raise UserError(f"{folder}: two files have the same author's name, apart from letter case. Rename one.")
    return [answer for file in files for answer in _answers_in(file, domains, settings)]


def check_tasks(answers: list[ProblemAnswer | PlanAnswer]) -> None:
    """Raise a `UserError` for the first reference or problem that cannot be read."""
    references_read = set()
    for answer in answers:
        if isinstance(answer, PlanAnswer):
            answer.read_problem()
        elif (answer.domain, answer.reference) not in references_read:
            answer.read_reference()
            references_read.add((answer.domain, answer.reference))


def _domains(config: Path, settings: _Settings) -> dict[str, DomainFile]:
    """The study's domains, by their names in lower case."""
    folder = config.parent / Path(settings.domains).expanduser()
    files = list_files(folder, ".pddl") if folder.is_dir() else []
    if not files:
        raise UserError(f"{config}: domains: there is no <name>.pddl in {folder}. Name the folder of the domains.")
    return {file.stem.casefold(): DomainFile(file, read_text(file)) for file in files}


def _answers_in(
    file: Path, domains: Mapping[str, DomainFile], settings: _Settings
) -> Iterator[ProblemAnswer | PlanAnswer]:
    line_of_id: dict[str, int] = {}
    # Not splitlines(): a JSON string may hold other line separators unescaped.
    for line, text in enumerate(read_text(file).split("\n"), 1):
        text = text.strip().removeprefix("\ufeff").removesuffix(",")
        if not text or text.startswith(("//", "#")):
            continue
        place = f"{file}:{line}"
        row = _row(_parse(text, place), place)
        if not row.id.strip() or not row.id.isprintable():
            raise UserError(f"{place}: id: is empty or holds a control character. Give the row a plain name.")
        if line_of_id.setdefault(row.id, line) != line:
            raise UserError(f"{place}: the id '{row.id}' is that of line {line_of_id[row.id]} too. Make it unique.")
        domain = domains.get(row.domain.strip().casefold().removesuffix(".pddl"))
        if domain is None:
            raise UserError(f"{place}: domain: there is no '{row.domain}'. {suggest(row.domain, domains)}")
        if isinstance(row, _PlanRow):
            _check_plan_row(row, place)
            yield PlanAnswer(file, line, row.id, domain, row.problem, row.plan, row.best_cost)
        else:
            yield ProblemAnswer(
                file, line, row.id, domain, row.reference, row.candidate, row.placeholder, settings.budget
            )
    if not line_of_id:
        raise UserError(f"{file}: has no rows. Add one JSON object a line, or remove the file.")


def _check_plan_row(row: _PlanRow, place: str) -> None:
    if len(row.plan) > MAX_ANSWER_BYTES:
        raise UserError(f"{place}: plan: is larger than {MAX_ANSWER_BYTES // MB} MB, the limit. Cut it to its end.")
    if row.best_cost is not None and not math.isfinite(row.best_cost):
        raise UserError(f"{place}: best-cost: is not a finite number. Write null where it is not known.")


def _parse(text: str, place: str) -> Any:
    """The value on one line, as JSON or else as JSON5."""
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            import json5

            return json5.loads(text)
    except (ValueError, RecursionError) as error:
        problem = str(error).replace("<string>:1 ", "")
        raise UserError(f"{place}: not JSON: {problem}. Write one whole object on each line.") from error


def _row(values: Any, place: str) -> _ProblemRow | _PlanRow:
    """The row with its keys checked. It may carry more, such as the prompt."""
    if not isinstance(values, dict):
        raise UserError(
            f"{place}: a row is a JSON object with id, domain, and either reference and candidate or problem and plan."
        )
    kind, keys = _shape(tuple(values))
    kept = {key: values[key] for key in keys}
    written = "plan" if kind is _PlanRow else "candidate"
    # Whatever an author wrote is judged, not refused: no answer at all, or one with a NUL in it.
    for key, value in kept.items():
        if fold(key) == written and (value is None or isinstance(value, str)):
            kept[key] = (value or "").replace("\0", "\N{REPLACEMENT CHARACTER}")
    row: _ProblemRow | _PlanRow = convert_config(kept, kind, place)
    return row


@cache
def _shape(keys: tuple[str, ...]) -> tuple[type[Any], list[str]]:
    """The kind of a row with these keys, and the keys to read: its own, and likely slips for those that it lacks."""
    given = {fold(key) for key in keys}
    has_plan_keys = len(given & {"problem", "plan"}) > len(given & {"reference", "candidate"})
    kind = _PlanRow if has_plan_keys else _ProblemRow
    known = kind.__struct_encode_fields__
    missing = set(known) - given
    return kind, [key for key in keys if fold(key) in known or get_close_matches(fold(key), missing, cutoff=0.8)]
