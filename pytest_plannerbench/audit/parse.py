"""From a log's text to what it says, false claims included. Nothing is judged here."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pytest_plannerbench.audit.steps import (
    LoggedPlan,
    Step,
    answered_plan,
    is_readable,
    parenthesised_plans,
    plans_in_any_style,
)
from pytest_plannerbench.common.files import MB, read_text
from pytest_plannerbench.common.plain_text import without_colours

MAX_LOG_BYTES = 64 * MB

# Short enough to be a finite float. No repetition gives back what it took, so matching stays linear.
_FIGURE = r"[-+]?+[0-9]{1,30}+(?:\.[0-9]{0,30}+)?+(?:[eE][-+]?+[0-9]{1,2}+)?+(?![0-9])"
# The extension appends these to whatever the planner last printed, so they need not start a line.
_HEADER = re.compile(r"Planning service:[ \t]*+(?P<service>\S*+)", re.I)
_SUMMARY = re.compile(
    rf"Planner found[ \t]++(?P<count>[0-9]{{1,9}}+)[ \t]++plan(?:\(s\)|s)?+"
    rf"(?:[ \t]++in[ \t]++(?P<seconds>{_FIGURE}) ?s)?+",
    re.I,
)
_TASK = re.compile(r"Domain: (?P<domain>[^\s,]{1,200}+), Problem: (?P<problem>\S++)", re.I)
_PACKAGE = re.compile(r"/package/([^/]++)/", re.I)
_ANSWER = re.compile(r"^[ \t]*+Plan found:[ \t]*+$|No plan found in the planner output", re.M | re.I)
_OLDER_ANSWER = re.compile(rf"{_ANSWER.pattern}|^No plan found\.$", re.M | re.I)
_METRIC = re.compile(rf"^[ \t;]*+Metric:[ \t]*+(?P<value>{_FIGURE})?+", re.M | re.I)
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
    """What a log says of one run of a planner. What it does not say is None."""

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
    steps: tuple[Step, ...] = ()
    metric: float | None = None
    # From the summary line.
    reported_plan_count: int | None = None
    seconds: float | None = None
    # The different plans that are printed in the answer, and the plans that the planner's own output speaks of.
    printed_plan_count: int = 0
    internal_plan_count: int = 0
    # Whether the planner's own output shows a plan of no steps.
    shows_empty_plan: bool = False
    # The lines of the plan that are damaged, and so not among `steps`.
    damaged_lines: tuple[str, ...] = ()
    # Every line of the plan, for the validator.
    plan_text: str = ""


def parse_log_file(path: str | os.PathLike[str]) -> RunLog:
    """The file's run; of several, the last."""
    return parse_runs(path)[-1]


def parse_runs(path: str | os.PathLike[str]) -> list[RunLog]:
    """Every run in the file. A file that is no solver log gives one whose `is_log` is False."""
    return parse_text(read_text(path, MAX_LOG_BYTES), os.fspath(path))


def parse_text(text: str, path: str) -> list[RunLog]:
    """Every run in the text of the file at `path`."""
    text = without_colours(text).replace("\xa0", " ")
    blank = RunLog(planner=Path(path).stem, path=path)
    parts = list(_parts(text))
    if len(parts) == 1:
        return [_without_service(text, blank)]
    runs: list[RunLog] = []
    for part in parts:
        run = _run(part, blank)
        # Between runs, only a new plan makes another: the rest is a shell prompt, a remark or a pasted copy.
        is_stamped = bool(run.steps) and run.steps[0].time is not None
        is_copy = bool(runs) and runs[-1].steps == run.steps
        if part.header or part.summary or (is_stamped and not is_copy):
            runs.append(run)
    if len(runs) == 1:
        return runs
    return [replace(run, position=position) for position, run in enumerate(runs, start=1)]


class _Part(NamedTuple):
    """The text of one run. A header starts a run and a summary line ends one, but either may be missing."""

    header: re.Match[str] | None
    body: str
    summary: re.Match[str] | None


