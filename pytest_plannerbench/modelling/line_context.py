"""Corrects the kind of an answer's lines by their neighbours: what only looks like a step, and what stands for one."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from pytest_plannerbench.modelling import cues
from pytest_plannerbench.modelling.answer_lines import IN_A_LIST, Kind, Line
from pytest_plannerbench.modelling.vocabulary import Vocabulary, names_an_action
from pytest_plannerbench.pddl.plans import Step

_SENTENCE = re.compile(r"[:=#]|\*\*|[^.][.!?]\s*+$")
_FEW_NAMES = re.compile(r"[\w-]++(?: [\w-]++){1,6}+")
# As in `Action: lift a` or `lift a - to free b`.
_BARE_AMONG_WORDS = re.compile(
    r"(?:(?P<label>action)\s*+\d*+\s*+:\s*+)?(?P<call>[\w-]++(?:\s++\w[\w-]*+)*+)"
    r"(?:\s++[-–—]|\s*+:|(?:\s++\([^()]*+\))?\W*+$)"  # noqa: RUF001
)


def read_in_context(lines: list[Line], vocabulary: Vocabulary) -> None:
    """Change, in place, the kind of each line that its neighbours show to be something else."""
    _admit_bare_steps_among_words(lines, vocabulary)
    _demote_lone_sentences(lines, vocabulary)
    _demote_headings(lines)
    _admit_first_lines(lines)
    _admit_counted_lines(lines)
    _admit_neighbours(lines, vocabulary)


def _admit_bare_steps_among_words(lines: list[Line], vocabulary: Vocabulary) -> None:
    """Take `lift a` with a label or a remark for a step, unless the answer has plainer steps for it to head."""
    if any(step.name in vocabulary.actions for line in lines for step in line.steps):
        return
    found = []
    only_english = True
    for line in lines:
        match = _BARE_AMONG_WORDS.match(line.content)
        if not match:
            continue
        name, *args = match["call"].split()
        names_objects = all(word in vocabulary.objects for word in args) if args else name in vocabulary.actions
        if match["label"] or (line.is_item and names_objects and name not in vocabulary.predicates):
            found.append((line, Step(name, tuple(args)), match["label"] or ""))
            only_english = only_english and not (names_objects and name in vocabulary.actions)
    if only_english:
        return
    for line, step, label in found:
        line.kind = Kind.STEPS
        line.steps = [step]
        line.label = label
        line.has_remark = True


def _demote_lone_sentences(lines: list[Line], vocabulary: Vocabulary) -> None:
    """Count a paragraph such as `(stack a b) ends it.` or `(That is all)` as prose, though it starts like a step."""
    for index, line in enumerate(lines):
        if line.kind not in IN_A_LIST or line.is_item or line.fenced or line.label:
            continue
        if any(other.kind is not Kind.BLANK for other in _beside(lines, index)):
            continue
        if line.kind is Kind.DAMAGED:
            is_aside = line.content.rstrip(" .*_").endswith(")") and not names_an_action(line.content, vocabulary)
        else:
            is_aside = len(line.steps) == 1 and vocabulary.is_aside(line.steps[0])
        if is_aside:
            line.kind = Kind.PROSE
        elif line.kind is Kind.STEPS and len(line.steps) == 1 and re.search(r"^[^)]*+\)\s*+\w", line.content):
            line.kind = Kind.MENTION


def _demote_headings(lines: list[Line]) -> None:
    """Count a heading such as `1. Lift a` as prose if its step stands below it, though it reads like a step itself."""
    shown = [line for line in lines if line.kind not in (Kind.BLANK, Kind.FENCE, Kind.LAYOUT)]
    for line, below in pairwise(shown):
        is_bare = line.kind is Kind.STEPS and line.is_bare
        stands_out = line.number is not None or "**" in line.text or below.indent > line.indent
        has_step_below = below.kind is Kind.STEPS and below.number is None and below.content.startswith("(")
        if is_bare and stands_out and has_step_below and not below.has_remark:
            line.kind = Kind.PROSE
            line.steps = []


def _beside(lines: Sequence[Line], index: int) -> list[Line]:
    """The line before this one and the line after it, as far as there are any."""
    return [*lines[max(index - 1, 0) : index], *lines[index + 1 : index + 2]]


def _admit_first_lines(lines: list[Line]) -> None:
    """Take `The plan is (lift a)` as the start of the list that follows directly below it."""
    for line, below in pairwise(lines):
        ends_with_step = line.kind is Kind.MENTION and not line.is_item and line.content.endswith(")")
        if ends_with_step and below.kind is Kind.STEPS and not below.is_item and not below.label:
            line.kind = Kind.STEPS
            line.label = line.content.partition("(")[0]
            line.has_remark = False


def _admit_counted_lines(lines: list[Line]) -> None:
    """Take lines that start `First,` `Second,` or `I.` `II.` for one list, if one of them is plainly a step."""
    shown = [line for line in lines if line.kind is not Kind.BLANK]
    for is_counted, group in groupby(shown, _is_counted):
        counted = list(group)
        plain = next((line for line in counted if line.kind is Kind.STEPS), None)
        if is_counted and plain:
            for line in counted:
                line.kind = Kind.STEPS
                line.bullet = plain.bullet


def _is_counted(line: Line) -> bool:
    return line.kind in (Kind.STEPS, Kind.MENTION) and bool(cues.COUNTS_OFF.match(line.text))


def _admit_neighbours(lines: list[Line], vocabulary: Vocabulary) -> None:
    """Take into a list whatever stands where a step should, so that nothing is skipped for being odd."""
    shown = [line for line in lines if line.kind is not Kind.LAYOUT]
    admitted = list(_odd_numbered_items(shown))
    admitted += _odd_lines(shown, (Kind.MENTION, Kind.PROSE))
    admitted += _odd_bare_lines(shown, vocabulary)
    admitted += _odd_lines(shown, (Kind.FACTS,))
    admitted += _lone_facts(shown)
    for line in admitted:
        line.kind = Kind.STEPS if line.steps else Kind.DAMAGED


def _odd_lines(lines: list[Line], kinds: tuple[Kind, ...]) -> Iterator[Line]:
    """The lines of these kinds that have no number, and stand where their neighbours would have a step."""
    for index, line in enumerate(lines):
        if line.kind in kinds and line.number is None:
            steps_beside = [other for other in _beside(lines, index) if other.kind is Kind.STEPS]
            if _stands_for_a_step(line, steps_beside):
                yield line


def _lone_facts(lines: list[Line]) -> Iterator[Line]:
    """The facts that only blank lines set apart from the steps. A predicate that is used as an action looks so."""
    touched = set()
    for above, below in pairwise(lines):
        if above.kind not in (Kind.BLANK, Kind.FENCE) and below.kind is not Kind.BLANK:
            touched.add(below.position)
    for line in _odd_lines([line for line in lines if line.kind is not Kind.BLANK], (Kind.FACTS,)):
        if line.position not in touched:
            yield line


def _odd_bare_lines(lines: list[Line], vocabulary: Vocabulary) -> Iterator[Line]:
    """The lines such as `fly x y`, with a name that the task lacks, that touch steps without parentheses."""
    for index, line in enumerate(lines):
        if line.kind is not Kind.PROSE or line.is_item or not _FEW_NAMES.fullmatch(line.content):
            continue
        name, *args = line.content.split()
        if vocabulary.is_aside(Step(name, tuple(args))) or cues.ANNOUNCES_A_PLAN.search(line.content):
            continue
        steps_beside = [other for other in _beside(lines, index) if other.kind is Kind.STEPS and not other.is_item]
        if any(other.is_bare or name in vocabulary.actions for other in steps_beside) and not line.is_heading:
            yield line


def _odd_numbered_items(lines: list[Line]) -> Iterator[Line]:
    """The items that are no steps, though the item with the number before or after is one."""
    items = [line for line in lines if line.number is not None]
    for index, line in enumerate(items):
        if line.kind in IN_A_LIST or line.is_heading:
            continue
        for other in _beside(items, index):
            direction = 1 if other.position > line.position else -1
            is_next = other.number == (line.number or 0) + direction
            if is_next and other.kind is Kind.STEPS and other.indent <= line.indent + 1:
                yield line
                break


def _stands_for_a_step(line: Line, steps_beside: list[Line]) -> bool:
    """Whether a line without a number is laid out like the lines of steps that it touches."""
    alike = [other for other in steps_beside if other.bullet == line.bullet and other.indent == line.indent]
    alike = [other for other in alike if other.number is None and not other.label]
    if not alike or line.label or line.is_heading:
        return False
    if line.bullet or line.kind is Kind.FACTS:
        return True
    if cues.ANNOUNCES_A_PLAN.search(line.content) or (line.kind is Kind.PROSE and _SENTENCE.search(line.text)):
        return False
    return line.fenced or len(alike) == 2
