"""The presets and Unified Planning's engines, for real."""

import pytest
from bench import DOMAIN, PROBLEM, TASKS, Bench, require_planner

from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.running.availability import installed_engines, problem_with
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.preset import load_preset

BLIND = {"preset": "fast-downward", "args": ["--search", "astar(blind())"]}
NUMERIC = (TASKS / "bakery/domain.pddl", TASKS / "bakery/p01.pddl")
TEMPORAL = (TASKS / "pottery/domain.pddl", TASKS / "pottery/p01.pddl")

ENGINE = """
import os
from unified_planning.engines import CompilationKind, Engine, PlanGenerationResult, PlanGenerationResultStatus
from unified_planning.engines.mixins import OneshotPlannerMixin
from unified_planning.environment import get_environment
from unified_planning.model import ProblemKind
from unified_planning.plans import SequentialPlan

class Mine(Engine, OneshotPlannerMixin):
    name = "mine"
    supported_kind = staticmethod(ProblemKind)
    supports = staticmethod(lambda kind: True)

    def __init__(self, **options):
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        self.options = options

    def _solve(self, problem, heuristic=None, timeout=None, output_stream=None):
        go, room = problem.action("go"), problem.object
        plan = SequentialPlan([go(room("hall"), room("study")), go(room("study"), room("attic"))])
        scope = globals() | locals() | self.options
        exec(self.options.get("code", ""), scope)
        return PlanGenerationResult(PlanGenerationResultStatus.SOLVED_SATISFICING, scope["plan"], "mine")

get_environment().factory.add_engine("registers-itself", __name__, "Mine")
"""


def engine(bench, code="", **params):
    bench.write("my_engine.py", ENGINE)
    return {"up-planner-name": "mine", "up-planner-class": "my_engine:Mine", "planner-params": {"code": code, **params}}


def switches(bench, count):
    """2**count states, and a goal that only the last of them meets."""
    names = [f"s{n}" for n in range(count)]
    domain = "(define (domain d) (:predicates (on ?s) (off ?s)) (:action flip :parameters (?s) :precondition (off ?s) :effect (and (on ?s) (not (off ?s)))))"  # noqa: E501
    init, goal = (" ".join(f"({state} {name})" for name in names) for state in ("off", "on"))
    problem = f"(define (problem p) (:domain d) (:objects {' '.join(names)}) (:init {init}) (:goal (and {goal})))"
    return bench.write("hard/domain.pddl", domain), bench.write("hard/p.pddl", problem)


@pytest.mark.parametrize("preset", ["fast-downward", "symk", "enhsp", "lpg"])
def test_a_preset_solves_a_task_as_people_save_it(tmp_path, preset):
    require_planner(preset)
    bench = Bench(tmp_path / "café au lait")
    bench.domain.write_text(f"; Jörg\n{DOMAIN.upper()}", encoding="utf-16")
    result = bench.solve({"preset": preset}, megabytes=512 if preset == "enhsp" else 2048)
    assert result.status == "SOLVED", result.reason
    assert result.cost == 2
    assert len(result.plans) == 1
    assert 0 <= result.stats["search-time"] < result.timings.total_seconds
    assert load_preset(preset).package in result.run.versions


@pytest.mark.parametrize(
    ("preset", "status"), [("fast-downward", "UNSOLVABLE"), ("enhsp", "UNSOLVABLE"), ("lpg", "EXHAUSTED")]
)
def test_a_preset_on_an_unsolvable_task(bench, preset, status):
    require_planner(preset)
    bench.problem.write_text(PROBLEM.replace("(door study attic)", ""))
    assert bench.solve({"preset": preset}).status == status


def test_what_a_preset_cannot_express_is_told_from_what_is_broken(bench):
    assert bench.solve(BLIND, task=NUMERIC).status == "UNSUPPORTED"
    assert bench.solve(BLIND | {"args": ["--search", "astar(blnd())"]}).status == "ERROR"
    bench.problem.write_text(PROBLEM[:-30])
    assert "p1.pddl:" in bench.solve({"preset": "symk"}).reason


def test_enhsp_s_crash_on_either_is_unsupported(bench):
    require_planner("enhsp")
    typed = "(:types room yard) (:predicates (in ?room - (either room yard))"
    bench.domain.write_text(DOMAIN.replace("(:predicates (in ?room)", typed))
    assert bench.solve({"preset": "enhsp"}).status == "UNSUPPORTED"


