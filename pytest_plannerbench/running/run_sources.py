"""Where stored runs are looked for: in the sandbox itself, and in those that `--reuse-from` names."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results import history
from pytest_plannerbench.results.history import Stored
from pytest_plannerbench.results.manifest import read_manifest
from pytest_plannerbench.results.sandbox import Sandbox, file_stem
from pytest_plannerbench.running.fingerprint import planner_digest, run_digest, with_whole_paths


class Reuse(NamedTuple):
    """Where stored runs may come from, beyond the pair's own place and its history."""

    # From under a tag that no longer stands for the same run. A job, which knows only some planners, cannot tell.
    across_tags: bool = True
    across_limits: bool = False
    other_sandboxes: Sequence[str] = ()
    # By a task's id, those that it had in this sandbox before. See `earlier_task_ids`.
    earlier_ids: Mapping[str, list[str]] = {}


class RunSource:
    """A sandbox in which runs are looked for."""

    def __init__(self, root: str, *, is_another: bool = False) -> None:
        self.root = root
        self._is_another = is_another
        self._run_digests: dict[str, set[str]] = {}
        self._sandbox = Sandbox(root)
        self.earlier_planner = cache(self._earlier_planner)

    @cached_property
    def folders(self) -> list[str]:
        """The names of its planners' folders."""
        results = self._sandbox.results_dir
        return sorted(os.listdir(results)) if results.is_dir() else []

    @cached_property
    def _manifest_parts(self) -> tuple[dict[str, Planner], dict[tuple[str, str], list[str]]]:
        manifest = read_manifest(self._sandbox.manifest_file)
        planners = {planner_digest(planner): planner for planner in manifest.planners} if manifest else {}
        task_ids: dict[tuple[str, str], list[str]] = {}
        for task in manifest.tasks if manifest else ():
            task_ids.setdefault((task.domain, task.instance), []).append(task.task_id)
        return planners, task_ids

    def _earlier_planner(self, digest: str) -> Planner | None:
        """The planner that a result of the first release was written for."""
        return self._manifest_parts[0].get(digest) or history.earlier_planner(self.root, digest)

    def _spellings(self, planner: Planner) -> set[str]:
        """The run digests of its planners that differ from this one only in how they spell the same paths."""
        wanted = run_digest(with_whole_paths(planner))
        theirs = self._manifest_parts[0].values()
        return {run_digest(each) for each in theirs if run_digest(with_whole_paths(each)) == wanted}

    def run_digests(self, planner: Planner, own: str) -> set[str]:
        """The digests that the planner's runs may have here, where `own` is that of its file."""
        if planner.tag not in self._run_digests:
            self._run_digests[planner.tag] = {own} | (self._spellings(planner) if self._is_another else set())
        return self._run_digests[planner.tag]

    def ids_of(self, task: Task) -> list[str]:
        """The ids that the task may have here, where its suite may have had another label."""
        return list(dict.fromkeys([task.task_id, *self._manifest_parts[1].get((task.domain, task.instance), ())]))

    def current_results(self, task_id: str, repetition: int, but_for: str = "") -> Iterator[Stored]:
        stem = file_stem(task_id, repetition)
        for folder in self.folders:
            if folder != but_for:
                path, log = f"{self.root}/results/{folder}/{stem}.json", f"{self.root}/logs/{folder}/{stem}.log"
                stored = history.finished(path, log)
                if stored:
                    yield stored


def reuse_from(paths: Sequence[str], *, across_limits: bool, across_tags: bool = True) -> Reuse:
    """What `--reuse` and `--reuse-from` ask for. Each path is a sandbox, or an experiment with one."""
    roots = []
    for path in paths:
        found = [each for each in (Sandbox(path), Sandbox(os.path.join(path, "sandbox"))) if each.results_dir.is_dir()]
        if not found:
            problem = "has no results/ folder" if os.path.isdir(path) else "is no folder"
            raise UserError(f"--reuse-from: {path} {problem}. Name the sandbox of an earlier sweep.")
        roots.append(str(found[0].root))
    return Reuse(across_tags, across_limits or bool(roots), roots)


def earlier_task_ids(sandbox: Sandbox, tasks: Sequence[Task]) -> dict[str, list[str]]:
    """By task, the ids of its namesakes in the sandbox that have left the experiment."""
    before = read_manifest(sandbox.manifest_file)
    gone: dict[tuple[str, str], list[str]] = {}
    for task_id, names in before.tasks_other_than(tasks).items() if before else ():
        gone.setdefault(names, []).append(task_id)
    return {task.task_id: gone[task.domain, task.instance] for task in tasks if (task.domain, task.instance) in gone}
