"""What happens at an instant, and what is left undecided."""

import pytest

RISE = "(:process rise :effect (increase (x) (* #t 1)))"
FILL = """
(:durative-action fill :duration (>= ?duration 0) :condition (over all {}) :effect (increase (x) (* #t 1)))
(:action reset :effect (assign (x) 0))
"""
FROM_ZERO = "(:init (= (x) 0)) (:goal (and))"


@pytest.mark.parametrize(
    ("invariant", "plan", "valid"),
    [
        ("(and (> (x) 0) (< (x) 5))", "0: (fill) [5]", True),
        ("(<= (x) 5)", "0: (fill) [5.000001]", False),
        ("(< (x) 5)", "0: (fill) [8] 5: (reset)", False),
        ("(<= (x) 5)", "0: (fill) [8] 5: (reset)", True),
        ("(<= (x) 5)", "0: (fill) [3] 1: (fill) [3]", False),
        ("(or (<= (x) 2) (> (x) 2))", "0: (fill) [5]", True),
        ("(not (= (x) 2))", "0: (fill) [5]", False),
        ("(< (x) ?duration)", "0: (fill) [5]", True),
        ("(> (unset) 0)", "0: (fill) [5]", False),
    ],
)
def test_an_invariant_holds_on_the_open_interval(judge, invariant, plan, valid):
    assert judge(FILL.format(invariant), FROM_ZERO, plan).valid is valid


def test_the_reason_gives_the_crossing_and_the_values_there(judge):
    verdict = judge(FILL.format("(<= (* (x) (x)) 2)"), FROM_ZERO, "1: (fill) [5]")
    assert verdict.cause == "invariant"
    assert verdict.reason == (
        "step 1 at time 1, (fill): its over-all condition (<= (* (x) (x)) 2) is false just after time 2.414213562, "
        "with (x) = 1.4142136"
    )


@pytest.mark.parametrize(
    ("symbol", "until", "fired"), [(">=", 5, True), (">", 5, False), (">", 6, True), ("=", 6, True)]
)
def test_an_event_fires_at_the_crossing(wait, symbol, until, fired):
    event = f"(:event ring :precondition (and (not (rung)) ({symbol} (x) 5)) :effect (and (rung) (assign (at) (x))))"
    assert wait(RISE + event, until, goal="(and (rung) (= (at) 5))", x=0).valid is fired


def test_events_cascade_within_an_instant(judge):
    domain = """(:event topple :parameters (?a ?b) :precondition (and (down ?a) (next ?a ?b) (not (down ?b)))
                  :effect (and (down ?b) (increase (fallen) 1)))
                (:action push :parameters (?a) :effect (down ?a))
                (:action count :precondition (= (fallen) 3))"""
    problem = "(:objects a b c d) (:init (next a b) (next b c) (next b d) (= (fallen) 0)) (:goal (and))"
    assert judge(domain, problem, "0: (push a) 0: (count)").valid
    assert not judge(domain, problem, "0: (count) 0: (push a)").valid


def test_steps_of_one_stamp_are_ordered_only_beside_processes_or_events(judge):
    steps = "(:action a :effect (p)) (:action b :precondition (p))"
    assert judge(steps + RISE, FROM_ZERO, "1: (a) 1: (b)").valid
    assert not judge(steps + FILL.format("(and)"), FROM_ZERO, "1: (a) 1: (b)").valid


def test_an_instantaneous_step_still_clashes_with_a_durative_one(judge):
    domain = RISE + "(:action a) (:action b :effect (not (p))) (:durative-action c :condition (at start (p)))"
    verdict = judge(domain, "(:init (p) (= (x) 0)) (:goal (and))", "1: (a) 1: (b) 1: (c) [1]")
    assert verdict.cause == "interference"


@pytest.mark.parametrize(
    ("plan", "end"),
    [("2: (a)", 2), ("2: (a)\n7: @PlanEND", 7), ("2: (a)\n1: @PlanEND", 2), ("2: (a)\n2: -----waiting---- [4]", 4)],
)
def test_the_plan_ends_at_its_last_step_or_wait(judge, plan, end):
    verdict = judge(
        RISE + "(:action a)", f"(:init (= (x) 0) (at 9 (late))) (:goal (and (= (x) {end}) (not (late))))", plan
    )
    assert verdict.makespan == end


def test_listed_events_are_not_steps_and_prove_nothing(judge):
    domain = RISE + "(:event ring :precondition (and (not (rung)) (>= (x) 5)) :effect (rung))"
    problem = "(:init (= (x) 0)) (:goal (rung))"
    assert judge(domain, problem, "5: (ring)\n5: @PlanEND").valid
    assert judge(domain, problem, "4: (ring)\n4: @PlanEND").cause == "goal"


def test_a_clock_stays_exact_through_irrational_crossings(wait):
    event = "(:event ring :precondition (and (not (rung)) (>= (* (x) (x)) 2)) :effect (and (rung) (assign (y) (x))))"
    assert wait(RISE + event, 7, goal="(and (= (x) 7) (= (* (y) (y)) 2))", x=0).valid


