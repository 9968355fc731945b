"""The fingerprint follows a command to the code that it runs."""

import shutil
import sys
import venv

import pytest
from bench import PRELUDE, require_tool

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.reporting import load_rows
from pytest_plannerbench.running.program_stamp import stamp_of
from pytest_plannerbench.running.solve import Solver, lone_task


def notices(bench, keys, file):
    """Whether a change of this file makes the planner another build."""
    planner = planner_from(keys, bench.root / "mine.json")
    before = stamp_of(planner)
    assert before.same_build_as(stamp_of(planner))
    with open(bench.root / file, "a") as changed:
        changed.write("# changed\n")
    return not before.same_build_as(stamp_of(planner))


def executable(bench, name, content):
    path = bench.write(name, content)
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-m", "solver"],
        [sys.executable, "-X", "dev", "-Bmsolver.main"],
        [sys.executable, "-c", "import os, solver.main"],
        [sys.executable, "src/start.py"],
        [sys.executable, "-m", "cProfile", "-o", "profile", "-m", "solver"],
        ["nice", "-n", "5", "timeout", "-s", "KILL", "60", "env", "A=b", sys.executable, "-m", "solver"],
    ],
)
@pytest.mark.parametrize(("file", "counts"), [("solver/search.py", True), ("heaps.py", True), ("plot.py", False)])
def test_python_code(bench, command, file, counts):
    bench.write("src/solver/__init__.py", "")
    bench.write("src/solver/search.py", "import heaps\n")
    bench.write("src/start.py", "from solver import search\n")
    bench.write("src/heaps.py", "")
    bench.write("src/plot.py", "")
    assert notices(bench, {"command": command, "env": {"PYTHONPATH": "src"}}, f"src/{file}") is counts


def test_an_editable_install_behind_a_console_script(bench):
    venv.create(bench.root / "env")
    (packages,) = bench.root.glob("env/lib/*/site-packages")
    (packages / "solver.pth").write_text(f"{bench.root}/src\n")
    bench.write("src/solver/__init__.py", "")
    bench.write("src/solver/cli.py", "def main(): pass\n")
    executable(bench, "env/bin/solve", f"#!{bench.root}/env/bin/python\nimport sys\nfrom solver.cli import main\n")
    assert notices(bench, {"command": ["env/bin/solve"]}, "src/solver/cli.py")


def test_a_program_on_the_path_behind_a_wrapper(bench):
    (bench.root / "bin").mkdir()
    shutil.copy(shutil.which("true"), bench.root / "bin/solver")
    keys = {"command": ["timeout", "60", "env", f"PATH={bench.root}/bin", "solver"]}
    assert notices(bench, keys, "bin/solver")


@pytest.mark.parametrize("library", ["build/bin/libsearch.so.1", "build/lib/libsearch.so"])
def test_a_library_near_a_binary(bench, library):
    bench.write(library, "")
    (bench.root / "build/bin").mkdir(exist_ok=True)
    shutil.copy(shutil.which("true"), bench.root / "build/bin/solver")
    assert notices(bench, {"command": ["build/bin/solver"]}, library)


def test_a_library_on_the_path_that_env_sets(bench):
    bench.write("deps/libsearch.so", "")
    keys = {"command": ["env", "LD_LIBRARY_PATH={config-dir}/deps", "true"]}
    assert notices(bench, keys, "deps/libsearch.so")


@pytest.mark.skipif(sys.platform != "linux", reason="needs ldd")
def test_a_library_that_a_binary_is_linked_to_by_path(bench):
    require_tool("cc")
    bench.write("search/search.c", "int search(void) { return 0; }")
    bench.write("app/main.c", "int search(void); int main(void) { return search(); }")
    bench.run("cc", "-shared", "-fPIC", "search/search.c", "-o", "search/libsearch.so")
    bench.run("cc", "app/main.c", "-o", "app/solver", "-Lsearch", "-lsearch", "-Wl,-rpath,$ORIGIN/../search")
    assert notices(bench, {"command": ["app/solver"]}, "search/libsearch.so")


