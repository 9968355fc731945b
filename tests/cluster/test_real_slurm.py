import json
import os
import re
import shutil

import pytest
from bench import alive, eventually
from cluster import one_node

# The third run to start hangs, so there is always one to cancel.
HANGS_ONCE = """
trace()
if open(os.environ["TRACE"]).read().split().index(str(os.getpid())) == 2:
    time.sleep(55)
write()
"""


@pytest.fixture(scope="module")
def cluster():
    if reason := one_node.obstacle():
        (pytest.fail if os.environ.get("PLANNERBENCH_REQUIRE_TOOLS") else pytest.skip)(reason)
    with one_node.running_cluster() as running:
        yield running


@pytest.fixture
def site(bench, cluster, monkeypatch):
    """A bench whose scripts, and whose commands in this process, talk to the one-node cluster only."""
    bench.env = cluster.env(bench.env)
    for name in [name for name in os.environ if name.startswith(("SLURM", "SBATCH"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SLURM_CONF", cluster.variables["SLURM_CONF"])
    bench.sandbox = bench.root / """a "sweep's" 100%j $HOME #1 é"""
    yield bench
    cluster.clear()


def submit(site, script="slurm/submit_all.sh", *options):
    return re.findall(r"Submitted batch job (\d+)", site.run("bash", site.sandbox / script, *options))


def status(site):
    return json.loads(site.cli("status", "--sandbox-dir", site.sandbox, "--json"))


def reported(site):
    logs = [path.read_text()[-600:] for path in site.sandbox.glob("slurm/logs/*")]
    assert (site.sandbox / "report/index.html").is_file(), logs
    return {tag: planner["status-counts"] for tag, planner in site.summary().items()}


def outcomes(site):
    return {
        key: (r["status"], r["plan"], r["metrics"]["plan-cost"], r["fingerprint"]) for key, r in site.results().items()
    }


def test_split_arrays_and_the_report_job_give_what_a_local_run_gives(site, cluster):
    site.configure(slurm={"max-array-size": 2, "pairs-per-job": 2, "partition": "short", "max-parallel-jobs": 1})
    site.add_problems(5)
    site.add_planner("it's good")
    site.add_planner("wrong", 'trace(); write("(go hall attic)")')
    site.generate("--sandbox-dir", site.sandbox)

    jobs = submit(site, "slurm/submit_all.sh", "--hold")
    assert len(jobs) == 5
    first = cluster.ask("scontrol", "show", "job", jobs[0])
    assert all(fact in first for fact in ("TimeLimit=00:08:00", "MinMemoryNode=2G", "ArrayTaskThrottle=1")), first
    site.add_problems(9)
    site.add_planner("wrong", "sys.exit('an edit reached a queued job')")
    cluster.ask("scontrol", "release", ",".join(jobs))
    cluster.drain()

    counts = reported(site)
    assert (counts["it's good"]["SOLVED"], counts["wrong"]["INVALID"]) == (5, 5)
    assert len(site.started()) == 10
    assert len({result["run"]["slurm-job-id"] for result in site.results().values()}) == 6
    assert len(list(site.sandbox.glob("slurm/logs/*"))) == 7

    on_slurm, site.sandbox = outcomes(site), site.exp / "sandbox"
    site.add_planner("wrong", 'trace(); write("(go hall attic)")')
    site.pytest("-k", " or ".join(f"corridor:p{number}" for number in range(1, 6)), code=1)
    assert outcomes(site) == on_slurm


def test_a_cancelled_sweep_is_reported_and_then_resumed(site, cluster):
    site.configure(slurm={"pairs-per-job": 4})
    site.add_problems(4)
    site.add_planner("p", HANGS_ONCE)
    site.generate("--sandbox-dir", site.sandbox)
    array, _ = submit(site)
    assert eventually(lambda: len(site.started()) == 3, 90), cluster.logs()
    progress = status(site)
    assert progress["queue"]["running"] == 1
    assert progress["queue"]["reasons"] == {"Dependency": 1}
    assert progress["total"] == {"done": 2, "running": 1, "failed": 0, "remaining": 1, "total": 4}

    cluster.ask("scancel", array)
    cluster.drain()
    assert eventually(lambda: not alive(site.started()[-1]) and not site.leftovers())
    assert {status: n for status, n in reported(site)["p"].items() if n} == {"SOLVED": 2, "KILLED": 1, "MISSING": 1}

    assert re.search(
        r"2 to run, 2 finished", site.generate("--sandbox-dir", site.sandbox, "--skip-existing", "--per-task-scripts")
    )
    assert len(submit(site, "slurm/per_task/submit_all.sh")) == 3
    cluster.drain()
    assert reported(site)["p"]["SOLVED"] == 4
    assert len(site.started()) == 5


def test_a_site_s_setup_memory_and_cores_reach_the_job(site, cluster):
    slurm = {"setup": ["if true; then", "export LOADED=gcc", "fi"], "extra-directives": ["--mem-per-cpu=900M"]}
    cores = min(2, len(os.sched_getaffinity(0)))
    site.configure(slurm=slurm, cores=cores)
    site.add_planner("p", "assert os.environ['LOADED'] == 'gcc'; write()")
    site.generate("--sandbox-dir", site.sandbox)
    array, report = submit(site, "slurm/submit_all.sh", "--hold")
    asked = cluster.ask("scontrol", "show", "job", array)
    assert "MinMemoryCPU=900M" in asked
    assert f"CPUs/Task={cores}" in asked

    cluster.ask("scancel", report)
    cluster.ask("scontrol", "release", array)
    cluster.drain()
    result = site.results()["p", "p1"]
    assert result["status"] == "SOLVED"
    assert len(result["run"]["cpus"]) == cores


@pytest.mark.parametrize("script", ["slurm/submit_all.sh", "slurm/per_task/submit_all.sh"])
def test_a_trial_submits_nothing_and_finds_what_slurm_would_refuse(site, cluster, script):
    site.add_planner("p")
    site.generate("--sandbox-dir", site.sandbox, "--per-task-scripts")
    output = site.run("bash", site.sandbox / script, "--test-only")
    assert "Slurm would take report.sbatch" in output
    assert cluster.queue() == []
    assert status(site)["queue"] is None
    assert "sbatch refused" in site.run("bash", site.sandbox / script, "--test-only", "--partition=absent", code=1)


def test_queued_runs_are_shown_and_not_submitted_twice(site, cluster):
    site.add_problems(2)
    site.add_planner("p")
    site.generate("--sandbox-dir", site.sandbox)
    jobs = submit(site, "slurm/submit_all.sh", "--hold")
    assert status(site)["queue"] == {"jobs": jobs, "running": 0, "pending": 3, "reasons": {"JobHeldUser": 3}}
    shown = site.cli("status", "--sandbox-dir", site.sandbox)
    assert "3 pending for JobHeldUser" in shown
    assert "Nothing is running" not in shown

    site.add_planner("q")
    again = ("--sandbox-dir", site.sandbox, "--per-task-scripts")
    assert "2 of these runs are already queued" in site.generate(*again, "--skip-existing")
    for script in ("slurm/submit_all.sh", "slurm/per_task/submit_all.sh"):
        assert "2 of these 4 run(s) are already queued" in site.run("bash", site.sandbox / script, code=2)
    assert len(cluster.queue()) == 3

    assert "0 to run, 2 queued" in site.generate(*again, "--skip-queued")
    assert len(submit(site, "slurm/per_task/submit_all.sh", "--hold")) == 3
    site.run("bash", site.sandbox / "slurm/submit_all.sh", code=2)
    assert len(submit(site, "slurm/submit_all.sh", "--hold", "--force")) == 2

    site.cli("cancel", "--sandbox-dir", site.sandbox)
    assert cluster.queue() == []
    assert len(submit(site, "slurm/submit_all.sh", "--hold")) == 2


def test_cancel_spares_other_jobs_even_under_a_kept_id(site, cluster, monkeypatch):
    site.add_planner("p", "trace(); time.sleep(55)")
    site.generate("--sandbox-dir", site.sandbox)
    ours = submit(site)
    site.generate("--sandbox-dir", "other")
    theirs = re.findall(r"batch job (\d+)", site.run("bash", "other/slurm/submit_all.sh", "--hold"))
    assert eventually(site.started, 90), cluster.logs()
    # As when Slurm has given an id of ours to another job, and as when a kill has lost the ids of ours.
    record = site.sandbox / "slurm/submitted.jsonl"
    record.write_text(record.read_text().replace(f'"id": "{ours[0]}"', f'"id": "{theirs[0]}"'))
    site.run("bash", site.sandbox / "slurm/submit_all.sh", code=2)
    shutil.copytree(site.sandbox / "slurm", "copy/slurm")
    assert "No job of" in site.cli("cancel", "--sandbox-dir", "copy")

    monkeypatch.setenv("SQUEUE_STATES", "COMPLETED")
    output = site.cli("cancel", "--sandbox-dir", site.sandbox)
    monkeypatch.delenv("SQUEUE_STATES")
    assert f"Cancelled job(s) {', '.join(ours)}." in output
    assert sorted(cluster.ask("squeue", "--noheader", "--format=%F").split()) == sorted(theirs)
    assert eventually(lambda: not alive(site.started()[0]))
    assert not (site.sandbox / "report").exists()
