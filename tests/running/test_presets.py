"""What each preset makes of its planner's words. Those that pip installs run for real, and stand-ins play the rest."""

import importlib.util
import os
import re
import sys
from typing import get_args

import pytest
from bench import PROBLEM, TASKS, _lacking, require_planner

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.patterns import pattern_mistake
from pytest_plannerbench.experiment.planner import PresetName, planner_from
from pytest_plannerbench.running.availability import problem_with
from pytest_plannerbench.running.backends import backend_for
from pytest_plannerbench.running.preset import load_preset, preset_names
from pytest_plannerbench.running.program_stamp import stamp_of
from pytest_plannerbench.running.reading.output import Output
from pytest_plannerbench.running.reading.reading import Reading

CANAL = (TASKS / "canal/domain.pddl", TASKS / "canal/p01.pddl")
UNSOLVABLE = PROBLEM.replace("(door study attic)", "")
_MODULES = {"pyperplan": "pyperplan", "kstar": "kstar_planner", "kairos": "kairos"}


def require_preset(name):
    if importlib.util.find_spec(_MODULES[name]) is None:
        _lacking(load_preset(name).package)


def fast_downward(*args):
    return {"preset": "fast-downward", "args": list(args)}


def log_of(bench, result):
    return (bench.sandbox / result.run.log_file).read_text()


def test_every_preset_can_be_named_and_is_well_formed():
    assert preset_names() == sorted(get_args(PresetName))
    for name in preset_names():
        assert pattern_mistake(load_preset(name).patterns) is None
        for message in load_preset(name).messages:
            assert re.search(message, "", re.MULTILINE) is None


@pytest.mark.parametrize("name", list(_MODULES))
def test_a_preset_from_pip(bench, name):
    require_preset(name)
    solved = bench.solve({"preset": name})
    assert solved.cost == 2, solved.reason
    assert solved.stats["expansions"] > 0
    assert load_preset(name).package in solved.run.versions
    assert sorted(os.listdir(bench.problem.parent)) == ["domain.pddl", "p1.pddl"]
    bench.problem.write_text(UNSOLVABLE)
    assert bench.solve({"preset": name}).status == "UNSOLVABLE"


@pytest.mark.parametrize("name", ["pyperplan", "kstar"])
def test_a_classical_preset_turns_down_a_numeric_task(bench, name):
    require_preset(name)
    assert bench.solve({"preset": name}, task=(TASKS / "bakery/domain.pddl", TASKS / "bakery/p01.pddl")).status == (
        "UNSUPPORTED"
    )


def test_each_of_k_plans_is_validated(bench):
    require_preset("kstar")
    result = bench.solve({"preset": "kstar", "args": ["--search", "kstar(blind(), k=3)"]})
    assert [plan.cost for plan in result.plans] == [2, 4, 6]


def test_a_module_preset_follows_its_python_path(bench):
    bench.write("mine/pyperplan/__init__.py", "")
    main = bench.write("mine/pyperplan/__main__.py", "print('one')")
    planner = planner_from({"preset": "pyperplan", "env": {"PYTHONPATH": "mine"}}, bench.root / "p.json")
    before = stamp_of(planner)
    main.write_text("print('another')")
    assert not stamp_of(planner).same_build_as(before)
    assert backend_for(planner).versions() == {}


def stand_in(bench, name, output, code=0):
    path = bench.write(name, f"#!/bin/sh\ncat <<'END'\n{output}\nEND\nexit {code}\n")
    path.chmod(0o755)
    return str(path)


_FF_PLAN = "ff: found legal plan as follows\n\nstep    0: GO HALL STUDY\n        1: GO STUDY ATTIC\n     \n"
_POPF_PLAN = "b (1.000 | 0.000);;;; Solution Found\n; Time 0.00\n0.000: (go hall study)\n0.001: (go study attic)"
_FF_PROOF = "best first search space empty! problem proven unsolvable."


@pytest.mark.parametrize(
    ("preset", "args", "output", "status"),
    [
        ("ff", [], _FF_PLAN, "SOLVED"),
        ("ff", [], _FF_PROOF, "UNSOLVABLE"),
        ("ff", [], "domain.pddl: syntax error in line 2, ':ACTION-COSTS':", "UNSUPPORTED"),
        ("ff", [], "too many constants! increase MAX_CONSTANTS (currently 2000)", "EXHAUSTED"),
        ("ff", [], "ff: goal can be simplified to TRUE. The empty plan solves it", "INVALID"),
        ("metric-ff", ["-s", "0"], _FF_PROOF, "UNSOLVABLE"),
        ("metric-ff", ["-s", "2"], _FF_PROOF, "EXHAUSTED"),
        ("metric-ff", [], "This is not a linear task!", "UNSUPPORTED"),
        ("popf", [], _POPF_PLAN, "SOLVED"),
        ("popf", [], ";; Problem unsolvable!", "UNSOLVABLE"),
        ("popf", ["-b"], ";; Problem unsolvable!", "EXHAUSTED"),
        ("optic", [], "Unfortunately, at present, the planner does not fully support ADL", "UNSUPPORTED"),
        ("optic", [], "Unrecognised command-line switch 'q'", "ERROR"),
        ("madagascar", [], "PLAN NOT FOUND: steps 0..3000 tested", "EXHAUSTED"),
        ("madagascar", [], "syntax error, unexpected ID; :predicates on line 2.", "UNSUPPORTED"),
    ],
)
def test_the_words_of_a_planner_that_is_built_by_hand(bench, preset, args, output, status):
    result = bench.solve({"preset": preset, "args": args, "executable": stand_in(bench, "planner", output)})
    assert result.status == status, result.reason


