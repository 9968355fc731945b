"""The command files and shell scripts of a sweep."""

import math
import os
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from pytest_plannerbench.cluster import slurm
from pytest_plannerbench.cluster.frozen import FrozenJob
from pytest_plannerbench.cluster.launcher import Launcher, this_python
from pytest_plannerbench.cluster.queue import REPORT_SCRIPT
from pytest_plannerbench.cluster.submissions import FORMAT_VERSION, slurm_dir, submissions_file
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import hashed_name, safe_name, write_atomically, writing
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.results.sandbox import Sandbox

_CLI = "pytest_plannerbench"
# What an earlier generation may have left, and a user might then submit by mistake.
_GENERATED = ("cmds/*.txt", "slurm/pypmteval-*.sbatch", "slurm/per_task/*.sbatch", "slurm/per_task/submit_all.sh")

# By planner tag, a job for each of its arrays.
Jobs = Mapping[str, Sequence[FrozenJob]]


class JobScript(NamedTuple):
    """An `.sbatch` file, and the frozen job from which it takes its runs."""

    path: Path
    job: FrozenJob


class Scripts:
    """Collects the files' texts, so that an error leaves those of the last generation as they are."""

    def __init__(self, sandbox: Sandbox, settings: Settings, launcher: Launcher, skip_existing: bool) -> None:
        self._sandbox = sandbox
        self._settings = settings
        self._launcher = launcher
        self._resuming = ["--skip-existing"] if skip_existing else []
        self._slurm_dir = slurm_dir(sandbox)
        self._logs_dir = self._slurm_dir / "logs"
        self._texts: dict[Path, str] = {}
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
            # The shell has its own use for `{#`.
            comment_start_string="{##",
            auto_reload=False,
        )
        self._templates.filters["quoted"] = lambda value: shlex.quote(str(value))

    def add_commands(self, jobs: Jobs) -> None:
        """Add `cmds/`, with a line for each run. A planner with nothing left to run gets an empty file."""
        folder = self._sandbox.root / "cmds"
        everything = "#!/bin/bash\n"
        for tag, parts in jobs.items():
            lines = [self._launcher.line(_CLI, *self._solve(job, pair)) for job, pair in _runs(parts)]
            text = "".join(f"{line}\n" for line in lines)
            self._texts[folder / f"{safe_name(tag)}.txt"] = text
            everything += text
        self._texts[folder / "generated_cmds.sh"] = everything

    def _solve(self, job: FrozenJob, pair: Pair) -> list[str]:
        """The arguments of the command that makes one run."""
        task_id = pair.task.task_id
        if "\n" in task_id:
            raise UserError(f"{pair.task.problem_file!r}: a command file cannot hold a line break. Rename it.")
        return [
            "solve",
            f"--job={job.directory}",
            f"--task-id={task_id}",
            *([f"--repetition={pair.repetition}"] if self._settings.repetitions > 1 else []),
            f"--results-dir={self._sandbox.results_dir}/{safe_name(pair.planner.tag)}",
            *self._resuming,
        ]

    def add_local_runner(self, job: FrozenJob | None, workers: int) -> Path:
        """Add `run_local.sh`. Without a job, it says that nothing is left."""
        command = job and self._launcher.command("pytest", *job.pytest_arguments(self._sandbox), *self._resuming)
        status = self._launcher.command(_CLI, "status", f"--sandbox-dir={self._sandbox.root}", "--json")
        values = {"command": command, "status": status, "workers": max(workers, 1)}
        return self._add(self._sandbox.root / "run_local.sh", "run_local.sh", **values)

    def add_arrays(self, jobs: Jobs, pairs_per_job: int) -> list[JobScript]:
        """Add a job array for each frozen job."""
        arrays = []
        for tag, parts in jobs.items():
            for number, job in enumerate(parts, start=1):
                ending = f".{number}" if len(parts) > 1 else ""
                path = self._add_array(_job_name(tag, jobs) + ending, job, pairs_per_job)
                arrays.append(JobScript(path, job))
        return arrays

    def _add_array(self, name: str, job: FrozenJob, pairs_per_job: int) -> Path:
        shards = math.ceil(len(job.pairs) / pairs_per_job)
        # A conftest.py may rely on any installed plugin. Without one, they would only slow each start.
        plugins = [] if job.hooks_dir else ["--disable-plugin-autoload", "-p", "plannerbench", "-p", "timeout"]
        needs = slurm.job_resources(math.ceil(len(job.pairs) / shards), self._settings)
        return self._add(
            self._slurm_dir / f"{name}.sbatch",
            "array.sbatch",
            directives=self._directives(name, needs, elements=shards),
            command=self._launcher.command("pytest", *job.pytest_arguments(self._sandbox), *plugins, "-v"),
            resuming=self._resuming,
            shards=shards,
        )

    def add_submission(self, arrays: list[JobScript]) -> Path:
        """Add the report job, and the script that submits it after the arrays."""
        place = f"--sandbox-dir={self._sandbox.root}"
        self._add(
            self._slurm_dir / REPORT_SCRIPT,
            "job.sbatch",
            directives=self._directives("pypmteval-report", slurm.report_resources(self._settings.slurm)),
            first=self._launcher.command(_CLI, "analyze", place, "--per-domain"),
            command=self._launcher.command(_CLI, "report", place),
        )
        return self._add_submit_script(self._slurm_dir, arrays, shared_name=None)

    def add_per_task_scripts(self, jobs: Jobs) -> Path:
        """Add a job for each run, and the script that submits those."""
        folder = self._slurm_dir / "per_task"
        needs = slurm.job_resources(1, self._settings)
        scripts = []
        for tag, parts in jobs.items():
            for index, (job, pair) in enumerate(_runs(parts)):
                name = f"pypmteval-{safe_name(tag)}-{index}"
                command = self._launcher.command(_CLI, *self._solve(job, pair))
                values = {"directives": self._directives(name, needs), "first": None, "command": command}
                path = self._add(folder / f"{name}.sbatch", "job.sbatch", **values)
                scripts.append(JobScript(path, job))
        shared_name = f"pypmteval-{hashed_name(str(self._sandbox.root))[-8:]}"
        return self._add_submit_script(folder, scripts, shared_name)

    def _add_submit_script(self, folder: Path, scripts: list[JobScript], shared_name: str | None) -> Path:
        frozen_jobs = dict.fromkeys(script.job.directory.name for script in scripts)
        # The guard needs squeue, so it runs in the login node's Python and not in that of the jobs.
        guard = this_python().command(f"{__package__}.queue_guard", str(self._sandbox.root), *frozen_jobs)
        return self._add(
            folder / "submit_all.sh",
            "submit_all.sh",
            scripts=scripts,
            report=self._slurm_dir / REPORT_SCRIPT,
            name=shared_name,
            guard=guard,
            record=submissions_file(self._sandbox),
            format_version=FORMAT_VERSION,
        )

    def _directives(self, name: str, needs: slurm.Resources, elements: int = 0) -> list[str]:
        return slurm.directives(name, needs, self._settings.slurm, self._logs_dir, elements)

    def _add(self, path: Path, template: str, **values: object) -> Path:
        common = {"launcher": self._launcher, "logs_dir": self._logs_dir, "setup": self._settings.slurm.setup}
        self._texts[path] = self._templates.get_template(f"{template}.jinja").render(common | values)
        return path

    def write(self) -> None:
        """Write the files, and remove those of earlier generations."""
        with writing(str(self._sandbox.root)):
            # Without it, Slurm fails every job and has nowhere to say why.
            self._logs_dir.mkdir(parents=True, exist_ok=True)
            for path, text in self._texts.items():
                write_atomically(path, os.fsencode(text))
                if path.suffix != ".txt":
                    # Whoever may read it may run it.
                    mode = path.stat().st_mode
                    path.chmod(mode | (mode & 0o444) >> 2)
            for pattern in _GENERATED:
                for path in set(self._sandbox.root.glob(pattern)) - self._texts.keys():
                    path.unlink()


def _runs(jobs: Sequence[FrozenJob]) -> list[tuple[FrozenJob, Pair]]:
    return [(job, pair) for job in jobs for pair in job.pairs]


def _job_name(tag: str, tags: Jobs) -> str:
    """The name of a planner's array. The planner `a.2` must not take that of the second part of `a`."""
    stem, _, ending = tag.rpartition(".")
    is_like_a_part = stem in tags and ending.isdigit()
    return f"pypmteval-{hashed_name(tag) if is_like_a_part else safe_name(tag)}"
