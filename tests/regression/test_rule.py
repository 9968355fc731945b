import msgspec
import pytest
from regression.runs import ended, policy, setup, solved

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.config_file import convert_config
from pytest_plannerbench.experiment.tolerances import Policy, Tolerances
from pytest_plannerbench.regression.reruns import deserves_rerun
from pytest_plannerbench.regression.rule import judge, verdict_of

SLOW_CPU = setup(cpu="Slow CPU")
REFERENCES = {"Fast CPU": 0.02, "Slow CPU": 0.04}
UNKNOWN_CPU = setup(cpu="Odd CPU")
ANYTIME = {"cut_off": True, "plan_seconds": 1.0}


@pytest.mark.parametrize(
    ("before", "now", "tolerances", "verdict", "words"),
    [
        (solved(), solved(), {}, "unchanged", ""),
        (solved(2), solved(3.5), {}, "unchanged", ""),
        (solved(2), solved(3.51), {}, "regressed", "slower: CPU time was 2.00 s, now 3.51 s, threshold 3.50 s"),
        (solved(0.01), solved(0.5), {}, "unchanged", ""),
        (solved(4), solved(2), {}, "improved", "was 4.00 s, now 2.00 s"),
        (solved(2), solved(2.4), {"time": {"factor": 1.1, "slack": "100ms"}}, "regressed", "threshold 2.30 s"),
        (solved(2), solved(20), {"time": False}, "unchanged", ""),
        (solved(4), solved(1, cost=11), {}, "regressed", "cost was 10, now 11, threshold 10"),
        (solved(), solved(cost=9), {}, "improved", "cost was 10, now 9"),
        (solved(cost=0), solved(cost=0.001), {}, "regressed", "threshold 0"),
        (solved(cost=10**11), solved(cost=10**11 + 1), {}, "regressed", "now 100000000001"),
        (solved(cost=100), solved(cost=115), {"cost": 1.15}, "unchanged", ""),
        (solved(cost=-100), solved(cost=-91), {"cost": 1.1}, "unchanged", ""),
        (solved(cost=-100), solved(cost=-89), {"cost": 1.1}, "regressed", "threshold -90"),
        (solved(maximize=True), solved(cost=11, maximize=True), {}, "improved", "maximised"),
        (solved(maximize=True), solved(cost=8, maximize=True), {"cost": 1.1}, "regressed", "now 8, threshold 9"),
        (solved(), solved(cost=None), {}, "unchanged", "not validated"),
        (solved(task_digest=None), solved(cost=50), {}, "unchanged", "pyPMTEvalToolkit"),
        (solved(), solved(memory_mb=500.0, stats={"expansions": 900}), {}, "unchanged", ""),
        (solved(), solved(memory_mb=158.0), {"memory": True}, "regressed", "now 158 MB, threshold 157 MB"),
        (solved(), solved(stats={"expansions": 111}), {"stats": {"expansions": 1.1}}, "regressed", "threshold 110"),
        (solved(), solved(stats={"expansions": 50}), {"stats": {"expansions": 1.1}}, "improved", "expansions"),
        (solved(), solved(stats={}), {"stats": {"expansions": 1}}, "unchanged", "only the earlier run reports"),
        (solved(), solved(), {"stats": {"expanions": 1}}, "unchanged", "'expanions' is not compared"),
        (solved(), ended("TIMEOUT"), {}, "regressed", "in 2 of 60 s"),
        (solved(), ended("MEMOUT"), {}, "regressed", "100 of 1000 MB"),
        (solved(), ended("UNSUPPORTED"), {}, "regressed", "no longer solved"),
        (solved(), ended("UNVERIFIED"), {}, "regressed", "no longer solved"),
        (solved(), ended("MISSING"), {}, "regressed", "MISSING"),
        (ended("TIMEOUT"), ended("MISSING"), {}, "unchanged", "MISSING"),
        (ended("TIMEOUT"), ended("TIMEOUT"), {}, "unchanged", ""),
        (ended("TIMEOUT"), ended("MEMOUT"), {}, "unchanged", "was TIMEOUT, now MEMOUT"),
        (ended("TIMEOUT"), ended("INVALID"), {}, "regressed", "INVALID"),
        (ended("TIMEOUT"), solved(), {}, "improved", "was TIMEOUT"),
        (ended("ERROR"), ended("ERROR"), {}, "unchanged", "both before and now"),
        (None, ended("ERROR"), {}, "regressed", "ERROR"),
        (None, solved(), {}, "new", "SOLVED"),
        (ended("MISSING"), solved(), {}, "new", "SOLVED"),
        (solved(), None, {}, "vanished", "was SOLVED"),
        (solved(), solved(cost=50, task_digest="other"), {}, "task-changed", "cost 50"),
        (solved(), solved(setup=setup(time_seconds=30.0)), {}, "limits-changed", "to 30 s"),
        (solved(), ended("TIMEOUT", setup=setup(time_seconds=30.0)), {}, "regressed", "to 30 s"),
        (solved(), ended("TIMEOUT", setup=setup(time_seconds=1.0)), {}, "borderline", "to 1 s"),
        (solved(40), ended("TIMEOUT"), {}, "borderline", "40 of 60 s"),
        (solved(39), ended("TIMEOUT"), {}, "regressed", "39 of 60 s"),
        (solved(29), ended("TIMEOUT"), {"time": 100}, "regressed", ""),
        (solved(40), ended("EXHAUSTED"), {}, "regressed", ""),
        (solved(memory_mb=900.0), ended("MEMOUT"), {}, "borderline", ""),
        (solved(30, **ANYTIME), solved(60, **ANYTIME), {}, "unchanged", "only status and cost"),
        (solved(60, **ANYTIME), ended("TIMEOUT"), {}, "regressed", ""),
        (solved(60, **ANYTIME, best_plan_seconds=55), solved(60, **ANYTIME, cost=12), {}, "borderline", "55.00 s"),
        (solved(60, **ANYTIME, best_plan_seconds=5), solved(60, **ANYTIME, cost=12), {}, "regressed", "now 12"),
        (solved(2), solved(9, setup=SLOW_CPU), {}, "unchanged", "scaled by a measured 2.00"),
        (solved(2), solved(10, setup=SLOW_CPU), {}, "regressed", "(4.00 s on this hardware)"),
        (solved(8, setup=SLOW_CPU), solved(4), {}, "unchanged", "scaled by a measured 0.50"),
        (solved(2), solved(30, setup=SLOW_CPU), {"other-hardware": "ignore"}, "unchanged", "times are left out"),
        (solved(2), solved(30, setup=UNKNOWN_CPU), {}, "unchanged", "times are left out"),
        (solved(2), solved(cost=11, setup=UNKNOWN_CPU), {}, "regressed", "cost"),
        (solved(20), ended("TIMEOUT", setup=SLOW_CPU), {}, "borderline", ""),
        (solved(2), ended("TIMEOUT", setup=UNKNOWN_CPU), {}, "regressed", ""),
    ],
)
def test_the_verdict(before, now, tolerances, verdict, words):
    findings = judge(before, now, policy(tolerances), REFERENCES)
    assert verdict_of(findings) == verdict
    assert words in " ".join(finding.text for finding in findings)


