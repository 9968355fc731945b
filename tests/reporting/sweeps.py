"""Sandboxes with chosen numbers in them, written through the product's own result and manifest formats."""

import json
import random
from pathlib import Path

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import TRACKS, Task
from pytest_plannerbench.results.manifest import Digests, Manifest, write_manifest
from pytest_plannerbench.results.result import (
    Fingerprint,
    Metrics,
    PlanInfo,
    PlannerInfo,
    Result,
    RunInfo,
    TaskInfo,
    Timings,
    write_result,
)
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.results.status import Status

FINGERPRINT = Fingerprint("planner", "program", "task", "limits", "validation")
HOSTILE_NAMES = [
    "=A*_<b>50%&$^$",
    "_</script><img src=x onerror=\"document.title='run'\">",
    "[x]\\input{nothing}~#|`--",
    "*Gödel λ 计划 🙂",
    "../../a-vs-b/" + "a-very-long-name-" * 8,
]


class Sweep:
    """A task is written "folder/instance"."""

    def __init__(self, root, **settings):
        self.sandbox = Sandbox(root)
        self.settings = Settings(**{"timelimit": 100.0, "memorylimit": 2048} | settings)
        self.tasks, self.expected, self.optimal = {}, {}, set()
        self.program = FINGERPRINT.program
        self.duplicates = []
        self.matrix = {}

    def ask(self, tag, name, track="classical", bounds=None, ipc=None):
        folder, _, instance = name.rpartition("/")
        task_id, domain = f"s{ipc or ''}:{folder}:{instance}", folder.rpartition("/")[2]
        task = self.tasks.setdefault(task_id, Task(task_id, "s", domain, instance, track, ipc, "d", "p", name, bounds))
        self.expected.setdefault(tag, {})[task_id] = None
        return task

    def result(self, tag, task, status="SOLVED", seconds=2.0, cost=10, **given):
        """`plans` are (seconds, valid, cost). CPU time is always half of wall time."""
        validated = given.get("validated", {"SOLVED": True, "INVALID": False}.get(status))
        has_plan = status in ("SOLVED", "INVALID", "UNVERIFIED")
        plans = given.get("plans", [(seconds, validated, cost)] * has_plan)
        return Result(
            format_version=1,
            status=Status(status),
            reason=None if status == "SOLVED" else given.get("reason", "as scripted"),
            task=TaskInfo(task.task_id, task.suite, task.domain, task.instance, task.track, task.ipc),
            planner=PlannerInfo(tag, "scripted", matrix=self.matrix.get(tag, {})),
            imported_from=given.get("imported_from"),
            reused_from=given.get("reused_from"),
            limits=self.settings.limits,
            run=RunInfo(**{"host": "here", "cpu_model": "Z80", "repetition": given.get("k", 1)} | given.get("run", {})),
            timings=Timings(total_seconds=seconds, cpu_seconds=seconds / 2),
            metrics=Metrics(
                plan_length=given.get("length", 2) if has_plan else None,
                plan_cost=cost if status == "SOLVED" else None,
                maximize=given.get("maximize", False),
                validated=validated,
                peak_memory_mb=given.get("memory", 50.0),
            ),
            plan=given.get("plan", ["(pick a)", "(drop a)"]) if has_plan else None,
            plans=[PlanInfo(at, at / 2, valid, price, 2) for at, valid, price in plans],
            stats=given.get("stats", {}),
            logs=given.get("logs", []),
            fingerprint=given.get("fingerprint", FINGERPRINT),
        )

    def add(self, tag, name, status="SOLVED", *, track="classical", bounds=None, ipc=None, **given):
        task = self.ask(tag, name, track, bounds, ipc)
        path = Path(self.sandbox.files(tag, task.task_id, given.get("k", 1)).result)
        write_result(path, self.result(tag, task, status, **given))
        return path

    def save(self):
        tags = list(self.expected)
        manifest = Manifest(
            format_version=1,
            settings=self.settings,
            planners=[
                Planner(tag, command=("scripted",), optimal=tag in self.optimal, matrix=self.matrix.get(tag, {}))
                for tag in tags
            ],
            expected={tag: list(ids) for tag, ids in self.expected.items()},
            tasks=list(self.tasks.values()),
            duplicates=self.duplicates,
            digests=Digests(
                dict.fromkeys(tags, "planner"),
                dict.fromkeys(tags, self.program),
                dict.fromkeys(self.tasks, "task"),
                "limits",
                "validation",
            ),
        )
        write_manifest(self.sandbox.manifest_file, manifest)
        return self.sandbox

    def command(self, name, *flags):
        return main([name, "--sandbox-dir", str(self.save().root), *map(str, flags)])

    def report(self, *flags):
        assert self.command("report", "--no-plots", *flags) == 0
        return json.loads(self.read("report/report.json"))

    def read(self, name):
        return (self.sandbox.root / name).read_text(encoding="utf-8")


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def random_sweep(root, tags, tasks, domain_size=10):
    """Times over several decades, with every way to fail."""
    sweep, chance = Sweep(root), random.Random(1)
    failures = [status for status in Status if status not in (Status.SOLVED, Status.UNSOLVABLE, Status.MISSING)]
    for number in range(tasks):
        domain, hardness = number // domain_size, chance.uniform(-1.5, 2)
        for rank, tag in enumerate(tags):
            seconds = 10 ** (hardness + rank / len(tags) + chance.gauss(0, 0.3))
            status = "TIMEOUT" if seconds > 100 else chance.choice(failures) if chance.random() < 0.1 else "SOLVED"
            cost = round(10 ** (1.8 + hardness / 2 + chance.gauss(0, 0.1)))
            numbers = {"seconds": min(seconds, 100), "cost": cost, "memory": 20 + 15 * min(seconds, 100)}
            stats = {"expansions": round(1000 * seconds)}
            sweep.add(tag, f"domain{domain}/p{number}", status, track=TRACKS[domain % 3], stats=stats, **numbers)
    return sweep
