"""Plans in files, and amid a planner's output."""

from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.pddl import PddlError
from pytest_plannerbench.pddl.plans import Step, normal_plan, parse_plan, plans_in_output, read_plan


def lines(text):
    return [str(step) for step in parse_plan(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(go a b)\n(rest )\n; cost = 2 (unit cost)\n", ["(go a b)", "(rest)"]),
        ("\ufeff ( Go\ta ) ; first\r\n(go b)(go\n c)", ["(go a)", "(go b)", "(go c)"]),
        (
            "ff: found legal plan as follows\nstep    0: GO A\n        1: REST\n\nplan cost: 2.0\n"
            "time spent: 0.00 seconds instantiating 3 easy\n   0.00 seconds total time",
            ["0: (go a)", "1: (rest)"],
        ),
        ("; Version LPG\n\n0.0003:   (GO A) [2.5000])\n", ["0.0003: (go a) [2.5]"]),
        ("0.000: (go a)  [1.000]\n1e1 : (go b)[.5]", ["0: (go a) [1]", "10: (go b) [0.5]"]),
        (" 0.0003: (GO A) [D:1.0000; C:0.1000]", ["0.0003: (go a) [1]"]),
        ("; nothing to do\n", []),
        ("1. (go a)\n2. (rest)\n", ["(go a)", "(rest)"]),
        ("STEP 0: rest()\nSTEP 1.0: go(a,b) go(c,d)\nSTEP 1.1: go(e)\n", ["(rest)", "(go a b)", "(go c d)", "(go e)"]),
    ],
)
def test_each_planner_s_format_is_read(text, expected):
    assert lines(text) == expected


@pytest.mark.parametrize(
    "line",
    [
        "(go a",
        "go a)",
        "go a",
        "(go (a))",
        "()",
        "(go a) [",
        "(go a) [x]",
        "(go a))",
        "1: (go a)",
        "no solution",
        "\0",
        "step 1",
        "(go a) [1e99999]",
    ],
)
def test_no_line_is_skipped(line):
    with pytest.raises(PddlError, match=r"^sas_plan:2: expected"):
        parse_plan(f"(rest)\n{line}", "sas_plan")


NAMES = st.sampled_from(["go", "step", "a-1_b", "7", "caf\N{LATIN SMALL LETTER E WITH ACUTE}"])
DECIMALS = st.none() | st.builds(lambda n, e: n * Fraction(10) ** e, st.integers(0, 10**30), st.integers(-40, 40))


@settings(derandomize=True, deadline=None, database=None)
@given(st.builds(Step, NAMES, st.lists(NAMES, max_size=3).map(tuple), DECIMALS, DECIMALS))
def test_a_step_reads_back_as_it_is_printed(step):
    assert parse_plan(str(step)) == [step]


