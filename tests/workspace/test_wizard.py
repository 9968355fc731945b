import json
import os
import pty
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest
from bench import ROOT, scripted
from cluster.workplace import contents

from pytest_plannerbench.experiment.loading import load_details, load_experiment, load_planners
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.running.preset import load_preset, preset_names
from pytest_plannerbench.workspace.wizard.environment import Environment
from pytest_plannerbench.workspace.wizard.interview import pip_arguments
from pytest_plannerbench.workspace.wizard.requirements import package_for

TEMPORAL = {
    "oven/domain.pddl": "(define (domain oven) (:durative-action bake))",
    "oven/p1.pddl": "(define (problem p) (:domain oven))",
}
# Made without setuptools, which pip would want to download.
EDITABLE_BACKEND = """
import os, shutil
def build_wheel(folder, config_settings=None, metadata_directory=None):
    raise SystemExit("not installed editable")
def build_editable(folder, config_settings=None, metadata_directory=None):
    return os.path.basename(shutil.copy("mine-1-py3-none-any.whl", folder))
"""


@pytest.fixture
def wizard(bench):
    """With a configuration of its own, and local repositories in place of two of the public ones."""
    bench.write("mine/exp-details.json", '{cfgs: {Timelimit: "2m", /* ours */ memorylimit: 300}}')
    bench.write("mine/planners/good.json", scripted("write()"))
    bench.commit("classical")
    bench.commit("archive")
    bench.commit("archive", TEMPORAL)
    bench.mirrors = ("--classical-repo=classical", "--temporal-repo=archive")
    bench.exp, bench.sandbox = bench.root / "work/experiments/mine", bench.root / "work/sandbox/mine"
    return bench


@pytest.fixture
def unchecked(monkeypatch):
    """Spares the start of Unified Planning, where a test is about something else."""
    monkeypatch.setattr(Environment, "problems", lambda _, exp: {p.config_file: None for p in load_planners(exp)})


def set_up(wizard, *options, config="mine", code=0):
    return wizard.cli("setup", "--config", config, "--work-dir=work", "--skip-install", "-y", *options, code=code)


def test_the_script_asks_at_a_terminal_and_installs_into_the_virtualenv(wizard):
    # It borrows this environment's packages, so that pip has nothing to download.
    venv.create(wizard.root / "work/venv", symlinks=True)
    (packages,) = wizard.root.glob("work/venv/lib/*/site-packages")
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    wizard.write("work/venv/bin/plannerbench", "")
    backend = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    checkout = wizard.write("my planner/pyproject.toml", backend).parent
    wizard.write("my planner/backend.py", EDITABLE_BACKEND)
    with zipfile.ZipFile(checkout / "mine-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("mine.pth", str(checkout))
        wheel.writestr("mine-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: mine\nVersion: 1\n")
        wheel.writestr("mine-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("mine-1.dist-info/RECORD", "")
    wizard.write("mine/planners/smt.json", {"up-planner-name": "SMTPlanner"})
    template = contents(wizard.root / "mine")

    answers = ["9", "mine", "", "soon", "45s", "2", "", "temporal, classical", "", "long", "", "", "7", "my planner"]
    keyboard, terminal = pty.openpty()
    os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode())
    command = [ROOT / "setup_benchmark.sh", "--work-dir", "work", "--qos=low", *wizard.mirrors]
    done = subprocess.run(command, stdin=terminal, env=wizard.env, capture_output=True, text=True, timeout=240)
    for descriptor in (keyboard, terminal):
        os.close(descriptor)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "2) default        4 planner(s): enhsp, fast-downward, smt-par-planner, smt-seq-planner" in done.stdout
    assert "no configuration '9'" in done.stdout
    assert "'soon' is not a time" in done.stdout
    assert "'2' would mean 2 MB. Write 2GB" in done.stdout
    assert "cannot install git+https://github.com/pyPMT/pyPMT.git" in done.stderr
    assert "Left out, as they cannot run here: smt." in done.stdout
    assert done.stdout.endswith(f"bash {wizard.sandbox}/slurm/submit_all.sh\n")
    assert (packages / "mine.pth").is_file()
    assert contents(wizard.root / "mine") == template
    asked = {"--time=00:06:00", "--mem=1324M", "--array=0-1%7", "--partition=long", "--qos=low"}
    assert asked <= set(wizard.directives("pypmteval-good"))
    tasks = [task.task_id for task in load_experiment(wizard.exp).tasks]
    assert tasks == ["classical-domains:corridor:p1", "pddl-instances:oven:p1"]
    assert f"{wizard.root}/work/venv/bin/activate" in wizard.commands("good")[0]
    assert "SOLVED" in wizard.run("sh", "-c", wizard.commands("good")[0])


def test_the_end_of_input_ends_the_questions(bench):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"demo\n\x04")
    command = [sys.executable, "-m", "pytest_plannerbench", "setup"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60)
    for descriptor in (keyboard, terminal):
        os.close(descriptor)
    assert done.returncode == 2
    assert "the input ended" in done.stderr


@pytest.mark.usefixtures("unchecked")
def test_answers_outlast_a_failed_clone_and_a_deleted_planner_stays_deleted(wizard):
    wizard.write("mine/planners/unwanted.json", scripted("write()"))
    answers = ("--tracks=classical", "--partition=long")
    assert "cannot fetch" in set_up(wizard, *answers, "--classical-repo=tasks", code=2)
    (wizard.exp / "planners/unwanted.json").unlink()
    set_up(wizard, *wizard.mirrors)
    assert "--partition=long" in wizard.directives("pypmteval-good")
    assert [planner.tag for planner in load_planners(wizard.exp)] == ["good"]


