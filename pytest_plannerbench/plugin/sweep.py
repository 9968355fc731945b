"""A sweep: every planner of an experiment on every task of its tracks."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.listing import first_few, first_lines
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.experiment.size import describe_size
from pytest_plannerbench.plugin.options import only_lists, worker_count
from pytest_plannerbench.plugin.outcomes import outcome_of, shrink_hint
from pytest_plannerbench.plugin.study import Case, Group, Outcome, Study, Summary
from pytest_plannerbench.plugin.sweep_loading import LoadedSweep, load_sweep
from pytest_plannerbench.results.manifest import Manifest, read_manifest
from pytest_plannerbench.results.result import Fingerprint, Result, encode_result
from pytest_plannerbench.results.sandbox import PairFiles, Sandbox
from pytest_plannerbench.running.availability import require_planners
from pytest_plannerbench.running.cores import check_cores
from pytest_plannerbench.running.host import crowding_warnings
from pytest_plannerbench.running.outlook import copies, hidden_programs, other_experiment, outlook
from pytest_plannerbench.running.program_stamp import stamp_of
from pytest_plannerbench.running.registration import register, require_writable
from pytest_plannerbench.running.resume import Resumer
from pytest_plannerbench.running.run_paths import clear_dead_runs
from pytest_plannerbench.running.run_sources import reuse_from
from pytest_plannerbench.running.solve import Solver
from pytest_plannerbench.running.supervisor.launch import ENGINE_START_SECONDS
from pytest_plannerbench.running.task_guard import deleted_tasks

_MOST_NOTES = 10


class Sweep(Study):
    """Runs each pair, or takes a stored run for it, and ends with the report."""

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        if shared:
            self._loaded = msgspec.json.decode(shared, type=LoadedSweep)
        else:
            self._loaded = load_sweep(directory, config, only_listing=only_lists(config))
        self.manifest = self._loaded.manifest
        self.settings = self.manifest.settings
        self.sandbox = Sandbox(self._loaded.sandbox_dir)
        others = [absolute(path, config.invocation_params.dir) for path in config.getoption("--reuse-from") or ()]
        reuse = reuse_from(others, across_limits=config.getoption("--reuse"), across_tags=not self._loaded.frozen)
        self.resumes: bool = config.getoption("--skip-existing") or reuse.across_limits
        reuse = reuse._replace(earlier_ids=self._loaded.earlier_ids)
        self._resumer = Resumer(str(self.sandbox.root), self.manifest.planners, self.settings, reuse)
        self._solvers: dict[str, Solver] = {}
        # In the controller, the pairs with a stale result that a stored run can bring up to date.
        self._recoverable: list[Pair] = []

    def share(self) -> bytes:
        return self._encoded

    @cached_property
    def _encoded(self) -> bytes:
        return msgspec.json.encode(replace(self._loaded, notes=[]))

    def check(self) -> list[str]:
        require_planners(self.manifest.planners)
        workers, limits = worker_count(self.config), self.settings.limits
        warnings = [*check_cores(self.settings.cores, workers), *crowding_warnings(workers, limits.memory_mb)]
        self._loaded.programs = {planner.tag: stamp_of(planner) for planner in self.manifest.planners}
        require_writable(self.sandbox)
        if not self._loaded.frozen:
            clear_dead_runs(self.sandbox)
        notes = first_lines(self._loaded.notes, _MOST_NOTES, ", which `plannerbench discover` lists")
        return [
            f"plannerbench: {len(self.manifest.planners)} planner(s), {len(self.manifest.tasks)} task(s), "
            f"{limits} each",
            *self._size(),
            *(f"note: {note}" for note in notes),
            *(f"warning: {warning}" for warning in warnings),
            *self._effects_on_stored_results(),
        ]

    def _size(self) -> list[str]:
        if self._loaded.frozen or self.config.getoption("--shard"):
            return []
        return [f"in all: {describe_size(self.manifest.pairs(), self.settings)}"]

    def _effects_on_stored_results(self) -> list[str]:
        """Lines on what becomes of the sandbox's results. `generate` has said this for its jobs."""
        if self._loaded.frozen:
            return []
        before = read_manifest(self.sandbox.manifest_file)
        lines = other_experiment(self.sandbox, before, self.manifest)
        lines += deleted_tasks(self.sandbox.root)
        if self.config.getoption("--reuse-from") and not self.config.getoption("--shard"):
            lines += copies(self.sandbox, self.manifest.pairs(), self._resumer, self._fingerprint)
        has_results = {tag for tag in self.manifest.expected if os.path.isdir(self._folder_of(tag))}
        if self.resumes and before and before.expected.keys() - self.manifest.expected.keys():
            # A planner without results may be one that has been renamed.
            self._recoverable = [pair for pair in self.manifest.pairs() if pair.planner.tag not in has_results]
        # Each of a thousand shards would otherwise read every result.
        if not has_results or (self.config.getoption("--shard") and self._was_registered(before)):
            return lines
        pairs = [pair for pair in self.manifest.pairs() if pair.planner.tag in has_results]
        found = outlook(self.sandbox, pairs, self._resumer, self._fingerprint, resumes=self.resumes)
        self._recoverable += found.recoverable
        return lines + found.lines + (hidden_programs(self._loaded.programs, found.replayed) if self.resumes else [])

    def _folder_of(self, tag: str) -> str:
        return os.path.dirname(self.sandbox.files(tag, "any").result)

    def _was_registered(self, before: Manifest | None) -> bool:
        """Whether the sandbox's manifest has today's planners, programs and limits."""
        if before is None or before.digests is None or before.settings.limits != self.settings.limits:
            return False
        today = {planner.tag: planner for planner in self.manifest.planners}
        programs = self._loaded.programs
        return all(
            today[old.tag] == old and programs[old.tag].program == before.digests.programs[old.tag]
            for old in before.planners
            if old.tag in today
        )

    def cases(self) -> list[Case]:
        groups = {planner.tag: _group_of(planner) for planner in self.manifest.planners}
        backstop = self.settings.limits.wall_seconds + self.settings.validation_timelimit + 2 * ENGINE_START_SECONDS
        return [Case(groups[p.planner.tag], p.name, backstop, p, p.task.track) for p in self.manifest.pairs()]

    def begin(self, asked: Sequence[Case]) -> None:
        if not self._loaded.frozen:
            pairs = {(case.subject.planner.tag, case.subject.task.task_id) for case in asked}
            # Finding duplicates reads every task, which a shard's start has no time for.
            whole = not self.config.getoption("--shard")
            register(self.sandbox, self.manifest, pairs, self._loaded.programs, find_duplicates=whole)

    def run(self, case: Case) -> Outcome:
        pair: Pair = case.subject
        result, replayed = self.obtain(pair)
        hook = self.config.hook.pytest_plannerbench_result
        if hook.get_hookimpls():
            hook(config=self.config, result=msgspec.json.decode(encode_result(result)))
        return self.outcome(pair, result, replayed)

    def obtain(self, pair: Pair) -> tuple[Result, bool]:
        """The pair's result, and whether that is of a stored run."""
        stored = self._stored(pair) if self.resumes else None
        return stored or self.solve(pair, self.sandbox), stored is not None

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        return outcome_of(pair, result, self.settings, self.sandbox, replayed=replayed)

    def solve(self, pair: Pair, sandbox: Sandbox) -> Result:
        keep = self.config.getoption("--keep-run-dir")
        return self._solver(pair.planner).solve(pair, _files(sandbox, pair), keep_run_dir=keep)

    def _stored(self, pair: Pair) -> Result | None:
        return self._resumer.obtain(pair, _files(self.sandbox, pair), self._fingerprint(pair))

    def _fingerprint(self, pair: Pair) -> Fingerprint:
        return self._solver(pair.planner).fingerprint(pair.task)

    def _solver(self, planner: Planner) -> Solver:
        if planner.tag not in self._solvers:
            self._solvers[planner.tag] = Solver(planner, self.settings, self._loaded.programs[planner.tag])
        return self._solvers[planner.tag]

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        ran = {(each["planner"], each["task-id"]) for each in data}
        if not self._loaded.frozen:
            clear_dead_runs(self.sandbox)
            self._restore(ran)
        if sharded:
            place = os.path.relpath(self.sandbox.root)
            text = f"A shard builds no report. After the last one: plannerbench analyze --sandbox-dir {place}"
            return Summary(text + self._warnings())
        return self.report(ran)

    def report(self, ran: set[tuple[str, str]]) -> Summary:
        """Write the tables and figures. `ran` has the (tag, task id) pairs that were just run or replayed."""
        # The tables also cover the pairs that -k and other filters left out.
        for pair in self._recoverable:
            if (pair.planner.tag, pair.task.task_id) not in ran:
                self._stored(pair)
        from pytest_plannerbench.reporting.session import build_all

        findings = build_all(self.sandbox, plots=not self.config.getoption("--no-plots"))
        self.config.hook.pytest_plannerbench_report(config=self.config, sandbox=self.sandbox.root)
        hint = shrink_hint(findings.refuted, self.manifest.pairs(), self.sandbox) if findings.refuted else ""
        return Summary(findings.text + hint + self._warnings(), failed=bool(findings.contradictions))

    def _warnings(self) -> str:
        changes = [self._change_of(planner) for planner in self.manifest.planners]
        return "".join(f"\nwarning: {change}" for change in changes if change)

    def _change_of(self, planner: Planner) -> str | None:
        """A warning if the planner's files are no longer those that the session began with."""
        first = self._loaded.programs[planner.tag]
        try:
            if first.same_build_as(stamp_of(planner)):
                return None
        except UserError as error:
            return f"a file that {planner.tag} names changed during the sweep: {error}"
        if first.is_untouched():
            files = first_few(first.changed_data_files(), 3) or "a file"
            return (
                f"{files}, which {planner.tag} names, changed during the sweep. Its results may mix two builds, and "
                '--skip-existing takes it for another program. If the planner writes that file, name it in "env".'
            )
        return (
            f"the program of {planner.tag} changed during the sweep. Each result has the stamp of its own build, "
            "and --skip-existing runs what the present build lacks."
        )

    def _restore(self, ran: set[tuple[str, str]]) -> None:
        """There are no locks, so a session that began at the same instant may have written over our pairs."""
        current = read_manifest(self.sandbox.manifest_file)
        if current is None or not ran <= current.asked():
            register(self.sandbox, self.manifest, ran, self._loaded.programs)


def _group_of(planner: Planner) -> Group:
    return Group(Path(planner.config_file), planner.tag, shares_path=bool(planner.matrix))


def _files(sandbox: Sandbox, pair: Pair) -> PairFiles:
    return sandbox.files(pair.planner.tag, pair.task.task_id, pair.repetition)