OUTPUTS = {
    "ff": (
        "Cueing down from goal distance:    2 into depth [1]\n      1    [1]\n\nff: found legal plan as follows\n\n"
        "step    0: GO A B\n        1: REST\n     \n\ntime spent:    0.00 seconds\n",
        [["0: (go a b)", "1: (rest)"]],
    ),
    "ff, nothing to do": ("ff: goal can be simplified to TRUE. The empty plan solves it\n", [[]]),
    "optic": (
        "b (2.000 | 1.000)\n(G)\n; Plan found with metric 3\n0.000: (go a)  [1.000]\n1.001: (go b)  [2.000]\n\n"
        " * All goal deadlines now no later than 3\n;;;; Solution Found\n0.000: (fly b)  [1.000]\n",
        [["0: (go a) [1]", "1.001: (go b) [2]"], ["0: (fly b) [1]"]],
    ),
    "tfd": (
        "Found new plan:\n0.001: (go a) [1.0]\nRescheduled Plan:\n0.001: (go b) [1.0]\nSearch time: 1\n",
        [["0.001: (go a) [1]"], ["0.001: (go b) [1]"]],
    ),
    "enhsp": ("Found Plan:\n0.0: (Go a)\n1.0: (rest)\n\nPlan-Length:2\n", [["0: (go a)", "1: (rest)"]]),
    "lpg": (
        "   Time: (ACTION) [action Duration; action Cost]\n 0.0000: (GO A) [D:1.00; C:0.10]\n"
        " 0.0000: (GO B) [D:2.00; C:0.10]\n\nSolution number: 1\n",
        [["0: (go a) [1]", "0: (go b) [2]"]],
    ),
    "fast downward": (
        "rules (3)\n[t=1s] Actual search time: 0s\ngo a b (1)\nrest  (0)\n[t=1s] Plan length: 2 step(s).\n"
        "[t=2s] Actual search time: 0s\nfly b (1)\n[t=2s] Plan length: 1 step(s).\n",
        [["(go a b)", "(rest)"], ["(fly b)"]],
    ),
    "bare": ("(go a)\n; half way\n(go b)\n; cost = 2\n(fly b)", [["(go a)", "(go b)"], ["(fly b)"]]),
    "restart": ("0: (go a)\n1: (go b)\n0: (fly b)\n", [["0: (go a)", "1: (go b)"], ["0: (fly b)"]]),
    "unsorted": ("0: (a)\n5: (b)\n2: (c)\n", [["0: (a)", "5: (b)", "2: (c)"]]),
    "interrupted": ("0: (go a)\nwarning: slow\n1: (go b)\n", [["0: (go a)", "1: (go b)"]]),
    "crlf": ("0: (go a)\r\n1: (go b)\r\n", [["0: (go a)", "1: (go b)"]]),
    "tfd, agent by agent": (
        "Rescheduled Plan:\n0.1: (a) [1]\n2: (b) [1]\n0.1: (c) [1]\n2: (d) [1]\nSolution with original makespan 3\n",
        [["0.1: (a) [1]", "2: (b) [1]", "0.1: (c) [1]", "2: (d) [1]"]],
    ),
    "falling back, unannounced": (
        "Searching...\n0: (a) [1]\n2: (b) [1]\n0: (c) [1]\n",
        [["0: (a) [1]", "2: (b) [1]", "0: (c) [1]"]],
    ),
    "printed twice": ("Plan:\n" + "0: (a) [1]\n2: (b) [1]\n" * 2, [["0: (a) [1]", "2: (b) [1]"]] * 2),
    "popf": ("b (1.000 | 7.001);;;; Solution Found\n; Time 0.00\n0.000: (go a)  [1.000]\n", [["0: (go a) [1]"]]),
    "madagascar": (
        "Horizon 5: 300 variables\n0 UNSAT (0 decisions 0 conflicts)\nPLAN FOUND: 5 steps\nSTEP 0.0: go(a,b) rest()\n"
        "STEP 0.1: go(c)\nSTEP 1: go(d)\n4 actions in the plan.\n# statistics in seconds\n",
        [["(go a b)", "(rest)", "(go c)", "(go d)"]],
    ),
    "k*": (
        "Plan 1, of cost 2\n1. (go a)\n2. (go b)\n\nPlan 2, of cost 3\n1. (fly b)\n\n",
        [["(go a)", "(go b)"], ["(fly b)"]],
    ),
    "remarks": ("Searching...\n(12 states)\n(go a)\n(time: 3 s)\n(cost = 1)\n", [["(go a)"]]),
    "coloured": ("\x1b[32mPlan:\x1b[0m\n\x1b[1m(go a)\x1b[0m\n", [["(go a)"]]),
    "popf, nothing to do": ("Initial heuristic = 0\n;;;; Solution Found\n; Cost: 0.000\n; Time 0.00\n", [[]]),
    "tfd, nothing to do": ("Found new plan:\nRescheduled Plan:\nSolution with original makespan 0 found\n", [[]]),
    "madagascar, nothing to do": ("PLAN FOUND: 0 steps\n0 actions in the plan.\n", [[]]),
    "k*, nothing to do": ("Plan 1, of cost 0\n\n", [[]]),
    "fast downward, nothing to do": ("Solution found!\n[t=1s] Plan length: 0 step(s).\n", [[]]),
    "killed below the heading": ("Searching...\n;;;; Solution Found\n; States evaluated: 3\n", []),
    "plan written elsewhere": ("PLAN FOUND: 5 steps\n4 actions in the plan.\n", []),
    "hierarchical": ("Found it.\n==>\n1 go a\nroot 0\n0 reach a -> walk 1\nTook 1 s\n", [["(go a)"]]),
    "noise": ("12:30:01 started\n3: expanding nodes\n(12 states)\nsolving (go a)\n(go a) is bad\n1: DONE\n(G)\n", []),
}