@pytest.mark.usefixtures("unchecked")
def test_running_it_again_keeps_edits_settings_clones_and_results(wizard):
    set_up(wizard, *wizard.mirrors, "--tracks", "classical temporal", "--time-limit=9s", "--partition=long")
    edited = wizard.write("work/experiments/mine/planners/good.json", scripted("write(LONG)"))
    wizard.generate()
    wizard.run("sh", "-c", wizard.commands("good")[0])
    wizard.commit("classical", {"corridor/p2.pddl": wizard.problem.read_text()})
    wizard.write("mine/planners/new.json", scripted("write()"))
    wizard.write("work/experiments/mine/unavailable-planners/back.json", scripted("write()"))

    details = wizard.exp / "exp-details.json"
    details.write_text("// a remark\n" + details.read_text())

    assert "was made from" not in set_up(wizard)
    assert details.read_text().startswith("// a remark")
    assert "write(LONG)" in edited.read_text()
    assert [len(wizard.commands(tag)) for tag in ("good", "new", "back")] == [1, 2, 2]
    assert "--partition=long" in wizard.directives("pypmteval-new")

    wizard.write("other/exp-details.json", {})
    wizard.write("other/planners/other.json", scripted("write()"))
    output = set_up(wizard, "--exp-dir", wizard.exp, "--partition=-", "--tracks=classical", config="other")
    assert f"was made from the configuration '{wizard.root}/mine'" in output
    assert load_details(wizard.exp).cfgs.slurm.partition is None
    assert len(wizard.commands("other")) == 1


@pytest.mark.usefixtures("unchecked")
def test_a_configuration_keeps_its_own_tasks_and_its_paths(wizard):
    wizard.write("mine/exp-details.json", {"tasks": {"dirs": ["t=../tasks"]}})
    wizard.write("mine/planners/run.sh", '#!/bin/sh\ncp "$1" "$2"').chmod(0o755)
    wizard.write("mine/planners/good.json", {"command": ["./run.sh", "{config-dir}/../../answer", "{plan}"]})
    wizard.write("answer", "(go hall study) (go study attic)")
    wizard.cli("generate", "--exp-dir=mine")
    set_up(wizard, "--per-task-scripts")
    assert not (wizard.root / "work/benchmark-tasks").exists()
    assert not (wizard.exp / "sandbox").exists()
    assert "SOLVED" in wizard.run("bash", wizard.sandbox / "slurm/per_task/pypmteval-good-0.sbatch")


@pytest.mark.usefixtures("unchecked")
def test_the_demo_needs_no_clone(wizard):
    assert "have no effect" in set_up(wizard, *wizard.mirrors, config="demo")
    manifest = json.loads((wizard.root / "work/sandbox/demo/tasks.json").read_text())
    assert manifest["settings"]["timelimit"] == load_details(ROOT / "exp-configurations/demo").cfgs.timelimit
    assert {task["track"] for task in manifest["tasks"]} == {"classical", "numeric", "temporal"}


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--config=defualt", "Did you mean 'default'"),
        ("--tracks=numerc", "--tracks: there is no track 'numerc'. Did you mean 'numeric'"),
        ("--memory-limit=0", "--memory-limit: give an amount above zero"),
        ("--max-parallel=many", "--max-parallel: 'many'"),
        ("--extras=symc", "Did you mean 'symk'"),
        ("--packages=./absent", "--packages: there is no"),
        ("--exp-dir=mine", "never changed"),
    ],
)
def test_a_mistake_is_found_before_anything_is_made(wizard, option, message):
    assert message in set_up(wizard, option, code=2)
    assert not (wizard.root / "work").exists()


def test_packages_are_split_as_people_type_them(bench):
    assert pip_arguments("a,b>=1,<2 c[x,y], tasks,-e exp") == [
        *("a", "b>=1,<2", "c[x,y]"),
        *("-e", str(bench.root / "tasks"), "-e", str(bench.exp)),
    ]


@pytest.mark.parametrize(
    ("name", "modules"),
    [
        ("default", ["up_enhsp", "up_fast_downward", "up_pypmt", "up_pypmt"]),
        ("any-engine", ["up_pyperplan", "up_enhsp"]),
    ],
)
def test_a_configuration_names_the_engines_to_install(name, modules):
    packages = map(package_for, load_planners(ROOT / "exp-configurations" / name))
    assert [package.module for package in packages if package] == modules


@pytest.mark.parametrize("name", [name for name in preset_names() if load_preset(name).package])
def test_a_preset_from_pip_is_installed_unless_it_names_its_program(name):
    planner = planner_from({"preset": name}, "p.json")
    assert load_preset(name).package.removeprefix("up-") in package_for(planner).requirements[0]
    assert package_for(planner_from({"preset": name, "executable": "mine"}, "p.json")) is None


def test_listing_the_configurations_needs_nothing_installed(bench):
    bare = bench.write("python", f'#!/bin/sh\nexec "{sys.executable}" -S "$@"')
    bare.chmod(0o755)
    listing = bench.run("env", f"PYTHON_BIN={bare}", ROOT / "setup_benchmark.sh", "--list-configs", "--work-dir=w")
    assert "1) any-engine     3 planner(s): installed-plugin, my-own-engine, self-registering-module" in listing
    assert not (bench.root / "w").exists()
