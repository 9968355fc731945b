"""What each kind of file is without its authors. Plans, numbers, tags and the ids of tasks are never touched."""

import json
import re
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import asdict, replace

from pytest_plannerbench.common.files import decode
from pytest_plannerbench.experiment.config_file import fold
from pytest_plannerbench.experiment.details import SlurmSettings
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.publishing.anonymity.identities import URL
from pytest_plannerbench.publishing.anonymity.scrubber import Scrubber
from pytest_plannerbench.results.manifest import Manifest
from pytest_plannerbench.results.record import EngineWords, StoredRecord
from pytest_plannerbench.results.result import Result, RunInfo
from pytest_plannerbench.running.reading.reading import LOG_END_CHARACTERS

_Section = TypeVar("_Section", bound=Struct)

COMMENT = re.compile(r";[^\n]*")
# Of a text that is a single line, the first word.
_CUT_LINE = re.compile(r"\A(?:.*\n(?=.)|\S*)")

_PLANNER_TEXTS = (
    "env", "fingerprint_files", "engine", "params", "modules", "engine_class", "command", "plan_files", "executable",
    "args",
)  # fmt: skip
# The keys of a view that hold prose. Any other text may select planners or tasks.
_VIEW_TEXTS = ("title", "caption", "label", "x-label", "y-label")


def anonymous_result(result: Result, scrubber: Scrubber) -> Result:
    """The result without identities, but for the paths of its task and its planner file."""
    scrub = scrubber.values
    plans = [replace(plan, reason=scrub(plan.reason)) if plan.reason else plan for plan in result.plans]
    return replace(
        result,
        reason=scrub(result.reason),
        planner=_with_scrubbed(result.planner, ("engine", "params", "command"), scrubber),
        run=_anonymous_run(result.run, scrubber),
        plans=plans,
        stats=scrub(result.stats),
        logs=scrub(_from_a_line_s_start(result.logs)),
        error=result.error and _with_scrubbed(result.error, ("type", "message"), scrubber),
        claim=result.claim and _with_scrubbed(result.claim, ("reason", "detail"), scrubber),
        record=result.record and _anonymous_record(result.record, scrubber),
    )


def _from_a_line_s_start(texts: list[str]) -> list[str]:
    """A run's last words, each without the line in which it was cut. Half of a path or a name is not recognised."""
    return [text if len(text) < LOG_END_CHARACTERS else _CUT_LINE.sub("", text) for text in texts]


def _with_scrubbed(section: _Section, fields: tuple[str, ...], scrubber: Scrubber) -> _Section:
    return replace(section, **{name: scrubber.values(getattr(section, name)) for name in fields})


def _anonymous_run(run: RunInfo, scrubber: Scrubber) -> RunInfo:
    return replace(
        _with_scrubbed(run, ("system", "disturbed", "caveats"), scrubber),
        host=scrubber.identities.hosts.get(run.host, ""),
        versions={scrubber.text(name): scrubber.text(version) for name, version in run.versions.items()},
        pid=0,
        pid_namespace=None,
        slurm_job_id=None,
        slurm_array_task_id=None,
        work_dir=None,
    )


def _anonymous_record(record: StoredRecord, scrubber: Scrubber) -> StoredRecord:
    pieces = {
        key: verdict._replace(reason=scrubber.text(verdict.reason), traceback=None)
        for key, verdict in record.piece_verdicts.items()
    }
    engine = record.engine and replace(record.engine, messages=_from_a_line_s_start(record.engine.messages))
    engine = engine and EngineWords(**scrubber.values(asdict(engine)))
    return replace(record, piece_verdicts=pieces, engine=engine)


def anonymous_log(content: bytes, scrubber: Scrubber) -> bytes:
    """Output without identities. Bytes that are not UTF-8 stay as they are."""
    return scrubber.text(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def anonymous_error_file(content: bytes, result: Result, scrubber: Scrubber) -> bytes:
    """The same for the file that quotes this result's last words."""
    cut, whole = ("\n".join(logs).encode() for logs in (result.logs, _from_a_line_s_start(result.logs)))
    return anonymous_log(content.replace(cut, whole), scrubber)


def anonymous_task(content: bytes, scrubber: Scrubber) -> bytes:
    """A task's file without the identities in its comments. One that has none keeps its bytes."""
    text = decode(content)
    scrubbed = COMMENT.sub(lambda comment: scrubber.text(comment[0]), text)
    return content if scrubbed == text else scrubbed.encode()


def anonymous_manifest(manifest: Manifest, scrubber: Scrubber) -> Manifest:
    """The manifest without identities, but for the paths of its tasks and its planner files."""
    settings = replace(manifest.settings, slurm=SlurmSettings(), sandbox_dir=None, build_dir=None)
    planners = [_anonymous_planner(planner, scrubber) for planner in manifest.planners]
    return replace(manifest, name=scrubber.text(manifest.name), settings=settings, planners=planners)


def _anonymous_planner(planner: Planner, scrubber: Scrubber) -> Planner:
    source = planner.source
    if source:
        source = replace(_with_scrubbed(source, ("revision", "build"), scrubber), git=URL, directory=None)
    return replace(_with_scrubbed(planner, _PLANNER_TEXTS, scrubber), source=source)


def anonymous_config(values: Any, scrubber: Scrubber) -> str:
    """The text of a planner file or of `exp-details.json`, without comments, identities or settings for Slurm."""
    return _json(_without_site(values, scrubber))


def _without_site(value: Any, scrubber: Scrubber, key: str = "") -> Any:
    if isinstance(value, dict):
        kept = {name: item for name, item in value.items() if fold(name) != "slurm"}
        return {scrubber.text(name): _without_site(item, scrubber, name) for name, item in kept.items()}
    if isinstance(value, list):
        return [_without_site(item, scrubber, key) for item in value]
    return URL if fold(key) == "git" else scrubber.values(value, key)


def anonymous_view(values: Any, scrubber: Scrubber) -> str:
    """The text of a view, without comments and without the identities in its titles and labels."""
    return _json(_with_scrubbed_prose(values, scrubber))


def _with_scrubbed_prose(value: Any, scrubber: Scrubber, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _with_scrubbed_prose(item, scrubber, name) for name, item in value.items()}
    return scrubber.values(value) if fold(key) in _VIEW_TEXTS else value


def _json(values: Any) -> str:
    return json.dumps(values, indent=1, ensure_ascii=False) + "\n"
