"""Turns Downward Lab's runs into results. Lab keeps no plans, so nothing here is validated."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

import msgspec

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.details import Clock, Limits
from pytest_plannerbench.experiment.units import parse_megabytes, parse_seconds
from pytest_plannerbench.results.importers.lab_file import EXPORT_MARK, LabRun
from pytest_plannerbench.results.importers.lab_outcomes import outcome_of
from pytest_plannerbench.results.result import (
    FORMAT_VERSION,
    Metrics,
    PlannerInfo,
    Result,
    RunInfo,
    TaskInfo,
    Timings,
)
from pytest_plannerbench.results.status import Status

LAB = "Downward Lab"
SUITE = "downward-lab"
TIME_ATTRIBUTES = ("runtime", "planner_time", "total_time", "search_time")

_WALL_TIME = "planner_wall_clock_time"
# Of each of these lists, the first that a run has counts. Lab's memory is in KB, and its memory limits are in MB.
_MEMORY = ("planner_memory", "memory", "raw_memory")
_TIME_LIMITS = ("planner_time_limit", "time_limit", "limit_search_time")
_MEMORY_LIMITS = ("planner_memory_limit", "memory_limit", "limit_search_memory")
# The numbers that a result has fields for, and an export's marks. All others are statistics.
_NOT_STATISTICS = frozenset(
    {"algorithm", "domain", "problem", "coverage", "cost", "plan_length", "makespan", "validated", EXPORT_MARK}
)
# What Lab records about an algorithm, kept as the planner's parameters.
_ALGORITHM_ATTRIBUTES = ("local_revision", "build_options", "driver_options", "component_options")
_LOG_END_CHARACTERS = 4000
_TASK_SUFFIX = re.compile(r"(?<=.)\.[ph]ddl$", re.IGNORECASE)


class LabOptions(msgspec.Struct, frozen=True, kw_only=True):
    """What the user adds to Lab's files. None leaves the choice to the files."""

    time_attribute: str | None = None
    # How many seconds one unit of the time attribute is.
    time_unit: float = 1.0
    time_limit: float | None = None
    memory_limit: int | None = None
    track: str = "classical"
    # Globs of the algorithms whose plans are meant to be optimal.
    optimal: Sequence[str] = ()
    # Put before each algorithm's name.
    prefix: str = ""


class Converted(msgspec.Struct, frozen=True):
    """The results of an import, and sentences on what the user should check."""

    results: list[Result]
    time_attribute: str | None
    notes: list[str]


def convert_lab_runs(runs: Sequence[LabRun], options: LabOptions) -> Converted:
    """One result for each run. Runs of one file that share an algorithm and a task become repetitions."""
    time_attribute = _time_attribute(runs, options.time_attribute)
    optimal = _optimal_algorithms(runs, options.optimal)
    repetitions: Counter[tuple[object, ...]] = Counter()
    first_seen: dict[tuple[str, str, int], LabRun] = {}
    results = []
    for run in runs:
        task = _task(run, options.track)
        repetitions[run.file, run.algorithm, task.task_id] += 1
        repetition = repetitions[run.file, run.algorithm, task.task_id]
        earlier = first_seen.setdefault((run.algorithm, task.task_id, repetition), run)
        if earlier is not run:
            _require_same(run, earlier)
            continue
        planner = _planner(run, options.prefix, run.algorithm in optimal, time_attribute)
        results.append(_result(run, task, planner, repetition, options, time_attribute))
    notes = _notes(runs, results, time_attribute)
    return Converted(results, time_attribute, notes)


def _time_attribute(runs: Sequence[LabRun], chosen: str | None) -> str | None:
    """The chosen one; or the first of the usual ones that every solved run has; or else the commonest."""
    if chosen is not None:
        if not any(chosen in run.numbers for run in runs):
            known = {name for run in runs for name in run.numbers}
            raise UserError(f"--time-attribute: no run has a number called '{chosen}'. {suggest(chosen, known)}")
        return chosen
    solved = [run for run in runs if run.solved] or runs
    counts = {name: sum(name in run.numbers for run in solved) for name in TIME_ATTRIBUTES}
    commonest = max(counts, key=counts.__getitem__)
    return commonest if counts[commonest] else None