def test_a_process_stops_at_a_closed_bound(wait):
    drain = "(:process drain :precondition (>= (x) 0) :effect (decrease (x) (* #t 3)))"
    assert wait(drain, 9, goal="(= (x) 0)", x=1).valid


def test_a_system_at_rest_stays_exact(wait):
    drag = "(:process drag :effect (and (decrease (v) (* #t (v) (v))) (increase (d) (* #t (v)))))"
    assert wait(drag, 9, goal="(and (= (v) 0) (= (d) 2))", v=0, d=2).valid


def test_conditional_and_quantified_rates_add_up(judge):
    domain = "(:process feed :effect (forall (?p) (when (and (open ?p) (< (x) 9)) (increase (x) (* (size ?p) #t)))))"
    init = "(:objects a b c) (:init (open a) (open b) (= (size a) 1) (= (size b) 2) (= (x) 0))"
    assert judge(domain, f"{init} (:goal (= (x) 6))", "2: @PlanEND").valid
    assert judge(domain, f"{init} (:goal (= (x) 9))", "5: @PlanEND").valid


def test_a_rule_may_read_what_changes_continuously(wait):
    domain = RISE + "(:derived (high) (> (x) 3)) (:process count :precondition (high) :effect (increase (y) #t))"
    assert wait(domain, 5, goal="(and (high) (= (y) 2))", x=0, y=0).valid


@pytest.mark.parametrize(
    "constraint",
    ["(:constraint gap :parameters () :condition (or (< (x) 2) (> (x) 3)))", "(:constraints (always (not (= (x) 2))))"],
)
def test_a_constraint_holds_between_the_steps(wait, constraint):
    assert wait(RISE + constraint, 1, x=0).valid
    assert wait(RISE + constraint, 5, x=0).cause == "constraint"


def test_a_discrete_constraint_sees_the_time_of_an_event(wait):
    domain = RISE + "(:event ring :precondition (and (not (rung)) (>= (x) 5)) :effect (rung))"
    assert wait(domain + "(:constraints (within 5 (rung)))", 9, x=0).valid
    assert not wait(domain + "(:constraints (within 4.9 (rung)))", 9, x=0).valid


def test_a_process_whose_condition_has_no_value_is_off(wait):
    assert wait("(:process p :precondition (< (unset) 1) :effect (increase (x) #t))", 3, goal="(= (x) 0)", x=0).valid


def test_a_fluent_without_a_value_may_be_changed_while_nothing_reads_it(wait):
    assert wait(RISE, 3).valid


@pytest.mark.parametrize(
    ("domain", "named"),
    [
        (
            "(:process fall :effect (and (increase (x) (* #t (v))) (decrease (v) (* #t 10))))"
            "(:event hit :precondition (and (<= (x) 0) (< (v) 0)) :effect (assign (v) (* -0.6 (v))))",
            "Zeno",
        ),
        (
            "(:process fall :effect (and (increase (x) (* #t (v))) (decrease (v) (* #t (+ 10 (v))))))"
            "(:event hit :precondition (and (<= (x) 0) (< (v) 0)) :effect (assign (v) (* -0.5 (v))))",
            "Zeno",
        ),
        (RISE + "(:process drop :precondition (>= (x) 2) :effect (decrease (x) (* #t 3)))", "sliding mode at time 1"),
        (RISE + "(:process drop :precondition (> (x) 2) :effect (decrease (x) (* #t (x))))", "sliding mode at time 1"),
        ("(:process burn :effect (increase (x) (* #t (x) (x))))", "blow-up near time 1"),
        ("(:process dry :effect (decrease (x) (* #t (/ 1 (x)))))", "blow-up near time 0.5"),
        ("(:event a :precondition (not (p)) :effect (p)) (:event b :precondition (not (p)) :effect (p))", "racing"),
        ("(:event a :precondition (not (p)) :effect (p)) (:event b :precondition (p) :effect (not (p)))", "event loop"),
        ("(:event a :precondition (> (x) 0) :effect (p))", "does not make its own precondition false"),
        ("(:process p :effect (increase (x) (* #t (unset))))", "reads (unset), which is undefined"),
        ("(:process p :effect (increase (y) #t)) (:event e :precondition (> (y) 1) :effect (p))", "has no value"),
        ("(:event e :precondition (not (= (unset) 1)) :effect (assign (unset) 1))", "Planners disagree"),
        (RISE + "(:constraints (sometime (> (x) 3)))", "other than always"),
    ],
)
def test_what_has_no_clear_meaning_is_named(wait, domain, named):
    verdict = wait(domain, 9, x=1, v=0)
    assert verdict.valid is None
    assert named in verdict.reason


