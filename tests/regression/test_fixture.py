import sys

import pytest
from bench import scripted


def test_a_plan_is_validated(plannerbench, bench):
    planner = scripted("print('n=7'); write()", patterns={"nodes": r"n=(\d+)"})
    run = plannerbench.solve(planner, bench.domain, bench.problem)
    assert run.status == "SOLVED"
    assert run.cost == 2
    assert run.stats == {"nodes": 7}
    assert run.plan == ["(go hall study)", "(go study attic)"]
    wrong = plannerbench.solve(bench.add_planner("wrong", "write('(go hall attic)')"), bench.domain, bench.problem)
    assert wrong.status == "INVALID"
    assert wrong.cost is None
    assert "door" in wrong.reason
    assert run.log_file.read_text() == "n=7\n"


def test_limits_hold(plannerbench, bench):
    task = bench.domain, bench.problem
    assert plannerbench.solve(scripted("hang()"), *task, timelimit="200ms").status == "TIMEOUT"
    assert plannerbench.solve(scripted("x = fill(200); hang()"), *task, memorylimit="64MB").status == "MEMOUT"


@pytest.mark.parametrize(
    ("planner", "options", "words"),
    [
        ({"comand": ["x"]}, {}, "Did you mean 'command'"),
        ({"command": ["no-such-planner"]}, {}, "no-such-planner"),
        ("absent.json", {}, "absent.json"),
        ({"command": ["true"]}, {"timelimit": "soon"}, "timelimit: 'soon' is not a time"),
        ({"command": ["true"]}, {"seed": 0}, "seed"),
    ],
)
def test_a_mistake_fails_the_test(plannerbench, bench, planner, options, words):
    with pytest.raises(pytest.fail.Exception, match=words):
        plannerbench.solve(planner, bench.domain, bench.problem, **options)


def test_pddl_text_is_not_taken_for_a_path(plannerbench, bench):
    with pytest.raises(pytest.fail.Exception, match="not its text"):
        plannerbench.solve({"command": ["true"]}, bench.domain.read_text(), bench.problem)


def test_in_another_project_it_loads_on_use_and_finds_files_beside_the_test(bench):
    bench.write("tasks/mine.json", scripted("write()"))
    source = (
        "import sys\n"
        "def test_unused():\n"
        "    assert not {'msgspec', 'pytest_plannerbench.plugin.fixture'} & set(sys.modules)\n"
        "def test_used(plannerbench):\n"
        "    assert plannerbench.solve('mine.json', 'corridor/domain.pddl', 'tasks/corridor/p1.pddl').cost == 2\n"
    )
    assert "2 passed" in bench.run(sys.executable, "-m", "pytest", bench.write("tasks/test_mine.py", source))
