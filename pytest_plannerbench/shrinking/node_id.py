"""Finds the pair that a pytest node id names, and in its sandbox a planner that contradicts it."""

import os
from pathlib import Path
from typing import NamedTuple

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import absolute, load_experiment, load_planners, sandbox_folder
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.manifest import read_manifest
from pytest_plannerbench.results.rows import read_rows
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.shrinking.failure import refutes


class NamedPair(NamedTuple):
    """A pair of a sweep, with the settings that it ran under."""

    pair: Pair
    settings: Settings
    # The quickest planner whose stored plan refutes this pair's stored claim.
    witness: Planner | None


def find_pair(node_id: str, exp_dir: str | None = None, sandbox_dir: str | None = None) -> NamedPair:
    """The pair of `planners/FILE.json::TASK`, or for a grid of `planners/FILE.json::TAG::TASK`.

    The planners are those of today's files. The tasks and settings are the sweep's, which flags may have changed.
    """
    typed_file, _, item = node_id.partition("::")
    file = Path(absolute(typed_file))
    if not item:
        raise UserError(f"{node_id}: is no node id. Copy one from pytest, such as exp/planners/a.json::ipc:depot:p01.")
    if not file.is_file():
        raise UserError(f"{typed_file}: there is no such planner file. Run this from where pytest was run.")
    directory = Path(absolute(exp_dir)) if exp_dir else file.parent.parent
    planners = load_planners(directory)
    planner, name = _planner_of(node_id, [each for each in planners if os.path.samefile(each.config_file, file)])

    sandbox = Sandbox(sandbox_folder(sandbox_dir, directory))
    manifest = read_manifest(sandbox.manifest_file)
    if manifest is None and sandbox_dir:
        raise UserError(f"--sandbox-dir: {sandbox_dir} is no sandbox. Name the folder that holds tasks.json.")
    if manifest and manifest.format_version:
        pair = _pairs_by_name(planner, manifest.tasks, manifest.settings).get(name)
        if pair:
            return NamedPair(pair, manifest.settings, _witness(pair, planners, sandbox, manifest.settings))
    experiment = load_experiment(directory)
    pairs = _pairs_by_name(planner, experiment.tasks, experiment.settings)
    if name not in pairs:
        raise UserError(f"{node_id}: there is no such item. {suggest(name, pairs)}")
    return NamedPair(pairs[name], experiment.settings, None)


def _planner_of(node_id: str, of_file: list[Planner]) -> tuple[Planner, str]:
    """The one of a file's planners that the node id names, and the pair's name."""
    typed_file, _, item = node_id.partition("::")
    if not of_file:
        raise UserError(f"{typed_file}: is not in the experiment's planners/. Name its experiment with --exp-dir.")
    if not of_file[0].matrix:
        return of_file[0], item
    tag, _, name = item.partition("::")
    by_tag = {planner.tag: planner for planner in of_file}
    if tag not in by_tag:
        raise UserError(f"{node_id}: the file is a grid, so write FILE::TAG::TASK. {suggest(tag, by_tag)}")
    return by_tag[tag], name


def _pairs_by_name(planner: Planner, tasks: list[Task], settings: Settings) -> dict[str, Pair]:
    repetitions = range(1, settings.repetitions + 1)
    pairs = (Pair(planner, task, repetition) for task in tasks for repetition in repetitions)
    return {pair.name: pair for pair in pairs}


def _witness(pair: Pair, planners: list[Planner], sandbox: Sandbox, settings: Settings) -> Planner | None:
    others = {planner.tag: planner for planner in planners if planner.tag != pair.planner.tag}
    rows = [row for row in read_rows(sandbox).rows if row.task.task_id == pair.task.task_id]
    claim = next((row for row in rows if (row.planner, row.repetition) == (pair.planner.tag, pair.repetition)), None)
    if claim is None:
        return None
    refuting = [row for row in rows if row.planner in others and refutes(row, claim, settings.epsilon)]
    if not refuting:
        return None
    return others[min(refuting, key=lambda row: row.total_seconds or 0).planner]
