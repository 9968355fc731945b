"""What the organiser should know beside the leaderboard."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.competition.definition import CompetitionConfig
from pytest_plannerbench.competition.findings import UNREPORTED
from pytest_plannerbench.competition.marking import Mark
from pytest_plannerbench.competition.measurement import EMPTY, REFUSED
from pytest_plannerbench.competition.store import Store
from pytest_plannerbench.results.status import Status

# Each submission's marks, by its name.
Marks = Mapping[str, Sequence[Mark]]
_MOST_NAMED = 5


def submission_notes(store: Store, marks: Marks) -> Iterator[str]:
    """The submissions that were not run and why, those whose files had to be looked for, and the identical ones."""
    for status in (EMPTY, REFUSED):
        for name, own in marks.items():
            causes = dict.fromkeys(each.finding.reason for each in own if each.finding.status == status)
            if causes:
                others = store.submission(name).ignored
                instead = f"; it has {first_few(others, _MOST_NAMED)}" if others else ""
                yield f"{status}: {name}: {'; '.join(causes)}{instead}"
    for name in marks:
        notes = store.submission(name).notes
        if notes:
            yield f"note: {name}: {first_few(notes, _MOST_NAMED, '; ')}"
    by_content: dict[str, list[str]] = defaultdict(list)
    for name in marks:
        if store.submission(name).files:
            by_content[store.submission_digest(name)].append(name)
    for names in by_content.values():
        if len(names) > 1:
            yield f"identical: {', '.join(names)} have the same allowed files"


def mark_notes(competition: CompetitionConfig, marks: Marks) -> Iterator[str]:
    """What limits the worth of the marks, and signs of a mistake by the organiser."""
    unchecked = dict.fromkeys(f"score_{case.question}" for case in competition.cases if case.self_reported)
    if unchecked:
        yield f"self-reported: the numbers behind {', '.join(unchecked)} are what the submissions printed"
    incomplete = [name for name, own in marks.items() if len(own) < len(competition.cases)]
    if incomplete:
        missing = sum(len(competition.cases) - len(marks[name]) for name in incomplete)
        yield (
            f"incomplete: {missing} run(s) of {first_few(incomplete, _MOST_NAMED)} are MISSING, "
            "so the totals are provisional. Run everything with --skip-existing."
        )
    everyones = [each for own in marks.values() for each in own]
    if {each.finding.status for each in everyones} == {EMPTY}:
        allowed = ", ".join(competition.allow)
        yield f"warning: no submission has a file to run ({allowed}). Check `allow` and the folders."
    unanswered = first_few(_unanswered_cases(competition, everyones), _MOST_NAMED)
    if unanswered:
        yield f"warning: no submission gave an answer to {unanswered}. Check the harness and the patterns."


def _unanswered_cases(competition: CompetitionConfig, marks: Sequence[Mark]) -> list[str]:
    """The cases on which several submissions ran, and each crashed or reported nothing."""
    unanswered = []
    for case in competition.cases:
        statuses = [each.finding.status for each in marks if each.case is case and each.measurement.runtime]
        if len(statuses) > 1 and all(status in (Status.ERROR, UNREPORTED) for status in statuses):
            unanswered.append(case.id)
    return unanswered


def doubts(competition: CompetitionConfig, marks: Marks) -> Iterator[str]:
    """What the organiser must mend before the marks can stand."""
    for name, own in marks.items():
        for each in own:
            if each.refutes_reference:
                yield (
                    f"contradiction: the reference of {each.case.id} is wrong. {competition.references_file.name} has "
                    f"{each.reference.benchmark:.12g} as optimal, but {name} has a valid plan of cost "
                    f"{each.finding.value:.12g}."
                )
            if each.finding.status == Status.UNVERIFIED:
                yield f"unverified: the plan of {name} for {each.case.id} has no marks yet: {each.finding.reason}"
