"""A first experiment, which runs with nothing but this package's own dependencies."""

import itertools
import json
from pathlib import Path

from pytest_plannerbench.common.files import list_files, write_atomically
from pytest_plannerbench.experiment.details import SlurmSettings
from pytest_plannerbench.experiment.loading import DETAILS_FILE
from pytest_plannerbench.experiment.task import TRACKS
from pytest_plannerbench.workspace.shipped import SAMPLE_TASKS

_DOMAINS = ("canal", "snowplough")
# Each domain's fourth problem is there to make planners time out.
_TASK_FILES = ("domain.pddl", "p01.pddl", "p02.pddl", "p03.pddl")
_PLANNERS: dict[str, dict[str, object]] = {
    "lama-first": {"preset": "fast-downward", "args": ["--alias", "lama-first"]},
    "astar-lmcut": {"preset": "fast-downward", "args": ["--search", "astar(lmcut())"], "optimal": True},
}
_VIEW = """\
// A view designs a paper's tables and figures. It is built with the report, into report/paper/.
// Every key is optional; docs/views.md describes them all.
{
    // Which planners, in which order and under which names:
    // "planners": {"lama-first": "LAMA", "astar-lmcut": {"text": "LM-cut", "latex": "$h^{LM}$"}},
    "tables": {
        "coverage": {"attributes": ["coverage"], "per": "domain"},
        "summary": {"attributes": ["coverage", "quality_score", "plan_cost", "first_plan_seconds"], "per": "total"},
    },
    "figures": {
        "time": {"kind": "survival", "attribute": "first_plan_seconds"},
        // "cost": {"kind": "scatter", "attribute": "plan_cost", "x": "lama-first", "y": "astar-lmcut"},
    },
}
"""


def write_starter(directory: Path, time_limit: str, memory_limit: str) -> list[Path]:
    """Write the starter and return its new files. An experiment that is there gets no task, view or second planner."""
    files: dict[Path, str | bytes] = {}
    planners = directory / "planners"
    if not (planners.is_dir() and list_files(planners, ".json")):
        for tag, planner in _PLANNERS.items():
            files[planners / f"{tag}.json"] = _as_json({"planner-tag": tag, **planner, "tracks": ["classical"]})
    if not (directory / DETAILS_FILE).exists():
        for domain, file in itertools.product(_DOMAINS, _TASK_FILES):
            files[directory / "tasks" / domain / file] = (SAMPLE_TASKS / domain / file).read_bytes()
        files[directory / "views" / "paper.json"] = _VIEW
        files[directory / DETAILS_FILE] = _as_json(_details(time_limit, memory_limit))
    new = [path for path in files if not path.exists()]
    for path in new:
        write_atomically(path, files[path])
    return new


def _details(time_limit: str, memory_limit: str) -> dict[str, object]:
    """`exp-details.json`, with the keys that people come to change, at their defaults."""
    return {
        "cfgs": {
            "timelimit": time_limit,
            "memorylimit": memory_limit,
            "validate-plans": True,
            "slurm-time-headroom": "00:05:00",
            "slurm-memory-headroom": "1GB",
            "slurm": {"partition": None, "account": None, "max-parallel-jobs": SlurmSettings().max_parallel_jobs},
        },
        "tasks": {
            "dirs": ["samples=tasks"],
            "tracks": list(TRACKS),
            "max-instances-per-domain": 0,
            "selection": "even",
            "include-domains": [],
            "exclude-domains": [],
        },
    }


def _as_json(values: object) -> str:
    return json.dumps(values, indent=4) + "\n"
