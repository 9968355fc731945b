import sys

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import load_details, load_experiment, load_planners
from pytest_plannerbench.experiment.pair import Pair
from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.experiment.size import describe_size
from pytest_plannerbench.experiment.units import parse_megabytes, parse_seconds
from pytest_plannerbench.results.manifest import Manifest


@pytest.mark.parametrize(
    ("text", "seconds"),
    [(1800, 1800), ("1.5", 1.5), ("30m", 1800), ("1h 30min", 5400), ("01:30", 90), ("1-00:00:10", 86410), ("2 S", 2)],
)
def test_time_spellings(text, seconds):
    assert parse_seconds(text) == seconds


@pytest.mark.parametrize(("text", "megabytes"), [(512, 512), ("8GB", 8192), ("1.5g", 1536), ("512 MiB", 512)])
def test_memory_spellings(text, megabytes):
    assert parse_megabytes(text) == megabytes


@pytest.mark.parametrize("parse", [parse_seconds, parse_megabytes])
@pytest.mark.parametrize("text", ["", "soon", "-1", "1,5", "nan", "9" * 400, True, "5 parsecs"])
def test_what_is_no_amount_is_refused(parse, text):
    with pytest.raises(ValueError, match="Write it as"):
        parse(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_file_as_people_save_it(bench, encoding):
    text = '// café\r\n{CFGS: {"TimeLimit": "90s", "validate_plans": "False",}, "tasks": {"tracks": "Numeric"},}\r\n'
    (bench.exp / "exp-details.json").write_bytes(text.encode(encoding))
    details = load_details(bench.exp)
    assert (details.cfgs.timelimit, details.cfgs.validate_plans, details.tasks.tracks) == (90, False, ("numeric",))


def test_the_older_toolkit_s_spellings(bench):
    details = {"selection": "first", "ipc-years": [2002], "tracks": ["numeric"], "tasks": {"tracks": ["temporal"]}}
    bench.write("exp/exp-details.json", details | {"name": "old", "cfgs": {"slurm": {"qos": "long", "account": None}}})
    tasks = load_details(bench.exp).tasks
    assert (tasks.selection, tasks.ipc_years, tasks.tracks) == ("first", ("2002",), ("temporal",))
    planner = planner_from({"engine": "e", "modules": "m", "engine-class": {"module": "a.b", "class": "C"}}, "x.json")
    assert (planner.tag, planner.engine, planner.modules, planner.engine_class) == ("x", "e", ("m",), "a.b:C")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"cfgs": {"slurm": {"partiton": "a"}}}', ["cfgs.slurm", "partiton", "Did you mean 'partition'"]),
        ('{"cfgs": {"clock": "user"}}', ["cfgs.clock", "cpu, wall"]),
        ('{"cfgs": {"timelimit": 0}}', ["cfgs.timelimit", "> 0"]),
        ('{"cfgs": {"repetitions": "many"}}', ["cfgs.repetitions", "many"]),
        ('{"cfgs": {"timelimit": 1, "timelimit": 2}}', ["timelimit", "twice"]),
        ('{"cfgs": {\n"timelimit" 1}}', ["line 2"]),
        ('{"timelimit": 5}', ["timelimit", "cfgs"]),
        ('{ // C:\\data, Ann\'s\n"name": "\\"a\\\\d\\n",\n"cfgs": \'(\\d+)\'}', ["line 3", "Write \\\\d"]),
        ("", ["empty"]),
        ("[" * 100_000, ["nested"]),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_in_the_details_is_named(bench, text, words):
    bench.write("exp/exp-details.json", text)
    with pytest.raises(UserError) as caught:
        load_details(bench.exp)
    assert [word for word in ["exp-details.json", *words] if word not in str(caught.value)] == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "exactly one of"),
        ({"preset": "lpg", "command": ["a"]}, "command and preset"),
        ({"preset": "fast-downwrad"}, "Did you mean 'fast-downward'"),
        ({"command": "planner {domain}"}, r'\["planner","{domain}"\]'),
        ({"command": ["a"], "config_file": "b"}, "unknown key 'config_file'"),
        ({"command": ["a"], "env": {"DEBUG": True}}, "env.DEBUG: expected text"),
        ({"command": ["a"], "plan-from": "stdout", "plan-files": "*.sol"}, "plan-files: has no effect"),
        ({"command": ["a"], "args": ["b"]}, "args: has no effect"),
        ({"command": ["a"], "exit-codes": {"ten": "ERROR"}}, "not an exit code"),
        ({"command": ["a"], "exit-codes": {"1": "UNSOLVEABLE"}}, "Did you mean 'UNSOLVABLE'"),
        ({"command": ["a"], "patterns": {"n": r"\d+"}}, "patterns.n: .* 0 groups"),
        ({"command": ["a"], "patterns": {"n": "("}}, "not a regular expression"),
        ({"up-planner-name": "a", "up-planner-class": "Engine"}, "names no class"),
    ],
)
def test_a_mistake_in_a_planner_is_named(keys, words):
    with pytest.raises(UserError, match=rf"mine\.json: .*{words}"):
        planner_from(keys, "mine.json")


