"""A sweep that is held against a baseline, and one that records it. `regression/` makes the decisions."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.plugin.outcomes import Regression, outcome_of
from pytest_plannerbench.plugin.study import Case, Outcome, Summary
from pytest_plannerbench.plugin.sweep import Sweep
from pytest_plannerbench.regression.baseline import Baseline, read_baseline
from pytest_plannerbench.regression.comparison import require_overlap
from pytest_plannerbench.regression.gate import Gate
from pytest_plannerbench.regression.hardware import reference_for, reference_here
from pytest_plannerbench.regression.measurement import Key, Measurement, Policies
from pytest_plannerbench.regression.reruns import Recording, Reruns, Ruling, most_runs
from pytest_plannerbench.regression.rule import Kind, has_worse_plan, verdict_of
from pytest_plannerbench.regression.update import require_updatable
from pytest_plannerbench.results.result import Result

_SHOWN_RUNS = 20

_ItemData = Sequence[Mapping[str, Any]]


class _BaselineSweep(Sweep):
    """A sweep with `--baseline`. Each item carries its measurement to the controller, which alone sums up and writes.

    A rerun replaces the result in the sandbox, so that the item, the reports and `compare` see the same one.

    references: the time of the reference search here. The controller takes it, so that all workers scale alike.
    """

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        self.references: dict[str, float] = {}
        if shared:
            self.references, shared = msgspec.msgpack.decode(shared)
        super().__init__(directory, config, shared)
        name = config.getoption("--baseline")
        self.gate = Gate(
            path=absolute(name, config.invocation_params.dir),
            name=name,
            policies=Policies(self.settings.regression, self.manifest.planners),
            most_lines=None if config.get_verbosity() > 0 else _SHOWN_RUNS,
        )

    def share(self) -> bytes:
        return msgspec.msgpack.encode((self.references, super().share()))

    def cases(self) -> list[Case]:
        cases = super().cases()
        for case in cases:
            case.timeout *= most_runs(self.gate.policies[case.subject.planner.tag])
        return cases

    def reruns_of(self, pair: Pair) -> Reruns:
        return Reruns(pair, self.gate.policies[pair.planner.tag], lambda: self.solve(pair, self.sandbox))

    def keys(self) -> set[Key]:
        return {_key(pair) for pair in self.manifest.pairs()}

    def finish(self, data: _ItemData, sharded: bool) -> Summary:
        session = Baseline(references=self.references)
        for item in data:
            carried = item["measurement"]
            session.runs[_key_of_item(item)] = msgspec.convert(carried["figures"], Measurement)
            if carried["commit"]:
                session.commits[item["planner"]] = carried["commit"]
        # First, so that a report which cannot be written does not cost the baseline.
        ours = self.conclude(session, data, sharded)
        sweep = super().finish(data, sharded)
        return Summary(f"{sweep.text}\n\n{ours.text}", failed=sweep.failed or ours.failed)

    def conclude(self, session: Baseline, data: _ItemData, sharded: bool) -> Summary:
        raise NotImplementedError


class GatedSweep(_BaselineSweep):
    """Fails each item that is worse than in the baseline. `_ruling` is that of the item which is running."""

    _ruling: Ruling

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        if not os.path.exists(self.gate.path):
            mend = "Check the path, or add --update-baseline once."
            raise UserError(f"{self.gate.name}: there is no such baseline. {mend}")
        self._baseline = read_baseline(self.gate.path)

    def check(self) -> list[str]:
        runs = self._baseline.runs
        # A generated job knows only its own part of the experiment.
        if runs and not self._loaded.frozen:
            mend = "Name this experiment's baseline, or write it again with --update-baseline."
            require_overlap(runs, self.keys(), self.gate.name, "the experiment", mend)
        header = super().check()
        self.references = reference_for(self._baseline.references)
        return [*header, f"baseline: {self.gate.name}, {len(runs)} run(s)"]

    def obtain(self, pair: Pair) -> tuple[Result, bool]:
        first, replayed = super().obtain(pair)
        references = self._baseline.references | self.references
        self._ruling = self.reruns_of(pair).rule(first, self._baseline.runs.get(_key(pair)), references)
        deciding = self._ruling.results[-1]
        return deciding, replayed and deciding is first

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        ruling = self._ruling
        verdict = verdict_of(ruling.findings)
        details = "; ".join(f"{finding.kind}: {finding.text}" for finding in ruling.findings)
        regression = self._regression(pair) if verdict == Kind.REGRESSED else None
        outcome = outcome_of(pair, result, self.settings, self.sandbox, replayed=replayed, regression=regression)
        if verdict == Kind.IMPROVED:
            outcome = dataclasses.replace(outcome, letter="+", word="IMPROVED")
        elif verdict == Kind.DISTURBED:
            outcome = Outcome("xfailed", "d", "DISTURBED", details, outcome.data)
        elif verdict == Kind.BORDERLINE and outcome.verdict == "xfailed":
            outcome = dataclasses.replace(outcome, message=details)
        gate_data = {"gate": str(verdict), "gate-findings": details or None, "gate-reruns": len(ruling.results) - 1}
        return _carrying(outcome, pair, result, ruling.measurement, gate_data)

    def _regression(self, pair: Pair) -> Regression:
        text = self._ruling.complaint
        results = self._ruling.results
        if len(results) > 1:
            text += f"\nIt was run {len(results)} times: {', '.join(map(_attempt, results))}."
        before = self._baseline.runs.get(_key(pair))
        policy = self.gate.policies[pair.planner.tag]
        return Regression(
            text,
            is_in_baseline=before is not None,
            has_worse_plan=before is not None and has_worse_plan(before, self._ruling.measurement, policy),
            good_commit=self._baseline.commits.get(pair.planner.tag),
            tasks_dirs=self.config.getoption("--tasks-dir") or (),
        )

    def conclude(self, session: Baseline, data: _ItemData, sharded: bool) -> Summary:
        vanished = set() if self._loaded.frozen else self._baseline.runs.keys() - self.keys()
        text, failed = self.gate.verdict(self._baseline, session, vanished)
        cleared = sum(item["gate-reruns"] > 0 and item["gate"] not in (Kind.REGRESSED, Kind.DISTURBED) for item in data)
        if cleared:
            text += f"\n\n{cleared} run(s) were in doubt, and passed when run again."
        return Summary(text, failed)


class RecordingSweep(_BaselineSweep):
    """Writes its runs into the baseline. `_recording` is that of the item which is running."""

    _recording: Recording

    def check(self) -> list[str]:
        header = super().check()
        require_updatable(self.gate.path)
        self.references = reference_here()
        return [*header, f"baseline: {self.gate.name}, to be updated"]

    def obtain(self, pair: Pair) -> tuple[Result, bool]:
        first, replayed = super().obtain(pair)
        self._recording = self.reruns_of(pair).record(first, repeat=not replayed)
        return self._recording.result, replayed and self._recording.result is first

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        varying = {name: list(values) for name, values in self._recording.varying.items()}
        outcome = super().outcome(pair, result, replayed)
        return _carrying(outcome, pair, result, self._recording.measurement, {"varying": varying})

    def conclude(self, session: Baseline, data: _ItemData, sharded: bool) -> Summary:
        is_whole = not (sharded or self._is_selection()) and session.runs.keys() == self.keys()
        varying = {_key_of_item(item): item["varying"] for item in data}
        return Summary(self.gate.update(session, varying, is_whole=is_whole))

    def _is_selection(self) -> bool:
        option = self.config.option
        narrowed = option.keyword or option.markexpr or option.file_or_dir or self.config.getoption("--tasks-dir")
        return bool(narrowed) or self._loaded.frozen


def _key(pair: Pair) -> Key:
    return Key(pair.planner.tag, pair.name)


def _key_of_item(item: Mapping[str, Any]) -> Key:
    return Key(item["planner"], item["measurement"]["run"])


def _carrying(outcome: Outcome, pair: Pair, result: Result, run: Measurement, more: Mapping[str, Any]) -> Outcome:
    """The outcome, with what the controller needs to know of its run."""
    carried = {"run": pair.name, "figures": msgspec.to_builtins(run), "commit": result.planner.commit}
    return dataclasses.replace(outcome, data={**outcome.data, **more, "measurement": carried})


def _attempt(result: Result) -> str:
    ending = "disturbed" if result.run.disturbed else result.status
    return f"{ending} after {result.timings.cpu_seconds or 0:.2f} CPU s"