@pytest.mark.parametrize(
    ("origin", "installer", "counts"),
    [("direct_url.json", "pip", True), ("direct_url.json", "conda", False), ("METADATA", "pip", False)],
)
def test_an_imported_package_counts_if_it_was_installed_from_source(bench, origin, installer, counts):
    venv.create(bench.root / "env")
    (packages,) = bench.root.glob("env/lib/*/site-packages")
    bench.write(packages / "my_solver-1.dist-info/RECORD", "solver/__init__.py,,\n")
    bench.write(packages / "my_solver-1.dist-info/INSTALLER", installer)
    bench.write(packages / "my_solver-1.dist-info" / origin, "{}")
    module = bench.write(packages / "solver/__init__.py", "")
    bench.write("start.py", "try: import solver\nexcept ImportError: raise\n")
    assert notices(bench, {"command": ["env/bin/python", "start.py"]}, module) is counts


def test_a_program_that_cannot_be_seen_is_pointed_out_once(bench):
    bench.add_problems(2)
    keys = {"command": ["sh", "-c", "printf '(go hall study)(go study attic)' > {plan}"]}
    bench.write("exp/planners/line.json", keys)
    assert "fingerprint-files" not in bench.pytest()
    assert bench.pytest("--skip-existing", "-n", 2).count("fingerprint-files") == 1
    bench.write("exp/planners/line.json", keys | {"fingerprint-files": ["line.json"]})
    assert "fingerprint-files" not in bench.pytest("--skip-existing")


def test_a_rebuild_in_the_middle_of_a_shard_never_gets_the_old_stamp(bench):
    def build(script):
        return f"#!{sys.executable} -S\n{PRELUDE}\ntrace()\n{script}\n"

    bench.add_problems(3)
    second = executable(bench, "second", build("write(LONG)"))
    rebuild = (
        f"if sys.argv[2].endswith('p2.pddl') and os.path.exists({str(second)!r}): os.replace({str(second)!r}, __file__)"
    )
    first = build(f"{rebuild}\nwrite()")
    executable(bench, "exp/planners/solver", first)
    keys = {"command": ["./solver", "{plan}", "{problem}"], "env": {"TRACE": str(bench.trace)}}
    bench.write("exp/planners/a.json", keys)
    assert "changed during the sweep" in bench.pytest("--shard=1/1")
    results = [bench.results()["a", task] for task in ("p1", "p2", "p3")]
    assert len({result["fingerprint"]["program"] for result in results}) == 3
    assert [bool(result["run"]["disturbed"]) for result in results] == [False, True, False]
    executable(bench, "exp/planners/solver", first)
    bench.pytest("--skip-existing")
    assert [row["plan_cost"] for row in load_rows(bench.sandbox)] == [2, 2, 2]
    assert len(bench.started()) == 5


@pytest.mark.parametrize(
    ("command", "is_hidden"),
    [
        ([sys.executable, "-c", "import subprocess; subprocess.run('./solver')"], True),
        ([sys.executable, "-c", "import sys; sys.path.append('src'); import solver"], True),
        (["env", "-C", "src", sys.executable, "start.py"], True),
        (["prlimit", "--nofile=500", "solver"], True),
        ([sys.executable, "-c", "import sys; print(sys.argv)"], False),
        (["nice", "cp", "plan", "{plan}"], False),
    ],
)
def test_what_cannot_be_followed_is_known_as_such(bench, command, is_hidden):
    assert bool(stamp_of(planner_from({"command": command}, bench.root / "mine.json")).hidden_by) is is_hidden


def test_python_s_caches_are_no_part_of_a_program(bench):
    bench.write("src/solver.py", "")
    bench.write("src/__pycache__/solver.pyc", "")
    assert not notices(bench, {"command": ["true"], "fingerprint-files": ["src/**/*"]}, "src/__pycache__/solver.pyc")


def test_a_module_that_is_gone_for_a_moment_is_found_again(bench):
    module = bench.write("src/solver.py", "")
    keys = {"command": [sys.executable, "-m", "solver"], "env": {"PYTHONPATH": "src"}}
    planner, task = planner_from(keys, bench.root / "mine.json"), lone_task(bench.domain, bench.problem)
    solver = Solver(planner, Settings())
    module.unlink()
    solver.fingerprint(task)
    module.write_text("# rebuilt")
    assert solver.fingerprint(task).code == stamp_of(planner).code