def _optimal_algorithms(runs: Sequence[LabRun], globs: Sequence[str]) -> set[str]:
    algorithms = {run.algorithm for run in runs}
    optimal = set()
    for glob in globs:
        matching = {name for name in algorithms if name == glob or fnmatchcase(name, glob)}
        if not matching:
            raise UserError(f"--optimal: no algorithm matches '{glob}'. {suggest(glob, algorithms)}")
        optimal |= matching
    return optimal


def _require_same(run: LabRun, earlier: LabRun) -> None:
    """Two files may hold one run, as when one was fetched into the other. Two different runs need two names."""
    if (run.solved, run.numbers) != (earlier.solved, earlier.numbers):
        raise UserError(
            f"{run.place} differs from the run of {run.algorithm} on {run.domain}/{run.problem} in {earlier.file}. "
            "Import the files one at a time: with --prefix to keep both, or with --replace to keep the later."
        )


def _task(run: LabRun, track: str) -> TaskInfo:
    """There are no files to point to, so `problem_file` is only Lab's name for the problem."""
    instance = _TASK_SUFFIX.sub("", run.problem)
    parts = [part.replace("%3A", "%253A").replace(":", "%3A") for part in (SUITE, run.domain, instance)]
    return TaskInfo(":".join(parts), SUITE, run.domain, instance, track, problem_file=run.problem)


def _planner(run: LabRun, prefix: str, optimal: bool, time_attribute: str | None) -> PlannerInfo:
    params = {name: run.attributes[name] for name in _ALGORITHM_ATTRIBUTES if _is_text(run.attributes.get(name))}
    if time_attribute is not None:
        params["time-attribute"] = time_attribute
    revision = run.attributes.get("global_revision")
    commit = revision if isinstance(revision, str) else None
    return PlannerInfo(prefix + run.algorithm, params=params, optimal=optimal, commit=commit)


def _is_text(value: object) -> bool:
    """Whether it is a string or a list of strings."""
    items = value if isinstance(value, list) else [value]
    return all(isinstance(item, str) for item in items)


def _result(
    run: LabRun, task: TaskInfo, planner: PlannerInfo, repetition: int, options: LabOptions, time_attribute: str | None
) -> Result:
    status, reason = outcome_of(run)
    # Lab limits CPU time, and its parsers read CPU times.
    clock: Clock = "wall" if "wall" in (time_attribute or "") else "cpu"
    seconds = run.numbers.get(time_attribute or "")
    if seconds is not None:
        seconds *= options.time_unit
    if clock == "cpu":
        timings = Timings(solve_seconds=seconds, cpu_seconds=seconds, total_seconds=run.numbers.get(_WALL_TIME))
    else:
        timings = Timings(solve_seconds=seconds, total_seconds=seconds)
    node = run.attributes.get("node")
    exit_code = _whole(run.numbers.get("planner_exit_code"))
    return Result(
        format_version=FORMAT_VERSION,
        status=status,
        reason=reason,
        task=task,
        planner=planner,
        limits=_limits(run, options, clock),
        run=RunInfo(host=node if isinstance(node, str) else "", repetition=repetition, exit_code=exit_code),
        timings=timings,
        metrics=_metrics(run),
        stats={name: value for name, value in run.numbers.items() if name not in _NOT_STATISTICS},
        logs=[] if run.solved else _unexplained_errors(run),
        imported_from=LAB,
    )


def _metrics(run: LabRun) -> Metrics:
    cost = run.numbers.get("cost")
    whole_cost = _whole(cost)
    kilobytes = _first_positive(run, _MEMORY)
    return Metrics(
        plan_cost=cost if whole_cost is None else whole_cost,
        plan_length=_whole(run.numbers.get("plan_length")),
        makespan=run.numbers.get("makespan"),
        peak_memory_mb=kilobytes / 1024 if kilobytes else None,
    )


def _limits(run: LabRun, options: LabOptions, clock: Clock) -> Limits:
    """The user's, or else those that Lab recorded. Zero stands for a limit that is not known."""
    seconds = options.time_limit
    seconds = seconds or _driver_option(run, "--overall-time-limit", parse_seconds)
    seconds = seconds or _first_positive(run, _TIME_LIMITS)
    megabytes: float | None = options.memory_limit
    megabytes = megabytes or _driver_option(run, "--overall-memory-limit", parse_megabytes)
    megabytes = megabytes or _first_positive(run, _MEMORY_LIMITS)
    return Limits(float(seconds), int(megabytes), clock)


