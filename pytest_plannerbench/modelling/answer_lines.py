"""What each line of a written answer is: steps, prose or layout.

This module only takes off what people and language models put around a step, such as list numbers, Markdown and
remarks. Whether what is left is a step, the plan reader says.
"""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from pytest_plannerbench.modelling import cues
from pytest_plannerbench.modelling.bare_steps import in_parentheses, row_of_steps, without_comment
from pytest_plannerbench.modelling.json_answers import is_unread_step, spelled_lines
from pytest_plannerbench.modelling.vocabulary import Vocabulary, names_an_action
from pytest_plannerbench.pddl import PddlError
from pytest_plannerbench.pddl.numbers import NUMBER
from pytest_plannerbench.pddl.plans import Step, parse_plan, read_plan
from pytest_plannerbench.pddl.plans.grammar import PLAN_END

_FENCE = re.compile(r"\s*+(?:```|~~~)[`~]*+[\w+-]*+\s*+")
_RULE = re.compile(r"\s*+[-=_*]{3,}+\s*+")
_DECORATION = re.compile(
    r"```(?:pddl|lisp|text|plaintext)\b|\\n(?=\s*+\()"
    r"|\*\*|[*_](?=\()|(?<=\))[*_]|[`\"|$\\“”\ufeff\u200b]|</?\w++>|[\[(]plan(?:[ _](?:start|end))?[\])]"
    r"|^\s*+<(?:step|action|li) [^<>()/]*+>"
)
# Markdown's way to write these marks as themselves, as in `1\. pick\_up`.
_ESCAPED_MARK = re.compile(r"\\([-_.])")
# A row 0 gives the initial state.
_ROW_NUMBER = re.compile(r"^\s*+\|[\s*]*+([1-9]\d*+)[\s*.]*+\|")
_BREAK_AFTER_A_STEP = re.compile(r"\)[\s`*]*+(?:\||<br ?/>)(?=[\s`*]*+\()")
_QUOTED_NAME = re.compile(r"'([\w-]++)'")
_PLAIN_STEP = re.compile(r"\((?P<action>[a-z][a-z0-9_-]*+)(?: [a-z][a-z0-9_-]*+)++\)")
_BULLET = re.compile(r"(?:[-*+•>–]|[a-z][.)]|\d++(?:\.\d++)++\.?)\s++")  # noqa: RUF001
_NUMBER = re.compile(
    r"(?:#++\s*+)?(?:(?:step|action|phase|part|stage)\s*+(\d{1,9}+)(?!\.\d)\s*+[-.):—]?"
    r"|\((\d{1,9})\)|\[(\d{1,9})\]|(\d{1,9}+)\s*+(?:[-.):](?!\d)|(?=\()))\s*+"
)
_STAMP = re.compile(rf"({NUMBER})\s*+:\s*+")
# How a PDDL+ plan lets time pass after its last step.
_TIME_PASSES = re.compile(rf"\(?(?:@planend|-----waiting----)\)?(?:\s*+\[{NUMBER}\])?")
_DURATION = re.compile(rf"\s*+\[\s*+{NUMBER}\s*+\]")
# What opens a plan that is written as one expression or as a JSON list.
_WRAPPER = re.compile(
    r"(?:\(\s*+define\s*+(?:\(\s*+plan\b[^()]*+\)|$)|\(\s*+:?(?:plan|steps|actions|solution)\b(?:\s++[\w-]++\s*+$)?"
    r"|\(\s*+:domain\b[^()]*+\)|:(?:plan|steps)\b|\(\s*+:(?:step|action)\s*+\d*+(?=\s*+\()"
    r"|\((?=\s*+(?:[(;]|$))|[\s\[\]{}'])*+"
)
_LEADING_CONNECTORS = re.compile(rf"(?:{cues.CONNECTOR}[\s,]*+)*+")
_SEPARATOR = re.compile(rf"(?:[\s,'→]|[-=]>|;(?=\s*+\()|\d++[.):]|{cues.CONNECTOR})*+")
_GROUP = re.compile(r"\(([^()]*+)\)")
_NAME = re.compile(r"\w[\w.-]*+")
_WORD = re.compile(r"\w")
_PART_OF_A_PROBLEM = re.compile(r"\(\s*+(?::goal|:init|:objects|and)(?![\w-])")


class Kind(Enum):
    """What a line is, judged by itself."""

    BLANK = auto()
    # A code fence, or a horizontal rule.
    FENCE = auto()
    # A comment, or the brackets around a plan.
    LAYOUT = auto()
    STEPS = auto()
    # It starts like a step, and is none.
    DAMAGED = auto()
    # It looks like steps, but names only predicates.
    FACTS = auto()
    # A sentence with steps in it.
    MENTION = auto()
    PROSE = auto()


IN_A_LIST = (Kind.STEPS, Kind.DAMAGED)


