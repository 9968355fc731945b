import itertools
from random import Random

import pytest

from pytest_plannerbench.equivalence.isomorphism import Structure, find_isomorphism, is_isomorphism, outline
from pytest_plannerbench.solving.budget import Budget, OutOfStepsError


def graph(pairs, extra_nodes=()):
    edges = {("edge", str(a), str(b)) for pair in pairs for a, b in (pair, pair[::-1])}
    return Structure(dict.fromkeys([*(node for edge in edges for node in edge[1:]), *extra_nodes], 0), edges)


def shuffled(structure, chance):
    nodes = sorted(structure.colours)
    name = dict(zip(nodes, chance.sample(nodes, len(nodes)), strict=True))
    edges = {(edge[0], *(name[node] for node in edge[1:])) for edge in structure.edges}
    return Structure({name[node]: colour for node, colour in structure.colours.items()}, edges)


def rings(*sizes):
    return [((ring, n), (ring, (n + 1) % size)) for ring, size in enumerate(sizes) for n in range(size)]


def torus(*offsets):
    cells = itertools.product(range(4), repeat=2)
    return graph([((x, y), ((x + dx) % 4, (y + dy) % 4)) for x, y in cells for dx, dy in offsets])


def regular(nodes, chance, ternary):
    """Every node has the same degree, so refinement alone tells little."""
    rows = list(zip(*(chance.sample(nodes, len(nodes)) for _ in range(3)), strict=True))
    return Structure(
        dict.fromkeys(nodes, 0), {("p", *row[:2]) for row in rows} | {("q", *row) for row in rows if ternary}
    )


ROOK = torus((0, 1), (0, 2), (1, 0), (2, 0))
SHRIKHANDE = torus((0, 1), (1, 0), (1, 1))


def test_it_agrees_with_trying_every_permutation():
    answers = []
    for seed in range(300):
        chance = Random(seed)
        nodes = list("abcde")
        left, right = (regular(nodes, chance, ternary=seed % 2) for _ in range(2))
        mappings = (dict(zip(nodes, order, strict=True)) for order in itertools.permutations(nodes))
        answers.append(any(is_isomorphism(mapping, left, right) for mapping in mappings))
        assert (find_isomorphism(left, right, Budget(10**6)) is not None) == answers[-1], seed
        assert find_isomorphism(left, shuffled(left, chance), Budget(10**6)) is not None, seed
        assert outline(left) == outline(shuffled(left, chance))
    assert 20 < sum(answers) < 280


def test_strongly_regular_graphs_are_told_apart():
    assert find_isomorphism(ROOK, SHRIKHANDE, Budget(10**6)) is None
    assert find_isomorphism(SHRIKHANDE, shuffled(SHRIKHANDE, Random(1)), Budget(10**6)) is not None


@pytest.mark.parametrize(
    "symmetric_part",
    [
        [("hub", leaf) for leaf in range(50)],
        list(itertools.combinations(range(30), 2)),
        [(f"a{n}", f"b{n}") for n in range(25)],
    ],
    ids=["star", "clique", "pairs"],
)
def test_symmetry_in_one_part_does_not_multiply_the_work_for_another(symmetric_part):
    left, right = graph(symmetric_part + rings(3, 3, 3, 3, 6)), graph(symmetric_part + rings(3, 3, 6, 6))
    assert find_isomorphism(left, right, Budget(100_000)) is None
    assert find_isomorphism(left, shuffled(left, Random(1)), Budget(100_000)) is not None


def test_running_out_of_steps_is_no_answer():
    with pytest.raises(OutOfStepsError):
        find_isomorphism(ROOK, SHRIKHANDE, Budget(1000))
