"""`index.html`: the whole report as one file that works offline."""

import base64
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from pytest_plannerbench.common.files import MB
from pytest_plannerbench.common.progress import with_progress
from pytest_plannerbench.common.tables import Table
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.report import Report
from pytest_plannerbench.results.row import Row
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status

_TEMPLATES = Path(__file__).with_name("templates")
# Plans and logs are packed for this many runs together. The browser unpacks only the packs that it shows.
_PACK_SIZE = 200
_LOG_BUDGET = 32 * MB
_LONGEST_LOG = 6000


def page(report: Report, tables: Sequence[Table], pictures: dict[str, bytes], sandbox: Sandbox, folder: Path) -> bytes:
    evaluation = report.evaluation
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    data = _index(evaluation) | {
        "tables": tables,
        "caveats": report.caveats,
        "sandbox": os.fsencode(os.path.relpath(sandbox.root, folder)).decode(errors="replace"),
        "packSize": _PACK_SIZE,
    }
    html = environment.from_string(_template("page.html")).render(
        evaluation=evaluation,
        tables=tables,
        caveats=report.caveats,
        pictures={name: base64.b64encode(picture).decode() for name, picture in pictures.items()},
        # Within a script element only "<" can end the data, and within JSON it stands only in strings.
        data=msgspec.json.encode(data).replace(b"<", rb"\u003c").decode(),
        style=_template("page.css"),
        script=_template("table.js") + _template("views.js"),
    )
    # The packs are most of a large page, and the template would hold several copies of them.
    before, tag, after = html.encode(errors="replace").partition(b'<script id="packs" type="application/json">')
    return b"".join([before, tag, msgspec.json.encode(_packs(evaluation.runs, sandbox)), after])


def _template(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")


def _index(evaluation: Evaluation) -> dict[str, Any]:
    """What the page sorts and filters, with each name stored once and referred to by its number."""
    planners = {tag: index for index, tag in enumerate(evaluation.planners)}
    statuses = {status: index for index, status in enumerate(Status)}
    domains = {domain: index for index, domain in enumerate(evaluation.domains)}
    tasks = {id_: index for index, id_ in enumerate(evaluation.tasks)}

    def compact(rows: list[Row]) -> list[tuple[float | None, ...]]:
        return [
            (planners[r.planner], tasks[r.task.task_id], statuses[r.status], r.plan_seconds, r.cost, r.peak_memory_mb,
             r.repetition)
            for r in rows
        ]  # fmt: skip

    return {
        "planners": list(planners),
        "statuses": list(statuses),
        "domains": list(domains),
        "tasks": [(id_, task.instance, domains[evaluation.domain_of[id_]]) for id_, task in evaluation.tasks.items()],
        "runs": compact(evaluation.runs),
        "pairs": compact(evaluation.pairs) if evaluation.repetitions > 1 else None,
    }


def _packs(runs: list[Row], sandbox: Sandbox) -> list[bytes]:
    root = f"{sandbox.root}{os.sep}"
    log_size = min(_LOG_BUDGET // len(runs), _LONGEST_LOG)
    packs = []
    for start in with_progress(range(0, len(runs), _PACK_SIZE), "packing plans and logs"):
        details = [
            (run.reason, run.plan_text, (run.log_file and _tail(root, run.log_file, log_size)) or run.log_text,
             _within(root, run.result_file), run.log_file, run.stats)
            for run in runs[start : start + _PACK_SIZE]
        ]  # fmt: skip
        packs.append(zlib.compress(msgspec.json.encode(details), 1))
    return packs


def _within(root: str, path: str | None) -> str | None:
    if path is None or not path.startswith(root) or not path.isprintable():
        return None
    return path[len(root) :]


def _tail(root: str, log_file: str, size: int) -> str:
    # A page gets passed around, so a result from elsewhere must not pull other files of this machine into it.
    if ".." in log_file.split("/") or "\0" in log_file:
        return ""
    try:
        descriptor = os.open(root + log_file, os.O_RDONLY | os.O_NONBLOCK)
        try:
            skipped = max(0, os.lseek(descriptor, 0, os.SEEK_END) - size)
            text = os.pread(descriptor, size, skipped).decode(errors="replace")
        finally:
            os.close(descriptor)
    except FileNotFoundError:
        # Logs are often left behind when results are copied; the result's own end of the output stands in.
        return ""
    except OSError as error:
        return f"[cannot read the log: {error.strerror}]"
    return f"[the log file has {skipped} bytes before these]\n{text}" if skipped else text