@dataclass
class Line:
    """One line of an answer."""

    # Its place among the lines, from 1.
    position: int
    # Its line in the answer as written, where one line of JSON may hold many steps.
    written_at: int
    text: str
    fenced: bool
    kind: Kind = Kind.PROSE
    # The text in lower case, without its number or bullet and without Markdown.
    content: str = ""
    number: int | None = None
    bullet: bool = False
    steps: list[Step] = field(default_factory=list)
    # The words before a colon that the steps follow.
    label: str = ""
    # Whether the line says something about its steps, other than in a comment.
    has_remark: bool = False

    @property
    def is_item(self) -> bool:
        return self.bullet or self.number is not None

    @property
    def is_bare(self) -> bool:
        """Whether it is written without parentheses."""
        return "(" not in self.content

    @property
    def is_heading(self) -> bool:
        return self.content.endswith(":") or self.text.lstrip().startswith("#")

    @property
    def indent(self) -> int:
        return len(self.text) - len(self.text.lstrip())


def read_lines(answer: str, vocabulary: Vocabulary) -> list[Line]:
    """The answer's lines, each with its kind and its steps."""
    lines = []
    fenced = False
    for position, (written_at, text) in enumerate(spelled_lines(answer, vocabulary), 1):
        line = Line(position, written_at, text, fenced)
        if not text.strip():
            line.kind = Kind.BLANK
        elif _FENCE.fullmatch(text):
            line.kind = Kind.FENCE
            fenced = not fenced
        elif _RULE.fullmatch(text):
            line.kind = Kind.FENCE
        elif _is_plain_step(text, vocabulary):
            _read_plain_step(line)
        else:
            _read_content(line, vocabulary)
            # A fence may share its line with the first step or the last.
            if text.count("```") % 2:
                fenced = not fenced
        lines.append(line)
    return lines


def _is_plain_step(text: str, vocabulary: Vocabulary) -> bool:
    """Whether the line is only `(action a b)`. Most are, and it is much quicker to read them directly."""
    found = _PLAIN_STEP.fullmatch(text)
    return found is not None and found["action"] in vocabulary.actions


def _read_plain_step(line: Line) -> None:
    name, *args = line.text.strip("()").split()
    line.kind = Kind.STEPS
    line.content = line.text
    line.steps = [Step(name, tuple(args))]


def _read_content(line: Line, vocabulary: Vocabulary) -> None:
    """Fill in all that the text of a line says."""
    plain = _without_markup(line.text)
    if plain.startswith((";", "//")) or (line.fenced and plain.startswith("#")):
        line.kind = Kind.LAYOUT
        return
    stamp = _take_marker(line, plain)
    if is_unread_step(line.text):
        line.kind = Kind.DAMAGED
        return
    waiting = _TIME_PASSES.match(line.content)
    if waiting:
        _read_waiting(line, stamp + waiting[0])
        return
    content = _after(_WRAPPER, line.content)
    if line.number is None and not _says_something(content) and not _is_heading_or_ellipsis(content):
        line.kind = Kind.LAYOUT
        return
    content = in_parentheses(_after(_LEADING_CONNECTORS, content), vocabulary)
    line.steps, rest = _leading_steps(content, stamp, vocabulary)
    if line.is_item and _is_step_with_gloss(line.steps, content, vocabulary):
        line.kind = Kind.STEPS
        line.steps.pop()
        line.has_remark = True
    elif len(line.steps) == 1 and line.steps[0].name.isdigit():
        # As in `(4 steps in total)`.
        line.steps = []
    elif line.steps:
        line.kind = Kind.STEPS
        line.has_remark = _says_something(rest)
        line.steps += filter(vocabulary.is_invented, _steps_anywhere(without_comment(rest)))
        if rest.lstrip().startswith("(") and _starts_like_a_step(rest, vocabulary):
            line.kind = Kind.DAMAGED
    elif _PART_OF_A_PROBLEM.match(content) and not names_an_action(content, vocabulary):
        line.kind = Kind.FACTS
    elif content.startswith("("):
        line.kind = Kind.DAMAGED
    else:
        _read_sentence(line, content, vocabulary)
    if line.kind is Kind.STEPS and all(step.name in vocabulary.predicates for step in line.steps):
        line.kind = Kind.FACTS


def _without_markup(text: str) -> str:
    """The text in lower case, without Markdown and quotes. A table's numbered row reads like a list's item."""
    text = text.lower().replace("\N{NON-BREAKING HYPHEN}", "-")
    text = _ESCAPED_MARK.sub(r"\1", text)
    text = _ROW_NUMBER.sub(r"\1. ", text)
    text = _BREAK_AFTER_A_STEP.sub(") -> ", text)
    text = _QUOTED_NAME.sub(r"\1", text)
    return _DECORATION.sub(" ", text).strip()


def _read_waiting(line: Line, text: str) -> None:
    """Fill in a line such as `7: @PlanEND`, which takes the place of a step."""
    try:
        end = read_plan(text).end
    except PddlError:
        line.kind = Kind.DAMAGED
        return
    line.kind = Kind.STEPS
    line.number = None
    line.steps = [Step(PLAN_END, (), end)]


