"""What the gate concludes at the end of a session: its verdict, or the new baseline and what is in it."""

from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from pytest_plannerbench.common.listing import first_lines
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.regression.baseline import Baseline
from pytest_plannerbench.regression.comparison import compare_runs
from pytest_plannerbench.regression.measurement import Key, Policies
from pytest_plannerbench.regression.render import as_text
from pytest_plannerbench.regression.update import update_baseline
from pytest_plannerbench.results.status import FAULTS

# By run, what `Recording.varying` holds.
VaryingCounts = Mapping[Key, Mapping[str, tuple[float, float]]]


class Gate(NamedTuple):
    """A baseline file, and how a session is held against it."""

    path: str
    # The file as the user named it.
    name: str
    policies: Policies
    # How many lines each list of a summary may have. None shows all.
    most_lines: int | None

    def verdict(self, baseline: Baseline, session: Baseline, vanished: Set[Key]) -> tuple[str, bool]:
        """The summary of a session that was held against the baseline, and whether it has failed."""
        comparison = compare_runs(baseline, session, session.runs.keys() | vanished, self.policies)
        is_empty = not baseline.runs
        if is_empty:
            comparison.notes.append("The baseline holds no run, which is no pass. Fill it with --update-baseline.")
        return f"Against {self.name}: {as_text(comparison, self.most_lines)}", comparison.failed or is_empty

    def update(self, session: Baseline, varying: VaryingCounts, *, is_whole: bool) -> str:
        """Write the session into the baseline, and return a summary. Only a whole one drops the lines of others."""
        old = update_baseline(self.path, session, drop_others=is_whole)
        runs = session.runs.values()
        recorded = {key for key, run in session.runs.items() if run.is_recordable}
        others = old.runs.keys() - session.runs.keys()
        dropped = others if is_whole else set()
        counts = {
            "run(s) recorded": len(recorded),
            "of them borderline": sum(run.borderline and run.is_recordable for run in runs),
            "of them not validated": sum(run.solved and run.is_recordable and run.cost is None for run in runs),
            "failed and not recorded": sum(run.status in FAULTS and not run.disturbed for run in runs),
            "disturbed and not recorded": sum(bool(run.disturbed) for run in runs),
            "other(s) kept": len(others - dropped),
            "vanished and dropped": len(dropped),
        }
        tally = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
        lines = [f"Wrote {self.name}: {tally or 'no runs'}."]
        lines += first_lines(list(self._warnings(varying)), self.most_lines, ", which -v lists")

        known = (recorded & old.runs.keys()) | dropped
        if known:
            comparison = compare_runs(old, session, known, self.policies)
            comparison.out_of_date = False
            lines.append(f"Against the old one: {as_text(comparison, self.most_lines)}")
        return "\n".join(lines)

    def _warnings(self, varying: VaryingCounts) -> Iterator[str]:
        """One for each count of each planner that varies."""
        concerned: dict[tuple[str, str], list[Key]] = {}
        for key in sorted(varying):
            for name in varying[key]:
                concerned.setdefault((key.planner, name), []).append(key)
        for (tag, name), keys in concerned.items():
            policy = self.policies[tag]
            tolerance = policy.cost if name == "cost" else policy.stats.get(name)
            if tolerance and tolerance.check:
                advice = "The gate may fail on an unchanged planner: fix its seed, or give a wider tolerance."
            else:
                advice = "Fix the planner's seed before you give it a tolerance."
            least, greatest = varying[keys[0]][name]
            where = keys[0].task if len(keys) == 1 else f"{keys[0].task}, and on {len(keys) - 1} more"
            example = f"from {least:.14g} to {greatest:.14g} on {where}"
            yield printable(f"warning: '{name}' of {tag} varies between runs ({example}). {advice}")
