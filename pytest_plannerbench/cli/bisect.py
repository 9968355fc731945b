"""Find the commit that made a planner with a `source` worse, by the regression gate's rule.

Exits 0 with the commit, or with the candidates where commits that do not build hide it, and 1 if nothing is worse.
"""

import argparse
import sys

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.common.plain_text import printable
from pytest_plannerbench.experiment.loading import Experiment, absolute_suite, load_experiment
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.regression.bisection import Answer, Bisection
from pytest_plannerbench.regression.keywords import matching
from pytest_plannerbench.results.manifest import Manifest

EXAMPLE = "plannerbench bisect --exp-dir bench --planner mine --good v1.2 --bad main -k gripper"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--exp-dir", required=True, metavar="DIR", help="the experiment, with its tasks, limits and tolerances")
    add("--planner", required=True, metavar="TAG", help="a planner whose file has a `source`")
    add("--good", required=True, metavar="REV", help="a revision at which the planner was still good")
    add("--bad", required=True, metavar="REV", help="a later one at which it is worse")
    add("-k", dest="keyword", default="", metavar="EXPR", help="only the tasks that match, as in pytest")
    add("--tasks-dir", action="append", metavar="[LABEL=]DIR", help="in place of the experiment's tasks (repeatable)")


def run(options: argparse.Namespace) -> int:
    overrides = {"dirs": tuple(map(absolute_suite, options.tasks_dir))} if options.tasks_dir else {}
    experiment = load_experiment(options.exp_dir, task_overrides=overrides)
    planner = _planner_of(experiment, options.planner)
    pairs = _pairs_of(experiment, planner, options.keyword)
    answer = Bisection(planner, pairs, experiment.settings, _say).run(options.good, options.bad)
    if not answer.suspects:
        print(f"{planner.tag} is no worse at {options.bad} than at {options.good}, on {len(pairs)} task(s).")
        return 1
    for line in _lines_of(answer):
        print(printable(line))
    return 0


def _planner_of(experiment: Experiment, tag: str) -> Planner:
    by_tag = {planner.tag: planner for planner in experiment.planners}
    if tag not in by_tag:
        raise UserError(f"--planner: the experiment has no planner '{tag}'. {suggest(tag, by_tag)}")
    if not by_tag[tag].source:
        raise UserError(
            f'{by_tag[tag].config_file}: has no "source", so there is no history to search. '
            'Add one, such as {"git": "PATH", "revision": "main", "build": ["make"]}.'
        )
    return by_tag[tag]


def _pairs_of(experiment: Experiment, planner: Planner, keyword: str) -> list[Pair]:
    own = [pair for pair in Manifest.of(experiment).pairs() if pair.planner.tag == planner.tag]
    if not own:
        raise UserError(f'{planner.config_file}: none of the experiment\'s tasks is in its "tracks". Widen them.')
    pairs = matching(own, keyword)
    if not pairs:
        raise UserError(f"-k: '{keyword}' matches no task. They have names such as {own[0].name}.")
    return pairs


def _lines_of(answer: Answer) -> list[str]:
    last = answer.suspects[-1]
    if len(answer.suspects) == 1:
        lines = [f"first bad commit: {last.hash}", f"  {last.subject}", "", "What got worse there:"]
    else:
        lines = ["Commits that do not build, or cannot be judged, hide the answer. It is one of these candidates:"]
        lines += [f"  {commit.hash} {commit.subject}" for commit in answer.suspects]
        lines += ["", "What is worse at the last of them:"]
    lines += [f"  {name}: {text}" for name, text in answer.worse.items()]
    if answer.worse_later:
        lines += ["", "These got worse only later. Bisect them with -k:", *(f"  {name}" for name in answer.worse_later)]
    return lines


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
