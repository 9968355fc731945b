"""A comparison as text for a terminal, or as Markdown for a pull request."""

import re
from collections.abc import Iterator, Sequence

from pytest_plannerbench.common.listing import first_few, first_lines
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.regression.comparison import Comparison
from pytest_plannerbench.regression.measurement import Key
from pytest_plannerbench.regression.rule import Kind

# The kinds that are listed run by run: the word that counts them, and their heading.
_SECTIONS = {
    Kind.REGRESSED: ("regressed", "Regressed"),
    Kind.IMPROVED: ("improved", "Improved"),
    Kind.BORDERLINE: ("borderline", "Borderline"),
    Kind.DISTURBED: ("disturbed", "Disturbed, so not compared"),
    Kind.NEW: ("new", "New, so not compared"),
    Kind.TASK_CHANGED: ("with changed task files", "Task files changed, so not compared"),
    Kind.VANISHED: ("vanished", "Vanished, so not compared"),
}
# GitHub refuses a comment of over 65,536 characters.
_MARKDOWN_SECTION_CHARACTERS = 7000


def as_text(comparison: Comparison, most: int | None = None) -> str:
    """The comparison for a terminal. `most` cuts each list short."""
    lists = {}
    for kind, (_, heading) in _SECTIONS.items():
        lists[heading] = [f"{key}: {'; '.join(texts)}" for key, texts in comparison.of_kind(kind).items()]
    lists["Notes"] = list(_notes(comparison))
    parts = [_headline(comparison)]
    for heading, lines in lists.items():
        if lines:
            shown = [f"  {printable(line)}" for line in first_lines(lines, most, ", which -v lists")]
            parts.append("\n".join([f"{heading}:", *shown]))
    return "\n\n".join(parts)


def as_markdown(comparison: Comparison) -> str:
    """The comparison for a comment on GitHub."""
    parts = [f"### Planner benchmark: {'failed' if comparison.failed else 'passed'}", _headline(comparison)]
    for kind, (_, heading) in _SECTIONS.items():
        rows = [
            f"| {_code(key.planner)} | {_code(key.task)} | {_escaped('; '.join(texts))} |"
            for key, texts in comparison.of_kind(kind).items()
        ]
        if rows:
            parts += [f"#### {heading}", "| Planner | Task | Finding |\n|---|---|---|\n" + _within_budget(rows)]
    notes = [f"- {_escaped(note)}" for note in _notes(comparison)]
    if notes:
        parts += ["#### Notes", _within_budget(notes)]
    return "\n\n".join(parts)


def _within_budget(lines: Sequence[str]) -> str:
    """As many of the lines as one section has room for."""
    room = _MARKDOWN_SECTION_CHARACTERS
    for count, line in enumerate(lines):
        room -= len(line) + 1
        if room < 0:
            *shown, rest = first_lines(lines, count, ", which the text format lists.")
            # Without the empty line, it would become a row of the table.
            return "\n".join([*shown, "", rest])
    return "\n".join(lines)


def _headline(comparison: Comparison) -> str:
    counts = {word: len(comparison.of_kind(kind)) for kind, (word, _) in _SECTIONS.items()}
    found = ", ".join(f"{count} {word}" for word, count in counts.items() if count)
    ending = f": {found}." if found else "."
    if not comparison.compared:
        return f"Nothing was compared{ending}"
    passed = "" if counts["regressed"] else ", no regression"
    return f"{comparison.compared} run(s) compared{passed}{ending}"


def _notes(comparison: Comparison) -> Iterator[str]:
    """The remarks below the lists. What holds for many runs is said once."""
    for tag, (before, now) in comparison.revisions.items():
        yield f"{tag} was built from {before[:12]} before, and from {now[:12]} now."
    for kind, prefix in ((Kind.LIMITS_CHANGED, "the limits changed "), (Kind.NOTE, "")):
        concerned: dict[str, list[Key]] = {}
        for key, texts in comparison.of_kind(kind).items():
            for text in texts:
                concerned.setdefault(text, []).append(key)
        for text, keys in concerned.items():
            yield f"{first_few([str(key) for key in keys], 1)}: {prefix}{text}"
    if comparison.out_of_date:
        yield '"strict" is set, so a new, vanished or changed run fails. --update-baseline accepts it.'
    yield from comparison.notes


def _code(name: str) -> str:
    """The name as a code span, since only there is `ipc:rocket:p01` no emoji."""
    longest_row_of_ticks = max(map(len, re.findall("`+", name)), default=0)
    fence = "`" * (1 + longest_row_of_ticks)
    space = " " if "`" in name else ""
    return fence + space + printable(name).replace("|", "\\|") + space + fence


def _escaped(text: str) -> str:
    """The text, such that GitHub shows it as it is."""
    plain = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", printable(text))
    # GitHub finds mentions, issue numbers and emoji after it has read the escapes, so a joiner breaks them up.
    return re.sub(r"[@#:](?=[\w\\])", r"\g<0>&#8288;", plain)
