"""Finds the plan in a written answer: it is the last list of steps. docs/modelling.md states the rule.

The choice depends on the text and on the task's names alone, never on whether a list would be a valid plan.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.modelling import cues
from pytest_plannerbench.modelling.answer_lines import IN_A_LIST, Kind, Line, read_lines
from pytest_plannerbench.modelling.line_context import read_in_context
from pytest_plannerbench.modelling.vocabulary import Vocabulary, names_an_action
from pytest_plannerbench.pddl.plans import Step, plans_in_output
from pytest_plannerbench.pddl.plans.grammar import PLAN_END

MAX_ANSWER_BYTES = MB

_REASONING_START = re.compile(r"<(?:think|thinking|reasoning)>")
_REASONING_END = re.compile(r"</(?:think|thinking|reasoning)>")


@dataclass(frozen=True)
class ExtractedPlan:
    """The list of steps that counts as an answer's plan."""

    # One step a line. A line that cannot be read is kept as it was written.
    lines: list[str]
    # Where the list starts and ends in the answer, counted from 1.
    first_line: int
    last_line: int
    # How many lists of steps the answer has, drafts and commentary included.
    lists: int
    # The first line of the list that cannot be read as steps.
    damaged: Line | None


@dataclass
class _List:
    """Lines that belong to one plan."""

    # The prose that leads up to it.
    introduction: str
    # Whether something above it, be it only a comment or a tag, says that a new plan starts here.
    starts_anew: bool = False
    lines: list[Line] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    # Where each call stands among the steps.
    places: dict[str, list[int]] = field(default_factory=dict)

    def extend(self, lines: list[Line]) -> None:
        for line in lines:
            self.lines.append(line)
            for step in line.steps:
                self.places.setdefault(step.call, []).append(len(self.steps))
                self.steps.append(step)

    @cached_property
    def is_draft(self) -> bool:
        return bool(cues.ANNOUNCES_A_DRAFT.search(self.introduction))

    @cached_property
    def has_title(self) -> bool:
        """Whether it stands under a heading such as `Clear the table:`, which does not call it a plan."""
        title = re.split(r"[.!?:]\s++(?=[\w#])", self.introduction)[-1].strip()
        return (title.endswith(":") or title.startswith("#")) and not cues.ANNOUNCES_A_PLAN.search(title)


def extract_plan(answer: str, vocabulary: Vocabulary) -> ExtractedPlan | None:
    """The answer's plan, or None if it has no list of steps."""
    lines = read_lines(_without_reasoning(answer), vocabulary)
    read_in_context(lines, vocabulary)
    lists = _plans_among(lines, IN_A_LIST, vocabulary)
    if not lists:
        lists = _plans_among(lines, (Kind.MENTION,), vocabulary)
    if not lists:
        return None
    chosen = _last_plan(lists, vocabulary)
    # Positions count from 1, so these are the lines below the list.
    for sentences in _plans_among(lines[chosen.lines[-1].position :], (Kind.MENTION,), vocabulary):
        if (
            cues.STARTS_ANEW.search(sentences.introduction)
            and len(sentences.steps) > 1
            and not _repeats(sentences, chosen)
        ):
            chosen = sentences
    damaged = next((line for line in chosen.lines if line.kind is Kind.DAMAGED), None)
    return ExtractedPlan(_spelled(chosen), chosen.lines[0].written_at, chosen.lines[-1].written_at, len(lists), damaged)


def extract_hierarchical_plan(answer: str) -> ExtractedPlan | None:
    """The answer's last plan in the format of IPC 2020, or None if it has none."""
    answer = _without_reasoning(answer)
    plans = [(text, end) for text, end in plans_in_output(answer) if text.lstrip().startswith("==>")]
    if not plans:
        return None
    text, end = plans[-1]
    lines = text.strip().split("\n")
    last_line = answer.count("\n", 0, end) + 1
    return ExtractedPlan(lines, last_line - len(lines) + 1, last_line, len(plans), None)


