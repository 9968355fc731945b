"""`compare_problems` and `plannerbench equivalent`, case by case."""

import json
import os
import re
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from equivalence.worlds import blocks

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.equivalence import compare_problems, comparison, goals, solvability
from pytest_plannerbench.equivalence.oracles import BlocksworldOracle

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "docs/examples/modelling"
BLOCKS = BlocksworldOracle.domain
UNKNOWN_BLOCKS = BLOCKS.replace("(:predicates", "(:predicates (unused)")
TOWER = "(idle) (top a) (rests a b) (rests b c) (floor c)"


def problem(goal, init=TOWER, objects="a b c", more=""):
    return f"(define (problem p) (:domain d) (:objects {objects})\n(:init {init})\n(:goal (and {goal})) {more})"


def answers(domain, reference, candidate, placeholder=False):
    verdict = compare_problems(domain, reference, candidate, placeholder)
    return verdict.parseable, verdict.solvable, verdict.equivalent


REFERENCE = problem("(rests c b) (rests b a)")


@pytest.mark.parametrize(
    "answer",
    [
        f"Sure (I think); here it is: {REFERENCE} 1) It is a tower :)",
        f"```pddl\n{REFERENCE}\n```\nIt has the form (define (problem NAME) ...).",
        f"A draft:\n{problem('(held a)')}\nNo, better:\n```\n{REFERENCE}\n```",
        f"```lisp\n{BLOCKS}\n{REFERENCE}\n; {problem('(held a)').replace(chr(10), ' ')}\n```",
        "\ufeff" + REFERENCE.upper().replace("\n", " ; a ) in a comment\r"),
        f"{REFERENCE}\n- `(define (problem p) (:domain d)` names it.\n- `(:init (idle))` is the start.",
        f"{REFERENCE}\nHere (define (problem p) names it, and (:init (idle) is the start.",
        f"```\n{REFERENCE}\n```\n1. The header:\n```\n(define (problem p)\n (:domain d)\n```\n2. The objects",
        f"`{REFERENCE}` has the form (define (problem p) (:domain d) (:init ...) (:goal (and ...))).",
    ],
    ids=["prose", "fence", "draft", "domain", "upper case", "quoted", "unquoted", "step by step", "outline"],
)
def test_the_problem_is_found_in_an_answer(answer):
    assert answers(BLOCKS, REFERENCE, answer) == (True, True, True)


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("", "empty"),
        ("I cannot do that.", "expected (define"),
        (f"```\n{REFERENCE[:-1]}\n```\n(That is all.))", "expected a ')'"),
        (REFERENCE + ")", "closes nothing"),
        (f"Two lines\nof prose\n{problem('(not)')}", "candidate:5:"),
        (problem("(rests a z)"), "the object 'z' is not declared"),
        (problem("(shiny a)"), "the predicate 'shiny' is not declared"),
        (problem("(idle)", TOWER + " (NOT (shiny a))"), "the predicate 'shiny' is not declared"),
        (f"A draft: {REFERENCE} No, better: {REFERENCE[:70]}", "expected a ')'"),
        (problem("(rests a)"), "takes 2"),
        (problem("(idle)", objects="a b c - brick"), "the type 'brick' is not declared"),
    ],
)
def test_what_does_not_fit_the_domain_is_not_parseable(answer, reason):
    verdict = compare_problems(BLOCKS, REFERENCE, answer)
    assert (verdict.parseable, verdict.solvable, verdict.equivalent) == (False, False, False)
    assert reason in verdict.reason


def test_a_faulty_reference_is_the_users_mistake():
    with pytest.raises(UserError, match=r"reference: .*'shiny'"):
        compare_problems(BLOCKS, problem("(shiny a)"), REFERENCE)


