"""The runs that a virtual planner would have had."""

from collections.abc import Sequence

from msgspec.structs import replace

from pytest_plannerbench.results.importers.lab import TIME_ATTRIBUTES
from pytest_plannerbench.results.row import Row, TimedPlan, collapse
from pytest_plannerbench.results.status import Status


def plans_of(pair: Row) -> list[TimedPlan]:
    """The plans that count of a solved pair, with their times. Of several runs, the one with the median cost stands."""
    runs = [run for run in pair.runs or (pair,) if run.solved and pair.solved]
    if not runs:
        return []
    runs.sort(key=lambda run: (run.cost or 0, run.plan_seconds or 0))
    run = runs[(len(runs) - 1) // 2]
    plans = [plan for plan in run.plans if plan.valid is run.validated]
    if plans or run.plan_seconds is None:
        return plans
    return [TimedPlan(run.plan_seconds, run.validated, run.true_cost, run.plan_length)]


def best_of(tag: str, members: Sequence[Row]) -> Row:
    """One task's pair, had the members run side by side: that of the fastest, with the plans of all."""
    solved = [pair for pair in members if pair.solved]
    if not solved:
        order = list(Status)
        return replace(min(members, key=lambda pair: order.index(pair.status)), planner=tag, runs=())
    fastest = min(solved, key=lambda pair: (pair.plan_seconds is None, pair.plan_seconds))
    plans = tuple(replace(plan, valid=fastest.validated) for pair in solved for plan in plans_of(pair))
    return replace(fastest, planner=tag, plans=plans, runs=())


def in_turn(tag: str, members: Sequence[tuple[Row, float]]) -> Row:
    """One task's pair, had each member run for its seconds until one had a plan. Each repetition is taken alone."""
    turns: dict[int, list[tuple[Row, float]]] = {}
    for pair, seconds in members:
        for run in pair.runs or (pair,):
            turns.setdefault(run.repetition, []).append((run, seconds))
    return collapse([_one_after_another(tag, runs) for runs in turns.values()])[0]


def _one_after_another(tag: str, turns: list[tuple[Row, float]]) -> Row:
    start = 0.0
    for run, seconds in turns:
        if run.solved and run.plan_seconds is not None and run.plan_seconds <= seconds:
            return _solved_in_its_turn(tag, run, start, seconds)
        # One that gives up early hands over at once.
        duration = _duration(run)
        gave_up = run.status not in (Status.SOLVED, Status.TIMEOUT)
        start += min(duration, seconds) if gave_up and duration is not None else seconds
    first = turns[0][0]
    unknown = any(run.status is Status.MISSING for run, _ in turns)
    return Row(tag, first.task, first.repetition, Status.MISSING if unknown else Status.TIMEOUT, limits=first.limits)


def _solved_in_its_turn(tag: str, run: Row, start: float, seconds: float) -> Row:
    plans = plans_of(run)
    in_time = [plan for plan in plans if plan.seconds <= seconds]
    if 0 < len(in_time) < len(plans):
        # It would have been stopped, so what it measured and printed at its end does not hold.
        sign = -1 if run.maximize else 1
        best = min(in_time, key=lambda plan: (plan.length or 0) if plan.cost is None else sign * plan.cost)
        run = replace(run, cost=best.cost, plan_length=best.length, makespan=None, stats={}, peak_memory_mb=None)

    def later(time: float | None) -> float | None:
        return None if time is None else start + min(time, seconds)

    return replace(
        run,
        planner=tag,
        optimal=False,
        stats=run.stats | {name: later(run.stats[name]) for name in _copies_of_the_time(run)},
        plans=tuple(replace(plan, seconds=start + plan.seconds) for plan in in_time),
        plan_seconds=later(run.plan_seconds),
        total_seconds=later(run.total_seconds),
        cpu_seconds=later(run.cpu_seconds),
        parse_seconds=None,
        solve_seconds=None,
    )


def _copies_of_the_time(run: Row) -> list[str]:
    """An imported run has its time once more as a statistic, under the name that its user knows."""
    if not run.imported_from:
        return []
    # A search's time can equal the whole run's by rounding, and does not include other planners' turns.
    whole_run = [name for name in TIME_ATTRIBUTES if name != "search_time"]
    return [name for name in whole_run if run.stats.get(name) == run.plan_seconds]


def _duration(run: Row) -> float | None:
    return run.cpu_seconds if run.limits and run.limits.clock == "cpu" else run.total_seconds
