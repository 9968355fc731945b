import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import load_experiment
from pytest_plannerbench.experiment.planner import planner_from, planners_from


def grid(matrix, **keys):
    keys = {"command": ["solver"], "matrix": matrix} | {key.replace("_", "-"): value for key, value in keys.items()}
    return {planner.tag: planner for planner in planners_from(keys, "astar.json")}


def test_values_fill_the_file_and_names_the_tag():
    planners = grid(
        {"h": {"cut": "lmcut()", "none": "blind()"}, "w": [1, 2.5]}, command=["s", "a({h},w={w})", "{plan}"]
    )
    assert list(planners) == ["astar-cut-1", "astar-cut-2.5", "astar-none-1", "astar-none-2.5"]
    assert planners["astar-cut-2.5"].command == ("s", "a(lmcut(),w=2.5)", "{plan}")
    assert planners["astar-cut-2.5"].matrix == {"h": "cut", "w": "2.5"}


def test_a_list_gives_several_arguments():
    planners = grid({"o": [["--bound", 9], []]}, command=["s", "{o}", "{plan}"], planner_tag="{o}")
    assert planners["bound_9"].command == ("s", "--bound", "9", "{plan}")
    assert planners["none"].command == ("s", "{plan}")


def test_true_and_false_are_words_in_a_command():
    planners = grid({"p": [True, False], "q": {"on": ["-q", True]}}, command=["s", "{p}", "{q}"], env={"P": "{p}"})
    assert planners["astar-false-on"].command == ("s", "false", "-q", "true")
    assert planners["astar-true-on"].env == {"P": "true"}


def test_a_placeholder_alone_keeps_its_type():
    keys = {"up-planner-name": "x", "planner-params": {"w": "{w}"}, "optimal": "{o}", "matrix": {"w": 2, "o": True}}
    planner = planner_from(keys, "p.json")
    assert planner.params == {"w": 2}
    assert planner.optimal is True


def test_a_value_may_name_another_axis():
    planners = grid({"s": {"a": "astar({h})"}, "h": ["ff"]}, command=["s", "{s}"], patterns={"n": r"(\d{2})"})
    assert planners["astar-a-ff"].command == ("s", "astar(ff)")
    assert planners["astar-a-ff"].patterns == {"n": r"(\d{2})"}


def test_exclusions_go_by_name():
    planners = grid({"h": {"a": "x", "b": "y"}, "w": [1, 2, 3]}, matrix_exclude=[{"h": "b", "w": [1, 2]}, {"w": "2"}])
    assert list(planners) == ["astar-a-1", "astar-a-3", "astar-b-3"]


def test_one_planner_is_chosen_by_its_tag():
    keys = {"command": ["s", "{w}"], "matrix": {"w": [1, 2]}}
    assert planner_from(keys, "p.json", "p-2").command == ("s", "2")
    with pytest.raises(UserError, match="Choose one by its tag: p-1, p-2"):
        planner_from(keys, "p.json")


@pytest.mark.parametrize(
    ("matrix", "keys", "words"),
    [
        ([1, 2], {}, "matrix: expected axes"),
        ({"w": []}, {}, "matrix.w: has no value"),
        ({"w": [1, "1"]}, {}, "'1' is given twice"),
        ({"w": [1]}, {"planner_tag": "{v}-{w}"}, "planner-tag: there is no axis 'v'"),
        ({"seed": [1]}, {}, "already has a meaning"),
        ({"a b": [1]}, {}, "cannot name an axis"),
        ({"w": [1, 2]}, {"planner_tag": "same"}, r"planner-tag: .* Put \{w\} into it"),
        ({"w": [["a"]]}, {"command": ["s", "--w={w}"]}, "cannot be a part of the text"),
        ({"w": ["{w}"]}, {}, "names an axis whose value names one too"),
        ({"w": [1]}, {"matrix_exclude": [{"v": 1}]}, "there is no axis 'v'"),
        ({"h": {"blind": "b()"}}, {"matrix_exclude": [{"h": "blnd"}]}, "Did you mean 'blind'"),
        ({"w": [1]}, {"matrix_exclude": [{"w": 1}]}, "leaves out every combination"),
        (None, {"matrix_exclude": [{"w": 1}]}, "has no effect without a matrix"),
        ({f"a{n}": [1, 2] for n in range(40)}, {}, "the limit is 10,000"),
    ],
)
def test_a_mistake_is_named(matrix, keys, words):
    with pytest.raises(UserError, match=rf"astar\.json: .*{words}"):
        grid(matrix, **keys)


def test_an_axis_that_nothing_uses_gets_a_note(bench):
    bench.write("exp/planners/p.json", {"command": ["s", "{h}", "{wieght}"], "matrix": {"h": [1, 2], "weight": [1, 2]}})
    [note] = load_experiment(bench.exp).notes
    assert note.endswith("p-1-1 and p-1-2 differ only in name. Is {weight} used?")
