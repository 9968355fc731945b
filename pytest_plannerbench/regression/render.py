"""A comparison as text for a terminal, or as Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence

from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.regression.comparison import Comparison
from pytest_plannerbench.regression.measurement import Key
from pytest_plannerbench.regression.rule import Kind

# The kinds that are listed run by run: the word that counts them, and their heading.
_SECTIONS = {
    Kind.REGRESSED: ("regressed", "Regressed"),
    Kind.IMPROVED: ("improved", "Improved"),
    Kind.BORDERLINE: ("borderline", "Borderline"),
    Kind.NEW: ("new", "New, so not compared"),
    Kind.TASK_CHANGED: ("with changed task files", "Task files changed, so not compared"),
    Kind.VANISHED: ("vanished", "Vanished, so not compared"),
}
# GitHub refuses a comment of over 65,536 characters.
_MARKDOWN_SECTION_CHARACTERS = 8000


def as_text(comparison: Comparison, most: int | None = None) -> str:
    """`most` cuts each list short."""
    parts = [_headline(comparison)]
    for kind, (_, heading) in _SECTIONS.items():
        lines = [f"{key}: {'; '.join(texts)}" for key, texts in comparison.of_kind(kind).items()]
        parts += _listing(heading, lines, most)
    return "\n\n".join(parts + _listing("Notes", list(_notes(comparison)), most))


def _listing(heading: str, lines: Sequence[str], most: int | None) -> list[str]:
    shown = [f"  {printable(line)}" for line in lines[:most]]
    rest = [f"  ... and {len(lines) - len(shown)} more, which -v lists"] if len(shown) < len(lines) else []
    return ["\n".join([f"{heading}:", *shown, *rest])] if lines else []


def as_markdown(comparison: Comparison) -> str:
    parts = [f"### Planner benchmark: {'failed' if comparison.failed else 'passed'}", _headline(comparison)]
    for kind, (_, heading) in _SECTIONS.items():
        rows = [
            f"| {_code(key.planner)} | {_code(key.task)} | {_escaped('; '.join(texts))} |"
            for key, texts in comparison.of_kind(kind).items()
        ]
        if rows:
            parts += [f"#### {heading}", "| Planner | Task | Finding |\n|---|---|---|\n" + _within_budget(rows)]
    if notes := [f"- {_escaped(note)}" for note in _notes(comparison)]:
        parts += ["#### Notes", _within_budget(notes)]
    return "\n\n".join(parts)


def _within_budget(lines: Sequence[str]) -> str:
    left = _MARKDOWN_SECTION_CHARACTERS
    for shown, line in enumerate(lines):
        if (left := left - len(line) - 1) < 0:
            return "\n".join([*lines[:shown], "", f"And {len(lines) - shown} more, which the text format lists."])
    return "\n".join(lines)


def _headline(comparison: Comparison) -> str:
    counts = {word: len(comparison.of_kind(kind)) for kind, (word, _) in _SECTIONS.items()}
    found = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    if not comparison.compared:
        return f"Nothing was compared{f': {found}' if found else ''}."
    passed = "" if counts["regressed"] else ", no regression"
    return f"{comparison.compared} run(s) compared{passed}{f': {found}' if found else ''}."


def _notes(comparison: Comparison) -> Iterator[str]:
    """What holds for many runs is said once."""
    for kind, prefix in ((Kind.LIMITS_CHANGED, "the limits changed "), (Kind.NOTE, "")):
        concerned: dict[str, list[Key]] = {}
        for key, texts in comparison.of_kind(kind).items():
            for text in texts:
                concerned.setdefault(text, []).append(key)
        for text, keys in concerned.items():
            yield f"{keys[0]}{f' and {len(keys) - 1} more' if len(keys) > 1 else ''}: {prefix}{text}"
    if comparison.out_of_date:
        yield '"strict" is set, so a new, vanished or changed run fails. --update-baseline accepts it.'
    yield from comparison.notes


def _code(name: str) -> str:
    """Only in a code span is `ipc:rocket:p01` no emoji."""
    fence = "`" * (1 + max(map(len, re.findall("`+", name)), default=0))
    space = " " if "`" in name else ""
    return fence + space + printable(name).replace("|", "\\|") + space + fence


def _escaped(text: str) -> str:
    plain = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))
    # GitHub finds mentions, issue numbers and emoji after it has read the escapes, so a joiner breaks them up.
    return re.sub(r"[@#:](?=[\w\\])", r"\g<0>&#8288;", plain)
