"""Random decompositions, against a judge that tries everything, and damaged copies of valid ones."""

import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations, count, permutations, product

import pytest

from pytest_plannerbench.pddl import parse_domain, parse_problem
from pytest_plannerbench.validation.judge import judge_plan

ACTIONS = "(:action on :effect (lit)) (:action off :effect (not (lit))) (:action nod)"
PRECONDITIONS = {None: "()", True: "(lit)", False: "(not (lit))"}


@dataclass
class Node:
    id: int
    name: str
    # The rest is for compound tasks, each of which has a method of its own.
    wants_light: bool | None = None
    declared: list = field(default_factory=list)
    order: list = field(default_factory=list)
    listed: list = field(default_factory=list)

    @property
    def is_step(self):
        return self.name != "job"

    def all(self):
        return [self, *(node for child in self.listed for node in child.all())]


def random_tree(rng, ids, depth):
    node = Node(next(ids), "job", rng.choice([None, True, False]))
    for _ in range(rng.randint(2, 4) if depth == 0 else rng.randint(0, 2)):
        if depth < 2 and rng.random() < 0.5:
            node.listed.append(random_tree(rng, ids, depth + 1))
        else:
            node.listed.append(Node(next(ids), rng.choice(["on", "off", "on", "nod"])))
    node.declared = [child.name for child in node.listed]
    node.order = [pair for pair in combinations(range(len(node.listed)), 2) if rng.random() < 0.4]
    return node


def random_plan(rng):
    """A small tree and its steps. Either is sometimes shuffled."""
    while True:
        top = random_tree(rng, count(), 0)
        steps = [node for node in top.all() if node.is_step]
        if len(steps) <= 4 and len(top.all()) - len(steps) <= 4:
            break
    if rng.random() < 0.4:
        rng.shuffle(steps)
    if rng.random() < 0.4:
        rng.shuffle(top.listed)
    return top, steps


def judge(top, lines):
    methods = []
    for node in top.all():
        if not node.is_step:
            tasks = " ".join(f"(t{slot} ({name}))" for slot, name in enumerate(node.declared))
            order = " ".join(f"(< t{earlier} t{later})" for earlier, later in node.order)
            methods.append(
                f"(:method m{node.id} :task (job) :precondition {PRECONDITIONS[node.wants_light]}"
                f" :subtasks (and {tasks}) :ordering (and {order}))"
            )
    domain = parse_domain(f"(define (domain d) (:predicates (lit)) (:task job) {' '.join(methods)} {ACTIONS})")
    problem = parse_problem("(define (problem p) (:domain d) (:htn :subtasks (job)) (:init))", domain)
    return judge_plan(domain, problem, "\n".join(["==>", *lines]))


def plan_lines(top, steps):
    lines = [f"{step.id} {step.name}" for step in steps] + [f"root {top.id}"]
    for node in top.all():
        if not node.is_step:
            lines.append(f"{node.id} job -> m{node.id} {' '.join(str(child.id) for child in node.listed)}")
    return lines


def is_solution(top, steps):
    """Tries every state for every precondition. Step i happens at time 2i + 1, and the state before it is at 2i."""
    light = [False]
    for step in steps:
        light.append({"on": True, "off": False, "nod": light[-1]}[step.name])
    tasks = [node for node in top.all() if not node.is_step]
    choices = [[2 * i for i, lit in enumerate(light) if task.wants_light in (None, lit)] for task in tasks]
    for chosen in product(*choices):
        time = {step.id: 2 * i + 1 for i, step in enumerate(steps)}
        time |= {task.id: moment for task, moment in zip(tasks, chosen, strict=True)}
        if all(method_holds(task, time) for task in tasks):
            return True
    return False


def method_holds(task, time):
    if any(time[node.id] < time[task.id] for node in task.all()):
        return False
    times = [[time[node.id] for node in child.all()] for child in task.listed]
    for place in permutations(range(len(task.listed))):
        names_agree = [task.listed[index].name for index in place] == task.declared
        pairs = [(place[earlier], place[later]) for earlier, later in task.order]
        if names_agree and all(a < b and max(times[a]) <= min(times[b]) for a, b in pairs):
            return True
    return False


@pytest.mark.parametrize("seed", range(4))
def test_the_verdict_is_that_of_trying_everything(seed):
    rng = random.Random(seed)
    verdicts = Counter()
    for _ in range(400):
        top, steps = random_plan(rng)
        verdict = judge(top, plan_lines(top, steps))
        assert verdict.valid is is_solution(top, steps), (top, steps, verdict.reason)
        verdicts[verdict.valid] += 1
    assert min(verdicts[True], verdicts[False]) > 80


def damaged_copies(lines):
    """Each copy lacks a line, has one twice, or has a subtask too few or too many."""
    for index, line in enumerate(lines):
        before = lines[:index]
        after = lines[index + 1 :]
        if not line.startswith("root"):
            yield before + after
        yield [*before, line, line, *after]
        if "->" in line and line.split()[-1].isdigit():
            yield [*before, line.rsplit(" ", 1)[0], *after]
            yield [*before, f"{line} {line.split()[-1]}", *after]
    yield ["99 nod", *lines]


def test_every_damaged_copy_of_a_valid_plan_is_invalid():
    rng = random.Random(0)
    plans = [random_plan(rng) for _ in range(150)]
    solutions = [plan for plan in plans if is_solution(*plan)]
    assert len(solutions) > 30
    for top, steps in solutions:
        for lines in damaged_copies(plan_lines(top, steps)):
            assert judge(top, lines).valid is False, lines
