"""From a real run to its mark, through the kit's evaluate and reduce."""

import pytest
from bench import DOMAIN, PROBLEM


@pytest.mark.parametrize(
    ("question", "script", "share", "told"),
    [
        ("cost", "write()", 1, "cost 2 (validated)"),
        ("cost", "write(LONG); print('Cost 2')", 0.5, "cost 4 (validated)"),
        ("cost", "write(LONG, '.1'); write(GOOD, '.2'); write(LONG + ';', '.3')", 1, "SOLVED"),
        ("cost", "write(GOOD, '.1'); write('(go hall attic)', '.2')", 0, "plan 2 of 2 is invalid"),
        ("cost", "write('(go hall study)\\n(go hall attic)')", 0, "step 2, (go hall attic)"),
        ("cost", "write('')", 0, "the goal is not met"),
        ("cost", "print('Cost 2')", 0, "it ended without a plan"),
        ("cost", "write(); sys.exit(3)", 1, "SOLVED"),
        ("expansions", "write(); print('Expanded 200')", 0.25, "expansions 200 (self-reported)"),
        ("expansions", "write(); print('Expanded 5')", 1, "SOLVED"),
        ("expansions", "write(); print('Expanded 4')", 0, "IMPLAUSIBLE"),
        ("expansions", "print('Expanded 50')", 0, "without a plan"),
        ("expansions", "write()", 0, "UNREPORTED"),
        ("expansions", "write(); sys.exit(3)", 0, "'expansions' (it crashed with exit code 3)"),
        ("score", "write('(go hall attic)'); print('Score 80')", 0, "INVALID"),
        ("bare-cost", "print('Cost 8')", 0.25, "cost 8 (self-reported)"),
        ("bare-cost", "print('Cost 1')", 0, "IMPLAUSIBLE"),
        ("bare-expansions", "print('Expanded 0')", 0, "IMPLAUSIBLE"),
        ("bare-expansions", "print('Expanded 50'); 1 / 0", 0, "crashed"),
        ("bare-score", "print('Score 1\\nScore 20.0')", 0.25, "score 20 (self-reported)"),
        ("bare-score", "print('Score 1e200')", 1, "REPORTED"),
        ("bare-score", "print('Score -500.0')", 0, "earns nothing"),
        ("bare-score", "print('Score nan')", 0, "no finite number"),
        ("bare-score", "print('Score inf')", 0, "no finite number"),
        ("bare-score", "print('Score 1e999')", 0, "no finite number"),
    ],
)
def test_a_case_earns_its_share(course, question, script, share, told):
    assert course.mark(question, script) == share
    assert told in course.printed


@pytest.mark.parametrize("script", ["sys.exit(1)", "sys.exit(124)", "sys.exit(-1)", "os.kill(os.getpid(), 9)"])
def test_a_crash_is_neither_a_timeout_nor_the_organisers_problem(course, script):
    assert course.mark("cost", script) == 0
    assert "ERROR" in course.printed
    assert "crashed" in course.printed
    assert "time" not in course.printed.lower()


def test_the_limits_hold(course):
    course.case("bare-score").update(timelimit="300ms")
    assert course.mark("bare-score", "print('Score 80', flush=True); time.sleep(30)") == 0
    assert "TIMEOUT" in course.printed
    course.config["questions"]["cost"].update(memorylimit="50MB")
    assert course.mark("cost", "held = fill(150); time.sleep(20)") == 0
    assert "MEMOUT" in course.printed


def test_a_plan_that_was_cut_short_spoils_nothing(course):
    assert course.mark("cost", "write(LONG, '.1'); write('(go hall study)', '.2'); os.abort()") == 0.5


def test_the_harness_may_declare_a_failure(course):
    course.config["planner"]["messages"] = {"agent crashed": "ERROR"}
    assert course.mark("bare-score", "print('Score 80\\nagent crashed')") == 0


@pytest.mark.parametrize(
    ("keys", "script"),
    [
        ({"plan-files": ["out*"]}, "open('out.1', 'w').write(GOOD)"),
        ({"plan-from": "stdout"}, "print(GOOD.replace('\\n', '\\nthinking\\n'))"),
    ],
)
def test_plans_may_come_from_elsewhere(course, keys, script):
    course.config["questions"]["cost"]["planner"] = keys
    assert course.mark("cost", script) == 1


def test_reduce_believes_nothing_but_the_plan_text(course):
    result = course.evaluate("cost", "write(LONG)")
    assert course.reduce("cost", result | {"cost": 2, "status": "SOLVED"}) == 0.5
    assert course.reduce("cost", result | {"plan": "(go hall attic)"}) == 0
    assert course.reduce("cost", {"cost": 2, "status": "SOLVED"}) == 0


def test_a_valid_plan_may_beat_the_benchmark_and_so_refute_an_optimal_one(course):
    course.references["cost"]["one"] = {"benchmark": 3}
    assert course.mark("cost", "write()") == 1
    assert "contradiction" not in course.printed
    course.references["cost"]["one"]["optimal"] = True
    assert course.mark("cost", "write()") == 1
    assert "contradiction: the reference of cost:one is wrong" in course.printed


def test_a_maximised_metric_counts_upwards(course):
    domain = DOMAIN.replace("(:action", "(:functions (seen)) (:action")
    course.bench.domain.write_text(domain.replace("(in ?b))", "(in ?b) (increase (seen) 1))"))
    problem = PROBLEM.replace("(:init", "(:init (= (seen) 0)")
    course.bench.problem.write_text(problem.replace("(in attic))", "(in attic)) (:metric maximize (seen))"))
    course.references["cost"]["one"] = {"benchmark": 4}
    assert [course.mark("cost", script) for script in ("write()", "write(LONG)")] == [0.5, 1]


def test_weights_multiply(course):
    course.config["questions"]["cost"]["weight"] = 3
    course.case("cost")["weight"] = 2
    assert course.mark("cost", "write(LONG)") == 3


def test_a_dead_or_damaged_result_loses_no_other(course):
    cases = course.ask("plan")
    damaged = [{}, None, "lost", {"cost": True}, {"expansions": float("nan"), "runtime": 10**400}]
    row = course.ask("reduce", cases=cases, results=[*damaged, {"score": 40, "runtime": 7}])
    zeros = {f"score_{question}": 0 for question in course.config["questions"]}
    assert row == zeros | {"total": 0.5, "runtime": 7, "score_bare-score": 0.5}
    assert course.ask("reduce", cases=[], results=[]) == zeros | {"total": 0, "runtime": 0}


def test_a_hierarchical_task_is_marked_by_its_decomposition(course):
    domain = """(define (domain d) (:requirements :hierarchy) (:predicates (done)) (:task job :parameters ())
                (:method twice :parameters () :task (job) :ordered-subtasks (and (work) (work)))
                (:action work :parameters () :effect (done)))"""
    course.write("job/domain.hddl", domain)
    course.write("job/p.hddl", "(define (problem p) (:domain d) (:htn :subtasks (job)) (:init))")
    course.case("cost").update(domain="job/domain.hddl", problem="job/p.hddl")
    assert course.mark("cost", r"write('==>\n0 work\n1 work\nroot 2\n2 job -> twice 0 1\n<==')") == 1
    assert course.mark("cost", r"write('==>\n0 work\nroot 2\n2 job -> twice 0\n<==')") == 0
