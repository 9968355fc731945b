"""`--until-decided` stops when the difference is clear, and only then."""

import random
import subprocess

import pytest
from bench import eventually

from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.running.stopping import SequentialTest, random_order

GIVES_UP = {"exit-codes": {"12": "EXHAUSTED"}}


def test_eight_wins_in_a_row_decide():
    test = SequentialTest()
    for _ in range(7):
        test.add(False, True)
        test.add(True, True)
    assert test.winner() is None
    test.add(False, True)
    assert test.winner() == 1


def test_equal_planners_are_seldom_told_apart():
    chance, decided = random.Random(1), 0
    for _ in range(1000):
        test = SequentialTest()
        while test.tasks < 300 and test.winner() is None:
            test.add(chance.random() < 0.5, chance.random() < 0.5)
        decided += test.winner() is not None
    assert 0 < decided <= 50


@pytest.mark.parametrize("workers", [0, 2])
def test_a_clear_difference_ends_the_sweep_and_a_later_one_completes_it(bench, workers):
    bench.add_problems(30)
    bench.add_planner("good")
    bench.add_planner("bad", "trace(); sys.exit(12)", **GIVES_UP)
    printed = " ".join(bench.pytest("--until-decided=bad,good", "-n", workers).split())
    assert "decided: good solves more" in printed
    assert "random sample of 8 of 30 tasks" in printed
    rows = load_rows(bench.sandbox)
    assert 16 <= len(rows) <= len(bench.started()) < 60
    assert {row["task_id"] for row in rows} >= set(random_order(f"t:corridor:p{n}" for n in range(1, 31))[:8])
    assert "sample" not in bench.pytest("--skip-existing", "-n", workers)
    assert len(bench.started()) == 60


def test_no_difference_stays_undecided(bench):
    bench.add_problems(3)
    for tag in ("a", "b", "other"):
        bench.add_planner(tag)
    assert "undecided" in bench.pytest("--until-decided=a,b")
    assert len(bench.started()) == 6


@pytest.mark.parametrize(("option", "words"), [("good,gods", "Did you mean 'good'?"), ("good", "two different")])
def test_the_planners_must_be_two_of_the_experiment(bench, option, words):
    bench.add_planner("good")
    bench.add_planner("bad")
    assert words in bench.pytest(f"--until-decided={option}", code=4)


def test_after_a_rebuild_the_pairs_left_out_are_not_missing(bench):
    bench.add_problems(12)
    bench.add_planner("base")
    bench.add_planner("new")
    bench.pytest()
    bench.add_planner("new", "sys.exit(12)", **GIVES_UP)
    assert "sample of 8 of 12 tasks" in " ".join(bench.pytest("--until-decided=base,new", "--skip-existing").split())
    assert sorted(row["status"] for row in load_rows(bench.sandbox)) == ["EXHAUSTED"] * 8 + ["SOLVED"] * 8


def test_a_sweep_that_was_killed_can_be_looked_at(bench):
    bench.add_problems(12)
    bench.add_planner("a")
    bench.add_planner("b", "trace(); len(open(os.environ['TRACE']).readlines()) > 5 and hang(); write()")
    with subprocess.Popen(bench.pytest_command("--until-decided=a,b"), cwd=bench.root, env=bench.env) as session:
        assert eventually(lambda: len(bench.started()) == 6, seconds=120)
        session.kill()
    printed = bench.run("plannerbench", "analyze", "--sandbox-dir", bench.sandbox)
    assert "rests on a random sample" in " ".join(printed.split())