def _driver_option(run: LabRun, option: str, parse: Callable[[object], float]) -> float:
    """The option's last value among Fast Downward's driver options, or 0. Lab's default comes before the user's."""
    arguments = run.attributes.get("driver_options")
    if not isinstance(arguments, list):
        return 0
    words = [word for argument in arguments for word in str(argument).split("=", 1)]
    values = [value for word, value in pairwise(words) if word == option]
    if not values:
        return 0
    try:
        return parse(values[-1])
    except ValueError as error:
        raise UserError(f"{run.place}: {option}: {error} Or give --time-limit and --memory-limit.") from error


def _first_positive(run: LabRun, names: Sequence[str]) -> float:
    for name in names:
        if run.numbers.get(name, 0) > 0:
            return run.numbers[name]
    return 0


def _whole(number: float | None) -> int | None:
    """The number as an integer, if it is one. Lab's parsers read costs as floats."""
    if number is None or number != int(number) or abs(number) >= 2**63:
        return None
    return int(number)


def _unexplained_errors(run: LabRun) -> list[str]:
    """Lab's list of what went wrong holds the planner's error output, so it stands in for the end of the log."""
    errors = run.attributes.get("unexplained_errors")
    if not isinstance(errors, list):
        return []
    text = "\n".join(str(error) for error in errors)
    lines = text[-_LOG_END_CHARACTERS:].splitlines()
    # A line that was cut may start within a path, which an anonymous bundle would then not recognise.
    return lines[1:] if len(text) > _LOG_END_CHARACTERS and len(lines) > 1 else lines


def _notes(runs: Sequence[LabRun], results: Sequence[Result], time_attribute: str | None) -> list[str]:
    notes = []
    solved = [result for result in results if result.status is Status.SOLVED]
    untimed = sum(result.timings.solve_seconds is None for result in solved)
    if untimed:
        what = f"no {time_attribute}" if time_attribute else f"none of {', '.join(TIME_ATTRIBUTES)}"
        notes.append(f"{untimed} solved run(s) have {what}, and so no time. --time-attribute chooses another.")
    costless = sum(result.metrics.plan_cost is None for result in solved)
    if costless:
        notes.append(f"{costless} solved run(s) have no cost. Quality goes by makespan or length there, or else is 0.")
    too_slow = sum(_took_impossibly_long(result) for result in solved)
    if too_slow:
        notes.append(
            f"{too_slow} solved run(s) have a {time_attribute} over 100 times their limit or their wall time. "
            "If it is in milliseconds, import again with --time-unit ms --replace."
        )
    unlimited = sorted({result.planner.tag for result in results if not result.limits.time_seconds})
    if unlimited:
        notes.append(
            f"Lab recorded no time limit for {first_few(unlimited, 3)}. Scores of time need one: give --time-limit."
        )
    uncovered = sum(run.attributes.get("coverage") is None for run in runs)
    if uncovered:
        notes.append(f"{uncovered} run(s) have no coverage, and count as not solved.")
    unusable = _unusable_numbers(runs)
    if unusable:
        notes.append(
            f"{unusable.total()} value(s) of {first_few(sorted(unusable), 5)} are NaN, infinite or no number, "
            "and count as absent."
        )
    repeated = sum(result.run.repetition > 1 for result in results)
    if repeated:
        notes.append(f"{repeated} run(s) share their algorithm and task with another, and count as its repetitions.")
    return notes


def _unusable_numbers(runs: Sequence[LabRun]) -> Counter[str]:
    """By attribute, how many runs have something else where a number belongs."""
    numeric = {"cost", "plan_length", *TIME_ATTRIBUTES}.union(*(run.numbers for run in runs))
    numeric -= {"algorithm", "domain", "problem", "coverage"}
    unusable: Counter[str] = Counter()
    for run in runs:
        suspects = (run.attributes.keys() - run.numbers.keys()) & numeric
        unusable.update(name for name in suspects if run.attributes[name] is not None)
    return unusable


def _took_impossibly_long(result: Result) -> bool:
    bound = result.timings.total_seconds or result.limits.time_seconds
    return bound > 0 and (result.timings.solve_seconds or 0) > 100 * bound
