"""A sweep that is held against a baseline, and one that records it."""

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
from pytest_plannerbench.plugin.outcomes import outcome_of
from pytest_plannerbench.plugin.study import Case, Outcome, Summary
from pytest_plannerbench.plugin.sweep import Sweep
from pytest_plannerbench.regression.baseline import Baseline, read_baseline
from pytest_plannerbench.regression.comparison import Comparison, compare_runs, require_overlap
from pytest_plannerbench.regression.hardware import reference_for, reference_here
from pytest_plannerbench.regression.measurement import Key, Measurement, Policies, is_timed, measure, with_best_times
from pytest_plannerbench.regression.render import as_text
from pytest_plannerbench.regression.rule import Finding, deserves_rerun, judge, regressions, verdict_of
from pytest_plannerbench.regression.update import require_updatable, update_baseline
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.row import row_of
from pytest_plannerbench.results.status import FAULTS

_SHOWN_RUNS = 20


class _BaselineSweep(Sweep):
    """Each item carries its measurement to the controller, which alone sums up and writes."""

    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        # The controller times the reference search, so that all workers scale alike.
        self.references: dict[str, float] = {}
        if shared:
            self.references, shared = msgspec.msgpack.decode(shared)
        super().__init__(directory, config, shared)
        self.name: str = config.getoption("--baseline")
        self.path = absolute(self.name, config.invocation_params.dir)
        self.policies = Policies(self.settings.regression, self.manifest.planners)
        # The results of the current item that a rerun has replaced.
        self._set_aside: list[Result] = []

    def share(self) -> bytes:
        return msgspec.msgpack.encode((self.references, super().share()))

    def cases(self) -> list[Case]:
        cases = super().cases()
        for case in cases:
            case.timeout *= 1 + self.policies[case.subject.planner.tag].reruns
        return cases

    def obtain(self, pair: Pair) -> tuple[Result, bool]:
        """A rerun replaces the result in the sandbox, so that the item, the reports and `compare` see the same one."""
        result, replayed = super().obtain(pair)
        self._set_aside, most = [], self.policies[pair.planner.tag].reruns
        while len(self._set_aside) < most and self.wants_rerun(pair, result, replayed):
            self._set_aside.append(result)
            result, replayed = self.solve(pair, self.sandbox), False
        return result, replayed

    def wants_rerun(self, pair: Pair, result: Result, replayed: bool) -> bool:
        raise NotImplementedError

    def keys(self) -> set[Key]:
        return set(map(_key, self.manifest.pairs()))

    def measure(self, pair: Pair, result: Result) -> Measurement:
        return measure(row_of(result, pair.task), self.policies[pair.planner.tag])

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        runs = {
            Key(each["planner"], each["measurement"]["run"]): msgspec.convert(
                each["measurement"]["figures"], Measurement
            )
            for each in data
        }
        # First, so that a report which cannot be written does not cost the baseline.
        ours = self.conclude(Baseline(runs, self.references), sharded)
        sweep = super().finish(data, sharded)
        return Summary(f"{sweep.text}\n\n{ours.text}", failed=sweep.failed or ours.failed)

    def conclude(self, session: Baseline, sharded: bool) -> Summary:
        raise NotImplementedError

    def text_of(self, comparison: Comparison) -> str:
        return as_text(comparison, None if self.config.get_verbosity() > 0 else _SHOWN_RUNS)


