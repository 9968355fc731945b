"""The competition kit's protocol: a request in one file, the reply in another. What is printed is the job's log."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.files import read_text, writing
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.competition.config import load_competition
from pytest_plannerbench.competition.definition import Case, CompetitionConfig
from pytest_plannerbench.competition.evaluation import evaluate
from pytest_plannerbench.competition.feedback import feedback, output_lines
from pytest_plannerbench.competition.marking import mark, row_of
from pytest_plannerbench.competition.measurement import FINISHED, Scalar, flatten, unflatten
from pytest_plannerbench.competition.readiness import require_markable, require_runnable
from pytest_plannerbench.competition.references import load_references
from pytest_plannerbench.competition.submissions import read_submission
from pytest_plannerbench.experiment.config_file import read_config
from pytest_plannerbench.results.status import Status

PROTOCOL = 1
Request = dict[str, Any]
_NOUNS: dict[type, str] = {str: "text", list: "a list", dict: "an object"}


def answer(directory: str, request_file: str) -> None:
    """Answer the request in a file. A `UserError` goes into the reply, and is then raised."""
    request = _read_request(request_file)
    try:
        value = _phase_value(directory, request)
    except UserError as error:
        _reply(request, {"ok": False, "error": str(error)})
        raise
    _reply(request, {"ok": True, "value": value})


def _read_request(file: str) -> Request:
    try:
        request = json.loads(read_text(file))
    except (ValueError, RecursionError):
        # This reader takes what people type, or says what is wrong. It is not first because results can be too large.
        request = read_config(file)
    reply = request.get("reply") if isinstance(request, dict) else None
    if not reply or not isinstance(reply, str) or "\0" in reply:
        raise UserError(f'{file}: names no file for the answer. Add "reply", with its path.')
    return dict(request)


def _reply(request: Request, reply: dict[str, Any]) -> None:
    # In place, since the file may be all that is mounted into the container.
    with writing(request["reply"]):
        os.makedirs(os.path.dirname(request["reply"]) or ".", exist_ok=True)
        Path(request["reply"]).write_text(json.dumps(reply, allow_nan=False))


def _phase_value(directory: str, request: Request) -> object:
    if request.get("protocol", PROTOCOL) != PROTOCOL:
        raise UserError(f"request: protocol: is {request['protocol']!r}, but only {PROTOCOL} is spoken here.")
    phases = {"plan": _plan, "evaluate": _evaluate, "reduce": _reduce}
    phase = _field(request, "phase", str)
    if phase not in phases:
        raise UserError(f"request: phase: unknown value '{phase}'. {suggest(phase, phases)}")
    return phases[phase](load_competition(directory), request)


def _field(values: Any, key: str, kind: type) -> Any:
    """The value of one of the request's keys, which must be of this type."""
    if not isinstance(values, dict) or not isinstance(values.get(key), kind):
        raise UserError(f"request: '{key}' is missing or is not {_NOUNS[kind]}. Add or mend it.")
    return values[key]


def _case(competition: CompetitionConfig, planned: Any) -> Case:
    """The case that a request names.

    Its files and limits are those of `competition.json`, whatever the request says.
    """
    return competition.case(_field(planned, "question", str), _field(planned, "name", str))


def _plan(competition: CompetitionConfig, request: Request) -> list[dict[str, Scalar]]:
    """The cases to run."""
    params = _field(request, "params", dict) if request.get("params") else {}
    asked = params.get("questions") or []
    if not isinstance(asked, list):
        asked = [asked]
    cases = competition.cases_of([str(question) for question in asked])
    require_runnable(competition, cases)
    require_markable(competition, cases)
    return [{"question": case.question, "name": case.name, "timelimit": case.settings.timelimit} for case in cases]


def _evaluate(competition: CompetitionConfig, request: Request) -> dict[str, Scalar]:
    """The measurement of one submission on one case."""
    case = _case(competition, _field(request, "case", dict))
    given = _field(request, "submission", dict)
    require_runnable(competition, [case])
    names = map(str, _field(given, "files", list)) if "files" in given else None
    submission = read_submission(Path(_field(given, "root", str)), competition.allow, names)
    if submission.refusal:
        raise UserError(f"the submission is refused: {submission.refusal}.")
    for note in submission.notes:
        print(printable(f"note: {note}"))
    measurement = evaluate(competition, case, submission)
    if measurement.status != FINISHED and not case.hidden:
        print(printable(f"{case.id}: {measurement.reason}"), *output_lines(measurement.output), sep="\n")
    return {"question": case.question, "name": case.name} | flatten(measurement)


def _reduce(competition: CompetitionConfig, request: Request) -> dict[str, float]:
    """One submission's row of the leaderboard. Its feedback is printed."""
    planned = _field(request, "cases", list)
    results = _field(request, "results", list)
    if len(planned) != len(results):
        raise UserError(f"request: {len(planned)} cases, but {len(results)} results. Give {{}} for a case that died.")
    pairs = [(_case(competition, each), result) for each, result in zip(planned, results, strict=True) if each]
    cases = [case for case, _ in pairs]
    if len(set(cases)) < len(cases):
        raise UserError("request: cases: one is listed twice, and would be marked twice. Give them as planned.")
    references = load_references(competition, cases)
    require_markable(competition, cases)
    marks = [mark(case, unflatten(result), references[case.id]) for case, result in pairs]
    print(feedback("submission", marks), end="")
    for each in marks:
        which = "a hidden case" if each.case.hidden else each.case.id
        if each.finding.status == Status.UNVERIFIED:
            # The validator's reason can quote the task.
            reason = "" if each.case.hidden else f": {each.finding.reason}"
            print(f"unverified: the plan for {which} has no marks yet{reason}", file=sys.stderr)
        if each.refutes_reference:
            print(f"contradiction: the reference of {which} is wrong: a valid plan beats its optimum", file=sys.stderr)
    return row_of(marks, competition.questions)