@pytest.mark.parametrize("domain", [BLOCKS, UNKNOWN_BLOCKS], ids=["oracle", "generic"])
@pytest.mark.parametrize(
    ("candidate", "equivalent", "reason"),
    [
        (problem("(rests c b) (rests b a) (top c) (floor a) (idle)"), True, "every object keeps its name"),
        (re.sub(r"\ba\b", "z", REFERENCE), True, "a -> z"),
        (problem("(rests c b) (rests b a) (not (held c)) (not (top a))"), True, "once the goals are completed"),
        (problem("(rests c b)"), False, "the reference requires (floor a), but the candidate does not"),
        (problem("(rests c b)", objects="a b c d"), False, "the reference has 3, the candidate 4"),
        (problem("(rests c b)", TOWER + " (top c)"), False, "only the candidate has (top c)"),
        (problem("(rests a b) (rests b a) (top c)"), False, "no reachable state has (rests a b) (rests b a)"),
    ],
)
def test_the_reason_gives_the_mapping_or_the_difference(domain, candidate, equivalent, reason):
    verdict = compare_problems(domain, REFERENCE, candidate)
    assert verdict.equivalent is equivalent
    assert reason in verdict.reason


def test_placeholders_let_the_goal_name_other_objects():
    candidate = problem("(rests b a) (rests a c)")
    assert answers(BLOCKS, REFERENCE, candidate) == (True, True, False)
    assert answers(BLOCKS, REFERENCE, candidate, placeholder=True) == (True, True, True)


def test_nothing_solvable_matches_an_unsolvable_reference():
    verdict = compare_problems(BLOCKS, problem("(held a) (idle)"), REFERENCE)
    assert (verdict.solvable, verdict.equivalent) == (True, False)
    assert "the reference is not solvable" in verdict.reason


def test_a_negated_goal_that_matters_is_not_ignored():
    verdict = compare_problems(BLOCKS, problem("(floor c)"), problem("(floor c) (not (held a))"))
    assert verdict.equivalent is False
    assert "the candidate requires (not (held a))" in verdict.reason
    assert answers(BLOCKS, problem("(not (top a))"), problem("(not (top b))")) == (True, True, None)


def rebuilt_tower(size, more=""):
    """All blocks but the top one go into another tower."""
    names = [f"b{number}" for number in range(size)]
    init = f"(idle) (top b0) (floor {names[-1]}) " + " ".join(f"(rests {a} {b})" for a, b in pairwise(names))
    goal = " ".join(f"(rests {a} {b})" for a, b in pairwise(Random(0).sample(names[1:], size - 1)))
    return problem(goal + more, init, " ".join(names))


@pytest.mark.parametrize(("negated", "equivalent"), [("(held b1)", True), ("(idle)", False)])
def test_a_negation_does_not_cost_a_tall_tower_its_oracle(monkeypatch, negated, equivalent):
    monkeypatch.delattr(solvability, "lama_first")
    assert answers(BLOCKS, rebuilt_tower(35), rebuilt_tower(35, f"(not {negated})")) == (True, True, equivalent)


def test_a_tall_tower_is_built_from_the_bottom_without_an_oracle(monkeypatch):
    monkeypatch.delattr(solvability, "lama_first")
    reference = rebuilt_tower(25)
    assert answers(UNKNOWN_BLOCKS, reference, reference) == (True, True, True)


def test_constants_keep_their_names():
    domain = """(define (domain d) (:constants left right) (:predicates (at ?x))
                (:action go :parameters (?x ?y) :precondition (at ?x) :effect (and (not (at ?x)) (at ?y))))"""
    left, right = (problem(f"(at {side})", "(at a)", "a") for side in ("left", "right"))
    assert answers(domain, left, right) == (True, True, False)


