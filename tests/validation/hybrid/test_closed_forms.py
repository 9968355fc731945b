"""The hybrid validator against systems whose solutions are known."""

import math
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pytest_plannerbench.validation.hybrid import polynomials

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=20)


def tenths(low, high):
    return st.integers(int(low * 10), int(high * 10)).map(lambda number: number / 10)


BALL = """
(:process fall :effect (and (increase (h) (* #t (v))) (decrease (v) (* #t 10))))
(:event bounce :precondition (and (<= (h) 0) (< (v) 0)) :effect (assign (v) (* (v) (- (spring)))))
"""


@seeded
@given(tenths(1, 30), tenths(0.5, 1), tenths(0, 12))
def test_a_bouncing_ball(wait, height, spring, time):
    speed = math.sqrt(20 * height)
    left = time + speed / 10
    while left > speed / 5:
        left -= speed / 5
        speed *= spring
        assume(speed > 0.01)
    verdict = wait(BALL, time, metric="(h)", h=height, v=0, spring=spring)
    assert verdict.cost == pytest.approx(speed * left - 5 * left**2, abs=1e-6)


THROW = """
(:durative-action throw :duration (>= ?duration 0) :condition (over all ({} (h) (ceiling)))
  :effect (and (increase (h) (* #t (v))) (decrease (v) (* #t 2))))
"""


@seeded
@given(st.integers(1, 99), st.sampled_from(["<", "<="]), st.sampled_from([-1, 0, 1]))
def test_a_peak_is_compared_exactly(judge, speed, symbol, room):
    ceiling = f"{speed**2 * 25 * 10**28 + room}e-30"
    problem = f"(:init (= (h) 0) (= (v) {speed}) (= (ceiling) {ceiling})) (:goal (and))"
    verdict = judge(THROW.format(symbol), problem, f"0: (throw) [{speed}]")
    assert verdict.valid is (room > 0 or (room == 0 and symbol == "<="))


@seeded
@given(st.lists(st.fractions(-5, 15, max_denominator=50), min_size=1, max_size=6), st.integers(0, 2))
def test_rational_roots_are_found_exactly(roots, repeats):
    polynomial = (3, 0, 1)
    for root in roots + roots[:1] * repeats:
        polynomial = polynomials.multiply(polynomial, (-root, 1))
    assert polynomials.roots(polynomial, 10) == sorted({root for root in roots if 0 < root < 10})


def test_an_irrational_root_has_over_seventy_digits():
    (root,) = polynomials.roots((-2, 0, 0, 1), 10**9)
    assert abs(root**3 - 2) < Fraction(1, 10**70)


@seeded
@given(tenths(0.5, 5), tenths(0.1, 1), tenths(0.1, 10))
def test_a_car_against_quadratic_drag(wait, thrust, drag, time):
    car = """(:process drive :effect (and (increase (v) (* #t (a))) (increase (d) (* #t (v)))))
             (:process drag :precondition (> (v) 0) :effect (decrease (v) (* #t (* (k) (^ (v) 2)))))"""
    distance = math.log(math.cosh(math.sqrt(thrust * drag) * time)) / drag
    assert wait(car, time, metric="(d)", d=0, v=0, a=thrust, k=drag).cost == pytest.approx(distance, rel=1e-7)


ROOM = """
(:process cool :effect (decrease (temp) (* #t (* (k) (- (temp) 10)))))
(:process heat :precondition (on) :effect (increase (temp) (* #t (* (k) 20))))
(:event warm :precondition (and (on) (>= (temp) 22)) :effect (not (on)))
(:event cold :precondition (and (not (on)) (< (temp) 18)) :effect (on))
"""


@seeded
@given(tenths(0.1, 1), tenths(0.1, 6))
def test_a_thermostat_under_newtons_law(wait, k, time):
    half_period = math.log(1.5) / k
    halves, into = divmod(time, half_period)
    decay = 12 * math.exp(-k * into)
    expected = 10 + decay if halves % 2 else 30 - decay
    assert wait(ROOM, time, metric="(temp)", facts="(on)", temp=18, k=k).cost == pytest.approx(expected, rel=1e-7)


SPRING = """
(:process swing :effect (and (increase (x) (* #t (v))) (decrease (v) (* #t (x)))))
(:constraint reach :parameters () :condition (< (x) (most)))
"""


