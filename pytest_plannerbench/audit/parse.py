"""From a log's text to what it says, false claims included. Nothing is judged here."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_plannerbench.audit.steps import (
    NUMBER,
    Plan,
    holds_only_steps,
    one_plan,
    parenthesised_plans,
    plans_in_any_style,
    without_repeat,
)
from pytest_plannerbench.common.files import MB, read_text

MAX_LOG_BYTES = 64 * MB

_COLOUR = re.compile(r"\x1b\[[0-9;]*+[A-Za-z]")
# The extension appends these to whatever the planner last printed, so they need not start a line.
_HEADER = re.compile(r"Planning service:[ \t]*+(?P<service>\S*+)", re.I)
_SUMMARY = re.compile(
    rf"Planner found[ \t]++(?P<count>[0-9]{{1,9}}+)[ \t]++plan(?:\(s\)|s)?+"
    rf"(?:[ \t]++in[ \t]++(?P<seconds>{NUMBER}) ?s)?+",
    re.I,
)
_TASK = re.compile(r"Domain: (?P<domain>[^\s,]{1,200}+), Problem: (?P<problem>\S++)", re.I)
_PACKAGE = re.compile(r"/package/([^/]++)/", re.I)
_ANSWER = re.compile(r"^[ \t]*+Plan found:[ \t]*+$|No plan found in the planner output", re.M | re.I)
_OLDER_ANSWER = re.compile(rf"{_ANSWER.pattern}|^No plan found\.$", re.M | re.I)
_METRIC = re.compile(rf"^[ \t;]*+Metric:[ \t]*+(?P<value>{NUMBER})?+", re.M | re.I)
_FIGURES = re.compile(rf"{_METRIC.pattern}.*+\s*+Makespan:", re.M | re.I)
# ForbidIterative's and SymK's tallies. "Plan found with cost:" is none: LAPKT also prints it after a failed search.
_TALLY = re.compile(
    r"found ([0-9]{1,9}+) plans?\b|Number of plans: ([0-9]{1,9}+)|\[([0-9]{1,9}+)/[0-9]++ plans\]", re.I
)
_SUCCESS = re.compile(r"(?<![Nn][Oo] )Solution [Ff]ound|ff: found legal plan|Problem Solved")
_PLANNER_TALK = re.compile(
    r"(?:search|translate) exit code|Running translator|Planner time|States evaluated|Suspected timeout|Makespan:"
    r"|Nodes (?:generated|expanded)|No plan found|Failed to parse|Problem unsolvable|ff: |Parsing domain file"
    rf"|Number of literals|Domain parsed|Plan length:|PDDL Planning Service|{_SUCCESS.pattern}"
)
_PDDL = re.compile(r"(?:\s++|;.*+)*+\(\s*+(?:define|in-package)\b", re.IGNORECASE)


class RunLog(Struct, frozen=True, kw_only=True):
    # The file's stem.
    planner: str
    path: str = ""
    # From 1 in a file of several runs, and None in a file of one.
    position: int | None = None
    # False where the file holds nothing that a solver prints.
    is_log: bool = True
    # From the header: the service's package, and the names in the PDDL files.
    package: str | None = None
    domain: str | None = None
    problem: str | None = None
    # The last plan in the service's answer or, where no answer is marked, in the log.
    steps: Plan = ()
    metric: float | None = None
    # From the summary line.
    reported_plan_count: int | None = None
    seconds: float | None = None
    # The different plans that are printed in the answer, and the plans that the planner's own output speaks of.
    printed_plan_count: int = 0
    internal_plan_count: int = 0
    # Whether the planner's own output shows a plan of no steps.
    shows_empty_plan: bool = False


def parse_log_file(path: str | os.PathLike[str]) -> RunLog:
    """The file's run; of several, the last."""
    return parse_runs(path)[-1]


def parse_runs(path: str | os.PathLike[str]) -> list[RunLog]:
    """Every run in the file. A file that is no solver log gives one whose `is_log` is False."""
    return parse_text(read_text(path, MAX_LOG_BYTES), os.fspath(path))