def test_lpg_giving_up_its_local_search_is_exhausted(bench):
    require_planner("lpg")
    # Three marks, each of which uses up one of two tokens: no pair of facts shows that this cannot be done.
    bench.domain.write_text(
        "(define (domain d) (:predicates (token ?t) (free ?t) (marked ?m)) (:action mark :parameters (?t ?m)"
        " :precondition (and (token ?t) (free ?t)) :effect (and (marked ?m) (not (free ?t)))))"
    )
    bench.problem.write_text(
        "(define (problem p) (:domain d) (:objects a b c) (:init (token a) (token b) (free a) (free b))"
        " (:goal (and (marked a) (marked b) (marked c))))"
    )
    result = bench.solve({"preset": "lpg", "args": ["-n", "1", "-repeats", "1", "-restarts", "2", "-nobestfirst"]})
    assert result.status == "EXHAUSTED", result.reason
    assert "search limit exceeded" in result.reason


@pytest.mark.parametrize(("limit", "status"), [({"seconds": 1}, "TIMEOUT"), ({"megabytes": 50}, "MEMOUT")])
def test_fast_downward_at_a_limit(bench, limit, status):
    assert bench.solve(BLIND, task=switches(bench, 40), **limit).status == status


def test_search_options_go_where_the_driver_wants_them():
    arguments = load_preset("fast-downward").arguments_with
    assert arguments(("--debug", "--search", "x"))[2:] == ["--debug", "{domain}", "{problem}", "--search", "x"]
    assert "--overall-time-limit" in arguments(("--alias", "seq-sat-fdss-2023"))
    assert "--overall-time-limit" not in arguments(("--alias", "lama"))


@pytest.mark.parametrize("name", ["fast-downward", "fast-downward-opt", "pyperplan", "lpg", "tamer", "aries"])
def test_an_installed_engine(bench, name):
    require_planner(name)
    result = bench.solve({"up-planner-name": name})
    assert result.status == "SOLVED", result.reason
    assert result.metrics.validated is True
    assert "ACTION_BASED" in result.metrics.problem_kind
    assert 20 < result.metrics.base_memory_mb <= result.metrics.peak_memory_mb
    assert result.timings.parse_seconds < result.timings.total_seconds


def test_lama_s_numbered_plans_are_not_missed(bench):
    planner = {"up-planner-name": "fast-downward", "planner-params": {"fast_downward_alias": "lama"}}
    assert bench.solve(planner).cost == 2


def test_a_temporal_plan_of_an_engine(bench):
    require_planner("tamer")
    result = bench.solve({"up-planner-name": "tamer"}, task=TEMPORAL)
    assert result.status == "SOLVED"
    assert result.metrics.plan_type == "time-triggered"


def test_a_refusal_names_the_features_and_can_be_overridden(bench):
    domain = DOMAIN.replace("(:action", "(:functions (total-cost) (toll ?a)) (:action")
    bench.domain.write_text(domain.replace("(in ?b))", "(in ?b) (increase (total-cost) (toll ?a)))"))
    problem = PROBLEM.replace("(:init", "(:init (= (total-cost) 0) (= (toll hall) 3) (= (toll study) 4)")
    bench.problem.write_text(problem.rstrip()[:-1] + "(:metric minimize (total-cost)))")
    refused = bench.solve({"up-planner-name": "fast-downward"})
    assert refused.status == "UNSUPPORTED"
    assert "UNDEFINED_INITIAL_NUMERIC" in refused.reason
    assert bench.solve({"up-planner-name": "fast-downward", "ignore-kind": True}).cost == 7


@pytest.mark.parametrize(
    ("code", "limits", "status"),
    [
        ("problem.clear_goals(); plan = SequentialPlan([])", {}, "INVALID"),
        ("print('(scratch)', file=open('plan.1', 'w'), flush=True)", {}, "SOLVED"),
        ("raise KeyError('oops')", {}, "ERROR"),
        ("os.abort()", {}, "ERROR"),
        ("raise RuntimeError('std::bad_alloc')", {}, "MEMOUT"),
        ("block = b'x' * 400 * 2**20", {"megabytes": 400}, "MEMOUT"),
        ("import time; time.sleep(40)", {"seconds": 0.5}, "TIMEOUT"),
    ],
)
def test_an_engine_that_misbehaves(bench, code, limits, status):
    result = bench.solve(engine(bench, code), **limits)
    assert result.status == status, result.reason
    if "oops" in code:
        (traceback,) = bench.sandbox.glob("errors/*")
        assert result.error.type == "KeyError"
        assert "Traceback" in traceback.read_text()