def test_a_counter_that_follows_from_the_goal_is_found_without_search(monkeypatch):
    monkeypatch.setattr("pytest_plannerbench.equivalence.decision.EFFORTS", (goals.Goal.use_stronger_invariants,))
    domain = """(define (domain d) (:predicates (outside ?x) (inside ?x) (count ?n) (next ?n ?m))
        (:action enter :parameters (?x ?n ?m) :precondition (and (outside ?x) (count ?n) (next ?n ?m))
         :effect (and (not (outside ?x)) (inside ?x) (not (count ?n)) (count ?m)))
        (:action leave :parameters (?x ?n ?m) :precondition (and (inside ?x) (count ?m) (next ?n ?m))
         :effect (and (not (inside ?x)) (outside ?x) (not (count ?m)) (count ?n))))"""
    init = "(count n0) " + " ".join(f"(outside x{n}) (next n{n} n{n + 1})" for n in range(6))
    objects = "n6 " + " ".join(f"x{n} n{n}" for n in range(6))
    goal = " ".join(f"({'inside' if n % 2 else 'outside'} x{n})" for n in range(6))
    assert answers(domain, problem(goal, init, objects), problem(goal + "(count n3)", init, objects))[2] is True


TOLLS = """(define (domain d) (:predicates (at ?x) (seen ?x)) (:functions (toll ?x ?y) (total-cost))
           (:action go :parameters (?x ?y) :precondition (at ?x)
            :effect (and (not (at ?x)) (at ?y) (seen ?y) (increase (total-cost) (toll ?x ?y)))))"""


def test_action_costs_are_part_of_the_initial_state():
    def trip(goal, toll="(= (toll a b) 2)", metric="minimize"):
        return problem(goal, f"(at a) {toll}", "a b", f"(:metric {metric} (total-cost))")

    assert answers(TOLLS, trip("(at b)"), trip("(seen b)", "(= (toll a b) 2.0) (= (total-cost) 0)"))[2] is True
    assert answers(TOLLS, trip("(at b)"), trip("(at b)", "(= (toll a b) 3)")) == (True, True, False)
    assert answers(TOLLS, trip("(at b)"), trip("(at b)", "")) == (True, False, False)
    assert answers(TOLLS, trip("(at b)"), trip("(at b)", metric="maximize")) == (True, True, None)
    assert answers(TOLLS, trip("(at b)"), trip("(at a)", metric="maximize")) == (True, True, False)


LAMPS = """(define (domain d) (:requirements :adl) (:predicates (wired ?x ?y) (lit ?x))
           (:action press :parameters (?x) :effect (forall (?y) (when (wired ?x ?y) (lit ?y)))))"""
TANKS = """(define (domain d) (:functions (level ?x)) (:action pour :parameters (?x ?y)
           :precondition (>= (level ?x) 2) :effect (and (decrease (level ?x) 2) (increase (level ?y) 2))))"""
OVEN = """(define (domain d) (:predicates (baked ?x) (raw ?x)) (:durative-action bake :parameters (?x)
          :duration (= ?duration 2) :condition (at start (raw ?x)) :effect (at end (baked ?x))))"""
LEVELS = "(= (level a) 4) (= (level b) 0) (= (level c) 0)"


@pytest.mark.parametrize(
    ("domain", "init", "wanted", "given", "solvable", "equivalent"),
    [
        (LAMPS, "(wired a b) (wired a c)", "(lit b)", "(lit c)", True, True),
        (LAMPS, "(wired a b) (wired a c)", "(lit b)", "(lit b) (lit c)", True, None),
        (LAMPS, "(wired a b)", "(lit c)", "(lit c)", False, False),
        (LAMPS, "(wired a b)", "(or (lit b) (lit c))", "(or (lit c) (lit b))", True, True),
        (LAMPS, "(wired a b)", "(exists (?x) (lit ?x))", "(exists (?y) (lit ?y))", True, True),
        (LAMPS, "(wired a b)", "(imply (lit a) (lit b))", "(imply (lit b) (lit a))", True, None),
        (LAMPS, "(wired a b)", "(lit b)", "(lit b) (preference p (lit c))", True, None),
        (TANKS, LEVELS, "(= (level b) 4)", "(= (level c) 4)", True, True),
        (TANKS, LEVELS, "(> (level b) (level a))", "(> (level a) (level b))", True, None),
        (TANKS, LEVELS, "(= (+ (level b) (level b)) 4)", "(= (+ (level b) (level b) (level b)) 6)", True, None),
        (TANKS, LEVELS, "(= (level b) 3)", "(= (level b) 3)", False, False),
        (OVEN, "(raw a) (raw b)", "(baked a)", "(baked b)", None, True),
        (OVEN, "(raw a) (raw b)", "(baked a)", "(baked c)", None, None),
        (OVEN, "(raw a) (raw b)", "(raw c)", "(raw c)", False, False),
    ],
)
def test_beyond_strips_only_a_renaming_is_equivalent(domain, init, wanted, given, solvable, equivalent):
    assert answers(domain, problem(wanted, init), problem(given, init)) == (True, solvable, equivalent)