@pytest.mark.parametrize("planner", OUTPUTS)
def test_plans_are_found_in_output(planner):
    output, expected = OUTPUTS[planner]
    assert [lines(text) for text, _ in plans_in_output(output)] == expected


@pytest.mark.parametrize("plan", ["0: (go a) [1]", "(go a)", "step 0: GO A", "go a (1)"])
def test_the_offset_is_where_the_plan_ends(plan):
    output = f"searching\n{plan}\nPlan length: 1 step(s).\n"
    [(_, end)] = plans_in_output(output)
    assert output[:end] == f"searching\n{plan}"


# Text that opens with a step is a plan file, and is read strictly.
LOGS = [name for name, (text, plans) in OUTPUTS.items() if plans and text[0] not in "(0"]


@pytest.mark.parametrize("planner", LOGS)
def test_output_in_a_plan_file_is_its_last_plan(planner):
    output, expected = OUTPUTS[planner]
    assert lines(output) == expected[-1]


def test_plans_with_only_comments_between_them_are_not_joined():
    assert lines("; Plan found with metric 2\n0: (a)\n1: (b)\n;;;; Solution Found\n0: (c)\n") == ["0: (c)"]


DAMAGED = {
    "cut": ("Searching...\n0: (go a) [1]\n1: (go b\n2: (go c) [1]\n", 3),
    "first": ("Searching...\n0: (go a [1]\n1: (go b) [1]\n", 2),
    "last": ("Searching...\n0: (go a) [1]\n1: (go b) [\n", 3),
    "only": ("Found Plan:\n0: (go a\n", 2),
    "lost stamp": ("Searching...\n0: (go a)\n(go b)\n2: (go c)\n", 3),
    "lost colon": ("Searching...\n0: (go a) [1]\n1: (go b) [1]\n2.5 (go c) [1]\n", 4),
    "garbled stamp": ("Searching...\n0: (go a)\n1: (go b)\n2,x: (go c)\n3: (go d)\n", 4),
    "lost opening": ("Plan:\n(go a)\ngo b)\n(go c)\n", 3),
    "unstamped": ("Searching...\n(go a)\n(go b\n", 3),
    "numbered": ("Plan 1:\n1. (go a)\n2. (go b\n3. (go c)\n", 3),
    "numbered, with no brackets": ("Plan 1:\n1. (go a)\n2. go b\n3. (go c)\n", 3),
    "ff": ("Parsing\nff: found legal plan\nstep 0: GO A\n     1:\n     2: GO C\n", 4),
    "madagascar": ("PLAN FOUND: 2 steps\nSTEP 0: go(a)\nSTEP 1: go(b) go(c\n", 3),
    "fast downward": ("Solution found!\ngo a (1)\ngo b (\ngo c (1)\nPlan length: 3 step(s).\n", 3),
    "hierarchical": ("Found it.\n==>\n1 go a\ngo b\nroot 0\n0 reach a -> walk 1\n<==\n", 4),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_damaged_step_in_output_is_never_skipped(case):
    output, line = DAMAGED[case]
    [(plan, _)] = plans_in_output(output)
    with pytest.raises(PddlError, match="expected"):
        read_plan(plan)
    with pytest.raises(PddlError, match=f"^log:{line}: expected"):
        read_plan(output, "log")


@pytest.mark.parametrize(
    "text", ["go a\n(go b)\n", "Searching...\n(go a)\ngo b\n(go c)\n", "(go a)\nNote: x\n0: (go b)"]
)
def test_a_damaged_plan_file_does_not_pass_for_output(text):
    with pytest.raises(PddlError, match="expected a step"):
        read_plan(text)


@pytest.mark.parametrize(
    ("text", "end"),
    [
        ("0: (go a)\n7.5: @PlanEND \n", Fraction(15, 2)),
        ("0: -----waiting---- [1.0]\n1.0: (go a)\n1.0: -----waiting---- [30.0]\n", 30),
        ("Grounding..\nFound Plan:\n0: (go a)\n0: -----waiting---- [4.0]\n\nPlan-Length:5\n", 4),
        ("0: (go a)\n0: (-----waiting----) [4]\n3: (@planend)", 4),
        ("0: (go a)\n", None),
    ],
)
def test_waiting_is_no_step_but_sets_the_end(text, end):
    plan = read_plan(text)
    assert [step.call for step in plan.steps] == ["(go a)"]
    assert plan.end == end


HIERARCHICAL = "==>\n1 go a b\nroot 0\n0 reach b -> walk 1 2\n2 idle -> nothing\n<=="


@pytest.mark.parametrize(
    "text",
    [
        HIERARCHICAL,
        HIERARCHICAL.removesuffix("<=="),
        "; mine\r\n" + HIERARCHICAL.upper().replace("\n", "\r\n"),
        HIERARCHICAL.replace("go a b", "(go a b)").replace("reach b", "reach[b]"),
        f"Solved.\n{HIERARCHICAL}\n3 seconds\n",
    ],
)
def test_a_hierarchical_plan_keeps_its_decomposition(text):
    assert normal_plan(text) == (HIERARCHICAL.splitlines(), 1)


PIECES = [text for text, _ in (*OUTPUTS.values(), *DAMAGED.values())] + [HIERARCHICAL, "3: @PlanEND"]
PIECES += [line for text in PIECES for line in text.splitlines()]


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | st.text("(): \n\r0.1[];a,=>-", max_size=10), max_size=5).map("\n".join))
def test_any_text_is_refused_or_stored_so_that_it_reads_back_the_same(output):
    for text in [output, *(plan for plan, _ in plans_in_output(output))]:
        try:
            plan = read_plan(text)
        except PddlError:
            continue
        assert read_plan("\n".join(normal_plan(text).lines)) == plan


