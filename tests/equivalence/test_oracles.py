"""The extension interface."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence import (
    Oracle,
    ProblemGraph,
    ReducedNode,
    SceneGraph,
    check_oracle,
    compare_problems,
    register_oracle,
)
from pytest_plannerbench.equivalence.fragment import strips_domain
from pytest_plannerbench.equivalence.oracles import BUILT_IN, BlocksworldOracle, FloorTileOracle, registry
from pytest_plannerbench.equivalence.oracles.matching import match_oracle
from pytest_plannerbench.pddl import parse_domain

EXAMPLE = Path(__file__).parents[2] / "docs/examples/modelling"
WALK = """(define (domain walk) (:predicates (at ?x) (seen ?x))
          (:action go :parameters (?from ?to) :precondition (at ?from)
           :effect (and (not (at ?from)) (at ?to) (seen ?to))))"""


def trip(goal):
    return f"(define (problem p) (:domain walk) (:objects a b c) (:init (at a)) (:goal (and {goal})))"


class WalkOracle(Oracle):
    domain = WALK

    def fully_specify(self, problem):
        return problem.with_goal_facts(("seen", place) for (place,) in problem.goal.arguments("at") if place != "a")


@pytest.fixture(autouse=True)
def _own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", [])


def matched(domain_text):
    found = match_oracle(strips_domain(parse_domain(domain_text)), BUILT_IN)
    return found and found.name


@pytest.mark.parametrize("oracle", BUILT_IN)
def test_a_domain_is_recognised_under_any_names(oracle):
    renamed = re.sub(r"(?<=[( ?])(?!(?:define|domain|and|not)\b)([a-z])", r"my-\1", oracle.domain)
    assert matched(renamed) == oracle.__name__


def test_one_type_for_everything_is_as_good_as_none():
    typed = re.sub(r":parameters \(([^)]*)\)", r":parameters (\1 - brick)", BlocksworldOracle.domain)
    typed = re.sub(
        r"\(:predicates .*", lambda line: "(:types brick) " + re.sub(r"(\?\w)\)", r"\1 - brick)", line[0]), typed
    )
    assert matched(typed) == "BlocksworldOracle"


@pytest.mark.parametrize(
    ("oracle", "old", "new"),
    [
        (BlocksworldOracle, "(not (top ?b))", ""),
        (BlocksworldOracle, "(not (rests ?a ?b))", "(not (rests ?b ?a))"),
        (BlocksworldOracle, ":precondition (and ", ":precondition (and (not (floor ?a))"),
        (BlocksworldOracle, "(:action lift ", "(:action drop :parameters (?a) :effect (floor ?a)) (:action lift "),
        (FloorTileOracle, "(:types paint painter square)", "(:types paint square - object painter - square)"),
    ],
)
def test_a_domain_with_the_same_names_and_other_rules_is_not(oracle, old, new):
    assert old in oracle.domain
    assert matched(oracle.domain.replace(old, new)) is None


def test_an_oracle_works_in_its_own_names():
    seen = []

    @register_oracle
    class Spy(WalkOracle):
        def plan(self, problem):
            seen.append(problem.init.facts)
            return [("go", "a", "b")]

    def other(text):
        return text.replace("(at ", "(in ").replace("go", "move").replace(":moveal", ":goal")

    domain = other(WALK).replace("(?from ?to)", "(?to ?from)")
    assert compare_problems(domain, other(trip("(at b)")), other(trip("(at b) (seen b)"))).equivalent is True
    assert seen == [{("at", "a")}] * 2
    translated = match_oracle(strips_domain(parse_domain(domain)), [Spy])
    scene = SceneGraph({"a": "object", "b": "object"}, frozenset())
    assert translated.plan(ProblemGraph(scene, scene)) == [("move", "b", "a")]


class Boastful(WalkOracle):
    def plan(self, problem):
        return []


class Forgetful(WalkOracle):
    def fully_specify(self, problem):
        return problem


class Greedy(WalkOracle):
    def fully_specify(self, problem):
        return super().fully_specify(problem).with_goal_facts([("seen", "c")])


class Lossy(WalkOracle):
    def inflate(self, graph):
        return None


def test_an_oracles_plan_is_not_believed():
    register_oracle(Boastful)
    assert compare_problems(WALK, trip("(at b)"), trip("(at b) (at c)")).solvable is False


def test_a_completion_that_a_plan_refutes_is_an_error():
    register_oracle(Greedy)
    with pytest.raises(UserError, match=r"Greedy.fully_specify is wrong: it adds \(seen c\)"):
        compare_problems(WALK, trip("(at b)"), trip("(at b) (seen b)"))


@pytest.mark.parametrize(
    ("oracle", "complaint"),
    [(Boastful, "plan is not valid"), (Forgetful, "misses (seen b)"), (Greedy, "adds (seen c)"), (Lossy, "inflate")],
)
def test_the_check_finds_each_kind_of_mistake(oracle, complaint):
    with pytest.raises(AssertionError, match=re.escape(complaint)):
        check_oracle(oracle, trip("(at b)"))


def test_an_oracle_needs_a_strips_domain():
    with pytest.raises(UserError, match="names no domain"):
        register_oracle(type("Empty", (Oracle,), {}))
    with pytest.raises(UserError, match="conditional"):
        register_oracle(type("Adl", (Oracle,), {"domain": WALK.replace("(seen ?to)", "(when (at ?to) (seen ?to))")}))


def test_reducing_and_inflating_keeps_facts_of_every_arity():
    ReducedNode.register({"HERE": "at"}, "walk")
    facts = {("calm",), ("at", "a"), ("seen", "a"), ("link", "a", "a"), ("mix", "a", "b", "a"), ("mix", "b", "a", "a")}
    scene = SceneGraph({"a": "object", "b": "object"}, frozenset(facts))
    reduced = WalkOracle().reduce(scene)
    assert reduced.successors(ReducedNode.HERE) == {"a"}
    assert WalkOracle().inflate(reduced) == scene
    with pytest.raises(UserError, match="stands for 'at'"):
        ReducedNode.register({"HERE": "seen"}, "walk")
    assert not hasattr(ReducedNode, "THERE")


def test_an_installed_package_adds_an_oracle(tmp_path):
    (tmp_path / "walks.py").write_text(
        "from pytest_plannerbench.equivalence import Oracle\n"
        f"class Walks(Oracle):\n    domain = {WALK!r}\n    def plan(self, problem): print('asked')\n"
    )
    (info := tmp_path / "walks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: walks\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[plannerbench.oracles]\nwalk = walks:Walks\n")
    (tmp_path / "d").write_text(WALK)
    (tmp_path / "p").write_text(trip("(at b)"))
    command = [sys.executable, "-m", "pytest_plannerbench", "equivalent", "d", "p", "p"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."}, capture_output=True, text=True)
    assert done.stdout.startswith("asked\nequivalent"), done.stderr


def test_the_documented_oracle_passes_its_check():
    done = subprocess.run([sys.executable, "-B", "check.py"], cwd=EXAMPLE, capture_output=True, text=True)
    assert done.stdout == "OracleCheck(goals=47, completed=47, planned=47)\n", done.stderr