@seeded
@given(st.integers(1, 20), st.sampled_from([0.5, 0.99, 0.99999, 1.00001, 1.01]))
def test_a_spring_that_grazes_a_bound(wait, speed, share):
    verdict = wait(SPRING, 9, x=0, v=speed, most=speed * share)
    assert verdict.valid is (share > 1)
    if share < 1:
        time = float(verdict.reason.split("at time ")[1].split(",")[0])
        assert time == pytest.approx(math.asin(share), abs=1e-6)


@seeded
@given(st.integers(1, 9), st.integers(1, 40), st.sampled_from(["1", "0.5", "0.1"]))
def test_time_steps_are_eulers_method(wait, rate, steps, time_step):
    growth = "(:process grow :effect (increase (x) (* (x) #t (/ (r) 10))))"
    time = float(steps * Fraction(time_step))
    verdict = wait(growth, time, metric="(x)", time_step=float(time_step), x=1, r=rate)
    assert verdict.cost == float((1 + Fraction(time_step) * rate / 10) ** steps)


@pytest.mark.parametrize(
    ("rate", "start", "time", "expected"),
    [
        ("(cos (t))", 0, 50, math.sin(50)),
        ("(/ 1 (+ 1 (t)))", 0, 9, math.log(10)),
        ("(exp (- (x)))", 0, 9, math.log(10)),
        ("(abs (- (t) 1))", 0, 3, 2.5),
        ("(- (^ (x) 0.5))", 4, 2, 1),
        ("(exp (* -100 (^ (- (t) 373) 2)))", 0, 1000, math.sqrt(math.pi) / 10),
        ("(* 100000 (- 3 (x)))", 0, 1000, 3),
    ],
    ids=["cosine", "quotient", "exponential", "kink", "torricelli", "narrow-peak", "stiff"],
)
def test_other_rates_are_integrated(wait, rate, start, time, expected):
    domain = f"(:process run :effect (and (increase (t) #t) (increase (x) (* #t {rate}))))"
    assert wait(domain, time, metric="(x)", t=0, x=start).cost == pytest.approx(expected, rel=1e-7)


def test_a_damped_spring_comes_to_rest(wait):
    spring = "(:process swing :effect (and (increase (x) (* #t (v))) (increase (v) (* #t (- 9 (* 4 (x)) (* 3 (v)))))))"
    assert wait(spring, 100_000, metric="(x)", x=0, v=0).cost == pytest.approx(2.25)


def test_a_tank_empties_by_torricellis_law(wait):
    tank = """(:process drain :precondition (> (x) 0) :effect (decrease (x) (* #t (sqrt (x)))))"""
    alarm = "(:event dry :precondition (and (not (p)) (<= (x) 0)) :effect (p))"
    assert wait(tank + alarm, 4.01, goal="(p)", x=4).valid
    assert wait(tank + alarm, 3.99, goal="(p)", x=4).valid is False


def test_a_condition_that_swings_fast_is_followed(wait):
    domain = """(:process tick :effect (increase (t) #t))
      (:event rise :precondition (and (not (high)) (> (sin (* 10 (t))) 0.999)) :effect (and (high) (increase (n) 1)))
      (:event drop :precondition (and (high) (< (sin (* 10 (t))) 0)) :effect (not (high)))"""
    assert wait(domain, 10, metric="(n)", t=0, n=0).cost == 16


def test_a_ball_in_air_bounces(wait):
    drag = "(:process drag :effect (decrease (v) (* #t (v))))"
    # It lands when 10 (t - 1 + exp(-t)) is the height, here at time 1, and rises again for 0.1.
    speed = 10 * (1 - math.exp(-1))
    height = (speed + 10) * (1 - math.exp(-0.1)) - 1
    assert wait(BALL + drag, 1.1, metric="(h)", h=10 / math.e, v=0, spring=1).cost == pytest.approx(height, rel=1e-7)


def test_two_bodies_meet_and_stay_together(wait):
    domain = """(:process chase :precondition (< (+ (* (x) (x)) (x)) (y)) :effect (increase (x) (* #t (x))))"""
    assert wait(domain, 5, goal="(>= (+ (* (x) (x)) (x)) (y))", metric="(x)", x=1, y=12).cost == pytest.approx(3)
