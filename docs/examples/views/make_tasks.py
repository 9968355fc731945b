"""Writes 36 small tasks of three domains into `tasks/`, the same ones every time."""

import itertools
import random
from pathlib import Path

DOMAINS = {
    "tiles": """(:predicates (at ?tile ?cell) (free ?cell) (next ?a ?b))
  (:action slide :parameters (?tile ?from ?to)
    :precondition (and (at ?tile ?from) (free ?to) (next ?from ?to))
    :effect (and (at ?tile ?to) (free ?from) (not (at ?tile ?from)) (not (free ?to))))""",
    "patrol": """(:predicates (in ?cell) (seen ?cell) (next ?a ?b))
  (:action walk :parameters (?from ?to)
    :precondition (and (in ?from) (next ?from ?to))
    :effect (and (in ?to) (seen ?to) (not (in ?from))))""",
    "courier": """(:predicates (in ?cell) (at ?parcel ?cell) (holds ?parcel) (empty) (next ?a ?b))
  (:action drive :parameters (?from ?to)
    :precondition (and (in ?from) (next ?from ?to))
    :effect (and (in ?to) (not (in ?from))))
  (:action load :parameters (?parcel ?cell)
    :precondition (and (in ?cell) (at ?parcel ?cell) (empty))
    :effect (and (holds ?parcel) (not (at ?parcel ?cell)) (not (empty))))
  (:action unload :parameters (?parcel ?cell)
    :precondition (and (in ?cell) (holds ?parcel))
    :effect (and (at ?parcel ?cell) (empty) (not (holds ?parcel))))""",
}


def grid(width, height):
    """The neighbours of each cell."""
    cells = list(itertools.product(range(width), range(height)))
    return {f"c{x}-{y}": [f"c{u}-{v}" for u, v in cells if abs(x - u) + abs(y - v) == 1] for x, y in cells}


def tiles(size, chance):
    neighbours = grid(3, 3)
    free, *cells = neighbours
    goal = {cell: f"t{number}" for number, cell in enumerate(cells)}
    board, last = dict(goal), None
    for _ in range(3 * size):
        cell = chance.choice([each for each in neighbours[free] if each != last])
        board[free] = board.pop(cell)
        last, free = free, cell
    start = [f"(free {free})", *(f"(at {tile} {cell})" for cell, tile in board.items())]
    return neighbours, list(goal.values()), start, [f"(at {tile} {cell})" for cell, tile in goal.items()]


def patrol(size, chance):
    neighbours = grid(6, 6)
    return neighbours, [], ["(in c0-0)"], [f"(seen {cell})" for cell in chance.sample(list(neighbours), 2 * size)]


def courier(size, chance):
    neighbours = grid(3, 2)
    trips = {f"p{number}": chance.sample(list(neighbours), 2) for number in range(size)}
    start = ["(in c0-0)", "(empty)", *(f"(at {parcel} {trip[0]})" for parcel, trip in trips.items())]
    return neighbours, list(trips), start, [f"(at {parcel} {trip[1]})" for parcel, trip in trips.items()]


for make in (tiles, patrol, courier):
    name = make.__name__
    folder = Path(__file__).with_name("tasks") / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "domain.pddl").write_text(f"(define (domain {name})\n  {DOMAINS[name]})\n")
    for size in range(1, 13):
        neighbours, things, start, goal = make(size, random.Random(size))
        roads = [f"(next {cell} {other})" for cell in neighbours for other in neighbours[cell]]
        (folder / f"p{size:02}.pddl").write_text(
            f"(define (problem p{size:02}) (:domain {name})\n  (:objects {' '.join([*neighbours, *things])})\n"
            f"  (:init {' '.join(start + roads)})\n  (:goal (and {' '.join(goal)})))\n"
        )
