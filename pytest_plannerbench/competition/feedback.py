"""What a competitor is told. Hidden cases are left out first, so that not even a sum depends on them."""

from collections.abc import Iterator, Sequence

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.competition.marking import Mark

_OUTPUT_LINES = 15
_MAX_IGNORED = 10


def feedback(title: str, marks: Sequence[Mark], ignored: Sequence[str] = (), notes: Sequence[str] = ()) -> str:
    """The text of one competitor's feedback, with the files that were ignored and how the others were found."""
    shown = [each for each in marks if not each.case.hidden]
    earned = sum(each.points for each in shown)
    possible = sum(each.case.weight for each in shown)
    lines = [f"{title}: {earned:.3f} of {possible:g} on the cases shown here"]
    if notes:
        lines += ["", *(f"Note: {note}." for note in notes)]
    if ignored:
        lines += ["", f"Not on the list of allowed files, and so not used: {first_few(ignored, _MAX_IGNORED)}"]
    for each in shown:
        lines += ["", *_about(each)]
    return "".join(f"{printable(line)}\n" for line in lines)


def _about(mark: Mark) -> Iterator[str]:
    """The lines on one case."""
    case = mark.case
    finding = mark.finding
    yield f"{case.id}  {finding.status}  {mark.points:.3f} of {case.weight:g}"
    if finding.value is not None:
        yield f"  {case.rule} {finding.value:.12g} ({mark.basis})"
    if finding.reason:
        yield f"  {finding.reason}"
    if finding.value is None:
        yield from output_lines(mark.measurement.output)


def output_lines(output: str) -> list[str]:
    """The last lines of a run's output, quoted."""
    end = output.strip().splitlines()[-_OUTPUT_LINES:]
    if not end:
        return []
    return ["  The output ends with:", *(f"  | {printable(line[:300])}" for line in end)]
