"""Filters, caps and bounds, as settings and as flags of `plannerbench discover`."""

import json

import pytest

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import TaskSettings
from pytest_plannerbench.experiment.selection import find_tasks


@pytest.fixture
def find(suite):
    suite.domains("boats/domain.pddl")
    suite.problems(*(f"boats/p{n}.pddl" for n in range(1, 12)))
    for year in (2011, 2014):
        suite.domains(f"ipc-{year}/kilns/domain.pddl", body="(:durative-action a)")
        suite.problems(f"ipc-{year}/kilns/p1.pddl", f"ipc-{year}/kilns/p2.pddl")
    return lambda **settings: find_tasks(TaskSettings(**{"dirs": (f"s={suite.root}",)} | settings))


KILNS = ["ipc-2011/kilns:p1", "ipc-2011/kilns:p2", "ipc-2014/kilns:p1", "ipc-2014/kilns:p2"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"tracks": ("temporal",)}, KILNS),
        ({"suite_tracks": {"s": ("temporal",)}}, KILNS),
        ({"include_domains": ("K*",)}, KILNS),
        ({"include_domains": ("s:kilns",)}, KILNS),
        ({"include_domains": ("ipc-2014/*",)}, KILNS[2:]),
        ({"exclude_domains": ("boats", "s:ipc-2014/kilns")}, KILNS[:2]),
        ({"ipc_years": ("2014",)}, KILNS[2:]),
        ({"selected_tasks": (("2011", "kilns", "p2"), (None, "boats", "p3"))}, ["boats:p3", KILNS[1]]),
        ({"selected_tasks": (("None", "Boats", "P3.pddl"),)}, ["boats:p3"]),
        ({"max_instances_per_domain": 1}, ["boats:p1", *KILNS[::2]]),
        ({"max_instances_per_domain": 3}, ["boats:p1", "boats:p6", "boats:p11", *KILNS]),
        ({"max_instances_per_domain": 2, "selection": "first"}, ["boats:p1", "boats:p2", *KILNS]),
    ],
    ids=str,
)
def test_selection(find, settings, expected):
    tasks, notes = find(**settings)
    assert [task.task_id for task in tasks] == [f"s:{name}" for name in expected]
    assert not notes


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tracks": ("numeric",)}, r"^tracks \(numeric\).*classical, temporal"),
        ({"include_domains": ("bots",)}, "^include-domains.*'bots'.*Did you mean 'boats'"),
        ({"include_domains": ("boats",), "tracks": ("temporal",)}, r"^include-domains.*\(temporal\)"),
        ({"exclude_domains": ("*",)}, "^exclude-domains"),
        ({"ipc_years": ("2012",)}, "^ipc-years.*2011, 2014"),
        ({"selected_tasks": (("2012", "boats", "p3"),)}, r"^selected-tasks.*Did you mean '\[null, boats, p3\]'"),
        ({"suite_tracks": {"z": ("temporal",)}}, "no suite 'z'"),
    ],
    ids=str,
)
def test_the_filter_that_leaves_nothing_is_named(find, settings, message):
    with pytest.raises(UserError, match=message):
        find(**settings)


@pytest.mark.parametrize(
    ("dirs", "message"),
    [
        (["bots"], "bots does not exist. Did you mean 'boats'"),
        (["boats/p1.pddl"], "is a file"),
        (["ipc-2011/kilns", "ipc-2014/kilns"], "both called 'kilns'.*LABEL=PATH"),
        (["orphans"], r"(?s)no tasks in .*lost\.pddl"),
    ],
)
def test_a_wrong_folder_is_named(find, suite, dirs, message):
    suite.problems("orphans/lost.pddl")
    with pytest.raises(UserError, match=message):
        find(dirs=tuple(str(suite.root / name) for name in dirs))


def test_a_value_that_matches_nothing_gets_a_note(find):
    tasks, notes = find(
        include_domains=("kilns", "bots"), selected_tasks=(("2011", "kilns", "p1"), ("1", "kiln", "p1"))
    )
    assert len(tasks) == 1
    assert [note.partition(":")[0] for note in notes] == ["selected-tasks", "include-domains"]


def test_bounds(find, tmp_path):
    file = tmp_path / "bounds.json"
    file.write_text('{"boats/p1.pddl": [1, 2.5], "BOATS/p2.pddl": [null, 4], "s:boats/p3.pddl": [3, Infinity],}')
    tasks, _ = find(bounds=str(file))
    assert [task.bounds for task in tasks[:4]] == [(1, 2.5), (None, 4), (3, None), None]
    file.write_text('{"p1.pddl": [1, 2]}')
    assert "boats/p1.pddl" in find(bounds=str(file))[1][0]


@pytest.mark.parametrize("value", ["3", "[3, 2]", '[1, "2"]', "[1, 2, 3]", "[NaN, 1]", "[true, 1]"])
def test_bad_bounds_are_named(find, tmp_path, value):
    (tmp_path / "bounds.json").write_text(f'{{"a.pddl": {value}}}')
    with pytest.raises(UserError, match=r"bounds\.json: a\.pddl"):
        find(bounds=str(tmp_path / "bounds.json"))


@pytest.mark.usefixtures("find")
def test_flags_replace_the_experiment_s_settings(suite, tmp_path, capsys):
    details = {"tasks": {"dirs": ["s=suite"], "tracks": ["classical"], "max-instances-per-domain": 1}}
    (tmp_path / "exp-details.json").write_text(json.dumps(details))
    suite.write("ipc-2011/kilns/broken.pddl", "")
    flags = ["--tracks", "Numeric,temporal", "--max-instances-per-domain", "0", "--suite-tracks", "s=temporal"]
    assert main(["discover", "--exp-dir", str(tmp_path), "--json", *flags]) == 0
    output = capsys.readouterr()
    assert [task["task_id"] for task in json.loads(output.out)] == [f"s:{name}" for name in KILNS]
    assert "broken.pddl" in output.err


@pytest.mark.usefixtures("find")
def test_the_counts(suite, capsys):
    assert main(["discover", "--planning-tasks-dir", str(suite.root)]) == 0
    assert capsys.readouterr().out.endswith(
        "classical      11  in 1 domain\ntemporal        4  in 2 domains\n15 tasks\n"
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [([], "--tasks-dir"), (["--tracks", "numerical"], "'numeric'"), (["--suite-tracks", "temporal"], "LABEL=TRACKS")],
)
def test_a_wrong_flag_is_named(capsys, flags, words):
    assert main(["discover", *flags]) == 2
    assert words in capsys.readouterr().err