def _last_plan(lists: list[_List], vocabulary: Vocabulary) -> _List:
    """The last list that is no commentary, with the earlier parts that it goes on from."""
    chosen = lists[0]
    last_part = list(chosen.steps)
    for later in lists[1:]:
        if _is_template(later, vocabulary):
            continue
        # Where each step has a paragraph of its own, one that comes again is taken again.
        step_by_step = len(last_part) == len(later.steps) == 1 and later.steps != last_part
        if (not step_by_step or later.lines[0].has_remark) and _comments_on(later, chosen):
            continue
        if _is_next_part(later, chosen):
            chosen.extend(later.lines)
        else:
            chosen = later
        last_part = list(later.steps)
    return chosen


def _is_next_part(later: _List, earlier: _List) -> bool:
    """Whether the prose between two lists only leads from one part of a plan to the next."""
    first = later.lines[0]
    if first.number is not None or not later.introduction.strip() or not later.steps:
        return False
    if earlier.is_draft:
        return False
    if (
        any(cue.search(later.introduction) for cue in (cues.ANNOUNCES_A_PLAN, cues.SECOND_THOUGHTS))
        or later.starts_anew
    ):
        return False
    if len(later.steps) == 1:
        return later.steps != earlier.steps
    if not cues.GOES_ON.search(later.introduction) and not (earlier.has_title and later.has_title):
        return False
    # A new version of a plan starts like the old one, or has most of its steps from it.
    known = sum(step.call in earlier.places for step in later.steps)
    same_start = [step.call for step in earlier.steps[:1]] == [later.steps[0].call]
    return not same_start and 2 * known < len(later.steps)


def _without_reasoning(answer: str) -> str:
    """The answer with blank lines in place of a model's `<think>` part, even one that never ends."""
    answer = answer.replace("\r\n", "\n").replace("\r", "\n")
    *reasoning, rest = _REASONING_END.split(answer)
    return "\n" * "".join(reasoning).count("\n") + _REASONING_START.split(rest)[0]


def _plans_among(lines: list[Line], kinds: tuple[Kind, ...], vocabulary: Vocabulary) -> list[_List]:
    """Group the lines of these kinds into lists, and keep the lists that could be meant as a plan."""
    lists: list[_List] = []
    gap: list[Line] = []
    # The number of the heading or item that the latest steps stand under.
    heading = None
    for line in lines:
        if line.kind not in kinds:
            gap.append(line)
            continue
        if not lists or not _continues(lists[-1].lines[-1], gap, line, heading, vocabulary):
            lists.append(_List(_introduction(gap, line), starts_anew=_starts_anew([*gap, line])))
            heading = None
        lists[-1].extend([line])
        for other in gap:
            if other.number is not None:
                heading = other.number
        gap = []
    return [found for found in lists if _could_be_a_plan(found, vocabulary)]


def _introduction(gap: list[Line], first: Line) -> str:
    """The words that lead up to a list's first step."""
    lead = first.content if first.kind is Kind.MENTION else first.label
    return " ".join([*(line.content for line in gap), lead])


def _starts_anew(lines: list[Line]) -> bool:
    return any(cues.STARTS_ANEW.search(line.text) for line in lines)


def _continues(previous: Line, gap: list[Line], line: Line, heading: int | None, vocabulary: Vocabulary) -> bool:
    """Whether the line belongs to the same list as the previous line of steps, given what lies between them."""
    if previous.number is not None and line.number == previous.number + 1:
        return True
    if _waits(previous) or _waits(line):
        return all(other.kind in (Kind.BLANK, Kind.LAYOUT) for other in gap) and not _starts_anew(gap)
    # Even a comment can set a draft apart.
    if cues.ANNOUNCES_A_PLAN.search(line.label) or _starts_anew(gap):
        return False
    gap = [other for other in gap if other.kind is not Kind.LAYOUT and not _is_note_under(previous, other)]
    if not gap and (line.is_item or previous.label or not line.label):
        return True
    prose = [other for other in gap if other.kind not in (Kind.BLANK, Kind.FENCE)]
    same_label = bool(line.label) and line.label == previous.label and line.number is None
    if same_label and not any(other.is_heading or cues.SETS_ASIDE.search(other.content) for other in prose):
        return True
    if any(cues.ANNOUNCES_A_PLAN.search(other.content) for other in prose):
        return False
    if line.kind is Kind.MENTION and not prose and all(map(vocabulary.is_invented, line.steps)):
        return True
    if heading is not None and any(other.number == heading + 1 for other in prose):
        return True
    if any(cues.CARRIES_ON.match(other.content) for other in [*prose[-1:], line]):
        return True
    if same_label:
        return not (prose and prose[-1].is_heading)
    return not line.label and all(other.kind is Kind.BLANK for other in gap) and _same_layout(previous, line)


