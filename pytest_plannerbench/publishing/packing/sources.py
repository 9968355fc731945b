"""Finds all that goes into a bundle. Nothing is written here."""

import os
from collections.abc import Sequence
from pathlib import Path

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.reporting.build import read_sweep
from pytest_plannerbench.reporting.records import no_results
from pytest_plannerbench.reporting.views.places import OWNED_FILE, experiment_views, kept_views
from pytest_plannerbench.reporting.views.refresh import find_experiment
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.rereading.moved_tasks import with_moved_tasks


class Sources:
    """A sandbox, with the files of its experiment and its tasks where they are now.

    Attributes:
        recorded: the sandbox's manifest, if it has one.
        rows: the runs that count and have a result. Stale results and the history stay behind.
        tasks: by id, those whose files are here and are the ones that the runs had.
        notes: what the sandbox's report says of results that were left out.
    """

    def __init__(self, sandbox: Sandbox, exp_dir: str | None, suites: Sequence[str]) -> None:
        contents = read_sweep(sandbox, for_page=False)
        self.sandbox = sandbox
        self.recorded = contents.manifest
        self.planners = self.recorded.planners if self.recorded else []
        self.rows = [row for row in contents.rows if row.result_file]
        if not self.rows:
            raise no_results(sandbox)
        self.notes = contents.notes
        self.experiment = find_experiment(sandbox, self.recorded, exp_dir)
        self.tasks = self._find_tasks(suites)

    def _find_tasks(self, suites: Sequence[str]) -> dict[str, Task]:
        known = {row.task.task_id: row.task for row in self.rows}
        if self.recorded:
            moved = with_moved_tasks(self.recorded, suites, str(self.experiment) if self.experiment else None)
            known |= {task.task_id: task for task in moved.tasks}
        here = {task_id: task for task_id, task in known.items() if _has_files(task)}
        digests = {task_id: task_digest(task) for task_id, task in here.items()}
        run_on = {(row.task.task_id, row.fingerprint.task) for row in self.rows if row.fingerprint}
        lacking = sorted({task_id for task_id, digest in run_on if digests.get(task_id) != digest})
        if lacking:
            what = "have changed since the runs" if lacking[0] in here else "are not on this machine"
            raise UserError(
                f"{self.sandbox.root}: the files of {first_few(lacking, 3)} {what}, so nobody could check their plans. "
                f"Put them back, as {known[lacking[0]].problem_file}, or name their folder with --tasks-dir."
            )
        return here

    def task_folders(self) -> set[str]:
        """The folders of the suites, now and when the runs were made."""
        tasks = [*self.tasks.values(), *(self.recorded.tasks if self.recorded else ())]
        return set(map(suite_folder, tasks))

    def planner_files(self) -> dict[str, Path | None]:
        """By the path that the runs knew it under, each planner's file, or None if it is gone."""
        found = {}
        for planner in self.planners:
            places = [Path(planner.config_file)]
            if self.experiment:
                places.append(self.experiment / "planners" / places[0].name)
            found[planner.config_file] = next((place for place in places if os.path.isfile(place)), None)
        return found

    def views(self) -> dict[str, Path]:
        """By name, the views that `report` would build."""
        kept = kept_views(self.sandbox.report_dir)
        if self.experiment is None:
            return kept
        not_owned = {name: path for name, path in kept.items() if not path.with_name(OWNED_FILE).exists()}
        return not_owned | experiment_views(self.experiment)


def _has_files(task: Task) -> bool:
    return os.path.isfile(task.domain_file) and os.path.isfile(task.problem_file)


def suite_folder(task: Task) -> str:
    """The folder of the task's suite or, where that is not known, of its problem."""
    if task.path and task.problem_file.endswith(f"/{task.path}"):
        return task.problem_file.removesuffix(f"/{task.path}")
    return os.path.dirname(task.problem_file)
