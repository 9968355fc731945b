"""Reads a modelling experiment: `modelling.json`, its domains, and each author's answers."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import list_files, read_text
from pytest_plannerbench.equivalence.statement import Statement, read_domain_text, read_statement
from pytest_plannerbench.experiment.config_file import convert_config, fold, load_config


class _Settings(msgspec.Struct, frozen=True):
    domains: str


class _Row(msgspec.Struct, frozen=True):
    id: str
    domain: str
    reference: str
    candidate: str
    placeholder: bool = False


@dataclass(frozen=True)
class DomainFile:
    path: Path
    text: str


@dataclass(frozen=True)
class Answer:
    file: Path
    line: int
    id: str
    domain: DomainFile
    reference: str
    candidate: str
    placeholder: bool

    @property
    def author(self) -> str:
        return self.file.stem

    def read_reference(self) -> Statement:
        model = read_domain_text(self.domain.text, str(self.domain.path))
        return read_statement(self.domain.text, model, self.reference, f"{self.file}:{self.line}: reference")


def load_answers(directory: Path) -> list[Answer]:
    """By author, then in the order of the file."""
    domains = _domains(directory / "modelling.json")
    folder = directory / "answers"
    files = list_files(folder, ".jsonl") if folder.is_dir() else []
    if not files:
        raise UserError(f"{folder}: no answers. Put each author's rows in a file <author>.jsonl there.")
    if len({file.stem.casefold() for file in files}) < len(files):
        raise UserError(f"{folder}: two files have the same author's name, apart from letter case. Rename one.")
    return [answer for file in files for answer in _answers_in(file, domains)]


def _domains(config: Path) -> dict[str, DomainFile]:
    folder = config.parent / Path(load_config(config, _Settings).domains).expanduser()
    if not folder.is_dir() or not (files := list_files(folder, ".pddl")):
        raise UserError(f"{config}: domains: there is no <name>.pddl in {folder}. Name the folder of the domains.")
    return {file.stem.casefold(): DomainFile(file, read_text(file)) for file in files}


def _answers_in(file: Path, domains: Mapping[str, DomainFile]) -> Iterator[Answer]:
    lines: dict[str, int] = {}
    # Not splitlines(): a JSON string may hold other line separators unescaped.
    for line, text in enumerate(read_text(file).split("\n"), 1):
        text = text.strip().removeprefix("\ufeff").removesuffix(",")
        if text and not text.startswith(("//", "#")):
            place = f"{file}:{line}"
            row = _row(_parse(text, place), place)
            if not row.id.strip() or not row.id.isprintable():
                raise UserError(f"{place}: id: is empty or holds a control character. Give the row a plain name.")
            if lines.setdefault(row.id, line) != line:
                raise UserError(f"{place}: the id '{row.id}' is that of line {lines[row.id]} too. Make it unique.")
            if (domain := domains.get(row.domain.strip().casefold().removesuffix(".pddl"))) is None:
                raise UserError(f"{place}: domain: there is no '{row.domain}'. {suggest(row.domain, domains)}")
            yield Answer(file, line, row.id, domain, row.reference, row.candidate, row.placeholder)
    if not lines:
        raise UserError(f"{file}: has no rows. Add one JSON object a line, or remove the file.")


def _parse(text: str, place: str) -> Any:
    try:
        try:
            return json.loads(text)
        except json.JSONDecodeError:
            import json5

            return json5.loads(text)
    except (ValueError, RecursionError) as error:
        problem = str(error).replace("<string>:1 ", "")
        raise UserError(f"{place}: not JSON: {problem}. Write one whole object on each line.") from error


def _row(values: Any, place: str) -> _Row:
    """Rows often carry more, such as the prompt. Only a key that looks like a slip for a missing one is refused."""
    if not isinstance(values, dict):
        raise UserError(f"{place}: a row is a JSON object with {', '.join(_Row.__struct_fields__)}.")
    missing = set(_Row.__struct_fields__).difference(map(fold, values))
    kept = {
        key: value
        for key, value in values.items()
        if fold(key) in _Row.__struct_fields__ or get_close_matches(fold(key), missing, cutoff=0.8)
    }
    # Whatever an author wrote is judged, not refused: no answer at all, or one with a NUL in it.
    for key, value in kept.items():
        if fold(key) == "candidate" and (value is None or isinstance(value, str)):
            kept[key] = (value or "").replace("\0", "\N{REPLACEMENT CHARACTER}")
    return convert_config(kept, _Row, place)
