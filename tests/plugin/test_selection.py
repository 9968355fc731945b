"""Paths, node ids and pytest's own options choose the pairs."""

import sys

import pytest
from bench import scripted


def collected(bench, *options):
    lines = bench.run("pytest", "--collect-only", "-q", *options).splitlines()
    return [line.removeprefix("exp/planners/") for line in lines if "::" in line]


def test_each_planner_of_a_grid_has_its_own_node_id(bench):
    bench.write("exp/planners/grid.json", scripted("write({plan_text})", matrix={"plan_text": ["GOOD", "LONG"]}))
    ids = ["grid.json::grid-GOOD::t:corridor:p1", "grid.json::grid-LONG::t:corridor:p1"]
    assert collected(bench, "exp/planners/grid.json") == ids
    assert collected(bench, "exp/planners/grid.json::grid-LONG") == ids[1:]
    assert collected(bench, f"exp/planners/{ids[0]}") == ids[:1]


def test_a_linked_planner_file_is_a_planner_of_its_own(bench):
    bench.add_planner("a")
    (bench.exp / "planners/b.json").symlink_to("a.json")
    assert collected(bench, "exp/planners/a.json") == ["a.json::t:corridor:p1"]
    assert collected(bench, "exp/planners/b.json") == ["b.json::t:corridor:p1"]


@pytest.mark.parametrize("option", ["--ignore=exp/planners/b.json", "--ignore-glob=*/b.*"])
def test_an_ignored_planner_is_left_out(bench, option):
    bench.add_planner("a")
    bench.add_planner("b")
    assert collected(bench, "--exp-dir=exp", option) == ["a.json::t:corridor:p1"]


def test_the_ini_file_counts_beside_an_existing_path_outside_the_project(bench, tmp_path_factory):
    bench.add_planner("a")
    bench.write("pytest.ini", "[pytest]\nexp_dir = exp\n")
    outside = tmp_path_factory.mktemp("outside")
    assert "1 passed" in bench.run(sys.executable, "-m", "pytest", "--no-plots", "--sandbox-dir", outside)
    assert (outside / "tasks.json").is_file()
