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
from pytest_plannerbench.experiment.loading import DETAILS_FILE, absolute, absolute_suite, load_experiment
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.plugin.outcomes import outcome_of
from pytest_plannerbench.plugin.study import Case, Group, Outcome, Study, Summary
from pytest_plannerbench.results.manifest import MANIFEST_FILE, Manifest, read_manifest
from pytest_plannerbench.results.result import Result, encode_result
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.availability import require_planners, without_absent_options
from pytest_plannerbench.running.fingerprint import program_digest
from pytest_plannerbench.running.host import crowding_warnings
from pytest_plannerbench.running.registration import register, require_writable
from pytest_plannerbench.running.resume import finished_result
from pytest_plannerbench.running.run_paths import clear_dead_runs
from pytest_plannerbench.running.solve import fingerprint_of, solve_pair
from pytest_plannerbench.running.supervisor.launch import ENGINE_START_SECONDS

_MAX_NOTES = 10


class _Loaded(msgspec.Struct):
    manifest: Manifest
    sandbox_dir: str
    # A generated job runs a fixed list of pairs and leaves the sandbox's manifest alone.
    frozen: bool
    notes: list[str] = []
    # Each planner's digest, taken once so that all workers agree on it.
    programs: dict[str, str] = {}


def _load(directory: Path, config: pytest.Config) -> _Loaded:
    start = config.invocation_params.dir
    sandbox_dir = (given := config.getoption("--sandbox-dir")) and absolute(given, start)
    suites, validate = config.getoption("--tasks-dir"), not config.getoption("--no-validate")
    if (directory / DETAILS_FILE).is_file():
        overrides = {"dirs": tuple(absolute_suite(suite, start) for suite in suites)} if suites else {}
        experiment = load_experiment(directory, task_overrides=overrides, sandbox_dir=sandbox_dir, validate=validate)
        # Shards must all divide the same pairs, whatever their machines have installed.
        # A gate would pass a planner whose build has failed, and an update would drop its lines.
        if config.getoption("--shard") is None and config.getoption("--baseline") is None:
            named = [absolute(path.partition("::")[0], start) for path in config.getoption("file_or_dir", None) or ()]
            experiment = without_absent_options(experiment, named)
        return _Loaded(Manifest.of(experiment), experiment.sandbox_dir, frozen=False, notes=experiment.notes)
    manifest = read_manifest(directory / MANIFEST_FILE)
    if manifest is None or manifest.format_version is None:
        raise UserError(f"{directory}: is a sandbox of pyPMTEvalToolkit. Give --exp-dir the folder of {DETAILS_FILE}.")
    if suites or (manifest.settings.validate_plans and not validate):
        raise UserError(
            f"{directory / MANIFEST_FILE}: its tasks and settings are frozen. Run `generate` again instead."
        )
    return _Loaded(manifest, sandbox_dir or str(directory), frozen=True)


class Sweep(Study):
    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        self._loaded = msgspec.json.decode(shared, type=_Loaded) if shared else _load(directory, config)
        self.manifest = self._loaded.manifest
        self.settings = self.manifest.settings
        self.sandbox = Sandbox(self._loaded.sandbox_dir)

    def share(self) -> bytes:
        return self._encoded

    @cached_property
    def _encoded(self) -> bytes:
        return msgspec.json.encode(replace(self._loaded, notes=[]))

    def check(self) -> list[str]:
        require_planners(self.manifest.planners)
        self._loaded.programs = {planner.tag: program_digest(planner) for planner in self.manifest.planners}
        require_writable(self.sandbox)
        if not self._loaded.frozen:
            clear_dead_runs(self.sandbox)
        limits, notes = self.settings.limits, self._loaded.notes
        if len(notes) > _MAX_NOTES:
            notes = [*notes[:_MAX_NOTES], f"and {len(notes) - _MAX_NOTES} more, which `plannerbench discover` lists"]
        workers = len(getattr(self.config.option, "tx", None) or [None])
        return [
            f"plannerbench: {len(self.manifest.planners)} planner(s), {len(self.manifest.tasks)} task(s), "
            f"{limits} each",
            *(f"note: {note}" for note in notes),
            *(f"warning: {warning}" for warning in crowding_warnings(workers, limits.memory_mb)),
        ]

    def cases(self) -> list[Case]:
        groups = {planner.tag: Group(Path(planner.config_file), planner.tag) for planner in self.manifest.planners}
        backstop = self.settings.limits.wall_seconds + self.settings.validation_timelimit + 2 * ENGINE_START_SECONDS
        return [Case(groups[p.planner.tag], p.name, backstop, p, p.task.track) for p in self.manifest.pairs()]

    def begin(self, asked: Sequence[Case]) -> None:
        if not self._loaded.frozen:
            pairs = {(case.subject.planner.tag, case.subject.task.task_id) for case in asked}
            register(self.sandbox, self.manifest, pairs, self._loaded.programs)

    def run(self, case: Case) -> Outcome:
        pair: Pair = case.subject
        result, replayed = self.obtain(pair)
        if (hook := self.config.hook.pytest_plannerbench_result).get_hookimpls():
            hook(config=self.config, result=msgspec.json.decode(encode_result(result)))
        return self.outcome(pair, result, replayed)

    def obtain(self, pair: Pair) -> tuple[Result, bool]:
        """Its result, and whether that is a replayed one."""
        stored = self._stored(pair) if self.config.getoption("--skip-existing") else None
        return stored or self.solve(pair, self.sandbox), stored is not None

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        return outcome_of(pair, result, self.settings, self.sandbox, replayed=replayed)

    def _stored(self, pair: Pair) -> Result | None:
        expected = fingerprint_of(pair, self.settings, self._loaded.programs[pair.planner.tag])
        return finished_result(
            self.sandbox.files(pair.planner.tag, pair.task.task_id, pair.repetition).result, expected
        )

    def solve(self, pair: Pair, sandbox: Sandbox) -> Result:
        return solve_pair(
            pair,
            self.settings,
            sandbox.files(pair.planner.tag, pair.task.task_id, pair.repetition),
            program=self._loaded.programs[pair.planner.tag],
            keep_run_dir=self.config.getoption("--keep-run-dir"),
        )

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        if not self._loaded.frozen:
            clear_dead_runs(self.sandbox)
            self._restore({(each["planner"], each["task-id"]) for each in data})
        if sharded:
            place = os.path.relpath(self.sandbox.root)
            return Summary(f"A shard builds no report. After the last one: plannerbench analyze --sandbox-dir {place}")
        from pytest_plannerbench.reporting.session import build_all

        findings = build_all(self.sandbox, plots=not self.config.getoption("--no-plots"))
        self.config.hook.pytest_plannerbench_report(config=self.config, sandbox=self.sandbox.root)
        rebuilt = [
            f"\nwarning: a file that {planner.tag} names changed during the sweep, so its results may mix two builds."
            for planner in self.manifest.planners
            if self._has_changed(planner)
        ]
        return Summary(findings.text + "".join(rebuilt), failed=bool(findings.contradictions))

    def _has_changed(self, planner: Planner) -> bool:
        try:
            return program_digest(planner) != self._loaded.programs[planner.tag]
        except UserError:  # one of its files has gone
            return True

    def _restore(self, ran: set[tuple[str, str]]) -> None:
        """There are no locks, so a session that began at the same instant may have written over our pairs."""
        current = read_manifest(self.sandbox.manifest_file)
        if current is None or not ran <= current.asked():
            register(self.sandbox, self.manifest, ran, self._loaded.programs)