class GatedSweep(_BaselineSweep):
    def __init__(self, directory: Path, config: pytest.Config, shared: bytes | None) -> None:
        super().__init__(directory, config, shared)
        if not os.path.exists(self.path):
            raise UserError(f"{self.name}: there is no such baseline. Check the path, or add --update-baseline once.")
        self._baseline = read_baseline(self.path)

    def check(self) -> list[str]:
        runs = self._baseline.runs
        # A generated job knows only its own part of the experiment.
        if runs and not self._loaded.frozen:
            mend = "Name this experiment's baseline, or write it again with --update-baseline."
            require_overlap(runs, self.keys(), self.name, "the experiment", mend)
        header = super().check()
        self.references = reference_for(self._baseline.references)
        return [*header, f"baseline: {self.name}, {len(runs)} run(s)"]

    def wants_rerun(self, pair: Pair, result: Result, replayed: bool) -> bool:
        attempts = [self._judge(pair, each) for each in (*self._set_aside, result)]
        return deserves_rerun(attempts, self.policies[pair.planner.tag].reruns)

    def _judge(self, pair: Pair, result: Result) -> list[Finding]:
        before, references = self._baseline.runs.get(_key(pair)), self._baseline.references | self.references
        return judge(before, self.measure(pair, result), self.policies[pair.planner.tag], references)

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        findings = self._judge(pair, result)
        verdict, worse = verdict_of(findings), "; ".join(finding.text for finding in regressions(findings))
        if worse and self._set_aside:
            worse += f"\nIt was run {len(self._set_aside) + 1} times: {_attempts([*self._set_aside, result])}."
        complaint = None if result.status in FAULTS else worse
        outcome = outcome_of(pair, result, self.settings, self.sandbox, replayed=replayed, regression=complaint)
        if verdict == "improved":
            outcome = dataclasses.replace(outcome, letter="+", word="IMPROVED")
        details = "; ".join(f"{finding.kind}: {finding.text}" for finding in findings)
        if verdict == "borderline" and outcome.verdict == "xfailed":
            outcome = dataclasses.replace(outcome, message=details)
        more = {"gate": verdict, "gate-findings": details or None, "gate-reruns": len(self._set_aside)}
        return _carrying(outcome, pair, self.measure(pair, result), more)

    def finish(self, data: Sequence[Mapping[str, Any]], sharded: bool) -> Summary:
        summary = super().finish(data, sharded)
        if cleared := sum(each["gate-reruns"] > 0 and each["gate"] != "regressed" for each in data):
            return dataclasses.replace(
                summary, text=f"{summary.text}\n\n{cleared} run(s) were in doubt, and passed when run again."
            )
        return summary

    def conclude(self, session: Baseline, sharded: bool) -> Summary:
        vanished = set() if self._loaded.frozen else self._baseline.runs.keys() - self.keys()
        comparison = compare_runs(self._baseline, session, session.runs.keys() | vanished, self.policies)
        if empty := not self._baseline.runs:
            comparison.notes.append("The baseline holds no run, which is no pass. Fill it with --update-baseline.")
        return Summary(f"Against {self.name}: {self.text_of(comparison)}", failed=comparison.failed or empty)


class RecordingSweep(_BaselineSweep):
    def check(self) -> list[str]:
        header = super().check()
        require_updatable(self.path)
        self.references = reference_here()
        return [*header, f"baseline: {self.name}, to be updated"]

    def wants_rerun(self, pair: Pair, result: Result, replayed: bool) -> bool:
        """One unlucky time in the baseline would hide a slowdown from every later session."""
        return not replayed and is_timed(self.measure(pair, result), self.policies[pair.planner.tag])

    def outcome(self, pair: Pair, result: Result, replayed: bool) -> Outcome:
        best = with_best_times(self.measure(pair, result), [self.measure(pair, each) for each in self._set_aside])
        return _carrying(super().outcome(pair, result, replayed), pair, best, {})

    def conclude(self, session: Baseline, sharded: bool) -> Summary:
        whole = not (sharded or self._is_selection()) and session.runs.keys() == self.keys()
        old = update_baseline(self.path, session, drop_others=whole)
        recorded = {key for key, run in session.runs.items() if run.status not in FAULTS}
        dropped = old.runs.keys() - session.runs.keys() if whole else set()
        counts = {
            "run(s) recorded": len(recorded),
            "of them borderline": sum(run.borderline for run in session.runs.values()),
            "of them not validated": sum(run.solved and run.cost is None for run in session.runs.values()),
            "failed and not recorded": len(session.runs) - len(recorded),
            "other(s) kept": len(old.runs.keys() - session.runs.keys() - dropped),
            "vanished and dropped": len(dropped),
        }
        text = f"Wrote {self.name}: {', '.join(f'{n} {what}' for what, n in counts.items() if n) or 'no runs'}."
        if known := (recorded & old.runs.keys()) | dropped:
            comparison = compare_runs(old, session, known, self.policies)
            comparison.out_of_date = False
            text += f"\nAgainst the old one: {self.text_of(comparison)}"
        return Summary(text)

    def _is_selection(self) -> bool:
        option = self.config.option
        narrowed = option.keyword or option.markexpr or option.file_or_dir or self.config.getoption("--tasks-dir")
        return bool(narrowed) or self._loaded.frozen


def _key(pair: Pair) -> Key:
    return Key(pair.planner.tag, pair.name)


def _carrying(outcome: Outcome, pair: Pair, measurement: Measurement, more: Mapping[str, Any]) -> Outcome:
    carried = {"run": pair.name, "figures": msgspec.to_builtins(measurement)}
    return dataclasses.replace(outcome, data={**outcome.data, **more, "measurement": carried})


def _attempts(results: Sequence[Result]) -> str:
    return ", ".join(f"{result.status} after {result.timings.cpu_seconds or 0:.2f} CPU s" for result in results)
