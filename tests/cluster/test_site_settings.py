import os
import shutil

import pytest
from bench import ROOT

from pytest_plannerbench.cluster.submissions import read_submissions
from pytest_plannerbench.results.sandbox import Sandbox


@pytest.mark.parametrize(
    ("line", "keeps_ours"),
    [("--mem=9G", False), ("#SBATCH --exclusive --mem-per-cpu 9G", False), ("--mem-bind=local # --mem=1", True)],
)
def test_a_memory_directive_replaces_ours(bench, line, keeps_ours):
    bench.configure(slurm={"extra-directives": [line]})
    bench.add_planner("p")
    bench.generate()
    assert ("--mem=2048M" in bench.directives("pypmteval-p")) == keeps_ours
    assert ("--mem=2048M" in bench.directives("report")) == keeps_ours


@pytest.mark.parametrize(
    "line", ["module load GCC", "constraint=a", "--comment=two words", '--comment="a', "\u2013mem=1G"]
)
def test_a_directive_that_is_no_option_is_refused(bench, line):
    bench.configure(slurm={"extra-directives": ["-C skylake", line]})
    bench.add_planner("p")
    assert f"exp-details.json: cfgs.slurm.extra-directives: '{line}'" in bench.generate(code=2)
    assert not bench.sandbox.exists()


def test_setup_lines_that_bash_cannot_read_are_refused(bench):
    bench.configure(slurm={"setup": ["echo 'a"]})
    bench.add_planner("p")
    assert "exp-details.json: cfgs.slurm.setup" in bench.generate(code=2)


def test_a_failed_setup_line_ends_the_job_before_its_runs(bench):
    profile = bench.write("profile", "false\necho sourced\n")
    bench.configure(slurm={"setup": [f". '{profile}'", "test -e absent", "echo too far"]})
    bench.add_planner("p")
    bench.generate()
    output = bench.run("env", "SLURM_ARRAY_TASK_ID=0", "bash", bench.sandbox / "slurm/pypmteval-p.sbatch", code=1)
    assert output.startswith("sourced\ncfgs.slurm.setup failed")
    assert output.endswith("test -e absent\n")


def test_without_an_answer_from_slurm_nothing_is_submitted_twice(bench, monkeypatch):
    bench.write("bin/sbatch", "#!/bin/sh\necho 41").chmod(0o755)
    bench.write("bin/squeue", "#!/bin/sh\necho 'Socket timed out' >&2; exit 1").chmod(0o755)
    bench.env["PATH"] = f"{bench.root}/bin:{os.defpath}"
    bench.add_planner("p")
    bench.generate()
    monkeypatch.setenv("PATH", bench.env["PATH"])
    script = bench.sandbox / "slurm/submit_all.sh"
    bench.run("bash", script)
    assert "Socket timed out" in bench.run("bash", script, code=2)
    assert "The queue is not shown" in bench.cli("status", "--sandbox-dir", bench.sandbox)
    assert "Socket timed out" in bench.cli("cancel", "--exp-dir", "exp", code=2)
    assert "Socket timed out" in bench.generate("--skip-queued", code=2)


def test_the_job_ids_of_release_2_open(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/release-2/cluster", tmp_path / "slurm")
    kept = [(each.script, each.id, each.cluster) for each in read_submissions(Sandbox(tmp_path)) if each.id]
    assert kept == [("pypmteval-p.sbatch", "41", ""), ("report.sbatch", "42", "north")]
