"""A run's own folders and files, from before the planner starts until nothing is left of them."""

import os
import re
import tempfile
from typing import NamedTuple

from pytest_plannerbench.common.files import decode, safe_name, writing
from pytest_plannerbench.results.result import DamagedResult
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.results.scan import load
from pytest_plannerbench.results.unfinished import is_running
from pytest_plannerbench.running.supervisor.leftovers import abandon
from pytest_plannerbench.running.supervisor.protocol import RunPaths


def new_run_paths(files: PairFiles, tag: str, keep_work_dir: bool) -> RunPaths:
    task = os.path.basename(files.result).removesuffix(".json")
    return _paths(files, f"{safe_name(tag)[:40]}__{task[:150]}.{os.urandom(5).hex()}", keep_work_dir)


def _paths(files: PairFiles, name: str, keep_work_dir: bool) -> RunPaths:
    return RunPaths(
        marker=f"{files.running_dir}/{name}.json",
        output=f"{files.running_dir}/{name}.log",
        stdout=f"{files.running_dir}/{name}.out",
        work_dir=f"{files.runs_dir}/{name}",
        # Not in the sandbox: this path is short, and on a cluster it is on the node's own disk.
        temp_dir=f"{tempfile.gettempdir()}/plannerbench-{name.rpartition('.')[2]}",
        keep_work_dir=keep_work_dir,
        result=files.result,
        log=files.log,
        interrupted=files.interrupted,
    )


def make_folders(paths: RunPaths) -> None:
    os.makedirs(paths.work_dir)
    os.mkdir(paths.temp_dir, 0o700)


class TaskForm(NamedTuple):
    """How a planner needs its task's files."""

    # For a program that fails on long or non-ASCII paths: it is given names in its working directory.
    short_paths: bool = False
    # For a program that takes `Depot` and `depot` for two names, against PDDL's rule.
    lower_case: bool = False


def task_file_for_planner(path: str, content: bytes, local: str, form: TaskForm, *, private: bool = False) -> str:
    """The file itself, unless it is saved in a way that the planner's parser chokes on; then a plain `local` copy.

    A planner that writes beside the file gets a `private` copy in any case.
    """
    if not content.isascii() or content.count(b"\r") != content.count(b"\r\n") or form.lower_case:
        text = re.sub(r";.*", "", decode(content))
        with open(local, "w", encoding="utf-8") as copy:
            copy.write(text.lower() if form.lower_case else text)
    elif private:
        with open(local, "wb") as same:
            same.write(content)
    elif form.short_paths:
        os.symlink(path, local)
    else:
        return path
    return os.path.basename(local) if form.short_paths else local


def clear_dead_runs(sandbox: Sandbox) -> None:
    """Record the runs whose sessions have died as KILLED. After a power cut, nobody was left to do it."""
    for path in sandbox.running_dir.glob("*.json"):
        try:
            marker = load(str(path))
        except DamagedResult:
            continue  # it is no marker of ours, and reports name it
        if marker and not is_running(marker):
            files = sandbox.files(marker.planner.tag, marker.task.task_id, marker.run.repetition)
            with writing(files.result):
                abandon(_paths(files, path.stem, keep_work_dir=False))
