import json
import math
import os
import sys

import pytest
from cluster.workplace import contents
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.cluster.slurm import pairs_per_job
from pytest_plannerbench.experiment.details import Settings, SlurmSettings

HOOK = """
def pytest_plannerbench_result(config, result):
    with open(__file__ + ".seen", "a") as file:
        print(result["status"], file=file)
"""


def test_an_array_asks_for_the_limits_and_the_headroom(bench):
    extra = ["--exclusive", "#SBATCH --constraint=a\n--nice=5"]
    site = {"partition": "long", "account": "our lab", "qos": "low", "cpus-per-task": 2, "extra-directives": extra}
    bench.configure(timelimit="29m1s", memorylimit="1.5G", slurm=site)
    bench.add_problems(3)
    bench.add_planner("p")
    bench.generate()
    assert bench.directives("pypmteval-p")[2:] == [
        "--open-mode=append",
        "--cpus-per-task=2",
        "--mem=2560M",
        "--time=00:35:00",
        "--array=0-2%50",
        "--partition=long",
        '--account="our lab"',
        "--qos=low",
        "--exclusive",
        "--constraint=a",
        "--nice=5",
    ]
    assert "--partition=long" in bench.directives("report")


def test_pairs_are_packed_to_fit_the_queue_and_their_time_adds_up(bench):
    bench.configure(timelimit="4h", clock="cpu", slurm={"max-jobs": 4, "max-array-size": 2, "max-parallel-jobs": 0})
    bench.add_problems(7)
    bench.add_planner("p")
    bench.generate()
    assert {"--array=0-1", "--time=1-00:06:00", "--mem=2048M"} <= set(bench.directives("pypmteval-p.1"))
    assert {"--array=0-0", "--time=08:06:00"} <= set(bench.directives("pypmteval-p.2"))
    assert len(set(bench.commands("p"))) == 7


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(1, 30_000), min_size=1, max_size=6), st.integers(7, 9000))
def test_packing_is_the_least_that_fits(counts, max_jobs):
    size = pairs_per_job(counts, Settings(slurm=SlurmSettings(max_jobs=max_jobs)))

    def jobs(each):
        return 1 + sum(math.ceil(count / each) for count in counts)

    assert jobs(size) <= max_jobs
    assert size == 1 or jobs(size - 1) > max_jobs


@pytest.mark.parametrize(
    ("slurm", "mend"),
    [
        ({"max-time": "5m"}, "Lower timelimit"),
        ({"max-time": "7m", "pairs-per-job": 3}, "Lower pairs-per-job"),
        ({"max-time": "7m", "max-jobs": 3}, "Raise max-jobs"),
        ({"max-jobs": 2}, "Raise it to 3"),
    ],
)
def test_a_sweep_that_the_site_would_refuse_changes_nothing(bench, slurm, mend):
    bench.add_problems(3)
    bench.add_planner("p")
    bench.add_planner("q")
    bench.generate()
    before = contents(bench.sandbox)
    bench.configure(slurm=slurm)
    message = bench.generate(code=2)
    assert "exp-details.json: cfgs.slurm.max-" in message
    assert mend in message
    assert contents(bench.sandbox) == before


def test_a_planner_does_not_take_the_script_of_another_planners_part(bench):
    bench.configure(slurm={"max-array-size": 1})
    bench.add_planner("a")
    bench.write("tasks/numbers/domain.pddl", "(define (domain n) (:functions (x)))")
    bench.write("tasks/numbers/p.pddl", "(define (problem p) (:domain n))")
    bench.add_planner("a.1", tracks=["classical"])
    bench.generate()
    assert len(list(bench.sandbox.glob("slurm/pypmteval-*.sbatch"))) == 3


