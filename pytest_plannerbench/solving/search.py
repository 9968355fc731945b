"""Greedy best-first search with relaxed plans. All its pruning is safe, so running dry proves that there is no plan."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from itertools import count, cycle
from typing import NamedTuple

from pytest_plannerbench.solving.budget import Budget
from pytest_plannerbench.solving.facts import Fact
from pytest_plannerbench.solving.grounding import Action, bits

# How many turns in a row the helpful actions get after progress.
_BOOST = 200


def find_plan(actions: Sequence[Action], start: int, goal: int, budget: Budget) -> list[Fact] | None:
    """The steps of a plan, or None if there is provably none."""
    useful = _useful_actions(actions, start, goal, budget)
    return None if useful is None else _Search(useful, goal, budget).run(start)


def find_plan_without(
    atom: int, actions: Sequence[Action], start: int, goal: int, spare_atom: int, budget: Budget
) -> list[Fact] | None:
    """A plan after which the atom is false. `spare_atom`, which nothing uses, serves as its negation."""
    present = 1 << atom
    absent = 1 << spare_atom

    def tracked(action: Action) -> Action:
        if action.delete & present:
            return action._replace(add=action.add | absent, adds=(*action.adds, spare_atom))
        return action._replace(delete=action.delete | absent) if action.add & present else action

    budget.spend(len(actions))
    if not start & present:
        start |= absent
    return find_plan([tracked(action) for action in actions], start, goal | absent, budget)


def _useful_actions(actions: Sequence[Action], start: int, goal: int, budget: Budget) -> list[Action] | None:
    """The actions that can apply, serve the goal, and destroy no part of it for good. None if they cannot reach it."""
    while True:
        budget.spend(8 * len(actions))
        actions = _relevant(_applicable_some_time(actions, start), goal)
        addable = 0
        for action in actions:
            addable |= action.add
        irreplaceable = goal & ~addable
        if irreplaceable & ~start:
            return None
        harmless = [action for action in actions if not action.delete & irreplaceable]
        if len(harmless) == len(actions):
            return harmless
        actions = harmless


def _consumers(actions: Sequence[Action]) -> dict[int, list[int]]:
    """The places of the actions that need each atom. Those that need none are under -1."""
    consumers: dict[int, list[int]] = defaultdict(list)
    for place, action in enumerate(actions):
        for atom in action.needs or (-1,):
            consumers[atom].append(place)
    return consumers


def _applicable_some_time(actions: Sequence[Action], start: int) -> list[Action]:
    """The actions that could apply if nothing were ever deleted."""
    consumers = _consumers(actions)
    missing = [len(action.needs) or 1 for action in actions]
    queue = [-1, *bits(start)]
    reached = set(queue)
    for atom in queue:
        for place in consumers[atom]:
            missing[place] -= 1
            if not missing[place]:
                new = [added for added in actions[place].adds if added not in reached]
                reached.update(new)
                queue += new
    return [action for action, left in zip(actions, missing, strict=True) if not left]


def _achievers(actions: Sequence[Action]) -> dict[int, list[Action]]:
    """The actions that add each atom."""
    achievers: dict[int, list[Action]] = defaultdict(list)
    for action in actions:
        for atom in action.adds:
            achievers[atom].append(action)
    return achievers


def _relevant(actions: Sequence[Action], goal: int) -> list[Action]:
    """The actions that add an atom which the goal, or another such action, needs."""
    achievers = _achievers(actions)
    wanted = goal
    queue = list(bits(goal))
    for atom in queue:
        for action in achievers[atom]:
            new = action.pre & ~wanted
            if new:
                wanted |= new
                queue += bits(new)
    return [action for action in actions if action.add & wanted]


class _Node(NamedTuple):
    """A state, and the steps that lead to it from its parent."""

    state: int
    parent: "_Node | None"
    steps: list[Fact]

    def plan(self) -> list[Fact]:
        node: _Node | None = self
        backwards: list[Fact] = []
        while node:
            backwards += reversed(node.steps)
            node = node.parent
        return backwards[::-1]


class _Frontier:
    """Three queues that take turns. Each entry is a node and the actions that lead on from it."""

    def __init__(self) -> None:
        self.every: list[tuple[int, int, _Node, list[Action]]] = []
        self.helpful: list[tuple[int, int, _Node, list[Action]]] = []
        # States with many lasting atoms make most others redundant.
        self.richest: list[tuple[int, int, _Node, list[Action]]] = []
        self.boost = 0
        self._order = count()
        self._turns = cycle((self.every, self.helpful, self.richest))

    def push(self, distance: int, riches: int, node: _Node, actions: list[Action], helpful: bool) -> None:
        entry = (next(self._order), node, actions)
        heapq.heappush(self.every, (distance, *entry))
        if helpful:
            heapq.heappush(self.helpful, (distance, *entry))
        if riches:
            heapq.heappush(self.richest, (-riches, *entry))

    def pop(self) -> tuple[_Node, list[Action]]:
        self.boost -= 1
        if self.boost > 0 and self.helpful:
            return heapq.heappop(self.helpful)[2:]
        queue = next(self._turns) or self.every
        return heapq.heappop(queue)[2:]


class _Search:
    """One run of the search.

    Conditions are all positive, so a state with more atoms is at least as good as one with fewer.
    """

    def __init__(self, actions: list[Action], goal: int, budget: Budget) -> None:
        self.actions = actions
        self.goal = goal
        self.budget = budget
        self.relevant = goal
        deletable = 0
        for action in actions:
            self.relevant |= action.pre
            deletable |= action.delete
        self.lasting = self.relevant & ~deletable
        self.free = [action for action in actions if not action.delete & self.relevant]
        self.consumers = _consumers(actions)
        self.achievers = _achievers(actions)
        self.need_counts = [len(action.needs) or 1 for action in actions]
        self.goal_atoms = frozenset(bits(goal))
        # For the deletable atoms of each state seen, the best sets of lasting ones that came with them.
        self.seen: dict[int, list[int]] = {}

    def run(self, start: int) -> list[Fact] | None:
        """The steps of a plan, or None once no state is left to look at."""
        frontier = _Frontier()
        node = _Node(start & self.relevant, None, [])
        best = len(self.actions) + 1
        while True:
            new = self._admit(node)
            if new:
                if not self.goal & ~new.state:
                    return new.plan()
                applicable, relaxed_plan = self._evaluate(new.state)
                distance = len(relaxed_plan)
                riches = (new.state & self.lasting).bit_count()
                if 0 < distance < best:
                    best = distance
                    frontier.boost = _BOOST
                leap = self._look_ahead(new.state, relaxed_plan)
                if len(leap) > 1:
                    frontier.push(distance, riches, new, leap, True)
                for place in applicable:
                    frontier.push(distance, riches, new, [self.actions[place]], place in relaxed_plan)
            if not frontier.every:
                return None
            parent, actions = frontier.pop()
            state = parent.state
            for action in actions:
                state = action.apply(state)
            node = _Node(state & self.relevant, parent, [action.step for action in actions])

    def _look_ahead(self, state: int, relaxed_plan: dict[int, int]) -> list[Action]:
        """As much of the relaxed plan as really works, which saves evaluating each state on the way."""
        waiting = list(relaxed_plan.items())
        done: list[Action] = []
        while waiting:
            chosen = self._next_of(waiting, state)
            if not chosen:
                break
            entry, action = chosen
            waiting.remove(entry)
            done.append(action)
            state = action.apply(state)
        return done

    def _next_of(self, waiting: list[tuple[int, int]], state: int) -> tuple[tuple[int, int], Action] | None:
        """The applicable action of the plan that hinders fewest others; failing that, another way to one's atom."""
        self.budget.spend(len(waiting))
        ready = [(entry, self.actions[entry[0]]) for entry in waiting if not self.actions[entry[0]].pre & ~state]
        if ready:
            self.budget.spend(len(ready) ** 2)
            return min(ready, key=lambda one: sum(bool(one[1].delete & other.pre) for _, other in ready))
        for entry in waiting:
            if not state >> entry[1] & 1:
                self.budget.spend(len(self.achievers[entry[1]]))
                for action in self.achievers[entry[1]]:
                    if not action.pre & ~state:
                        return entry, action
        return None

    def _admit(self, node: _Node) -> _Node | None:
        """The node after all actions that cost it nothing, unless a state as good was seen."""
        state = node.state
        rivals = self.seen.setdefault(state & ~self.lasting, [])
        self.budget.spend(12 + len(rivals) // 2)
        if any(not state & ~rival for rival in rivals):
            return None
        before = -1
        while state != before:
            before = state
            self.budget.spend(len(self.free))
            for action in self.free:
                if action.pre & state == action.pre and action.add & self.relevant & ~state:
                    state |= action.add & self.relevant
                    node.steps.append(action.step)
        rivals[:] = [rival for rival in rivals if rival & ~state]
        rivals.append(state)
        return node._replace(state=state)

    def _evaluate(self, state: int) -> tuple[list[int], dict[int, int]]:
        """The applicable actions, and a relaxed plan with the atom that each action is for. Empty in a dead end."""
        actions = self.actions
        consumers = self.consumers
        missing = self.need_counts.copy()
        queue = [-1, *bits(state)]
        achiever = dict.fromkeys(queue, -1)
        true_now = len(queue)
        open_goals = set(self.goal_atoms.difference(queue))
        applicable = []
        visits = 0
        for done, atom in enumerate(queue):
            if done >= true_now and not open_goals:
                break
            visits += 2 + len(consumers[atom])
            for place in consumers[atom]:
                missing[place] -= 1
                if not missing[place]:
                    if done < true_now:
                        applicable.append(place)
                    for added in actions[place].adds:
                        if added not in achiever:
                            achiever[added] = place
                            queue.append(added)
                            open_goals.discard(added)
        # The price of a queue entry also bounds the memory.
        self.budget.spend(visits + 30 * len(applicable))
        if open_goals:
            return [], {}
        relaxed_plan: dict[int, int] = {}
        wanted = sorted(self.goal_atoms)
        for atom in wanted:
            place = achiever[atom]
            if place >= 0 and place not in relaxed_plan:
                relaxed_plan[place] = atom
                wanted += actions[place].needs
        return applicable, relaxed_plan