@pytest.mark.parametrize("key", ["compilationlist", "compilation-list", "compliation-list"])
def test_parameter_conveniences(bench, key):
    code = "assert loud is False and compilationlist == [['g', CompilationKind.GROUNDING]]; "
    code += "print('steps: 3\\nmode: quick', file=open(stats_file, 'w'), flush=True)"
    result = bench.solve(engine(bench, code, loud="False", stats_file="/no/where/s.txt", **{key: [["g", "grounding"]]}))
    assert result.status == "SOLVED", result.reason
    assert result.stats == {"steps": 3, "mode": "quick"}


def test_what_a_native_solver_prints_is_kept(bench):
    planner = engine(bench, "import ctypes; ctypes.CDLL(None).printf(b'nodes 5')")
    keys = {"patterns": {"nodes": r"nodes (\d+)"}}
    assert bench.solve(planner | keys).stats == {"nodes": 5}


def test_no_state_passes_between_pairs(bench):
    planner = engine(bench, "assert not hasattr(Engine, 'seen'); Engine.seen = True")
    assert [bench.solve(planner).status for _ in range(2)] == ["SOLVED", "SOLVED"]


def test_an_engine_by_module_and_by_discovery(bench):
    bench.write("my_engine.py", ENGINE)
    assert bench.solve({"up-planner-name": "registers-itself", "up-planner-module": "my_engine"}).status == "SOLVED"
    bench.write("up_mine.py", ENGINE)
    bench.write("up_mine-1.0.dist-info/METADATA", "Name: up-mine\nVersion: 1.0\n")
    assert bench.solve({"up-planner-name": "registers-itself"}).status == "SOLVED"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"up-planner-name": "fast-downwrad"}, "Did you mean 'fast-downward'"),
        ({"up-planner-name": "opt-enhsp"}, "Did you mean 'enhsp-opt'"),
        ({"up-planner-name": "up_grounder"}, "no one-shot planner"),
        ({"up-planner-name": "a", "up-planner-module": "absent"}, "No module named 'absent'"),
        ({"up-planner-name": "a", "up-planner-class": "json:JSONDecodr"}, "Did you mean 'JSONDecoder'"),
        ({"up-planner-name": "aries", "planner-params": {"compilationlist": [["a", "GRONDING"]]}}, "'GROUNDING'"),
    ],
)
def test_an_engine_that_cannot_start_is_named(bench, keys, words):
    assert words in problem_with(planner_from(keys, bench.root / "mine.json"))


def test_the_installed_engines_are_listed():
    names, _ = installed_engines()
    assert "fast-downward" in names
    assert "up_grounder" not in names


def test_a_crash_on_a_task_that_the_engine_had_declined_says_so(bench):
    planner = engine(bench, "raise KeyError('oops')") | {"ignore-kind": True}
    assert "declined" not in bench.solve(planner).reason
    bench.write("my_engine.py", ENGINE.replace("lambda kind: True", "lambda kind: False"))
    result = bench.solve(planner)
    assert result.status == "ERROR"
    assert "had declined this task for ACTION_BASED" in result.reason


def test_an_engine_hashes_by_its_seed(bench):
    planner = engine(bench, "print('hash', hash('x'))") | {"patterns": {"hash": r"hash (\S+)"}}
    first, second, first_again = (bench.solve(planner, seed=seed).stats["hash"] for seed in (1, 2, 1))
    assert first == first_again
    assert first != second


def test_an_engine_of_a_module_that_is_no_plugin(bench):
    module = bench.write("aspplanners.py", ENGINE.replace("registers-itself", "PLASPPlanner"))
    keys = {"up-planner-name": "PLASPPlanner"}
    assert bench.solve(keys).status == "SOLVED"
    assert str(module) in backend_for(planner_from(keys, bench.root / "p.json")).program_files()
