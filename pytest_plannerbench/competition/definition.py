"""A competition once it is loaded: everything but the references."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task

CONFIG_FILE = "competition.json"
REFERENCES_FILE = "references.json"
SUBMISSIONS_FOLDER = "submissions"

Rule = Literal["cost", "expansions", "score"]
# What a placeholder stands for. A tuple makes several arguments.
Value = str | tuple[str, ...]


def is_name(text: str) -> bool:
    """Whether the text can be a name: it is not blank, and has no control character or byte that is not UTF-8."""
    return bool(text.strip()) and not any(unicodedata.category(character) in ("Cc", "Cs") for character in text)


@dataclass(frozen=True, eq=False)
class Case:
    """One task of a question, with the command that runs a submission on it."""

    question: str
    name: str
    rule: Rule
    # What full marks are worth: the question's weight times the case's own.
    weight: float
    hidden: bool
    optimal: bool
    planner: Planner
    settings: Settings
    # None for a case that is marked from its patterns alone.
    task: Task | None
    # The case's own placeholders, and those of them that name a file.
    values: Mapping[str, Value]
    files: Mapping[str, Path]

    @property
    def id(self) -> str:
        return f"{self.question}:{self.name}"

    @property
    def self_reported(self) -> bool:
        """Whether the number that it is marked by is the submission's word."""
        return self.task is None or self.rule != "cost"


@dataclass(frozen=True, eq=False)
class CompetitionConfig:
    """What `competition.json` says, with its paths made absolute."""

    directory: Path
    harness: Path | None
    allow: tuple[str, ...]
    cases: tuple[Case, ...]

    @property
    def config_file(self) -> Path:
        return self.directory / CONFIG_FILE

    @property
    def references_file(self) -> Path:
        return self.directory / REFERENCES_FILE

    @property
    def questions(self) -> list[str]:
        return list(dict.fromkeys(case.question for case in self.cases))

    def cases_of(self, questions: Sequence[str]) -> list[Case]:
        """The cases of these questions, or all cases if none is named."""
        for question in questions:
            if question not in self.questions:
                hint = suggest(question, self.questions)
                raise UserError(f"{self.config_file}: there is no question '{question}'. {hint}")
        return [case for case in self.cases if not questions or case.question in questions]

    def case(self, question: str, name: str) -> Case:
        named = {case.name: case for case in self.cases_of([question])}
        if name not in named:
            # No suggestion: it could be a hidden case's name, and a kit shows its errors to competitors.
            raise UserError(f"{self.config_file}: {question} has no case '{name}'. Ask for the plan again.")
        return named[name]
