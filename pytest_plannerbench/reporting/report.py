"""Every number of an evaluation, worked out at most once, as tables and as the two JSON files."""

from functools import cached_property
from typing import Any

import msgspec

from pytest_plannerbench.common.tables import Table
from pytest_plannerbench.reporting import comparisons, paired, tables, text
from pytest_plannerbench.reporting.attributes import is_minor_statistic
from pytest_plannerbench.reporting.caveats import caveats
from pytest_plannerbench.reporting.evaluation import Evaluation
from pytest_plannerbench.reporting.scorecards import Scorecard, Scores, scorecards

FORMAT_VERSION = 1


class Report:
    """The standard report. Its tables come in groups, each under the stem of its LaTeX file."""

    def __init__(self, evaluation: Evaluation) -> None:
        self.evaluation = evaluation
        self.caveats = caveats(evaluation)
        self.head_to_head = comparisons.head_to_head(evaluation)
        self.own_runtimes = {tag: comparisons.runtime(evaluation.solved[tag].values()) for tag in evaluation.planners}
        self.common_runtimes = comparisons.common_runtimes(evaluation)
        repeated = evaluation.planners if evaluation.repetitions > 1 else []
        self.spreads = {tag: comparisons.spread(evaluation.attempted[tag].values()) for tag in repeated}
        self.mean_coverage = {tag: comparisons.mean_coverage(evaluation.attempted[tag].values()) for tag in repeated}

    @cached_property
    def scorecards(self) -> dict[str, Scorecard]:
        return scorecards(self.evaluation)

    @cached_property
    def paired_tests(self) -> list[paired.PairedTest]:
        return paired.paired_tests(self.evaluation)

    @cached_property
    def statistics(self) -> dict[str, list[comparisons.DomainStatistic]]:
        return comparisons.domain_statistics(self.evaluation)

    @cached_property
    def tables(self) -> dict[str, list[Table]]:
        """Every group of tables, in the order of `results.txt`."""
        return self.overview() | self.rankings() | self.comparisons() | self.domains()

    @cached_property
    def tables_text(self) -> str:
        return text.tables_text([table for group in self.tables.values() for table in group], self.caveats)

    def overview(self) -> dict[str, list[Table]]:
        """Coverage and outcomes."""
        return self._finished(
            {
                "coverage": [tables.coverage(self.evaluation, self.mean_coverage)],
                "outcomes": [tables.outcomes(self.evaluation), tables.run_outcomes(self.evaluation)],
            }
        )

    def comparisons(self) -> dict[str, list[Table]]:
        """Runtimes, head-to-head and the spread over repetitions."""
        common = tables.common_runtime(self.evaluation, self.common_runtimes)
        return self._finished(
            {
                "runtime": [common, tables.own_runtime(self.evaluation, self.own_runtimes)],
                "head-to-head": [tables.head_to_head(self.evaluation, self.head_to_head)],
                "spread": [tables.spreads(self.spreads)],
            }
        )

    def rankings(self) -> dict[str, list[Table]]:
        """Scores and paired tests."""
        return self._finished(
            {
                "scores": [tables.scores(self.evaluation, self.scorecards)],
                "paired-tests": [tables.paired_coverage(self.paired_tests), tables.paired_times(self.paired_tests)],
            }
        )

    def domains(self) -> dict[str, list[Table]]:
        """Coverage and the main statistics per domain."""
        manifest = self.evaluation.manifest
        asked_for = {name for planner in manifest.planners for name in planner.patterns} if manifest else set()
        shown = [
            table for name, table in self.statistic_tables.items() if name in asked_for or not is_minor_statistic(name)
        ]
        left_out = len(self.statistic_tables) - len(shown)
        if shown and left_out:
            note = f"{left_out} more statistic(s) are in results.csv and on the page, and a view can show any of them."
            shown[-1] = msgspec.structs.replace(shown[-1], notes=[*shown[-1].notes, note])
        coverage = self._finished({"per-domain-coverage": [tables.per_domain(self.evaluation)]})
        return coverage | {"per-domain-statistics": shown}

    @cached_property
    def statistic_tables(self) -> dict[str, Table]:
        """A table of each statistic per domain, by the statistic's name."""
        named = {name: [tables.statistic(self.evaluation, name, found)] for name, found in self.statistics.items()}
        return {name: table for name, group in self._finished(named).items() for table in group}

    def _finished(self, named: dict[str, list[Table]]) -> dict[str, list[Table]]:
        """Without the tables that have no rows, and with a mark in each title if plans were taken on trust."""
        mark = ", plans not validated" if self.evaluation.unvalidated else ""
        return {
            name: [msgspec.structs.replace(table, title=table.title + mark) for table in group if table.rows]
            for name, group in named.items()
        }

    def summary_json(self) -> bytes:
        """The content of `summary.json`."""
        planners = {
            tag: self._planner(tag) | {"status-counts": self.evaluation.tallies[tag].statuses}
            for tag in self.evaluation.attempted
        }
        return self._json({"planners": planners})

    def report_json(self) -> bytes:
        """The content of `report.json`."""
        planners = {tag: self._planner(tag) | self._scored(tag) for tag in self.evaluation.attempted}
        return self._json({"planners": planners, "paired-tests": self.paired_tests, "statistics": self.statistics})

    def _planner(self, tag: str) -> dict[str, Any]:
        tally = self.evaluation.tallies[tag]
        return {
            "engine": next((pair.engine for pair in self.evaluation.attempted[tag].values() if pair.engine), None),
            "attempted": tally.total.attempted,
            "solved": tally.total.solved,
            "claimed": tally.claimed,
            "supported": tally.supported,
            "per-track": tally.per_track,
            "runtime": self.own_runtimes[tag],
            "spread": self.spreads.get(tag),
            "mean-coverage": self.mean_coverage.get(tag),
        }

    def _scored(self, tag: str) -> dict[str, Any]:
        tally, card = self.evaluation.tallies[tag], self.scorecards[tag]
        return {
            "outcomes": tally.statuses,
            **_ipc_scores(card.plain),
            "forfeited-domains": card.forfeited,
            "after-forfeits": {"solved": card.after_forfeits.solved, **_ipc_scores(card.after_forfeits)},
            "per-domain": [
                {"track": domain.track, "domain": domain.label, "attempted": found.attempted, "solved": found.solved}
                for domain, found in tally.per_domain.items()
            ],
        }

    def _json(self, content: dict[str, Any]) -> bytes:
        evaluation = self.evaluation
        document = {
            "format-version": FORMAT_VERSION,
            "instances": len(evaluation.tasks),
            "tracks": evaluation.tracks,
            "repetitions": evaluation.repetitions,
            "at-time-limit": evaluation.at_time_limit,
            "unvalidated": evaluation.unvalidated,
            "caveats": self.caveats,
            "notes": evaluation.notes,
            "contradictions": [found.text for found in evaluation.contradictions],
            "head-to-head": self.head_to_head,
            "commonly-solved": self.common_runtimes,
        }
        return msgspec.json.format(msgspec.json.encode(document | content), indent=2) + b"\n"


def _ipc_scores(scores: Scores) -> dict[str, float]:
    named = {"quality": scores.quality, "time": scores.time, "agile": scores.agile}
    return {f"ipc-{name}-score": round(value, 9) for name, value in named.items()}