@pytest.mark.parametrize(
    ("now", "again"),
    [
        (solved(), False),
        (solved(9), True),
        (ended("TIMEOUT"), True),
        (solved(memory_mb=500.0), True),
        (solved(9, cost=11), False),
        (solved(stats={"expansions": 101}), False),
        (ended("EXHAUSTED"), False),
        (ended("INVALID"), False),
    ],
)
def test_only_what_noise_can_explain_is_run_again(now, again):
    tolerances = policy({"memory": True, "stats": {"expansions": True}})
    assert deserves_rerun([judge(solved(), now, tolerances, {})], reruns=2) is again


@pytest.mark.parametrize(
    ("reruns", "runs"),
    [(0, "s"), (1, "ss"), (1, "s."), (2, "."), (2, "ss"), (2, "s.."), (2, "s.s"), (3, "ss.."), (3, "s.ss"), (4, "s.c")],
)
def test_the_vote_ends_with_the_deciding_run(reruns, runs):
    kinds = {".": solved(), "s": solved(9), "c": solved(cost=11)}
    attempts = [judge(solved(), kinds[letter], policy(), {}) for letter in runs]
    wanted = [deserves_rerun(attempts[: n + 1], reruns) for n in range(len(runs))]
    assert wanted == [True] * (len(runs) - 1) + [False]


@pytest.mark.parametrize("seconds", [[2.8], [3.2, 3.2], [3.2, 4, 4], [3.2, 4, 2]])
def test_a_narrow_pass_is_put_to_the_vote_too(seconds):
    attempts = [judge(solved(2), solved(each), policy(), {}) for each in seconds]
    wanted = [deserves_rerun(attempts[: n + 1], reruns=2) for n in range(len(seconds))]
    assert wanted == [True] * (len(seconds) - 1) + [False]


def test_a_run_that_regressed_is_not_also_listed_as_improved():
    assert [finding.kind for finding in judge(solved(9), solved(1, cost=11), policy(), {})] == ["regressed"]


def test_a_planners_tolerances_override_key_by_key():
    common = {"time": {"factor": 2, "slack": "1m"}, "stats": {"a": 1.1, "b": {"slack": 5}}, "reruns": 4}
    found = policy(common, {"time": {"slack": 0}, "stats": {"a": False, "b": 2}, "memory": {"slack": "1GB"}})
    assert found.time.allowance(10) == 10
    assert found.stats["b"].allowance(10) == 15
    assert found.memory.allowance(100) == 1049
    assert not found.stats["a"].check
    assert found.memory.check
    assert found.reruns == 4


def test_tolerances_survive_the_manifest():
    given = {"time": False, "cost": 1.1, "memory": True, "stats": {"a": True}, "reruns": 0, "strict": True}
    stored = msgspec.json.encode(convert_config(given, Tolerances, "file.json"))
    assert Policy().under(msgspec.json.decode(stored, type=Tolerances)) == policy(given)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"time": 0.5}, "time.factor: 0.5 is below 1"),
        ({"time": "0.5"}, "time.factor"),
        ({"time": float("nan")}, "time.factor"),
        ({"time": {"slak": 1}}, "Did you mean 'slack'"),
        ({"time": {"slack": "soon"}}, "not a time"),
        ({"stats": {"expansions": "10%"}}, "stats.expansions"),
        ({"reruns": -1}, "reruns"),
    ],
)
def test_a_bad_tolerance_is_named(given, words):
    with pytest.raises(UserError, match=words):
        policy(given)