@pytest.mark.parametrize(("bounce", "named"), [(0.1, "Zeno"), (0.3, "Zeno"), (0, "event loop")])
def test_bounces_that_get_finer_than_floats_are_no_event_loop(wait, bounce, named):
    domain = (
        "(:process fall :effect (and (increase (x) (* #t (v))) (decrease (v) (* #t (+ 10 (v))))))"
        f"(:event hit :precondition (and (<= (x) 0) (< (v) 0)) :effect (assign (v) (* -{bounce} (v))))"
    )
    verdict = wait(domain, 9, x=1, v=0)
    assert verdict.valid is None
    assert named in verdict.reason


def test_an_event_that_stays_enabled_does_not_hide_a_failure(wait):
    assert (
        wait(RISE + "(:event e :precondition (> (x) 2) :effect (burst))", 9, goal="(not (burst))", x=0).valid is False
    )


CIRCLE = "(:process turn :effect (and (increase (x) (* #t (v))) (decrease (v) (* #t (x)))))"
RADIUS = "(+ (* (x) (x)) (* (v) (v)))"


@pytest.mark.parametrize(
    ("more", "goal"),
    [
        ("", f"(= {RADIUS} 1)"),
        ("", f"(not (= {RADIUS} 1))"),
        ("", f"(and (<= {RADIUS} 1) (>= {RADIUS} 1))"),
        ("(:constraint top :parameters () :condition (< (x) 1))", "(and)"),
        ("(:event top :precondition (and (not (p)) (>= (x) 1)) :effect (p))", "(p)"),
    ],
)
def test_a_tie_in_integrated_values_is_not_decided(wait, more, goal):
    verdict = wait(CIRCLE + more, 3, goal=goal, x=0, v=1)
    assert verdict.valid is None
    assert "numerical error" in verdict.reason


def test_an_asymptote_is_not_taken_for_a_crossing(wait):
    domain = "(:process near :effect (increase (x) (* #t (- 1 (x)))))"
    assert wait(domain, 10, goal="(< (x) 1)", x=0).valid
    assert wait(domain, 100, goal="(>= (x) 1)", x=0).valid is None


def test_a_decay_does_not_end_in_doubt_where_the_rest_is_clear(wait):
    domain = "(:process decay :precondition (> (x) 0) :effect (decrease (x) (* #t (x))))"
    assert wait(domain, 100, goal="(< (x) 0.001)", x=1).valid


@pytest.mark.parametrize("until", [100, 100_000])
def test_a_value_that_fades_is_not_taken_for_zero(wait, until):
    decay = "(:process decay :effect (decrease (x) (* #t (x))))"
    event = "(:event gone :precondition (and (not (p)) (<= (x) 0)) :effect (p))"
    assert wait(decay + event, until, goal="(p)", x=1).valid is not True
    assert wait(decay, until, goal="(> (x) 0)", x=1).valid is not False


def test_chaos_is_not_decided(wait):
    lorenz = """(:process air :effect (and (increase (x) (* #t 10 (- (y) (x))))
      (increase (y) (* #t (- (* (x) (- 28 (z))) (y)))) (increase (z) (* #t (- (* (x) (y)) (* 2.667 (z)))))))"""
    assert wait(lorenz, 1, metric="(x)", x=1, y=1, z=20).valid
    assert wait(lorenz, 25, goal="(> (z) 0)", x=1, y=1, z=20).valid is None


@pytest.mark.parametrize(
    ("goal", "valid"),
    [
        ("(= (^ (x) 3) 8)", True),
        ("(= (sqrt (* 2 (x))) (abs -2))", True),
        ("(< 0.909 (sin (x)))", True),
        ("(> (log (- (x))) 0)", False),
        ("(= (exp (log (x))) 2)", None),
    ],
)
def test_functions_need_no_process(judge, goal, valid):
    assert judge("", f"(:init (= (x) 2)) (:goal {goal})", "").valid is valid


GROW = "(:process grow :effect (increase (x) (* #t (x)))) (:action check :precondition (<= (x) 8))"


def test_the_reason_says_when_a_plan_holds_at_its_own_time_step(judge):
    problem = "(:init (= (x) 1)) (:goal (and))"
    assert "holds at time step 1 " in judge(GROW, problem, "3: (check)").reason
    assert "holds at time step 0.1 " in judge(GROW, problem, "2.1: (check)").reason
    assert "time step" not in judge(GROW, problem, "4: (check)").reason
    assert judge(GROW, problem, "3: (check)", time_step=1).valid


def test_in_time_steps_an_event_waits_for_the_end_of_the_step(wait):
    domain = RISE + "(:event ring :precondition (and (not (rung)) (>= (x) 2.5)) :effect (and (rung) (assign (y) (x))))"
    assert wait(domain, 5, metric="(y)", time_step=1, x=0).cost == 3
    assert wait(domain, 5, metric="(y)", x=0).cost == 2.5


def test_too_many_time_steps_are_refused_at_once(wait):
    assert "more than 1,000,000 time steps" in wait(RISE, 5, time_step=1e-9, x=0).reason
