"""The plans that a run left, and the validator's ruling on each."""

import re
import time
from typing import NamedTuple

from pytest_plannerbench.common.files import decode, read_text
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.supervisor.protocol import Clocks, RunMeasurement
from pytest_plannerbench.running.validator_process import Request

# What LPG leaves in its plan file when it has none.
_NO_PLAN = re.compile(r"^no solution\s*\Z", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Candidate(NamedTuple):
    moment: Clocks
    text: str
    # One a line, in our own spelling; as written if they cannot be read.
    steps: list[str]
    readable: bool
    replaced: bool = False
    # Whether it is known that the planner wrote it to the end.
    closed: bool = False


def candidate(moment: Clocks, text: str, replaced: bool = False) -> Candidate:
    from pytest_plannerbench.pddl import PddlError
    from pytest_plannerbench.pddl.plans import parse_plan

    closed = "; cost = " in text[-100:]  # Fast Downward's last line
    try:
        return Candidate(moment, text, [str(step) for step in parse_plan(text)], True, replaced, closed)
    except PddlError:  # the ruling gives the reason
        return Candidate(moment, text, text[:1_000_000].splitlines(), False, replaced, closed)


def plans_in_files(ending: RunMeasurement) -> list[Candidate]:
    texts = ((seen, decode(seen.content)) for seen in ending.snapshots)
    return _once_each([candidate(s.moment, text, s.replaced) for s, text in texts if not _NO_PLAN.search(text[-100:])])


def plans_in_stdout(ending: RunMeasurement, path: str, task: Task, *, expected: bool) -> list[Candidate]:
    """`expected` says whether the planner ended as though it had printed one."""
    from pytest_plannerbench.pddl.plans import plans_in_output

    marks = ending.stdout_marks
    with open(path, "rb") as file:
        # Latin-1 keeps characters and bytes in step, and the marks count bytes.
        output = file.read(marks[-1][0] if marks else 0).decode("latin-1").replace("\r", " ")
    found = [
        candidate(next((at for size, at in marks if size >= end), marks[-1][1]), decode(text.encode("latin-1")))
        for text, end in plans_in_output(_COLOUR.sub(lambda code: " " * len(code[0]), output))
    ]
    if len(found) > 1 or (found and not expected):
        # A remark in brackets looks like a step. A block with no action of the domain is taken for one, unless
        # nothing else can be the plan that the planner seems to have.
        actions = set(re.findall(r":(?:durative-)?action\s+([^\s()]+)", read_text(task.domain_file).lower()))
        named = [each for each in found if actions.intersection(re.findall(r"\(([^\s()]+)", each.text.lower()))]
        found = named or (found if expected else [])
    return _once_each(found)


def _once_each(candidates: list[Candidate]) -> list[Candidate]:
    """A plan that is written under two names, or printed twice, is one plan, found at the earlier time."""
    first: dict[tuple[str, ...], Candidate] = {}
    for each in candidates:
        known = first.setdefault(tuple(each.steps), each)
        first[tuple(each.steps)] = known._replace(replaced=known.replaced and each.replaced)
    return list(first.values())


def validate_plans(texts: list[str | None], task: Task, digest: str, settings: Settings) -> list[PlanVerdict]:
    """Within one budget for them all. The last plan is likely the best, so it comes first."""
    deadline = time.monotonic() + settings.validation_timelimit
    verdicts = [
        PlanVerdict(None, f"validation takes over {settings.validation_timelimit:g} s (cfgs.validation-timelimit)")
    ]
    verdicts *= len(texts)
    for index in reversed(range(len(texts))):
        left, memory = deadline - time.monotonic(), settings.validation_memorylimit
        request = Request(
            task.domain_file,
            task.problem_file,
            digest,
            texts[index],
            settings.epsilon,
            left,
            memory,
            settings.time_step,
        )
        try:
            verdicts[index] = helper_pool().validate(request)
        except TimeoutError:
            break
    return verdicts
