"""What a reader must be told about the results that count, whichever table shows them."""

from collections import Counter
from collections.abc import Sequence

from pytest_plannerbench.results.row import Row


def mixed_builds(rows: Sequence[Row]) -> list[str]:
    """Only a manifest that knows a planner's program can call a result from another build stale."""
    builds = {(row.planner, row.fingerprint.program) for row in rows if row.fingerprint and row.fingerprint.program}
    counts = Counter(tag for tag, _ in builds)
    return [f"{tag}: its results come from {n} different builds." for tag, n in sorted(counts.items()) if n > 1]


def run_caveats(rows: Sequence[Row]) -> list[str]:
    """One sentence for each doubt about a measurement or a reading, with the number of runs that it concerns."""
    concerned: dict[str, list[Row]] = {}
    for row in rows:
        for caveat in row.caveats:
            concerned.setdefault(caveat, []).append(row)
    return [
        f"{len(runs)} run(s), such as {runs[0].name}: {caveat[:1].lower()}{caveat[1:].rstrip('.')}."
        for caveat, runs in concerned.items()
    ]