def parse_text(text: str, path: str) -> list[RunLog]:
    text = _COLOUR.sub("", text).replace("\xa0", " ")
    blank = RunLog(planner=Path(path).stem, path=path)
    parts = list(_parts(text))
    if len(parts) == 1:
        return [_without_service(text, blank)]
    runs: list[RunLog] = []
    for header, body, summary in parts:
        run = _run(header, body, summary, blank)
        # Between runs, only a new plan makes another: the rest is a shell prompt, a remark or a pasted copy.
        is_new_plan = _is_stamped(run.steps) and not (runs and runs[-1].steps == run.steps)
        if header or summary or is_new_plan:
            runs.append(run)
    return runs if len(runs) == 1 else [replace(run, position=n) for n, run in enumerate(runs, start=1)]


def _parts(text: str) -> Iterator[tuple[re.Match[str] | None, str, re.Match[str] | None]]:
    """Header, body and summary line. A header starts a run and a summary ends one, but either may be missing."""
    header, start = None, 0
    for mark in sorted([*_HEADER.finditer(text), *_SUMMARY.finditer(text)], key=re.Match.start):
        is_summary = mark.re is _SUMMARY
        yield header, text[start : mark.start()], mark if is_summary else None
        header, start = None if is_summary else mark, mark.end()
    yield header, text[start:], None


def _run(header: re.Match[str] | None, body: str, summary: re.Match[str] | None, blank: RunLog) -> RunLog:
    marks = list((_OLDER_ANSWER if header else _ANSWER).finditer(body))
    count = int(summary["count"]) if summary else None
    if marks:
        own_output = body[: marks[-1].start()]
        plans, answer = _answered_plans(body, marks)
    else:
        own_output = answer = body
        # With nothing to vouch for it, a remark in parentheses is not taken for a plan.
        plans = [plan for plan in parenthesised_plans(body) if count or _is_stamped(plan)]
    own_plans = plans_in_any_style(own_output)
    task = _TASK.search(body)
    package = header and _PACKAGE.search(header["service"])
    return replace(
        blank,
        package=package[1] if package else None,
        domain=task and task["domain"],
        problem=task and task["problem"],
        steps=plans[-1] if plans else (),
        metric=_last_metric(answer),
        reported_plan_count=count,
        seconds=float(summary["seconds"]) if summary and summary["seconds"] else None,
        printed_plan_count=len(set(filter(None, plans))),
        internal_plan_count=_internal_count(own_output, own_plans),
        shows_empty_plan=() in own_plans,
    )


def _answered_plans(body: str, marks: list[re.Match[str]]) -> tuple[list[Plan], str]:
    """The plans of all answers, and the last answer that has one. An empty answer takes no earlier plan back."""
    ends = [*(mark.start() for mark in marks[1:]), len(body)]
    plans: list[Plan] = []
    last = body[marks[-1].end() :]
    for mark, end in zip(marks, ends, strict=True):
        answer = body[mark.end() : end]
        # The extension ends each answer with its figures, so only the last can lack them, in a log that is cut short.
        if figures := _FIGURES.search(answer):
            found = [without_repeat(one_plan(answer[: figures.start()]))]
        else:
            found = parenthesised_plans(answer) if mark is marks[-1] else []
        if any(found):
            plans += found
            last = answer
    return plans, last


def _is_stamped(plan: Plan) -> bool:
    return bool(plan) and plan[0].time is not None


def _without_service(text: str, blank: RunLog) -> RunLog:
    """A log with neither header nor summary: a cut-out, a planner's own output or a plan file."""
    if _ANSWER.search(text):
        return _run(None, text, None, blank)
    plans = plans_in_any_style(text)
    is_plan_file = bool(plans) and holds_only_steps(text)
    if not (any(map(_is_stamped, plans)) or is_plan_file or _PLANNER_TALK.search(text)) or _PDDL.match(text):
        return replace(blank, is_log=False)
    return replace(
        blank,
        steps=plans[-1] if plans else (),
        metric=_last_metric(text),
        printed_plan_count=len(set(filter(None, plans))),
        internal_plan_count=_internal_count(text, plans),
        shows_empty_plan=() in plans,
    )


def _last_metric(text: str) -> float | None:
    values = _METRIC.findall(text)
    return float(values[-1]) if values and values[-1] else None


def _internal_count(own_output: str, own_plans: list[Plan]) -> int:
    tallies = [int("".join(groups)) for groups in _TALLY.findall(own_output)]
    return max(*tallies, len(set(own_plans)), int(bool(_SUCCESS.search(own_output))))
