"""Which files of a sandbox count, and as what."""

import json
import os
import shutil
import time

import pytest
from msgspec.structs import replace
from reporting.sweeps import FINGERPRINT, Sweep, edit

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.results.result import write_result
from pytest_plannerbench.results.rows import collapse, read_rows


def statuses(sandbox):
    return [str(row.status) for row in read_rows(sandbox).rows]


def as_older(content):
    for key in ("format-version", "reason", "plans", "fingerprint"):
        del content[key]
    del content["metrics"]["plan-cost"]


def test_a_row_holds_what_the_result_says(sweep):
    path = sweep.add("A", "d/p", seconds=8, cost=7, plans=[(3, True, 9), (8, True, 7)], stats={"n": 4}, memory=12)
    (row,) = read_rows(sweep.save()).rows
    assert (row.planner, row.task.instance, row.status, row.engine) == ("A", "p", "SOLVED", "scripted")
    assert (row.cost, row.plan_length, row.plan_seconds, row.total_seconds, row.cpu_seconds) == (7, 2, 3, 8, 4)
    assert (row.peak_memory_mb, row.stats, row.host, row.cpu_model) == (12, {"n": 4}, "here", "Z80")
    assert (row.validated, row.imported_from, row.fingerprint, row.result_file) == (True, None, FINGERPRINT, str(path))


def test_the_first_plan_is_the_first_valid_one_on_the_limit_s_clock(tmp_path):
    sweep = Sweep(tmp_path, clock="cpu")
    sweep.add("A", "d/p", seconds=8, plans=[(1, None, None), (6, True, 10)])
    assert read_rows(sweep.save()).rows[0].plan_seconds == 3


def test_a_plan_that_failed_validation_is_never_solved(sweep):
    sweep.add("A", "d/p", "SOLVED", validated=False)
    assert statuses(sweep.save()) == ["INVALID"]


def test_a_file_goes_by_its_content(sweep):
    path = sweep.add("A", "d/p")
    sweep.ask("B", "d/p")
    path.rename(sweep.sandbox.results_dir / "B.json")
    assert statuses(sweep.save()) == ["SOLVED", "MISSING"]


def test_a_copy_counts_once_and_litter_not_at_all(sweep):
    path = sweep.add("A", "d/p")
    shutil.copy(path, path.with_name("a copy.json"))
    path.with_name(f"._{path.name}").write_bytes(b"\0\5")
    found = read_rows(sweep.save())
    assert [row.result_file for row in found.rows] == [str(path)]
    (note,) = found.notes
    assert "a copy.json" in note


def test_a_stale_result_is_missing_and_the_note_says_what_changed(sweep):
    for name in ("d/p1", "d/p2"):
        sweep.add("A", name, fingerprint=replace(FINGERPRINT, limits="other"))
    sweep.add("A", "d/p3")
    found = read_rows(sweep.save())
    assert [row.status for row in found.rows] == ["MISSING", "MISSING", "SOLVED"]
    (note,) = found.notes
    assert "2 stale" in note
    assert "the limits" in note


def test_builds_that_the_manifest_cannot_tell_apart_are_noted(sweep):
    sweep.program = None
    sweep.add("A", "d/p1")
    sweep.add("A", "d/p2", fingerprint=replace(FINGERPRINT, program="rebuilt"))
    assert statuses(sweep.save()) == ["SOLVED", "SOLVED"]
    assert read_rows(sweep.sandbox).notes == ["A: its results come from 2 different builds."]