@pytest.mark.parametrize(
    "piece", ["==>\n", "; ==>\n", "==>\n1 a\n", "(a\n", "a ", "STEP 0: a(b) ", "1. (a)\n", "Plan:\n", "1: a\nx\n"]
)
def test_long_repeats_do_not_stall_the_reader(piece):
    """A quadratic pattern would take many minutes here."""
    output = piece * 30_000 + "\nPlan:\n0: (go a)\n"
    assert plans_in_output(output)


@pytest.mark.parametrize(
    "line", ["{n}.5: (go a b) [2]", "{n}: (go a b)", "(go a b)", "{n}. (go a b)", "STEP {n}: go(a,b)"]
)
@pytest.mark.parametrize("victim", range(3))
def test_losing_any_one_character_never_makes_a_step_vanish(line, victim):
    steps = [line.format(n=n) for n in (1, 2, 3)]
    for place in range(len(steps[victim])):
        damaged = steps.copy()
        damaged[victim] = steps[victim][:place] + steps[victim][place + 1 :]
        output = "\n".join(["Searching...", "Found Plan:", *damaged, "Done."])
        try:
            found = sum(len(parse_plan(text)) for text, _ in plans_in_output(output))
        except PddlError:
            continue
        assert found == 3, output


@pytest.mark.parametrize(
    "output",
    [
        "Searching...\n0: (go a) [1]\nlow memory1: (go b) [1]\n2: (go c) [1]\n",
        "Searching...\nsearch done 0.000: (go a) [1]\n1.000: (go b) [1]\n",
        "Searching...\n0: (go a)\n1: (go b)\nlow memory2: (go c)\n",
        "Searching...\n0: (go a) [1]\n1: (go b) [1]\n(go c) [1]\n",
        "ff: found legal plan as follows\n\nstep    0: GO A\n        1 GO B\n        2: GO C\n",
        "Solution found!\ngo a (1)\nPlan length: 1 step(s).\nSolution found!\ngo b (1\nPlan length: 1 step(s).\n",
    ],
)
def test_a_step_that_other_output_has_damaged_is_not_skipped(output):
    last_plan, _ = plans_in_output(output)[-1]
    with pytest.raises(PddlError):
        read_plan(last_plan)
    with pytest.raises(PddlError):
        read_plan(output)


@pytest.mark.parametrize("before", ["Plan: ", "10%\r100%\r"])
def test_a_first_step_may_share_its_line_with_a_heading_or_a_progress_bar(before):
    (found,) = plans_in_output(f"{before}(go a)\n(go b)\n")
    assert lines(found[0]) == ["(go a)", "(go b)"]


def test_a_numbered_fact_above_a_plan_is_no_step():
    assert lines("Searching...\nGoal 3: (at a b)\n0: (go a)\n") == ["0: (go a)"]
