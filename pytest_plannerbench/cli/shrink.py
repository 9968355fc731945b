"""Reduce a task on which a planner fails to a small one on which it fails in the same way.

Exits 0 with a task that still fails, and 1 if the original does not fail, or not every time.
"""

import argparse
import shlex
import signal
from pathlib import Path

from msgspec.structs import replace

from pytest_plannerbench.cli.values import positive, spelled
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import absolute, load_details
from pytest_plannerbench.experiment.planner import Planner, load_planner
from pytest_plannerbench.experiment.units import parse_megabytes, parse_seconds
from pytest_plannerbench.running.availability import require_planners
from pytest_plannerbench.running.builds import built
from pytest_plannerbench.shrinking.checks import CommandCheck, PlannerCheck
from pytest_plannerbench.shrinking.node_id import find_pair
from pytest_plannerbench.shrinking.output import TEST_FILE
from pytest_plannerbench.shrinking.session import NothingToShrink, Request, shrink

EXAMPLE = "plannerbench shrink --planner-cfg mine.json --domain domain.pddl --problem p30.pddl --output-dir shrunk"

_ENDINGS = {
    "minimal": "No single step makes it smaller.",
    "out-of-budget": "The budget ran out. To go on, shrink the result into another folder.",
    "interrupted": "Interrupted. To go on, shrink the result into another folder.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("node_id", nargs="?", metavar="NODE_ID", help="a pair of a sweep, in place of the planner and the task")
    add("--planner-cfg", metavar="FILE", help="the planner file")
    add("--planner", metavar="TAG", help="which planner of that file, if it is a grid")
    add("--domain", metavar="FILE")
    add("--problem", metavar="FILE")
    add("--output-dir", default="shrunk", metavar="DIR", help="where the small task goes (default: shrunk)")
    add("--against", metavar="FILE[::TAG]", help="a planner whose valid plan contradicts this one's claim")
    add("--against-revision", metavar="REV", help="keep a plan that is lost or worse since this revision of `source`")
    add("--keep-if", metavar="COMMAND", help="your own test: a shell line that exits 0 if {domain} and {problem} fail")
    add("--jobs", type=positive(int), default=1, metavar="N", help="how many runs at a time (default: 1)")
    add("--budget", type=positive(parse_seconds), metavar="TIME", help="stop after this long, such as 10m")
    add("--exp-dir", metavar="DIR", help="take the limits and settings from this experiment")
    add("--sandbox-dir", metavar="DIR", help="the sandbox of NODE_ID, if it is not the experiment's own")
    add("--time-limit", type=spelled(parse_seconds), metavar="SECONDS", help="0 for none (default: 1800)")
    add("--memory-limit", type=spelled(parse_megabytes), metavar="MB", help="0 for none (default: 8192)")
    add("--clock", choices=("wall", "cpu"), help="what the time limit limits (default: wall)")
    add("--epsilon", type=positive(float), help="the tolerance for temporal plans (default: 0.001)")
    add("--time-step", type=positive(float), metavar="STEP", help="judge a PDDL+ plan in steps of this length")
    add("--repetition", type=positive(int), metavar="K", help="the planner's {seed} (default: 1)")


def run(options: argparse.Namespace) -> int:
    request = _from_node_id(options) if options.node_id else _from_files(options)
    # A scheduler's or `timeout`'s signal ends the session as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        record = shrink(request, Path(absolute(options.output_dir)), jobs=options.jobs, budget_seconds=options.budget)
    except NothingToShrink as reason:
        print("\n".join(map(printable, str(reason).splitlines())))
        return 1
    print(f"Shrunk from {record.words_before:,} to {record.words:,} words in {record.runs} runs.", end=" ")
    print(_ENDINGS[record.state])
    print(f"On the small task, {printable(record.reason)}.")
    test = shlex.quote(str(Path(options.output_dir) / TEST_FILE))
    print(f"It is in {options.output_dir}, and `pytest {test}` fails until that is mended.")
    return 130 if record.state == "interrupted" else 0


def _from_node_id(options: argparse.Namespace) -> Request:
    if options.planner_cfg or options.planner or options.domain or options.problem:
        raise UserError("NODE_ID: replaces --planner-cfg, --planner, --domain and --problem. Give one or the other.")
    pair, settings, witness = find_pair(options.node_id, options.exp_dir, options.sandbox_dir)
    check = _check(options, pair.planner, settings, options.repetition or pair.repetition, witness)
    return Request(Path(pair.task.domain_file), Path(pair.task.problem_file), check)


def _from_files(options: argparse.Namespace) -> Request:
    needed = {
        "--planner-cfg": options.planner_cfg or options.keep_if,
        "--domain": options.domain,
        "--problem": options.problem,
    }
    absent = [flag for flag, value in needed.items() if not value]
    if absent:
        raise UserError(f"{' and '.join(absent)} must be given, or else a NODE_ID, as in: {EXAMPLE}")
    planner = load_planner(absolute(options.planner_cfg), options.planner) if options.planner_cfg else None
    settings = load_details(options.exp_dir).cfgs if options.exp_dir else Settings()
    check = _check(options, planner, settings, options.repetition or 1, None)
    return Request(Path(absolute(options.domain)), Path(absolute(options.problem)), check)


def _check(
    options: argparse.Namespace, planner: Planner | None, settings: Settings, seed: int, witness: Planner | None
) -> PlannerCheck | CommandCheck:
    settings = _with_flags(settings, options)
    if sum(map(bool, (options.keep_if, options.against, options.against_revision))) > 1:
        raise UserError("--keep-if, --against and --against-revision each say what failure to keep. Give only one.")
    if options.keep_if:
        return CommandCheck(options.keep_if, settings)
    assert planner
    if options.against:
        file, _, tag = options.against.partition("::")
        witness = load_planner(absolute(file), tag or None)
    elif options.against_revision:
        witness = _at_revision(planner, options.against_revision)
    planners = built([planner, witness] if witness else [planner], settings)
    require_planners(planners)
    return PlannerCheck(planners[0], settings, seed, planners[1] if witness else None, bool(options.against_revision))


def _at_revision(planner: Planner, revision: str) -> Planner:
    if not planner.source:
        raise UserError(f'--against-revision: {planner.config_file} has no "source". Name a planner with --against.')
    source = replace(planner.source, revision=revision, commit=None, directory=None)
    return replace(planner, tag=f"{planner.tag}@{revision}", source=source)


def _with_flags(settings: Settings, options: argparse.Namespace) -> Settings:
    flags = {
        "timelimit": options.time_limit,
        "memorylimit": options.memory_limit,
        "clock": options.clock,
        "epsilon": options.epsilon,
        "time_step": options.time_step,
    }
    given = {name: value for name, value in flags.items() if value is not None}
    return replace(settings, validate_plans=True, **given)
