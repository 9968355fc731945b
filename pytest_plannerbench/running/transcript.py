"""What a planner said about its run. Nothing here is checked: that is for `judgement`."""

import math
import re
import signal
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.experiment.patterns import spelled_out
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.result import Claim
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.preset import preset_behind

# How the reason begins where a message decided the claim.
PRINTED = "the planner printed"

_OUT_OF_MEMORY = (
    r"bad_alloc|MemoryError|Cannot allocate memory|memory allocation of \d+ bytes failed|insufficient memory"
    r"|Could not reserve enough space|Failed to allocate memory|(?i:out[ -]of[ -]memory|memory exhausted)"
)
# Shells and the JVM report a signal as 128 + n, and Python drivers pass on a child's as 256 - n.
_FROM_OUTSIDE = {-signal.SIGINT, -signal.SIGHUP} | {
    code for n in (signal.SIGTERM, signal.SIGKILL) for code in (-n, 128 + n, 256 - n)
}
_UP_STATUSES = {
    "SOLVED_SATISFICING": Status.SOLVED,
    "SOLVED_OPTIMALLY": Status.SOLVED,
    "UNSOLVABLE_PROVEN": Status.UNSOLVABLE,
    "UNSOLVABLE_INCOMPLETELY": Status.EXHAUSTED,
    "TIMEOUT": Status.TIMEOUT,
    "MEMOUT": Status.MEMOUT,
    "UNSUPPORTED_PROBLEM": Status.UNSUPPORTED,
}
_PIECE_BYTES = MB
_OVERLAP_BYTES = 2**16


class EngineReport(msgspec.Struct, frozen=True):
    """All that the Unified Planning adapter got to say."""

    done: bool = False
    missing: str | None = None
    unsupported: str | None = None
    problem_kind: list[str] = []
    parse_seconds: float | None = None
    solve_seconds: float | None = None
    up_status: str | None = None
    messages: list[str] = []
    stats: dict[str, Any] = {}
    error_type: str | None = None
    error_message: str = ""
    traceback: str | None = None
    engines: list[str] = []
    broken_plugins: dict[str, str] = {}


def read_reports(reports: bytes) -> EngineReport:
    import json

    merged: dict[str, Any] = {}
    for line in reports.split(b"\n")[:-1]:  # the last is empty, or was cut short
        merged |= json.loads(line)
    return EngineReport(**merged)


def signal_name(returncode: int | None) -> str | None:
    if returncode is None or returncode >= 0:
        return None
    return signal.Signals(-returncode).name if -returncode in set(signal.Signals) else f"signal {-returncode}"


def read_claim(planner: Planner, returncode: int, report: EngineReport, output: str) -> Claim:
    """For a planner that ended by itself. `output` is the end of what it printed."""
    preset = preset_behind(planner)
    ending = f"was ended by {signal_name(returncode)}" if returncode < 0 else f"exited with code {returncode}"
    codes = (preset.exit_codes if preset and planner.preset else {}) | planner.exit_codes
    by_code = {int(code): Status(status) for code, status in codes.items()}.get(returncode)
    if by_code and by_code is not Status.ERROR:
        return Claim(by_code, f"the planner {ending}, which stands for {by_code}")
    if not by_code and returncode in _FROM_OUTSIDE:
        return Claim(Status.KILLED, f"the planner {ending}: something other than the harness stopped it")
    if returncode == -signal.SIGXCPU:
        return Claim(Status.TIMEOUT, "the planner passed a CPU time limit (SIGXCPU)")
    said = _engine_claim(report)
    if said and said.status in (Status.SOLVED, Status.UNSUPPORTED, Status.TIMEOUT, Status.MEMOUT):
        return said
    text = "\n".join([output, *report.messages])
    for messages in (planner.messages, {_OUT_OF_MEMORY: "MEMOUT"}, preset.messages if preset else {}):
        if printed := _first_message(messages, text):
            return printed
    last_line = next((line.strip() for line in reversed(output.splitlines()) if line.strip()), "")
    cause = " (its command has no {plan})" if _is_not_told_where_to_write(planner) else ""
    return said or Claim(
        Status.ERROR, f"the planner {ending} and left no plan{cause}" + (last_line and f": {last_line[:200]}")
    )


def _is_not_told_where_to_write(planner: Planner) -> bool:
    told = any("{plan}" in text for text in (*planner.command, *planner.env.values()))
    return bool(planner.command) and not (told or planner.plan_files or planner.plan_from == "stdout")


def _engine_claim(report: EngineReport) -> Claim | None:
    if report.missing:
        return Claim(Status.ERROR, report.missing)
    if report.unsupported:
        return Claim(Status.UNSUPPORTED, report.unsupported)
    if report.error_type:
        status = Status.UNSUPPORTED if report.error_type == "UPUnsupportedProblemTypeError" else Status.ERROR
        return Claim(status, f"the engine raised {report.error_type}: {report.error_message}")
    if report.up_status:
        return Claim(_UP_STATUSES.get(report.up_status, Status.ERROR), f"the engine reported {report.up_status}")
    return None


def _first_message(messages: Mapping[str, str], text: str) -> Claim | None:
    for pattern, status in messages.items():
        if found := re.search(pattern, text, re.MULTILINE):
            start = max(text.rfind("\n", 0, found.start()) + 1, found.start() - 100)
            line = text[start : start + 200].strip().partition("\n")[0].strip()
            return Claim(Status(status), f"{PRINTED}: {line}")
    return None


def read_end(path: str, size: int) -> str:
    """The last of the output's first `size` bytes."""
    return next(_pieces_from_the_end(path, size), "")


def read_stats(planner: Planner, path: str, size: int) -> dict[str, Any]:
    """Each pattern's last match within the output's first `size` bytes."""
    preset = preset_behind(planner)
    patterns = (preset.patterns if preset else {}) | planner.patterns
    stats: dict[str, Any] = {}
    for piece in _pieces_from_the_end(path, size if patterns else 0):
        for name in patterns.keys() - stats.keys():
            if matches := re.findall(spelled_out(patterns[name]).regex, piece, re.MULTILINE):
                stats[name] = _number_or_text(matches[-1])
        if len(stats) == len(patterns):
            break
    for name in preset.milliseconds if preset else ():
        if name in stats and name not in planner.patterns:
            stats[name] /= 1000
    return {name: stats[name] for name in patterns if name in stats}


def _pieces_from_the_end(path: str, size: int) -> Iterator[str]:
    """Cut between lines, so that no number is. They overlap, for the sake of patterns that span lines."""
    with open(path, "rb") as file:
        end = size
        while end > 0:
            start = max(end - _PIECE_BYTES, 0)
            file.seek(start)
            piece = file.read(end - start)
            whole_lines = piece[piece.find(b"\n", 0, _OVERLAP_BYTES) + 1 :] if start else piece
            yield whole_lines.decode(errors="replace").replace("\r\n", "\n")
            end = start and start + (piece.find(b"\n", _OVERLAP_BYTES, 4 * _OVERLAP_BYTES) + 1 or _OVERLAP_BYTES)


def _number_or_text(text: str) -> int | float | str:
    text = text.strip()[:1000]
    plain = text.replace(",", "") if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text) else text
    if re.fullmatch(r"[+-]?\d{1,18}", plain):
        return int(plain)
    if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", plain) and math.isfinite(float(plain)):
        return float(plain)
    return text