def test_commands_and_elements_are_frozen_and_share_their_fingerprints(bench):
    bench.sandbox = bench.root / "it's $here"
    bench.configure(repetitions=2, epsilon=0.01)
    planner = bench.add_planner("p")
    bench.generate("--sandbox-dir", bench.sandbox)
    second_run = bench.commands("p")[1]
    bench.write("queued.sbatch", (bench.sandbox / "slurm/pypmteval-p.sbatch").read_text())
    manifest = (bench.sandbox / "tasks.json").read_bytes()

    bench.add_problems(3)
    bench.configure(timelimit=1)
    bench.add_planner("p", "sys.exit(1)")
    bench.generate("--sandbox-dir", bench.sandbox)
    planner.unlink()
    (bench.sandbox / "tasks.json").write_bytes(manifest)

    bench.run("sh", "-c", second_run)
    assert [path.name for path in bench.sandbox.glob("results/p/*")] == ["t_corridor_p1.r2.json"]
    for index in (0, 1):
        bench.run("env", f"SLURM_ARRAY_TASK_ID={index}", "SLURM_RESTART_COUNT=1", "bash", "queued.sbatch")
    assert len(bench.started()) == 2
    assert json.loads(bench.cli("status", "--json", "--sandbox-dir", bench.sandbox))["total"]["done"] == 2
    assert (bench.sandbox / "tasks.json").read_bytes() == manifest


@pytest.mark.parametrize("with_hook", [False, True])
def test_only_the_experiments_own_conftest_reaches_a_job(bench, with_hook):
    bench.add_planner("p")
    for folder in (".", "exp", "exp/sandbox"):
        bench.write(f"{folder}/pytest.ini", "[pytest]\naddopts = -k nothing --no-such-option\n")
    for stray in ("conftest.py", "pytest.py"):
        bench.write(stray, "raise SystemExit('stray')")
    if with_hook:
        bench.write("exp/conftest.py", HOOK)
    bench.generate()
    bench.run_element("pypmteval-p", 0, "PYTEST_ADDOPTS=--collect-only")
    assert bench.results()["p", "p1"]["status"] == "SOLVED"
    assert (bench.exp / "conftest.py.seen").exists() == with_hook


def test_a_local_run_resumes_with_only_what_is_unfinished_or_stale(bench):
    bench.add_problems(3)
    bench.add_planner("good")
    bench.add_planner("crash", "sys.exit(3)")
    bench.generate("--local-jobs", 1)
    bench.run("bash", bench.sandbox / "run_local.sh", "--no-plots")
    assert (bench.summary()["good"]["solved"], bench.summary()["crash"]["attempted"]) == (3, 3)

    assert "only the report job" in bench.generate("--skip-existing")
    assert not list(bench.sandbox.glob("slurm/pypmteval-*"))
    assert "Nothing is left" in bench.run("bash", bench.sandbox / "run_local.sh")

    killed = bench.sandbox / "results/good/t_corridor_p1.json"
    killed.write_text(killed.read_text().replace('"SOLVED"', '"KILLED"'))
    bench.write("tasks/corridor/p2.pddl", bench.problem.read_text() + "; edited")
    bench.generate("--skip-existing")
    assert (len(bench.commands("good")), len(bench.commands("crash"))) == (2, 1)
    assert "4 earlier pair(s)" in bench.generate("--max-instances-per-domain", 1)


def test_a_renamed_planner_s_pairs_are_not_said_to_leave_the_reports(bench):
    planner = bench.add_planner("old")
    bench.pytest()
    planner.rename(planner.with_stem("new"))
    printed = bench.generate("--skip-existing")
    assert "only the report job" in printed
    assert "leave the reports" not in printed


def test_a_local_run_that_cannot_start_fails(bench):
    bench.write("venv/bin/python", "#!/bin/sh\nexit 1").chmod(0o755)
    bench.add_planner("p")
    bench.generate("--venv-dir=venv")
    bench.run("bash", bench.sandbox / "run_local.sh", 2, code=1)


@pytest.mark.parametrize(("option", "code"), [("--no-plots", 0), ("--baseline=baseline.json", 1)])
def test_a_local_run_keeps_the_verdict_of_the_gate(bench, option, code):
    failing = """#!/bin/sh\necho '"ended": true'; test "$3" != pytest"""
    bench.write("venv/bin/python", failing).chmod(0o755)
    bench.add_planner("p")
    bench.generate("--venv-dir=venv")
    bench.run("bash", bench.sandbox / "run_local.sh", option, code=code)


