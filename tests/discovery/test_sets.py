"""Named sets, duplicates, and which notes a selection leaves."""

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.selection import find_tasks

SUITES = '''
open(__file__ + ".ran", "w")
WET = ["boats"]

def suite_old_strips():
    """Has a docstring."""
    return WET + ["carts"]

def suite_new():
    names = ["carts"]
    names += ["kites"]
    return names

def suite_all():
    return sorted(set(suite_old_strips() + suite_new()))

def suite_dry():
    return list(set(suite_all()) - set(WET))

def suite_hard():
    return ["boats:p%02d.pddl" % n for n in range(1, 3) if n != 1] + [f"kites:p{n:02d}.pddl" for n in [1]]

def suite_partly_here():
    return ["boats:p01.pddl", "planes"]
'''


@pytest.fixture
def find(suite):
    for domain in ("boats", "carts", "kites"):
        suite.domains(f"{domain}/domain.pddl", body=f"(:action {domain})")
        suite.problems(f"{domain}/p01.pddl", f"{domain}/p02.pddl")
    suite.write("suites.py", SUITES)

    def find(**settings):
        tasks, notes = find_tasks(TaskSettings(dirs=(f"s={suite.root}",), **settings))
        suite.notes = "\n".join(notes)
        return " ".join(task.task_id.removeprefix("s:") for task in tasks)

    return find


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (("old_strips",), "boats:p01 boats:p02 carts:p01 carts:p02"),
        (("Old-Strips", "suite_old_strips", "s:old_strips"), "boats:p01 boats:p02 carts:p01 carts:p02"),
        (("dry",), "carts:p01 carts:p02 kites:p01 kites:p02"),
        (("hard",), "boats:p02 kites:p01"),
        (("kites", "boats:p02.pddl", "s:carts:p01"), "boats:p02 carts:p01 kites:p01 kites:p02"),
    ],
)
def test_sets_are_a_union(find, suite, sets, expected):
    assert find(sets=sets) == expected
    assert not suite.notes
    assert not list(suite.root.glob("*.ran"))


def test_an_incomplete_set_says_what_it_lacks(find, suite):
    assert find(sets=("partly_here",)) == "boats:p01"
    assert suite.notes.endswith("lacks planes.")


@pytest.mark.parametrize(
    ("typed", "meant"), [("old_strip", "old_strips"), ("bots", "boats"), ("boats:q02", "boats:p02")]
)
def test_a_wrong_name_gets_its_nearest_match(find, typed, meant):
    with pytest.raises(UserError, match=f"Did you mean '{meant}"):
        find(sets=("kites", typed))


@pytest.mark.parametrize(
    "expression",
    [
        "open('x', 'w')",
        "[].__class__",
        "suite_odd()",
        "UNKNOWN",
        "[1]",
        "['a'] * 10**9",
        "['%999999999d' % 1]",
        "[f'{1:999999999}']",
        "list(range(999999999))",
    ],
)
def test_a_set_that_needs_executing_is_refused_and_spoils_no_other(find, suite, expression):
    suite.write("suites.py", f"{SUITES}\ndef suite_odd():\n    return {expression}\n")
    with pytest.raises(UserError, match=r"suites\.py: line \d+: cannot work out the set 'odd'"):
        find(sets=("odd",))
    assert find(sets=("hard",)) == "boats:p02 kites:p01"


@pytest.mark.parametrize("change", ['MINE.append("carts")', 'if True: MINE = ["carts"]', 'MINE[0] = "carts"'])
def test_a_constant_that_the_file_changes_is_not_taken_at_its_first_value(find, suite, change):
    suite.write("suites.py", f'MINE: list = ["boats"]\n{change}\ndef suite_mine():\n    return MINE')
    with pytest.raises(UserError, match="line 2 changes MINE"):
        find(sets=("mine",))


def test_duplicates_go_before_the_cap_and_are_named(find, suite):
    suite.write("boats/p03.pddl", "(define (problem p) (:domain d) (:goal (a b)))")
    suite.write("boats/p04.pddl", "(define (problem p) (:domain d) (:goal (ab)))")
    suite.write("ships/domain.pddl", "(DEFINE (DOMAIN ships) ; a copy\r\n( :action   boats ))")
    suite.write("ships/p1.pddl", "(define (problem other)\n(:domain ships)(:goal(A B)))")
    assert find(drop_duplicates=True) == "boats:p01 boats:p03 boats:p04 carts:p01 kites:p01"
    assert "left out of s:ships, as they repeat tasks of s:boats: p1 = p03" in suite.notes
    capped = find(drop_duplicates=True, max_instances_per_domain=2, selection="first", sets=("boats",))
    assert capped == "boats:p01 boats:p03"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ["carts", "planes"]),
        ({"sets": ("boats",)}, []),
        ({"sets": ("partly_here",)}, ["planes"]),
        ({"include_domains": ("*r*",)}, ["carts"]),
        ({"exclude_domains": ("carts",)}, ["planes"]),
    ],
)
def test_only_notes_on_selected_domains_are_given(find, suite, settings, expected):
    suite.write("carts/carts.pddl", "")
    suite.problems("planes/planes.pddl")
    find(**settings)
    assert [name for name in ("carts", "planes") if f"{name}.pddl" in suite.notes] == expected