def test_fast_downward_finds_the_plans_and_goal_states_that_the_search_does_not(monkeypatch):
    monkeypatch.setattr(solvability, "_GROUNDING_STEPS", 0)
    assert answers(UNKNOWN_BLOCKS, problem("(rests c b)"), problem("(rests c b) (idle)")) == (True, True, False)


def test_a_planners_claim_that_there_is_no_plan_is_no_proof(monkeypatch):
    monkeypatch.setattr(solvability, "_GROUNDING_STEPS", 0)
    impossible = problem("(held a) (idle)")
    verdict = compare_problems(UNKNOWN_BLOCKS, impossible, impossible)
    assert (verdict.solvable, verdict.equivalent) == (None, None)
    assert "Fast Downward ended with" in verdict.reason


def test_a_mismatch_of_incomplete_goals_is_unknown(monkeypatch):
    monkeypatch.setattr("pytest_plannerbench.equivalence.decision.EFFORTS", (goals.Goal.use_stronger_invariants,))
    verdict = compare_problems(UNKNOWN_BLOCKS, problem("(rests c b)"), problem("(rests c b) (floor b)"))
    assert verdict.equivalent is None
    assert "it is not clear whether" in verdict.reason


def test_an_unfinished_isomorphism_test_is_unknown(monkeypatch):
    monkeypatch.setattr(comparison, "ISOMORPHISM_STEPS", 1)
    assert answers(BLOCKS, REFERENCE, re.sub(r"\ba\b", "z", REFERENCE)) == (True, True, None)


GARAGE = """(define (domain d) (:predicates (have ?x) (stored ?x) (tight ?x) (loose ?x))
    (:action fetch :parameters (?x) :precondition (stored ?x) :effect (and (have ?x) (not (stored ?x))))
    (:action loosen :parameters (?x) :precondition (and (have wrench) (tight ?x))
     :effect (and (loose ?x) (not (tight ?x)))))"""


def garage(goal, init="(stored wrench) (stored jack) (tight nut)", objects="wrench jack nut"):
    return problem(goal, init, objects)


def test_an_object_that_the_domain_uses_without_declaring_it_is_a_constant():
    assert answers(GARAGE, garage("(loose nut)"), garage("(loose nut)")) == (True, True, True)
    assert answers(GARAGE, garage("(loose nut)"), garage("(loose nut) (have wrench)")) == (True, True, True)
    assert answers(GARAGE, garage("(have wrench)"), garage("(have jack)")) == (True, True, False)
    without_it = garage("(loose nut)").replace("wrench", "spanner")
    assert answers(GARAGE, garage("(loose nut)"), without_it) == (True, False, False)


def test_a_planner_that_cannot_read_the_task_decides_nothing_and_is_quoted(monkeypatch):
    monkeypatch.setattr(solvability, "_GROUNDING_STEPS", 0)
    verdict = compare_problems(GARAGE, garage("(loose nut)"), garage("(loose nut)"))
    assert verdict.equivalent is True
    assert verdict.solvable is None
    assert "Fast Downward could not take the task" in verdict.reason
    assert "wrench" in verdict.reason