def _is_step_with_gloss(steps: list[Step], content: str, vocabulary: Vocabulary) -> bool:
    """Whether this is like `(put-down a) (hand becomes free)`: a step, and then words that name nothing in the task."""
    if len(steps) != 2 or not re.search(r"\)\s*+\(", content):
        return False
    gloss = steps[1]
    if gloss.name in vocabulary.actions or not gloss.args:
        return False
    return not any(word in vocabulary.objects for word in gloss.args)


def _take_marker(line: Line, plain: str) -> str:
    """Note the line's bullet and number, and keep the rest as its content. Returns its time stamp, if it has one."""
    line.bullet = bool(_BULLET.match(plain))
    plain = _after(_BULLET, plain)
    # `3:` may be a number or a time. It is a time if all steps of the plan have one.
    stamp = _STAMP.match(plain)
    number = _NUMBER.match(plain)
    if number:
        line.number = int(number[number.lastindex or 0])
        plain = plain[number.end() :]
    stamp = _STAMP.match(plain) or stamp
    line.content = _after(_STAMP, plain)
    return f"{stamp[1]}: " if stamp else ""


def _leading_steps(content: str, stamp: str, vocabulary: Vocabulary) -> tuple[list[Step], str]:
    """The steps with which the content starts, and the text after them."""
    steps: list[Step] = []
    # Those since the last step.
    facts: list[Step] = []
    end = 0
    link = ""
    group = _GROUP.match(content)
    while group:
        duration = _DURATION.match(content, group.end())
        step = _step(group[1], stamp, duration[0] if duration else "")
        if step is None:
            break
        if steps and _is_remark(step, link, vocabulary):
            if step.name not in vocabulary.predicates or _separator(content, group.end()) != link:
                break
            facts.append(step)
            group = _GROUP.match(content, group.end() + len(link))
            continue
        if facts and step.name not in vocabulary.actions and not vocabulary.is_invented(step):
            break
        # Between arrows a fact is a state on the way. Between semicolons it stands where a step should.
        steps += [*facts, step] if ";" in link else [step]
        facts = []
        end = (duration or group).end()
        link = _separator(content, end)
        group = _GROUP.match(content, end + len(link))
    return steps, content[end:]


def _separator(content: str, start: int) -> str:
    """The marks and words at this place that may stand between two steps."""
    found = _SEPARATOR.match(content, start)
    assert found, "it matches the empty text"
    return found[0]


def _is_remark(step: Step, separator: str, vocabulary: Vocabulary) -> bool:
    """Whether a parenthesis that follows a step is an aside, or an effect as in `(stack a b) -> (on a b)`."""
    # `(a); (b)` is two steps, and `(a) ; (b)` has a comment.
    if ";" in separator and not separator.startswith(";"):
        return True
    if step.name in vocabulary.predicates:
        return bool(separator.strip(" ,"))
    return vocabulary.is_aside(step)


def _read_sentence(line: Line, content: str, vocabulary: Vocabulary) -> None:
    """Find the steps in a line that starts with words: after a label such as `Action:`, or anywhere."""
    label, _, after_label = content.rpartition(":")
    steps, rest = _leading_steps(_after(_WRAPPER, after_label), "", vocabulary)
    if label and steps and not _says_something(rest) and not vocabulary.is_aside(steps[0]):
        line.kind = Kind.STEPS
        line.steps = steps
        line.label = label
        line.has_remark = len(steps) == 1
        return
    if "(" not in content and cues.ANNOUNCES_A_PLAN.search(label):
        content = row_of_steps(after_label, vocabulary) or content
    for step in _steps_anywhere(content):
        if step.name not in vocabulary.predicates and not vocabulary.is_aside(step):
            line.kind = Kind.MENTION
            line.steps.append(step)
            line.has_remark = True


def _steps_anywhere(text: str) -> list[Step]:
    """Every parenthesis in the text that has the form of a step."""
    found = (_step(group[1]) for group in _GROUP.finditer(text))
    return [step for step in found if step]


def _step(inside: str, stamp: str = "", duration: str = "") -> Step | None:
    """The step that stands between two parentheses, if the plan reader finds one there."""
    words = inside.replace(",", " ").split()
    if not all(_NAME.fullmatch(word) for word in words):
        return None
    try:
        steps = parse_plan(f"{stamp}({' '.join(words)}){duration}")
    except PddlError:
        return None
    return steps[0] if steps else None


def _starts_like_a_step(text: str, vocabulary: Vocabulary) -> bool:
    """Whether the text opens a parenthesis with the name of an action, or opens one that it never closes."""
    first_word = _NAME.search(text)
    return ")" not in text or bool(first_word and first_word[0] in vocabulary.actions)


def _says_something(rest: str) -> bool:
    """Whether the text after a line's steps has words outside a comment."""
    return bool(_WORD.search(without_comment(rest)))


def _is_heading_or_ellipsis(content: str) -> bool:
    return content.startswith(("#", "...", "…"))


def _after(pattern: re.Pattern[str], text: str) -> str:
    """The text without what the pattern matches at its start."""
    found = pattern.match(text)
    return text[found.end() :] if found else text
