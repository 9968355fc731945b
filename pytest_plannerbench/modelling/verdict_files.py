"""A modelling experiment's sandbox holds one file for each judged answer."""

import hashlib
import json
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import msgspec

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import hashed_name, read_text, safe_name, write_atomically
from pytest_plannerbench.common.storage import check_version
from pytest_plannerbench.equivalence.comparison import Verdict
from pytest_plannerbench.equivalence.oracles.registry import known_oracles
from pytest_plannerbench.modelling.answers import Answer
from pytest_plannerbench.results.sandbox import Sandbox

FORMAT_VERSION = 1


class _Stored(msgspec.Struct, rename="kebab"):
    fingerprint: str
    parseable: bool
    solvable: bool | None
    equivalent: bool | None
    reason: str


def write_verdict(sandbox: Sandbox, answer: Answer, verdict: Verdict) -> None:
    content = {"format-version": FORMAT_VERSION, **record(answer, verdict), "fingerprint": _fingerprint(answer)}
    write_atomically(_path(sandbox, answer), json.dumps(content, indent=1) + "\n")


def read_verdict(sandbox: Sandbox, answer: Answer) -> Verdict | None:
    """None if the answer has not been judged as it now stands."""
    path = _path(sandbox, answer)
    if not path.exists():
        return None
    try:
        values = json.loads(read_text(path))
        check_version(values["format-version"], FORMAT_VERSION, path)
        stored = msgspec.convert(values, _Stored)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise UserError(f"{path}: not a whole verdict ({error}). Delete it, and the row is judged again.") from error
    if stored.fingerprint != _fingerprint(answer):
        return None
    return Verdict(stored.parseable, stored.solvable, stored.equivalent, stored.reason)


def record(answer: Answer, verdict: Verdict) -> dict[str, str | bool | None]:
    return {
        "author": answer.author,
        "id": answer.id,
        "domain": answer.domain.path.stem,
        "placeholder": answer.placeholder,
        "parseable": verdict.parseable,
        "solvable": verdict.solvable,
        "equivalent": verdict.equivalent,
        # A lone surrogate from the answer would stop xdist.
        "reason": verdict.reason.encode(errors="backslashreplace").decode(),
    }


def _path(sandbox: Sandbox, answer: Answer) -> Path:
    # Ids that differ only in letter case must not share a file on macOS.
    name = safe_name(answer.id) if answer.id == answer.id.lower() else hashed_name(answer.id)
    return sandbox.results_dir / safe_name(answer.author) / f"{name}.json"


def _fingerprint(answer: Answer) -> str:
    parts = [_judge_digest(known_oracles()), answer.domain.text, answer.reference, answer.candidate, answer.placeholder]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@cache
def _judge_digest(oracles: tuple[type, ...]) -> str:
    """Changes with this package's version, and with the file of any oracle."""
    digest = hashlib.sha256(version("pytest-plannerbench").encode())
    for oracle in oracles:
        file = Path(getattr(sys.modules.get(oracle.__module__), "__file__", None) or "")
        digest.update(file.read_bytes() if file.is_file() else oracle.__qualname__.encode())
    return digest.hexdigest()