def _waits(line: Line) -> bool:
    """Whether the line only lets time pass, in a PDDL+ plan."""
    return any(step.name == PLAN_END for step in line.steps)


def _is_note_under(steps: Line, line: Line) -> bool:
    """Whether the line is indented under the steps, as their preconditions or effects often are."""
    return line.kind not in (Kind.BLANK, Kind.FENCE) and line.number is None and line.indent > steps.indent


def _same_layout(previous: Line, line: Line) -> bool:
    """Whether two lines of steps with only blank lines between them look like parts of one list."""
    if previous.number is not None and line.number is not None:
        return line.number >= previous.number
    if previous.number is not None or line.number is not None or previous.bullet != line.bullet:
        return False
    return line.bullet or line.kind is not Kind.MENTION


def _could_be_a_plan(found: _List, vocabulary: Vocabulary) -> bool:
    """A list without any of the domain's actions is a plan too, unless it describes a state or has no step at all."""
    names = {step.name for step in found.steps}
    if any(name in vocabulary.actions for name in names):
        return True
    if any(line.kind is Kind.MENTION for line in found.lines):
        return False
    if not names:
        # With variables, it is a piece of the domain.
        text = " ".join(line.content for line in found.lines)
        return names_an_action(text, vocabulary) and "?" not in text
    return names.isdisjoint(vocabulary.predicates)


def _comments_on(later: _List, earlier: _List) -> bool:
    """Whether the later list only quotes one step of the earlier one, or explains some in their order."""
    if cues.ANNOUNCES_A_CHANGE.search(later.introduction) or not later.steps:
        return False
    is_announced = cues.ANNOUNCES_COMMENTARY.search(later.introduction) and not cues.SECOND_THOUGHTS.search(
        later.introduction
    )
    if is_announced and all(line.is_bare for line in later.lines) and not earlier.lines[0].is_bare:
        return True
    is_quotation = len(later.steps) == 1 and not cues.ANNOUNCES_A_PLAN.search(later.introduction)
    has_remarks = all(line.has_remark for line in later.lines if line.steps)
    return bool(is_announced or is_quotation or has_remarks) and _repeats(later, earlier)


def _repeats(later: _List, earlier: _List) -> bool:
    """Whether all steps of the later list stand in the earlier one, in the same order."""
    reached = -1
    for step in later.steps:
        places = earlier.places.get(step.call, [])
        index = bisect_right(places, reached)
        if index == len(places):
            return False
        reached = places[index]
    return True


def _is_template(found: _List, vocabulary: Vocabulary) -> bool:
    """Whether the list speaks of steps in general: a lone `(action-name objects)`, a legend of actions, or English."""
    steps = found.steps
    if not steps or any(map(_waits, found.lines)):
        return False
    has_action = any(step.name in vocabulary.actions for step in steps)
    if not has_action and all(line.is_item and not line.content.startswith("(") for line in found.lines):
        return not cues.ANNOUNCES_A_PLAN.search(found.introduction)
    if any(name in vocabulary.objects for step in steps for name in step.args):
        return False
    if len(found.lines) == 1 and len(steps) == 1 and not has_action:
        return True
    # In a task without objects, real steps name none either.
    is_legend = all(line.bullet and (line.is_bare or line.has_remark) for line in found.lines)
    return is_legend and bool(vocabulary.objects) and not cues.ANNOUNCES_A_PLAN.search(found.introduction)


def _spelled(found: _List) -> list[str]:
    """The list as the lines of a plan file. Time stamps that only some steps have are list numbers, and go."""
    all_stamped = all(step.time is not None for step in found.steps)
    spelled = []
    for line in found.lines:
        if line.kind is Kind.DAMAGED:
            spelled.append(line.text.strip())
        else:
            spelled += [str(step if all_stamped else replace(step, time=None)) for step in line.steps]
    return [text.replace(f"({PLAN_END})", "@PlanEND") for text in spelled]