def test_litter_is_no_planner_and_tags_are_unique(bench):
    bench.add_planner("a")
    for name in ("._a.json", "a.json~", "#a.json", "a.json.bak"):
        bench.write(f"exp/planners/{name}", "not JSON")
    assert [planner.tag for planner in load_experiment(bench.exp).planners] == ["a"]
    bench.add_planner("b", **{"planner-tag": "A"})
    with pytest.raises(UserError, match=r"a\.json and .*b\.json share"):
        load_experiment(bench.exp)


def test_a_planner_is_not_charged_for_other_tracks(bench):
    bench.add_planner("timed", tracks=["temporal"])
    with pytest.raises(UserError, match="no planner's"):
        load_experiment(bench.exp)
    bench.add_planner("any")
    experiment = load_experiment(bench.exp)
    assert Manifest.of(experiment).asked() == {("any", "t:corridor:p1")}
    assert "timed has nothing to run" in experiment.notes[0]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_is_named(bench):
    bench.add_planner("a")
    bench.write("tasks/corridor/caf\udce9.pddl", bench.problem.read_text())
    assert r"not UTF-8: caf\xe9.pddl" in bench.pytest()
    assert list(bench.results()) == [("a", "p1")]
    bench.add_planner("b\udce9", **{"planner-tag": "b"})
    assert r"b\xe9.json: this path is not UTF-8" in bench.pytest(code=4)


def test_an_experiment_s_patterns_hold_for_every_planner(bench):
    shared = {"nodes": {"Regex": r"n=(\d+)", "take": "SUM"}, "restarts": {"regex": "again", "take": "count"}}
    bench.write("exp/exp-details.json", {"patterns": shared})
    bench.add_planner("own", patterns={"nodes": r"(\d+) nodes"})
    bench.add_planner("plain")
    own, plain = load_planners(bench.exp)
    assert own.patterns == {"nodes": r"(\d+) nodes", "restarts": Pattern("again", "count")}
    assert plain.patterns["nodes"] == Pattern(r"n=(\d+)", "sum")


@pytest.mark.parametrize(
    ("pattern", "words"),
    [({"regex": "n", "take": "sum"}, "has 0 groups"), ({"regex": "(n)", "take": "lats"}, "Did you mean 'last'")],
)
def test_a_faulty_shared_pattern_is_named(bench, pattern, words):
    bench.write("exp/exp-details.json", {"patterns": {"nodes": pattern}})
    with pytest.raises(UserError, match=rf"exp-details\.json: patterns\.nodes.*{words}"):
        load_details(bench.exp)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("~/a", "home/a"), ("$PLACE/a", "far/a"), ("${PLACE}s", "fars"), ("$HOME/new", "exp/$HOME/new")],
)
def test_paths_are_expanded_unless_they_exist_as_typed(bench, monkeypatch, typed, expected):
    monkeypatch.setenv("HOME", str(bench.root / "home"))
    monkeypatch.setenv("PLACE", str(bench.root / "far"))
    (bench.exp / "$HOME").mkdir()
    bench.configure(tasks={"dirs": [f"t={typed}"]}, **{"build-dir": typed})
    details = load_details(bench.exp)
    assert details.cfgs.build_dir == str(bench.root / expected)
    assert details.tasks.dirs == (f"t={bench.root / expected}",)


def test_a_label_before_a_path_that_leads_up_is_no_folder(bench):
    (bench.exp / "tasks").mkdir()
    (bench.exp / "size=9").mkdir()
    bench.configure(tasks={"dirs": ["ipc=../../tasks", "size=9"]})
    assert load_details(bench.exp).tasks.dirs == (f"ipc={bench.root.parent / 'tasks'}", str(bench.exp / "size=9"))


def test_a_path_from_the_command_line_is_not_expanded_again(bench):
    bench.add_planner("p")
    sandbox = bench.root / "x $HOME y"
    assert load_experiment(bench.exp, sandbox_dir=sandbox).sandbox_dir == str(sandbox)


@pytest.mark.parametrize("keys", [{"sandbox-dir": "$NOT_SET/s"}, {"tasks": {"dirs": ["$NOT_SET"]}}])
def test_a_variable_without_a_value_is_named(bench, keys):
    bench.add_planner("p")
    bench.configure(**keys)
    with pytest.raises(UserError, match=r"exp-details\.json: .*the variable NOT_SET, which is not set"):
        load_experiment(bench.exp)


def test_the_size_of_a_sweep(bench):
    bench.add_problems(5)
    bench.add_planner("a")
    bench.add_planner("b")
    bench.configure(timelimit="30m", cores=2)
    experiment = load_experiment(bench.exp)
    runs = [Pair(planner, task) for planner in experiment.planners for task in experiment.tasks]
    expected = "10 runs of 2 planners on 5 tasks: at most 10 CPU hours, at 1800 s on 2 CPUs each"
    assert describe_size(runs, experiment.settings) == expected