def _parts(text: str) -> Iterator[_Part]:
    """Cuts the text at every header and every summary line."""
    header = None
    start = 0
    for mark in sorted([*_HEADER.finditer(text), *_SUMMARY.finditer(text)], key=re.Match.start):
        body = text[start : mark.start()]
        if mark.re is _SUMMARY:
            yield _Part(header, body, mark)
            header = None
        else:
            yield _Part(header, body, None)
            header = mark
        start = mark.end()
    yield _Part(header, text[start:], None)


def _run(part: _Part, blank: RunLog) -> RunLog:
    """What one run of a service says."""
    header, body, summary = part
    answer_mark = _OLDER_ANSWER if header else _ANSWER
    marks = list(answer_mark.finditer(body))
    count = int(summary["count"]) if summary else None
    if marks:
        own_output = body[: marks[-1].start()]
        plans, answer = _answered_plans(body, marks)
    else:
        own_output = body
        answer = body
        # With nothing to vouch for it, a remark in parentheses is not taken for a plan.
        plans = [plan for plan in parenthesised_plans(body) if count or plan.is_stamped]
    task = _TASK.search(body)
    package = header and _PACKAGE.search(header["service"])
    run = replace(
        blank,
        package=package[1] if package else None,
        domain=task and task["domain"],
        problem=task and task["problem"],
        metric=_last_metric(answer),
        reported_plan_count=count,
        seconds=float(summary["seconds"]) if summary and summary["seconds"] else None,
    )
    return _with_plans(run, plans, own_output, plans_in_any_style(own_output))


def _with_plans(run: RunLog, emitted: list[LoggedPlan], own_output: str, own_plans: list[LoggedPlan]) -> RunLog:
    """Adds the plans that the run emitted, and what the planner's own output says of plans."""
    last = emitted[-1] if emitted else LoggedPlan()
    tallies = [int("".join(groups)) for groups in _TALLY.findall(own_output)]
    successes = 1 if _SUCCESS.search(own_output) else 0
    return replace(
        run,
        steps=last.steps,
        damaged_lines=last.damaged,
        plan_text=last.text,
        printed_plan_count=len({plan.steps for plan in emitted if plan.steps}),
        internal_plan_count=max(*tallies, len({plan.steps for plan in own_plans}), successes),
        shows_empty_plan=any(not plan.steps and not plan.damaged for plan in own_plans),
    )


def _answered_plans(body: str, marks: list[re.Match[str]]) -> tuple[list[LoggedPlan], str]:
    """The plans of all answers, and the last answer that has one. An empty answer takes no earlier plan back."""
    ends = [mark.start() for mark in marks[1:]] + [len(body)]
    plans: list[LoggedPlan] = []
    last = body[marks[-1].end() :]
    for mark, end in zip(marks, ends, strict=True):
        answer = body[mark.end() : end]
        # The extension ends each answer with its figures, so only the last can lack them, in a log that is cut short.
        figures = _FIGURES.search(answer)
        if figures:
            found = [answered_plan(answer[: figures.start()])]
        elif mark is marks[-1]:
            found = parenthesised_plans(answer)
        else:
            found = []
        if any(plan.steps for plan in found):
            plans += found
            last = answer
    return plans, last


def _without_service(text: str, blank: RunLog) -> RunLog:
    """Reads a log with neither header nor summary: a cut-out, a planner's own output or a plan file."""
    if _ANSWER.search(text):
        return _run(_Part(None, text, None), blank)
    plans = plans_in_any_style(text)
    shows_plan = any(plan.is_stamped for plan in plans) or (bool(plans) and is_readable(text))
    if not (shows_plan or _PLANNER_TALK.search(text)) or _PDDL.match(text):
        return replace(blank, is_log=False)
    return _with_plans(replace(blank, metric=_last_metric(text)), plans, text, plans)


def _last_metric(text: str) -> float | None:
    values = _METRIC.findall(text)
    if values and values[-1]:
        return float(values[-1])
    return None
