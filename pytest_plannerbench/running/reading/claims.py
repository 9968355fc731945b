"""What a planner says about its run, by its exit code and its last words. Nothing here is checked."""

import re
import signal
from collections.abc import Mapping, Sequence

import msgspec

from pytest_plannerbench.common.plain_text import without_colours
from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.results.record import Cause, Claim
from pytest_plannerbench.results.result import Result, RunInfo
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.preset import NoProof

_OUT_OF_MEMORY = {
    r"bad_alloc|MemoryError|Cannot allocate memory|memory allocation of \d+ bytes failed|insufficient memory"
    r"|Could not reserve enough space|Failed to allocate memory|(?i:out[ -]of[ -]memory|memory exhausted)": "MEMOUT"
}
# Shells and the JVM report a signal as 128 + n, and Python drivers pass on a child's as 256 - n.
_FROM_OUTSIDE = {-signal.SIGINT, -signal.SIGHUP} | {
    code for number in (signal.SIGTERM, signal.SIGKILL) for code in (-number, 128 + number, 256 - number)
}
# Where an engine says one of these, nothing in its output says otherwise.
_FINAL = (Status.SOLVED, Status.UNSUPPORTED, Status.TIMEOUT, Status.MEMOUT)
_LONGEST_QUOTE = 200


class OutputRules(msgspec.Struct, frozen=True):
    """What a backend knows of its planner's output. The planner file's keys of the same names come first."""

    exit_codes: Mapping[str, str] = {}
    messages: Mapping[str, str] = {}
    patterns: Mapping[str, str | Pattern] = {}
    # The patterns whose numbers are turned into seconds.
    milliseconds: Sequence[str] = ()
    # The cases in which "unsolvable" is no proof, of those that its options leave open.
    doubts: Sequence[NoProof] = ()


def limit_claim(result: Result) -> Claim:
    """The claim of a run that the harness stopped: its own measurement stands in for the planner's word."""
    limits = result.limits
    if result.run.stopped_at == "memory":
        return Claim(Status.MEMOUT, f"passed the memory limit of {limits.memory_mb} MB", Cause.MEMORY_LIMIT)
    if limits.clock == "cpu" and (result.timings.cpu_seconds or 0) < limits.time_seconds:
        reason = f"reached the wall backstop of {limits.wall_seconds:g} s behind the CPU limit"
    else:
        reason = f"reached the {limits.clock} time limit of {limits.time_seconds:g} s"
    return Claim(Status.TIMEOUT, reason, Cause.TIME_LIMIT)


def read_claim(planner: Planner, rules: OutputRules, result: Result, output: str, said: Claim | None = None) -> Claim:
    """The claim of a planner that ended by itself. `said` is an engine's own word, if it has one."""
    code = return_code(result.run)
    how = f"was ended by {result.run.signal}" if code < 0 else f"exited with code {code}"
    meanings = {int(number): Status(status) for number, status in {**rules.exit_codes, **planner.exit_codes}.items()}
    meaning = meanings.get(code)
    if meaning and meaning is not Status.ERROR:
        return Claim(meaning, f"the planner {how}, which stands for {meaning}", Cause.EXIT_CODE)
    if not meaning and code in _FROM_OUTSIDE:
        reason = f"the planner {how}: something other than the harness stopped it"
        return Claim(Status.KILLED, reason, Cause.STOPPED_FROM_OUTSIDE)
    if code == -signal.SIGXCPU:
        return Claim(Status.TIMEOUT, "the planner passed a CPU time limit (SIGXCPU)", Cause.TIME_LIMIT)
    if said and said.status in _FINAL:
        return said
    printed = _first_message(planner.messages, output) or _first_message(_OUT_OF_MEMORY, output)
    if printed:
        return printed
    claim = _first_message(rules.messages, output) or said
    if claim:
        return _doubted(claim, rules, result.task.track, output)
    last_line = without_colours(output.rstrip()[-10 * _LONGEST_QUOTE :]).strip().splitlines()[-1:]
    detail = f": {last_line[0].strip()[:_LONGEST_QUOTE]}" if last_line else ""
    return Claim(Status.ERROR, f"the planner {how}", Cause.CRASH if code else Cause.CLEAN_EXIT, detail)


def _first_message(messages: Mapping[str, str], output: str) -> Claim | None:
    for pattern, status in messages.items():
        found = re.search(pattern, output, re.MULTILINE)
        if found:
            return Claim(Status(status), f"the planner printed: {without_colours(_quote(found))}", Cause.MESSAGE)
    return None


def _quote(found: re.Match[str]) -> str:
    """The group named `quote` on one line, or else the line on which the match begins."""
    marked = found.groupdict().get("quote")
    if marked:
        return " ".join(marked.split())[:_LONGEST_QUOTE]
    line_start = found.string.rfind("\n", 0, found.start()) + 1
    start = max(line_start, found.start() - _LONGEST_QUOTE // 2)
    return found.string[start : start + _LONGEST_QUOTE].strip().partition("\n")[0].strip()


def _doubted(claim: Claim, rules: OutputRules, track: str, output: str) -> Claim:
    """The claim, or EXHAUSTED if it is that there is no plan and the search was not one that could prove so."""
    if claim.status is Status.UNSOLVABLE:
        for case in rules.doubts:
            if case.track in (None, track) and re.search(case.output, output, re.MULTILINE):
                return Claim(Status.EXHAUSTED, f"{claim.reason} (that is no proof, since {case.because})", claim.cause)
    return claim


def signal_name(code: int | None) -> str | None:
    """The name of the signal that a negative return code stands for."""
    if code is None or code >= 0:
        return None
    return signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"


def return_code(run: RunInfo) -> int:
    """The exit code, or the negative number of the signal."""
    if run.signal is None:
        return run.exit_code or 0
    if run.signal in signal.Signals.__members__:
        return -signal.Signals[run.signal]
    return -int(run.signal.removeprefix("signal "))
