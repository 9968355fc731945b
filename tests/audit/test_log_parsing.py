"""What is read from a log, and how it is judged."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.audit import coverage, judge, metric_is_a_timestamp_artifact, parse_log_file, parse_runs
from pytest_plannerbench.audit.parse import parse_text

HEADER = "Planning service: https://solver.example/package/lama/solve\nDomain: d, Problem: p\n"
STEPS = "0.00000: (load a)\n0.00100: (drive a b)\n0.00200: (unload a)\n"
NOTHING = "Planner output: {}No plan found in the planner output.\n"
DOWNWARD = "load a (1)\ndrive a b (1)\n[t=0.1s, 9 KB] Plan length: 2 step(s).\nSolution found.\n"
FF = "ff: found legal plan as follows\nstep    0: LOAD A\n        1: DRIVE A B\n"
TIMED = "0.000: (fire a)  [4.000]\n4.001: (cool a)  [2.000]\n"


def answer(steps, metric=0):
    return f"\nPlan found:\n{steps}\nMetric: {metric}\nMakespan: {metric}\nStates evaluated: undefined\n"


def summary(count, seconds=1.5):
    return f"Planner found {count} plan(s) in {seconds}secs.\n"


SOLVED = HEADER + answer(STEPS, 0.002) + summary(1)
EMPTY = HEADER + answer("") + summary(1)

# Text, then the outcome, the number of steps and the claimed plans.
LOGS = {
    "plain": (SOLVED, "solved", 3, 1),
    "no header": (answer(STEPS) + summary(1), "solved", 3, 1),
    "no summary": (HEADER + answer(STEPS), "solved", 3, None),
    "neither": (answer(STEPS), "solved", 3, None),
    "cut short": (HEADER + "Plan found:\n" + STEPS + "0.00300: (dri", "solved", 3, None),
    "older service": (HEADER + "Plan found with cost: 3\n" + STEPS + summary(1), "solved", 3, 1),
    "glued summary": (STEPS + "7 6 5 " + summary(1), "solved", 3, 1),
    "summary glued to a step": (STEPS.rstrip() + summary(1), "solved", 3, 1),
    "printed twice": (HEADER + STEPS + answer(STEPS) + summary(1), "solved", 3, 1),
    "printed twice in a row": (HEADER + STEPS + STEPS + summary(1), "solved", 3, 1),
    "twice in the answer": (HEADER + answer(STEPS + STEPS) + summary(1), "solved", 3, 1),
    "a loop is no copy": (HEADER + answer("(go a)\n(go b)\n" * 2) + summary(1), "solved", 4, 1),
    "figures above the steps": ("Plan found:\nMetric: 3\n" + STEPS + summary(1), "solved", 3, 1),
    "a second, empty answer": (HEADER + answer(STEPS) + NOTHING + summary(1), "solved", 3, 1),
    "Fast Downward's last lines": ("load a (1)\nPlan length: 1 step(s).\n", "solved", 1, None),
    "service down": ("Error: PDDL Planning Service returned code 400\n", "no plan", 0, None),
    "copy after the summary": (SOLVED + "So the plan is:\n" + STEPS, "solved", 3, 1),
    "anytime": (STEPS + "; better\n(G)\n" + TIMED + summary(2), "solved", 2, 2),
    "stderr amid the steps": (STEPS.replace("\n", "\nError: slow\n", 1) + summary(1), "solved", 3, 1),
    "unstamped local planner": ("Solution:\n(load a)\n(drive a b)\n" + summary(1), "solved", 2, 1),
    "odd names": (HEADER + answer("0.00000: (1st a,b)\n0.00100: (déjà f(x))") + summary(1), "solved", 2, 1),
    "undercounted": (HEADER + answer(STEPS) + summary(0), "solved", 3, 0),
    "in markdown": (f"# Run (first try)\n(see below)\n```{SOLVED}```\n(the end)\n", "solved", 3, 1),
    "coloured": (SOLVED.replace("\n", "\x1b[0m\n\x1b[32m"), "solved", 3, 1),
    "Fast Downward alone": (DOWNWARD, "solved", 2, None),
    "FF alone": (FF, "solved", 2, None),
    "plan file": ("(load a)\n; cost = 1\n", "solved", 1, None),
    "empty": (EMPTY, "claimed, empty", 0, 1),
    "lost by the service": (HEADER + FF + answer("") + summary(1), "claimed, empty", 0, 1),
    "stamped, but lost": (HEADER + STEPS + answer("") + summary(1), "claimed, empty", 0, 1),
    "lost after a failed try": (HEADER + "No plan found.\n" + STEPS + answer("") + summary(1), "claimed, empty", 0, 1),
    "unreported": (HEADER + DOWNWARD + NOTHING + summary(0), "no plan", 0, 0),
    "unread by the extension": (FF + summary(0), "no plan", 0, 0),
    "decoys": (HEADER + "Plan found with cost: 4\n(at a b)\nSuspected timeout.\n" + summary(0), "no plan", 0, 0),
    "header only": (HEADER, "no plan", 0, None),
}


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "my planner.v2.txt"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("case", LOGS)
def test_a_log_is_judged_by_its_plan(saved, case):
    text, *expected = LOGS[case]
    (run,) = parse_runs(saved(text))
    assert run.is_log
    assert [judge(run).outcome.value, len(run.steps), run.reported_plan_count] == expected
    assert run.seconds == (None if run.reported_plan_count is None else 1.5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_encodings_and_line_ends(saved, encoding):
    expected = parse_log_file(saved(SOLVED))
    assert parse_log_file(saved(f"Jörg\n{SOLVED}".replace("\n", "\r\n"), encoding)) == expected
    assert (expected.planner, expected.package, expected.problem) == ("my planner.v2", "lama", "p")


@pytest.mark.parametrize("recase", [str.upper, str.lower])
def test_the_service_s_words_in_another_letter_case(saved, recase):
    solved, empty = parse_runs(saved(recase(SOLVED + EMPTY)))
    assert (len(solved.steps), solved.seconds, solved.metric, solved.package) == (3, 1.5, 0.002, recase("lama"))
    assert judge(empty).outcome.value == "claimed, empty"


def test_of_several_answers_the_last_is_judged(saved):
    run = parse_log_file(saved(HEADER + answer(STEPS, 9) + answer(TIMED, 7) + summary(2)))
    assert (len(run.steps), run.metric) == (2, 7)
    assert judge(run).notes == ("the last of 2 printed plans is judged",)


def test_each_run_of_a_file_stands_alone(saved):
    path = saved(TIMED + summary(3, 4) + EMPTY + HEADER + "Killed\n" + SOLVED + "$ exit\n")
    runs = parse_runs(path)
    assert [(run.position, len(run.steps), run.seconds) for run in runs] == [
        (1, 2, 4),
        (2, 0, 1.5),
        (3, 0, None),
        (4, 3, 1.5),
    ]
    assert parse_log_file(path) == runs[-1]
    counts = coverage(map(judge, runs))
    assert (counts.by_plan, counts.by_claim, counts.total) == (2, 3, 4)


@pytest.mark.parametrize(
    ("steps", "metric", "is_artifact"),
    [
        (STEPS, "0.0020000000000000005", True),
        ("0.00000: (a)\n1.00000: (b)", 1, True),
        ("0.00000: (a)", 0, True),
        ("1: (a)\n0: (b)", 1, True),
        (STEPS, 0.003, False),
        (STEPS, 3, False),
        (STEPS, "undefined", False),
        (TIMED, 4.001, False),
        ("", 0, False),
    ],
)
def test_the_timestamp_artifact_is_tested_numerically(saved, steps, metric, is_artifact):
    run = parse_log_file(saved(answer(steps, metric) + summary(1)))
    assert metric_is_a_timestamp_artifact(run) is is_artifact
    assert any("timestamp" in note for note in judge(run).notes) is is_artifact


@pytest.mark.parametrize(
    ("output", "count"),
    [
        ("found 1 plans\nfound 3 plans\nfound 3 plans\n", 3),
        ("FOUND 2 PLANS\n", 2),
        ("[0/5 plans]\n[2/5 plans]\n", 2),
        (DOWNWARD, 1),
        ("No Solution found\nPlan found with cost: NOTFOUND\n", 0),
    ],
)
def test_plans_found_but_not_reported_are_noted(saved, output, count):
    verdict = judge(parse_log_file(saved(HEADER + output + NOTHING + summary(0))))
    note = f"log shows {count} plan(s) found internally that never reached the output"
    assert not verdict.solved
    assert verdict.notes == ((note,) if count else ())


@pytest.mark.parametrize(
    "text", ["", "Dear all,\n(see below)\n", "; Makespan: 3\n(define (problem p)\n(:init\n(on a b)\n))", "\0\1\2"]
)
def test_other_files_are_no_logs(saved, text):
    verdict = judge(parse_log_file(saved(text)))
    assert (verdict.solved, verdict.notes, coverage([verdict]).total) == (False, ("not a solver log",), 0)


@pytest.mark.parametrize("piece", [" ", "\n", "(", "1", "0: (a", "Domain: ", "\x1b[", "Metric: ", "[1/", ";\n"])
def test_long_repeats_do_not_stall_the_parser(piece):
    """A quadratic pattern would take hours here."""
    for text in (piece * 100_000 + "\n" + SOLVED, HEADER + answer(STEPS + piece * 100_000) + summary(1)):
        assert judge(parse_text(text, "log")[-1]).solved


def test_huge_numbers_stay_finite():
    digits = "9" * 5000
    text = f"found {digits} plans\n{answer(f'{digits}: (a) [1e999]', digits)}{summary(1, digits)}"
    (run,) = parse_text(text, "log")
    assert (run.steps, run.seconds, run.internal_plan_count, run.metric) == ((), None, 0, None)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([text for text, *_ in LOGS.values()]) | st.text("(): \n0.1[];", max_size=12)))
def test_any_mixture_keeps_every_summary_line(pieces):
    text = "\n".join(pieces)
    claims = [run for run in parse_text(text, "log") if run.reported_plan_count is not None]
    assert len(claims) == text.count("Planner found")


def test_a_damaged_step_is_noted_and_reaches_the_validator(saved):
    run = parse_log_file(saved(HEADER + answer(STEPS.replace("(drive a b)", "(drive a")) + summary(1)))
    assert judge(run).notes == ("1 line(s) of the plan are no steps, such as '0.00100: (drive a'",)
    assert "0.00100: (drive a\n" in run.plan_text


@pytest.mark.parametrize(
    "text",
    [
        "PLAN FOUND: 1 steps\nSTEP 0: load(a) drive(a,b)\n",
        "Plan 1, of cost 2\n1. (load a)\n2. (drive a b)\n",
        "Found Plan:\n0: (load a)\n0: -----waiting---- [2.0]\n2.0: (drive a b)\n",
        "==>\n1 load a\n2 drive a b\nroot 0\n0 deliver a -> by-road 1 2\n",
    ],
)
def test_every_style_that_the_validator_reads_is_audited(saved, text):
    run = parse_log_file(saved(text))
    assert [step.action for step in run.steps] == ["(load a)", "(drive a b)"]