@pytest.mark.parametrize(
    ("brought", "note"),
    [
        (GARAGE, None),
        (GARAGE.replace("?x", "?thing").replace("(domain d)", "(domain other) (:requirements :strips)"), None),
        (GARAGE.replace("(have wrench) (tight ?x)", "(tight ?x) (have wrench)"), None),
        (GARAGE.replace("(have wrench)", ""), "which differs in the action loosen"),
        (GARAGE.replace("(:predicates", "(:predicates (rusty ?x)"), "which differs in the predicate rusty"),
        (GARAGE.replace(":effect", ":result"), "which cannot be read"),
    ],
    ids=["same", "renamed", "reordered", "action", "predicate", "malformed"],
)
def test_an_answers_own_domain_is_named_if_it_differs(brought, note):
    verdict = compare_problems(GARAGE, garage("(loose nut)"), f"```\n{brought}\n```\nAnd: {garage('(loose nut)')}")
    assert verdict.equivalent is True
    if note:
        assert f"brings a domain of its own, {note}" in verdict.reason
    else:
        assert "domain" not in verdict.reason


def test_an_own_domain_explains_why_a_problem_does_not_fit():
    brought = GARAGE.replace("(:predicates", "(:predicates (rusty ?x)")
    verdict = compare_problems(GARAGE, garage("(loose nut)"), brought + garage("(rusty nut)"))
    assert verdict.parseable is False
    assert "'rusty' is not declared; the answer brings a domain of its own" in verdict.reason


def test_a_pair_ends_with_its_budget():
    start = time.process_time()
    verdict = compare_problems(BLOCKS, rebuilt_tower(50), rebuilt_tower(50, "(not (floor b0))"), budget=0.5)
    assert time.process_time() - start < 3
    assert verdict.equivalent is None
    assert "the budget of 0.5 CPU seconds ran out" in verdict.reason


def test_problems_can_differ_although_the_budget_ends_the_search_for_a_plan():
    verdict = compare_problems(UNKNOWN_BLOCKS, REFERENCE, rebuilt_tower(60), budget=0.2)
    assert verdict.solvable is None
    assert verdict.equivalent is False


def test_the_reason_does_not_depend_on_hash_order(tmp_path):
    reference = blocks(9, Random(3))
    candidate = reference.with_goal(sorted(reference.goal)[::2]).renamed(Random(1))
    for name, text in {"d": UNKNOWN_BLOCKS, "r": reference.text, "c": candidate.text}.items():
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "pytest_plannerbench", "equivalent", "d", "r", "c"]
    outputs = {
        subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True).stdout
        for seed in "123"
    }
    assert len(outputs) == 1
    assert outputs.pop().startswith(b"not equivalent: the goals differ")


@pytest.mark.parametrize(
    ("goal", "flags", "code", "start"),
    [
        ("(rests c b) (rests b a) (idle)", [], 0, "equivalent: "),
        ("(rests b a) (rests a c)", [], 1, "not equivalent: "),
        ("(rests b a) (rests a c)", ["--placeholder"], 0, "equivalent: "),
        ("(rests a a)", [], 1, "not solvable: "),
        ("(rests a", [], 1, "not parseable: "),
        ("(or (held a) (held b))", [], 3, "unknown: "),
        ("(rests c b) (rests b a)", ["--budget", "1m"], 0, "equivalent: "),
    ],
)
def test_the_command(tmp_path, capsys, goal, flags, code, start):
    paths = [tmp_path / name for name in ("domain é.pddl", "reference.pddl", "answer.txt")]
    for path, text in zip(paths, (BLOCKS, REFERENCE, problem(goal)), strict=True):
        path.write_text(text, encoding="utf-16", newline="\r\n")
    assert main(["equivalent", *map(str, paths), *flags]) == code
    assert capsys.readouterr().out.startswith(start)


def test_the_documented_command(capsys):
    paths = [str(EXAMPLE / name) for name in ("domains/library.pddl", "reference.pddl", "answer.md")]
    assert main(["equivalent", *paths, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["solvable"] is True
    assert main(["equivalent", paths[1], paths[0], paths[2]]) == 2
    assert "reference.pddl" in capsys.readouterr().err