def test_a_preset_is_found_on_the_path_and_known_by_its_content(bench):
    planner = planner_from({"preset": "ff", "env": {"PATH": "bin"}}, bench.root / "p.json")
    assert "Put `ff` on the PATH" in problem_with(planner)
    stand_in(bench, "bin/ff", "one")
    before = stamp_of(planner)
    stand_in(bench, "bin/ff", "another")
    assert stamp_of(planner).program != before.program


def test_tfd_s_three_programs_run_in_the_run_s_own_folder(bench):
    keys = {"preset": "tfd", "executable": stand_in(bench, "t f d/tfd", "never started", 1)}
    assert "there is no translate/translate.py" in problem_with(planner_from(keys, bench.root / "p.json"))
    bench.write("t f d/translate/translate.py", "open('output.sas', 'w').write('(go hall study)\\n')")
    bench.write("t f d/preprocess/preprocess", "#!/bin/sh\n(cat; echo '(go study attic)') > output").chmod(0o755)
    bench.write("t f d/search/search", '#!/bin/sh\nfor plan; do :; done; cat > "$plan"').chmod(0o755)
    assert bench.solve(keys).cost == 2
    assert not list(bench.root.glob("t f d/output*"))


def test_a_preset_cannot_read_hddl(bench):
    domain = next(TASKS.glob("greenhouse/domain.*"))
    problem = min(set(TASKS.glob("greenhouse/*")) - {domain})
    result = bench.solve({"preset": "fast-downward"}, task=(domain, problem))
    assert result.status == "UNSUPPORTED"
    assert "cannot read HDDL" in result.reason


def test_fast_downward_s_statistics_are_those_that_lab_reads(bench):
    from downward.parsers.single_search_parser import SingleSearchParser
    from downward.parsers.translator_parser import TranslatorParser

    result = bench.solve(fast_downward("--search", "astar(lmcut())"), task=CANAL)
    folder = bench.write("lab/run.log", log_of(bench, result)).parent
    theirs = {"unsolvable": 0}
    for parser in (TranslatorParser(), SingleSearchParser()):
        parser.parse(folder, theirs)
    # Lab's `evaluations` counts calls of the heuristics, and it lifts these two times to 0.01 s.
    theirs["evaluator_calls"] = theirs["evaluations"]
    theirs["evaluations"] = theirs["evaluated"]
    for name in load_preset("fast-downward").patterns.keys() - {"planner-time"}:
        lowest = 0.01 if name in ("search-time", "total-time") else 0
        assert max(result.stats[name], lowest) == theirs[name.replace("-", "_")], name


def test_an_anytime_search_adds_up_its_finished_iterations_however_it_ends(bench):
    result = bench.solve(fast_downward("--alias", "lama"), task=CANAL)
    iterations, _, totals = log_of(bench, result).partition("Cumulative statistics:")
    assert result.stats["expansions"] == int(re.search(r"Expanded (\d+)", totals)[1])
    assert result.stats["generated"] == int(re.search(r"Generated (\d+)", totals)[1])
    assert "initial-h-value" not in result.stats
    stopped = bench.write("stopped.log", iterations[: iterations.rindex("keep searching") + 20])
    reading = Reading(planner_from(fast_downward("--alias", "lama"), bench.root / "p.json"), Settings())
    values = reading.statistics(Output(str(stopped), stopped.stat().st_size), reading.patterns).values
    for name in ("expansions", "evaluations", "generated", "dead-ends", "search-time"):
        assert values[name] == result.stats[name], name
    times = re.findall(r"Actual search time: (\S+)s", iterations)[:-1]
    assert values["search-time"] == pytest.approx(sum(map(float, times)))


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--alais", "lama-first"], "unrecognized arguments"),
        (["--portfolio", "absent.py"], "absent.py"),
        (["--search", "astar(blnd())"], "'blnd'"),
        (["--alias", "lama", "--translate-options", "--nonsense"], "error: unrecognized arguments: --nonsense"),
    ],
)
def test_a_mistake_in_fast_downward_s_arguments_is_an_error(bench, args, words):
    result = bench.solve(fast_downward(*args))
    assert result.status == "ERROR"
    assert words in result.reason


def test_an_option_and_its_value_in_one_argument_are_refused(tmp_path):
    with pytest.raises(UserError, match='Write it as two: "--search","astar'):
        planner_from(fast_downward("--search astar(lmcut(), bound=9)"), tmp_path / "p.json")


