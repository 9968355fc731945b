import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from bench import ROOT
from regression.runs import ended, setup, solved

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.regression.baseline import Baseline, encode_baseline, read_baseline
from pytest_plannerbench.regression.measurement import Key
from pytest_plannerbench.regression.update import update_baseline

# Written by version 1.0.0. Never change it: every later release must open it.
FIRST_FORMAT = ROOT / "tests/fixtures/baseline-format-1.json"
CONTENT = Baseline(
    {
        Key("lama", "t:d:p10"): ended("TIMEOUT"),
        Key("lama", "t:d:p2"): solved(),
        Key("lama", "t:d:p2:r2"): solved(
            60.0, cut_off=True, plan_seconds=45.0, best_plan_seconds=50.0, borderline=True
        ),
        Key("état", "t:d:p1"): solved(cost=-2.5, maximize=True, setup=setup(cpu="Other CPU", clock="wall")),
    },
    {"Fast CPU": 0.02},
)
ONE, TWO = Key("a", "one"), Key("a", "two")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "baseline.json"


def update(path, runs, drop_others=False):
    update_baseline(str(path), Baseline(runs), drop_others=drop_others)
    return read_baseline(str(path)).runs


def test_the_first_format_opens():
    assert read_baseline(str(FIRST_FORMAT)) == CONTENT


def test_the_file_is_sorted_with_a_line_for_each_run():
    assert encode_baseline(CONTENT) == FIRST_FORMAT.read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_it_opens_as_an_editor_saves_it(path, encoding):
    text = "// ours\n" + encode_baseline(CONTENT).replace('"}\n', '"},\n').replace('"status"', '"Status"')
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_baseline(str(path)) == CONTENT


def test_it_opens_from_a_pipe():
    with subprocess.Popen(["cat", FIRST_FORMAT], stdout=subprocess.PIPE) as source:
        assert read_baseline(f"/dev/fd/{source.stdout.fileno()}") == CONTENT


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format-version": 1', '"format-version": 3, "more": 1', "Upgrade"),
        ('"format-version": 1', '"format-version": "3"', "Upgrade"),
        ('"format-version": 1,', "", "is not a baseline"),
        ('"cost": 10', '"cots": 10', "Did you mean 'cost'"),
        ('"cost": 10', '"cost": NaN', "lama on t:d:p2: cost"),
        ('"cpu-seconds": 2.0', '"cpu-seconds": Infinity', "cpu-seconds"),
        ("TIMEOUT", "INVALID", "cannot be an expected status"),
        ('"setup": "', '"setup": "x', "there is no setup"),
        ("t:d:p10", "t:d:p2", "given twice"),
        ('  "setups"', '<<<<<<< HEAD\n  "setups"', "line 6: a merge conflict"),
    ],
)
def test_a_damaged_baseline_is_refused_and_not_overwritten(path, old, new, words):
    damaged = encode_baseline(CONTENT).replace(old, new)
    path.write_text(damaged, encoding="utf-8")
    with pytest.raises(UserError, match=words):
        update(path, {ONE: solved()})
    assert path.read_text(encoding="utf-8") == damaged


@pytest.mark.parametrize("status", ["INVALID", "ERROR", "KILLED"])
def test_a_fault_never_becomes_expected(path, status):
    update(path, {ONE: solved()})
    assert update(path, {ONE: ended(status), TWO: ended(status)}, drop_others=True) == {ONE: solved()}


def test_jitter_leaves_a_line_alone(path):
    update(path, {ONE: solved(2.0), TWO: ended("TIMEOUT")})
    before = path.read_text()
    update(path, {ONE: solved(2.1, memory_mb=104.0), TWO: ended("TIMEOUT", reason="in /home/me")})
    assert path.read_text() == before
    assert update(path, {ONE: solved(2.1, cost=9)})[ONE] == solved(2.1, cost=9)
    assert update(path, {ONE: solved(3.0, cost=9)})[ONE] == solved(3.0, cost=9)


def test_sessions_that_update_at_once_lose_nothing(path):
    keys = [Key("a", f"p{number}") for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda key: update(path, {key: solved()}), keys))
    assert list(read_baseline(str(path)).runs) == keys
    assert os.listdir(path.parent) == [path.name]


def test_a_link_is_written_through(path, tmp_path):
    link = tmp_path / "link.json"
    link.symlink_to(path)
    update(link, {ONE: solved()})
    assert link.is_symlink()
    assert read_baseline(str(path)).runs == {ONE: solved()}