@pytest.mark.parametrize("manifest", [True, False])
@pytest.mark.parametrize(
    "content", [b"", b'{"status": "SOL', b"[]", b'{"status": 3}', b"\xff" * 9, b"[" * 10**5], ids=len
)
def test_a_damaged_file_is_named_and_missing(sweep, content, manifest):
    sweep.add("A", "d/p1")
    path = sweep.add("A", "d/p2")
    path.write_bytes(content)
    found = read_rows(sweep.save() if manifest else sweep.sandbox)
    assert [(row.planner, row.status) for row in found.rows] == [("A", "SOLVED"), ("A", "MISSING")]
    assert path.name in found.notes[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_result_that_an_editor_saved_again_reads_the_same(sweep, encoding):
    path = sweep.add("Gödel", "d/p", plan=["(step)"] * 20_000)
    before = read_rows(sweep.save()).rows
    path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert read_rows(sweep.sandbox).rows == before
    assert before[0].solved


def test_results_outside_the_manifest_are_left_out_unless_there_is_none(sweep):
    sweep.add("A", "d/p")
    sandbox = sweep.save()
    sweep.add("B", "d/p")
    sweep.add("A", "d/p", k=2)
    assert statuses(sandbox) == ["SOLVED"]
    assert read_rows(sandbox).notes[0].startswith("2 result(s)")
    sandbox.manifest_file.unlink()
    assert statuses(sandbox) == ["SOLVED"] * 3


def test_a_newer_format_is_refused(sweep):
    edit(sweep.add("A", "d/p"), lambda content: content.update({"format-version": 2, "status": {"new": "shape"}}))
    with pytest.raises(UserError, match=r"format-version 2.*Upgrade"):
        read_rows(sweep.save())


def test_markers_tell_killed_from_running(sweep):
    def mark(name, folder, **given):
        write_result(folder / f"{name}.json", sweep.result("A", sweep.ask("A", f"d/{name}"), "KILLED", **given))

    sandbox, alive = sweep.sandbox, {"host": os.uname().nodename, "pid": os.getpid(), "started": time.time()}
    mark("interrupted", sandbox.interrupted_dir / "A")
    mark("dead", sandbox.running_dir)
    mark("alive", sandbox.running_dir, run=alive)
    mark("stale", sandbox.running_dir, fingerprint=replace(FINGERPRINT, task="edited"))
    mark("finished", sandbox.running_dir)
    sweep.add("A", "d/finished")
    assert {row.task.instance: (row.status, row.running) for row in read_rows(sweep.save()).rows} == {
        "interrupted": ("KILLED", False),
        "dead": ("KILLED", False),
        "alive": ("MISSING", True),
        "stale": ("MISSING", False),
        "finished": ("SOLVED", False),
    }


def test_the_older_toolkit_s_results_count_only_if_validated(sweep):
    for number, validated in enumerate([True, False, None]):
        edit(sweep.add("A", f"d/p{number}", validated=validated, length=5), as_older)
    edit(sweep.sandbox.results_dir / "A/s_d_p0.json", lambda content: content.update(stats={"h": float("inf")}))
    marker = sweep.add("A", "d/p3")
    edit(marker, lambda content: (as_older(content), content.pop("status")))
    marker.rename(marker.with_suffix(".running"))
    rows = read_rows(sweep.sandbox).rows
    assert {row.task.instance: (row.status, row.cost) for row in rows} == {
        "p0": ("SOLVED", 5),
        "p1": ("INVALID", None),
        "p2": ("UNVERIFIED", None),
        "p3": ("KILLED", None),
    }


def test_an_older_manifest_without_pairs_asks_every_planner_for_every_task(sweep):
    edit(sweep.add("A", "d/p1"), as_older)
    sweep.ask("A", "d/p2")
    sandbox = sweep.save()
    sandbox.manifest_file.write_text(json.dumps({"tasks": json.loads(sweep.read("tasks.json"))["tasks"]}))
    (sandbox.results_dir / "B").mkdir()
    found = read_rows(sandbox)
    assert [f"{row.planner} {row.status}" for row in found.rows] == ["A SOLVED", "A MISSING", "B MISSING", "B MISSING"]
    assert "which planner had which tasks" in found.notes[0]


def test_a_damaged_repetition_is_no_task_of_its_own(sweep):
    sweep.add("A", "d/p")
    sweep.add("A", "d/p", k=2).write_text("{")
    _, damaged = read_rows(sweep.sandbox).rows
    assert (damaged.task.task_id, damaged.repetition, damaged.reason) == ("s:d:p", 2, "its result file is damaged")


@pytest.mark.parametrize(
    ("runs", "status"),
    [
        ("SOLVED TIMEOUT SOLVED", "SOLVED"),
        ("SOLVED TIMEOUT", "TIMEOUT"),
        ("SOLVED SOLVED MEMOUT MEMOUT ERROR", "MEMOUT"),
        ("SOLVED TIMEOUT INVALID", "INVALID"),
    ],
)
def test_a_pair_is_solved_if_most_of_its_runs_are(tmp_path, runs, status):
    sweep = Sweep(tmp_path, repetitions=len(runs.split()))
    for k, run in enumerate(runs.split(), 1):
        sweep.add("A", "d/p", run, k=k)
    assert [pair.status for pair in collapse(read_rows(sweep.save()).rows)] == [status]


def test_a_pair_has_the_median_and_spread_of_its_solved_runs(tmp_path):
    sweep = Sweep(tmp_path, repetitions=4)
    for k, seconds in enumerate([9, 1, 2], 1):
        sweep.add("A", "d/p", k=k, seconds=seconds, cost=10 * seconds, stats={"n": seconds})
    sweep.add("A", "d/p", "TIMEOUT", k=4, seconds=100)
    (pair,) = collapse(read_rows(sweep.save()).rows)
    assert (pair.plan_seconds, pair.cost, pair.stats, pair.spread("plan_seconds")) == (2, 20, {"n": 2}, (1, 9))
