"""The command files and shell scripts of a sweep."""

import math
import os
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import jinja2

from pytest_plannerbench.cluster import slurm
from pytest_plannerbench.cluster.frozen import FrozenJob
from pytest_plannerbench.cluster.launcher import Launcher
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


class Scripts:
    """Collects the files' texts, so that an error leaves those of the last generation as they are."""

    def __init__(self, sandbox: Sandbox, settings: Settings, launcher: Launcher, skip_existing: bool) -> None:
        self._sandbox = sandbox
        self._settings = settings
        self._launcher = launcher
        self._resuming = ["--skip-existing"] if skip_existing else []
        self._slurm_dir = sandbox.root / "slurm"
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
        """A planner with nothing left to run gets an empty file."""
        folder, everything = self._sandbox.root / "cmds", "#!/bin/bash\n"
        for tag, parts in jobs.items():
            text = "".join(f"{self._launcher.line(_CLI, *arguments)}\n" for arguments in self._solve_commands(parts))
            self._texts[folder / f"{safe_name(tag)}.txt"] = text
            everything += text
        self._texts[folder / "generated_cmds.sh"] = everything

    def _solve_commands(self, parts: Sequence[FrozenJob]) -> Iterator[list[str]]:
        return (self._solve(job, pair) for job in parts for pair in job.pairs)

    def _solve(self, job: FrozenJob, pair: Pair) -> list[str]:
        if "\n" in (task_id := pair.task.task_id):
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
        command = job and self._launcher.command("pytest", *job.pytest_arguments(self._sandbox), *self._resuming)
        status = self._launcher.command(_CLI, "status", f"--sandbox-dir={self._sandbox.root}", "--json")
        values = {"command": command, "status": status, "workers": max(workers, 1)}
        return self._add(self._sandbox.root / "run_local.sh", "run_local.sh", **values)

    def add_arrays(self, jobs: Jobs, pairs_per_job: int) -> list[Path]:
        return [
            self._add_array(_job_name(tag, jobs) + (f".{number}" if len(parts) > 1 else ""), job, pairs_per_job)
            for tag, parts in jobs.items()
            for number, job in enumerate(parts, start=1)
        ]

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

    def add_submission(self, arrays: list[Path]) -> Path:
        place = f"--sandbox-dir={self._sandbox.root}"
        report = self._add(
            self._slurm_dir / "report.sbatch",
            "job.sbatch",
            directives=self._directives("pypmteval-report", slurm.report_resources(self._settings.slurm)),
            first=self._launcher.command(_CLI, "analyze", place, "--per-domain"),
            command=self._launcher.command(_CLI, "report", place),
        )
        return self._add(self._slurm_dir / "submit_all.sh", "submit_all.sh", scripts=arrays, report=report, name=None)

    def add_per_task_scripts(self, jobs: Jobs) -> Path:
        folder, needs = self._slurm_dir / "per_task", slurm.job_resources(1, self._settings)
        scripts = []
        for tag, parts in jobs.items():
            for index, arguments in enumerate(self._solve_commands(parts)):
                name = f"pypmteval-{safe_name(tag)}-{index}"
                command = self._launcher.command(_CLI, *arguments)
                values = {"directives": self._directives(name, needs), "first": None, "command": command}
                scripts.append(self._add(folder / f"{name}.sbatch", "job.sbatch", **values))
        name, report = f"pypmteval-{hashed_name(str(self._sandbox.root))[-8:]}", self._slurm_dir / "report.sbatch"
        return self._add(folder / "submit_all.sh", "submit_all.sh", scripts=scripts, report=report, name=name)

    def _directives(self, name: str, needs: slurm.Resources, elements: int = 0) -> list[str]:
        return slurm.directives(name, needs, self._settings.slurm, self._logs_dir, elements)

    def _add(self, path: Path, template: str, **values: object) -> Path:
        common = {"launcher": self._launcher, "logs_dir": self._logs_dir}
        self._texts[path] = self._templates.get_template(f"{template}.jinja").render(common | values)
        return path

    def write(self) -> None:
        with writing(str(self._sandbox.root)):
            # Without it, Slurm fails every job and has nowhere to say why.
            self._logs_dir.mkdir(parents=True, exist_ok=True)
            for path, text in self._texts.items():
                write_atomically(path, os.fsencode(text))
                if path.suffix != ".txt":
                    mode = path.stat().st_mode
                    path.chmod(mode | (mode & 0o444) >> 2)
            for pattern in _GENERATED:
                for path in set(self._sandbox.root.glob(pattern)) - self._texts.keys():
                    path.unlink()


def _job_name(tag: str, tags: Jobs) -> str:
    """The planner `a.2` must not take the name of the second part of `a`."""
    stem, _, ending = tag.rpartition(".")
    return f"pypmteval-{hashed_name(tag) if stem in tags and ending.isdigit() else safe_name(tag)}"
