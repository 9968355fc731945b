"""The verdicts of a modelling study. Its sandbox holds one file for each judged answer."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import hashed_name, safe_name, shown
from pytest_plannerbench.common.storage import DamagedFile, read_stored, write_stored
from pytest_plannerbench.equivalence.comparison import Verdict
from pytest_plannerbench.equivalence.oracles.registry import known_oracles
from pytest_plannerbench.modelling.answers import Answer, PlanAnswer, ProblemAnswer
from pytest_plannerbench.modelling.plan_verdicts import NO_PLAN, SYNTAX, PlanVerdict
from pytest_plannerbench.results.sandbox import Sandbox

FORMAT_VERSION = 1
# These two are part of every fingerprint. Change one only with a correction that makes stored verdicts wrong.
_EQUIVALENCE_RULES = "1.0.0"
_PLAN_RULES = "1"


class _Header(msgspec.Struct):
    fingerprint: str


class _Stored(msgspec.Struct, kw_only=True, rename="kebab"):
    format_version: int
    author: str
    id: str
    domain: str
    # A hash of all that the verdict depends on.
    fingerprint: str
    reason: str


class StoredComparison(_Stored, kw_only=True):
    """The verdict on a problem."""

    placeholder: bool
    parseable: bool
    solvable: bool | None
    equivalent: bool | None
    # The CPU seconds that the comparison was allowed. The first release did not say.
    budget: float = 0


class StoredPlan(_Stored, kw_only=True):
    """The verdict on a plan, and the plan as it was extracted."""

    valid: bool | None
    failure: str | None
    cost: int | float | None
    maximize: bool
    plan: list[str] | None
    # The first and the last line of the answer that the plan was taken from.
    lines: tuple[int, int] | None
    # How many lists of steps the answer has.
    lists: int

    @property
    def parseable(self) -> bool:
        return self.failure not in (NO_PLAN, SYNTAX)


_Kind = TypeVar("_Kind", bound=_Stored)


def store_comparison(sandbox: Sandbox, answer: ProblemAnswer, verdict: Verdict) -> StoredComparison:
    """Write the verdict on a problem to its file."""
    stored = StoredComparison(
        format_version=FORMAT_VERSION,
        author=shown(answer.author),
        id=answer.id,
        domain=shown(answer.domain.name),
        fingerprint=_fingerprint(answer),
        reason=_encodable(verdict.reason),
        placeholder=answer.placeholder,
        parseable=verdict.parseable,
        solvable=verdict.solvable,
        equivalent=verdict.equivalent,
        budget=answer.budget,
    )
    write_stored(_path(sandbox, answer), stored)
    return stored


def store_plan(sandbox: Sandbox, answer: PlanAnswer, judged: PlanVerdict) -> StoredPlan:
    """Write the verdict on a plan to its file."""
    extracted = judged.extracted
    stored = StoredPlan(
        format_version=FORMAT_VERSION,
        author=shown(answer.author),
        id=answer.id,
        domain=shown(answer.domain.name),
        fingerprint=_fingerprint(answer),
        reason=_encodable(judged.verdict.reason),
        valid=judged.verdict.valid,
        failure=judged.failure,
        cost=judged.verdict.cost,
        maximize=judged.verdict.maximize,
        plan=[_encodable(line) for line in extracted.lines] if extracted else None,
        lines=(extracted.first_line, extracted.last_line) if extracted else None,
        lists=extracted.lists if extracted else 0,
    )
    write_stored(_path(sandbox, answer), stored)
    return stored


def read_verdict(sandbox: Sandbox, answer: ProblemAnswer | PlanAnswer, kind: type[_Kind]) -> _Kind | None:
    """The stored verdict, or None if the answer has not been judged as it now stands."""
    path = _path(sandbox, answer)
    try:
        # The fingerprint comes first, since the same id may have been a row of the other kind.
        header = read_stored(path, _Header, FORMAT_VERSION)
        if header is None or header.fingerprint != _fingerprint(answer):
            return None
        return read_stored(path, kind, FORMAT_VERSION)
    except DamagedFile as error:
        raise UserError(f"{path}: not a whole verdict ({error}). Delete it, and the row is judged again.") from error


def _encodable(text: str) -> str:
    """The text with escapes for lone surrogates, which an answer may hold and UTF-8 cannot."""
    return text.encode(errors="backslashreplace").decode()


def _path(sandbox: Sandbox, answer: Answer) -> Path:
    # Ids that differ only in letter case must not share a file on macOS.
    name = safe_name(answer.id) if answer.id == answer.id.lower() else hashed_name(answer.id)
    return sandbox.results_dir / safe_name(answer.author) / f"{name}.json"


def _fingerprint(answer: ProblemAnswer | PlanAnswer) -> str:
    parts: list[str | bool]
    if isinstance(answer, PlanAnswer):
        parts = [_PLAN_RULES, answer.domain.text, answer.problem, answer.plan]
    else:
        judge = _judge_digest(known_oracles())
        parts = [judge, answer.domain.text, answer.reference, answer.candidate, answer.placeholder]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@cache
def _judge_digest(oracles: tuple[type, ...]) -> str:
    """A hash of the oracles' source files, since their word is trusted.

    Any edit to the file of a built-in oracle, even of a comment, has every stored problem judged again.
    """
    digest = hashlib.sha256(_EQUIVALENCE_RULES.encode())
    for oracle in oracles:
        module = sys.modules.get(oracle.__module__)
        file = Path(getattr(module, "__file__", None) or "")
        digest.update(file.read_bytes() if file.is_file() else oracle.__qualname__.encode())
    return digest.hexdigest()
