"""The same run gets one answer in a sweep, in a competition, when validated later, and under a lower time limit."""

import json
import random

import msgspec
import pytest
from bench import Bench
from msgspec.structs import replace

from pytest_plannerbench.competition import evaluation
from pytest_plannerbench.competition.config import load_competition
from pytest_plannerbench.competition.findings import examine
from pytest_plannerbench.competition.measurement import flatten, unflatten
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.results.lower_limit import under_time_limit
from pytest_plannerbench.results.record import RunRecord
from pytest_plannerbench.results.result import PlannerInfo, Result, RunInfo, Timings, encode_result, task_info
from pytest_plannerbench.results.status import Status
from pytest_plannerbench.running.fingerprint import task_digest
from pytest_plannerbench.running.reading.reading import Reading
from pytest_plannerbench.running.reading.stored import validated_again
from pytest_plannerbench.running.solve import lone_task
from pytest_plannerbench.running.supervisor.protocol import Clocks
from pytest_plannerbench.running.written_plans import written_plan

GOOD = "(go hall study)\n(go study attic)\n"
TEXTS = [
    GOOD,
    "(go hall study)\n(go study hall)\n" + GOOD,
    "(go hall study)\n",
    "(go study attic)\n",
    "(go hall study)\n; cost = 1 (unit cost)\n",
    "(go attic hall)\n",
    "(go attic hall)",
    "(go hall st",
    "no plan found\n",
    "",
]
ENDINGS = [
    {"exit_code": 0},
    {"exit_code": 3},
    {"exit_code": 11},
    {"exit_code": 12},
    {"signal": "SIGSEGV"},
    {"stopped_at": "time"},
    {"stopped_at": "memory"},
]
KEYS = {"command": ["true", "{plan}"], "exit-codes": {"11": "UNSOLVABLE", "12": "SOLVED"}}
LIMIT = 10.0


class Ways:
    """One planner and one task, and the four ways to judge a run."""

    def __init__(self, root, plan_from):
        bench = Bench(root)
        keys = KEYS | {"plan-from": plan_from}
        self.from_stdout = plan_from == "stdout"
        self.planner = planner_from(keys, root / "p.json")
        self.task = lone_task(bench.domain, bench.problem)
        case = {"name": "one", "domain": str(bench.domain), "problem": str(bench.problem)}
        config = {"allow": ["run.py"], "planner": keys, "questions": {"q": {"rule": "cost", "cases": [case]}}}
        bench.write("course/competition.json", config)
        (self.case,) = load_competition(root / "course").cases
        self.root = root

    def sweep(self, plans, ending, seconds=LIMIT, validate=True):
        reading = Reading(self.planner, Settings(timelimit=seconds, validate_plans=validate))
        result = Result(
            format_version=1,
            status=Status.KILLED,
            task=task_info(self.task),
            planner=PlannerInfo("p", command=["true"]),
            limits=reading.settings.limits,
            run=RunInfo(**ending),
            timings=Timings(total_seconds=seconds, cpu_seconds=seconds),
            fingerprint=replace(reading.fingerprint, task=task_digest(self.task)),
        )
        record = RunRecord(
            plans=plans,
            seconds=seconds,
            cpu_seconds=seconds,
            signalled="signal" in ending,
            from_stdout=self.from_stdout,
        )
        judged, _ = reading.validated(result, record, reading.claim(result, ""), self.task)
        return msgspec.json.decode(encode_result(judged), type=Result)

    def validated_later(self, plans, ending):
        unchecked = self.sweep(plans, ending, validate=False)
        return validated_again(Reading(self.planner, Settings(timelimit=LIMIT)), unchecked, self.task)

    def competition(self, plans, ending):
        unchecked = self.sweep(plans, ending, validate=False)
        measurement = evaluation.measurement_of(self.case, unchecked, "", self.root)
        finding = examine(self.case, unflatten(json.loads(json.dumps(flatten(measurement)))))
        return finding.status, finding.value


@pytest.fixture(scope="module", params=["file", "stdout"])
def ways(request, tmp_path_factory):
    return Ways(tmp_path_factory.mktemp("ways"), request.param)


def some_plans(chance, ways, start):
    plans = []
    for number, text in enumerate(chance.sample(TEXTS, chance.randint(0, 3))):
        at = Clocks(start + number, start + number)
        plans.append(written_plan(text, at))
    if len(plans) > 1 and not ways.from_stdout and chance.random() < 0.3:
        plans[0] = replace(plans[0], replaced=True)
    return plans


def answer(result):
    return result.status, result.cost


def test_a_sweep_a_competition_and_a_later_validation_agree(ways):
    chance, statuses = random.Random(1), set()
    for _ in range(300):
        run = some_plans(chance, ways, 1), chance.choice(ENDINGS)
        expected = answer(ways.sweep(*run))
        assert answer(ways.validated_later(*run)) == expected, run
        assert ways.competition(*run) == expected, run
        statuses.add(expected[0])
    assert statuses == {"SOLVED", "INVALID", "ERROR", "UNSOLVABLE", "TIMEOUT", "MEMOUT"}


def test_a_lower_limit_gives_what_a_run_under_it_would(ways):
    chance, statuses = random.Random(2), set()
    for _ in range(300):
        early, late = some_plans(chance, ways, 1), some_plans(chance, ways, LIMIT + 1)
        longer = ways.sweep(early + late, chance.choice(ENDINGS), seconds=10 * LIMIT)
        expected = answer(ways.sweep(early, {"stopped_at": "time"}))
        assert answer(under_time_limit(longer, LIMIT)) == expected, (early, late)
        statuses.add(expected[0])
    assert statuses == {"SOLVED", "INVALID", "TIMEOUT"}