def test_a_portfolio_beside_the_planner_file_is_found_after_an_equals_sign(bench):
    portfolio = bench.write("mine.py", "")
    backend = backend_for(planner_from(fast_downward("--portfolio=mine.py"), bench.root / "p.json"))
    assert f"--portfolio={portfolio}" in backend.arguments()


def test_a_planner_gets_only_the_first_problem_of_a_file(bench):
    bench.problem.write_text(PROBLEM + UNSOLVABLE)
    result = bench.solve({"preset": "fast-downward"})
    assert result.cost == 2, result.reason


def test_fast_downward_s_parser_gives_the_reason_for_a_refusal(bench):
    bench.domain.write_text(bench.domain.read_text().replace("(and (in ?a)", "(and (door hall study) (in ?a)"))
    result = bench.solve({"preset": "fast-downward"})
    assert result.status == "UNSUPPORTED"
    assert "Undefined object Got: hall" in result.reason


@pytest.mark.parametrize(
    ("keys", "told"),
    [
        (fast_downward("--alias", "seq-sat-fdss-2023"), {"time", "memory"}),
        (fast_downward("--alias=seq-opt-fdss-2"), {"time", "memory"}),
        (fast_downward("--portfolio=mine.py"), {"time", "memory"}),
        (fast_downward("--search-time-limit=5m", "--portfolio", "mine.py"), {"memory"}),
        (fast_downward("--overall-memory-limit", "2G", "--portfolio", "mine.py"), {"time"}),
        (fast_downward("--alias", "lama"), set()),
        ({"up-planner-name": "fast-downward"}, {"time"}),
    ],
)
def test_only_a_portfolio_is_told_the_limits(tmp_path, keys, told):
    assert backend_for(planner_from(keys, tmp_path / "p.json")).told_limits() == told


@pytest.mark.parametrize(
    "keys",
    [
        fast_downward("--alias=seq-opt-fdss-2"),
        {"up-planner-name": "fast-downward", "planner-params": {"fast_downward_alias": "seq-opt-fdss-2"}},
    ],
    ids=["preset", "engine"],
)
@pytest.mark.skipif(sys.platform != "linux", reason="Fast Downward sets no memory limit on macOS")
def test_a_portfolio_s_components_get_less_memory_than_the_run(bench, keys):
    result = bench.solve(keys, megabytes=1000)
    assert result.cost == 2, result.reason
    assert 750 < int(re.search(r"search memory limit: (\d+) MB", log_of(bench, result))[1]) < 1000


@pytest.mark.parametrize(
    "keys",
    [
        {"preset": "enhsp", "args": ["-planner", "sat-hmrph"]},
        {"up-planner-name": "enhsp", "planner-params": {"params": "-h hmrp -ha true"}},
    ],
    ids=["preset", "engine"],
)
def test_enhsp_s_pruned_search_is_no_proof(bench, keys):
    require_planner("enhsp")
    # The helpful action spoils the goal, and the way round it is pruned.
    bench.domain.write_text(
        "(define (domain d) (:predicates (done) (whole) (armed))"
        " (:action smash :parameters () :precondition (whole) :effect (and (done) (not (whole))))"
        " (:action arm :parameters () :precondition (whole) :effect (armed))"
        " (:action tap :parameters () :precondition (armed) :effect (done)))"
    )
    bench.problem.write_text("(define (problem p) (:domain d) (:init (whole)) (:goal (and (done) (whole))))")
    result = bench.solve(keys)
    assert result.status == "EXHAUSTED"
    assert "no proof" in result.reason


@pytest.mark.parametrize(("option", "misspelt"), [("-planner", "opt-hrmx"), ("-h", "hmx")])
def test_a_name_that_enhsp_replaces_by_a_default_is_a_caveat(bench, option, misspelt):
    require_planner("enhsp")
    result = bench.solve({"preset": "enhsp", "args": [option, misspelt]})
    assert result.status == "SOLVED"
    assert f"after {option}," in "".join(result.run.caveats)


def test_enhsp_on_a_task_with_a_process(bench):
    require_planner("enhsp")
    bench.domain.write_text(
        "(define (domain tank) (:predicates (open)) (:functions (level))"
        " (:action turn-on :parameters () :precondition (not (open)) :effect (open))"
        " (:process fill :parameters () :precondition (open) :effect (increase (level) (* #t 1))))"
    )
    bench.problem.write_text("(define (problem p) (:domain tank) (:init (= (level) 0)) (:goal (>= (level) 5)))")
    result = bench.solve({"preset": "enhsp"})
    assert "sat-aibr" in result.planner.command
    # The goal holds only after the last wait.
    assert "@planend" in result.plan[-1].lower()
    bench.problem.write_text(bench.problem.read_text().replace(">= (level) 5", "<= (level) -5"))
    assert bench.solve({"preset": "enhsp"}).status == "EXHAUSTED"