def test_generating_imports_no_planner_and_needs_none(bench):
    bench.write("exp/planners/fd.json", {"up-planner-name": "fast-downward"})
    bench.write("exp/planners/own.json", {"up-planner-name": "x", "up-planner-class": "elsewhere:Engine"})
    bench.write("exp/planners/built.json", {"command": ["./not-built-yet"]})
    output = bench.run(sys.executable, "-X", "importtime", "-m", "pytest_plannerbench", "generate", "--exp-dir=exp")
    imported = {line.rpartition("|")[2].strip() for line in output.splitlines() if line.startswith("import time")}
    assert "jinja2" in imported
    assert not imported & {"unified_planning", "up_fast_downward", "pytest", "matplotlib"}
    assert "no module elsewhere" in output
    programs = json.loads((bench.sandbox / "tasks.json").read_text())["digests"]["programs"]
    assert {tag for tag, digest in programs.items() if digest} == {"fd"}


def test_a_virtualenv_is_activated_and_any_build_in_it_counts(bench):
    bench.write("my venv/bin/activate", f"export TRACE='{bench.trace}'")
    bench.write("my venv/bin/python", f'#!/bin/sh\necho "$TRACE" > used; exec "{sys.executable}" "$@"').chmod(0o755)
    bench.add_planner("p")
    assert "has no bin/plannerbench" in bench.generate("--venv-dir", "my venv", "--no-validate")
    bench.run("sh", "-c", bench.commands("p")[0])
    assert (bench.root / "used").read_text().strip() == str(bench.trace)
    assert bench.results()["p", "p1"]["metrics"]["validated"] is None
    assert json.loads((bench.sandbox / "tasks.json").read_text())["digests"]["programs"] == {"p": None}


def test_an_image_is_shown_the_sandbox_the_experiment_and_the_tasks(bench):
    bench.write("bin/apptainer", '#!/bin/sh\nprintf "%s\\n" "$APPTAINERENV_SLURM_JOB_ID" "$@"').chmod(0o755)
    bench.add_planner("p")
    bench.generate("--apptainer-image", bench.write("an image.sif", ""))
    seen = bench.run_element("pypmteval-p", 0, f"PATH={bench.root}/bin:{os.defpath}", "SLURM_JOB_ID=7").splitlines()
    binds = ["--bind", str(bench.exp), "--bind", str(bench.domain.parent)]
    assert seen[:12] == [
        "7",
        "exec",
        "--cleanenv",
        *binds,
        f"{bench.root}/an image.sif",
        "python3",
        "-P",
        "-m",
        "pytest",
    ]
    assert seen[-1] == "--shard=1/1"


def test_a_refused_submission_says_what_is_in_the_queue(bench):
    sbatch = '#!/bin/sh\ntest ! -e once && touch once && echo Welcome && echo "41;site"'
    bench.write("bin/sbatch", sbatch).chmod(0o755)
    bench.add_planner("p")
    bench.add_planner("q")
    bench.generate()
    output = bench.run("env", f"PATH={bench.root}/bin:{os.defpath}", bench.sandbox / "slurm/submit_all.sh", code=1)
    assert "pypmteval-q.sbatch" in output
    assert output.endswith("scancel 41\n")


def test_a_path_that_slurm_cannot_log_to_is_refused(bench):
    bench.add_planner("p")
    assert "backslash" in bench.generate("--sandbox-dir", "a\\b", code=2)


def test_solve_takes_a_job_or_files_and_says_what_it_lacks(bench):
    bench.add_planner("p")
    bench.generate()
    (job,) = bench.sandbox.glob("jobs/p-*")
    solve = ("solve", "--results-dir", "out")
    assert "Did you mean 't:corridor:p1'" in bench.cli(*solve, "--job", job, "--task-id", "t:corridor:1", code=2)
    assert "--task-id" in bench.cli(*solve, "--job", job, code=2)
    assert "generate" in bench.cli(*solve, "--job", "nowhere", "--task-id", "x", code=2)
    assert "--planner-cfg and --problem must" in bench.cli(*solve, "--domain", bench.domain, code=2)
