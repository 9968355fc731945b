"""A small A* for STRIPS with flat types. It looks for a plan with few steps, and ignores action costs.

Usage: astar.py blind|goals|max DOMAIN PROBLEM PLAN
"""

import heapq
import itertools
import re
import sys
from collections import namedtuple
from pathlib import Path

Action = namedtuple("Action", "name needs adds deletes")


def read(path):
    """The sections of a PDDL file, as nested tuples."""
    text = re.sub(";.*", "", Path(path).read_text().lower())
    stack = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        elif token == ")":
            closed = tuple(stack.pop())
            stack[-1].append(closed)
        else:
            stack[-1].append(token)
    return stack[0][0][2:]


def typed(words):
    """The type of each name in a list such as `a b - room`."""
    types = {}
    for names, kind in re.findall(r"(.+?) - (\S+)", " ".join(words)):
        types |= dict.fromkeys(names.split(), kind)
    return types


def literals(formula, binding):
    """The atoms that a conjunction asserts, and those that it denies."""
    asserted = set()
    denied = set()
    for part in formula[1:] if formula[0] == "and" else [formula]:
        if part[0] == "not":
            denied.add(tuple(binding.get(word, word) for word in part[1]))
        elif part[0] != "increase":
            asserted.add(tuple(binding.get(word, word) for word in part))
    return asserted, denied


def ground(domain, objects):
    """Every action, with every choice of objects."""
    for _, name, *parts in (section for section in domain if section[0] == ":action"):
        keys = dict(zip(parts[::2], parts[1::2], strict=True))
        parameters = typed(keys[":parameters"])
        choices = [[thing for thing in objects if objects[thing] == kind] for kind in parameters.values()]
        for arguments in itertools.product(*choices):
            binding = dict(zip(parameters, arguments, strict=True))
            needs, _ = literals(keys[":precondition"], binding)
            yield Action(f"({' '.join([name, *arguments])})", needs, *literals(keys[":effect"], binding))


def layers(state, actions):
    """The growing sets of facts that can be reached if nothing is ever deleted."""
    while True:
        yield state
        reached = state.union(*(action.adds for action in actions if action.needs <= state))
        if reached == state:
            return
        state = reached


def first_layer_with(goal, state, actions):
    """The max heuristic."""
    return next((depth for depth, layer in enumerate(layers(state, actions)) if goal <= layer), float("inf"))


def priority(steps, estimate):
    """States with a lower priority are expanded first, and of equal ones the oldest."""
    return steps + estimate, 0


def search(start, goal, actions, heuristic):
    """A plan or None, and the number of states expanded."""
    age = itertools.count()
    waiting = [(priority(0, heuristic(start)), next(age), start, ())]
    expanded = set()
    while waiting:
        _, _, state, plan = heapq.heappop(waiting)
        if goal <= state:
            return plan, len(expanded)
        if state in expanded:
            continue
        expanded.add(state)
        for action in (action for action in actions if action.needs <= state):
            after = state - action.deletes | action.adds
            if after not in expanded:
                rank = priority(len(plan) + 1, heuristic(after))
                heapq.heappush(waiting, (rank, next(age), after, (*plan, action.name)))
    return None, len(expanded)


def main(heuristic_name, domain_file, problem_file, plan_file):
    problem = {section[0]: section[1:] for section in read(problem_file)}
    start = frozenset(problem[":init"])
    goal, _ = literals(problem[":goal"][0], {})
    actions = list(ground(read(domain_file), typed(problem[":objects"])))
    *_, reachable = layers(start, actions)
    actions = [action for action in actions if action.needs <= reachable]
    heuristics = {
        "blind": lambda state: 0 if goal <= state else 1,
        "goals": lambda state: len(goal - state),
        "max": lambda state: first_layer_with(goal, state, actions),
    }
    plan, expanded = search(start, goal, actions, heuristics[heuristic_name])
    print(f"Expanded {expanded} states")
    if plan is None:
        sys.exit(11)
    Path(plan_file).write_text("".join(f"{step}\n" for step in plan))


if __name__ == "__main__":
    main(*sys.argv[1:])
