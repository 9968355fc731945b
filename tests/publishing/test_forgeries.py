"""`verify` on bundles that were changed, always with their checksums computed anew."""

import json
import stat
import zipfile

import pytest
from bench import Bench
from bundles import PAGE, bundle, edit, files_of, write_with_new_checksums

from pytest_plannerbench.cli.main import main
from pytest_plannerbench.publishing import archive
from pytest_plannerbench.publishing.checking import runs
from pytest_plannerbench.running.digests import digest, text_digest

SOLVED = "sandbox/results/good/t_corridor_p1.json"
GAVE_UP = "sandbox/results/lazy/t_corridor_p1.json"
MANIFEST = "sandbox/tasks.json"
PROBLEM = "tasks/t/corridor/p1.pddl"
VIEW = "sandbox/report/paper/view-source.json"


@pytest.fixture(scope="module")
def honest(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("honest"))
    bench.add_planner("good", "print('expanded 41'); write(LONG)", patterns={"expanded": r"expanded (\d+)"})
    bench.add_planner("lazy", "print('I give up')", messages={"give up": "EXHAUSTED"})
    bench.write("exp/views/paper.json", {"tables": {"main": {"attributes": ["coverage", "expanded"]}}})
    bench.pytest()
    bundle(bench)
    return files_of(bench.root / "paper.zip")


@pytest.fixture
def files(honest):
    return dict(honest)


@pytest.fixture
def verify(tmp_path, capsys):
    def run(files, *options, code):
        if files is not None:
            write_with_new_checksums(tmp_path / "b.zip", files)
        found = main(["verify", str(tmp_path / "b.zip"), *options])
        printed = "".join(capsys.readouterr())
        assert found == code, printed
        return printed

    return run


def test_an_honest_bundle_passes_and_says_what_nobody_can_check(files, verify):
    printed = verify(files, code=0)
    assert "2 status(es)" in printed
    assert "1 plan(s)" in printed
    assert "1 statistic(s)" in printed
    assert "Times, memory" in printed


def shorter(result):
    result["metrics"]["plan-length"] = result["plans"][0]["length"] = 2


def cheaper(result):
    result["metrics"]["plan-cost"] = result["plans"][0]["cost"] = 2


def proved(result):
    result["status"] = result["claim"]["status"] = "UNSOLVABLE"


def unjudged(result):
    result["status"] = "UNVERIFIED"
    result["plans"][0] |= {"valid": None, "cost": None, "reason": "too hard"}


@pytest.mark.parametrize(
    ("name", "change", "named"),
    [
        (
            SOLVED,
            lambda result: result["plan"].pop(1),
            "good on t:corridor:p1: its status is SOLVED, and should be INVALID",
        ),
        (SOLVED, cheaper, "its cost is 2, and should be 4"),
        (SOLVED, shorter, "its plan length is 2, and should be 4"),
        (SOLVED, unjudged, "its status is UNVERIFIED, and should be SOLVED"),
        (SOLVED, lambda result: result["stats"].update(expanded=4), "expanded is 4, and its log gives 41"),
        (SOLVED, lambda result: result["stats"].update(luck=1), "luck is 1, and its log gives None"),
        (SOLVED, lambda result: result["stats"].clear(), "expanded is None, and its log gives 41"),
        (SOLVED, lambda result: result["limits"].update({"time-seconds": 1}), "its limits of 1 s"),
        (SOLVED, lambda result: result["timings"].update({"total-seconds": 9}), "results.csv: line 2"),
        (GAVE_UP, lambda result: result.update(status="SOLVED"), "its status is SOLVED, and should be EXHAUSTED"),
        (GAVE_UP, proved, "its status is UNSOLVABLE, and should be EXHAUSTED"),
        (GAVE_UP, lambda result: result["fingerprint"].update(planner="0"), "this result does not count"),
        (MANIFEST, lambda manifest: manifest["settings"].update({"validate-plans": False}), "validation settings"),
        (VIEW, lambda view: view["tables"]["main"]["attributes"].pop(), "report/paper/main.tex: line"),
        (VIEW, lambda view: view.update(where="__import__('os')"), "a view cannot be built"),
        ("sandbox/report/report.json", lambda report: report.update(instances=2), "report/report.json: line 1"),
    ],
)
def test_a_forged_value_is_named(files, verify, name, change, named):
    edit(files, name, change)
    assert named in verify(files, code=1)


@pytest.mark.parametrize("name", ["sandbox/report/coverage.tex", "sandbox/report/paper/main.csv", PAGE])
def test_a_forged_table_is_named(files, verify, name):
    files[name] = files[name].replace(b"lazy", b"best")
    assert f"{name}: line" in verify(files, code=1)


def test_a_table_that_no_view_gives_is_named(files, verify):
    files["sandbox/report/paper/better.tex"] = b"100"
    assert "better.tex: the results and the views give no such file" in verify(files, code=1)


def test_another_task_is_named(files, verify):
    files[PROBLEM] = files[PROBLEM].replace(b"(door study hall)", b"")
    assert f"{PROBLEM} with tasks/t/corridor/domain.pddl: the task is not the one" in verify(files, code=1)


def test_another_task_with_new_digests_fails_by_its_plans(files, verify):
    old = json.loads(files[SOLVED])["fingerprint"]["task"]
    files[PROBLEM] = files[PROBLEM].replace(b"(door study hall)", b"")
    new = digest([text_digest(files["tasks/t/corridor/domain.pddl"]), text_digest(files[PROBLEM])])
    files = {name: content.replace(old.encode(), new.encode()) for name, content in files.items()}
    assert "should be INVALID" in verify(files, code=1)


def test_a_removed_result_is_named(files, verify):
    del files[GAVE_UP]
    assert "count as MISSING: lazy on t:corridor:p1" in verify(files, code=1)


def test_an_added_result_is_named(files, verify):
    files["sandbox/results/good/more.json"] = files[SOLVED].replace(b"t:corridor:p1", b"t:corridor:p9")
    assert "more.json: this result does not count" in verify(files, code=1)


def test_a_change_that_no_number_shows_is_found_by_its_checksum(files, verify, tmp_path):
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as zipped:
        for name, content in (files | {"experiment/planners/good.json": b"{}"}).items():
            zipped.writestr(name, content)
    assert "experiment/planners/good.json: it was changed" in verify(None, code=1)


@pytest.mark.parametrize("name", ["sandbox/report/coverage.tex", "sandbox/report/paper/view.json"])
def test_naming_another_release_hides_no_forged_table(files, verify, name):
    edit(files, "bundle.json", lambda index: index.update(release="0.1"))
    verify(files, code=0)
    files[name] = files[name].replace(b"lazy", b"best")
    assert f"{name}: not what this release writes. The bundle names release 0.1" in verify(files, code=1)


def test_naming_another_release_hides_no_invalid_plan(files, verify):
    edit(files, "bundle.json", lambda index: index.update(release="0.1"))
    edit(files, SOLVED, lambda result: result["plan"].pop(1))
    edit(files, SOLVED, lambda result: result["fingerprint"].update(validator=0))
    assert "should be INVALID" in verify(files, code=1)


def test_another_release_s_numbers_are_compared(files, verify):
    edit(files, "bundle.json", lambda index: index.update(release="0.1"))
    edit(files, "sandbox/report/report.json", lambda report: report["planners"]["lazy"].update(solved=1))
    assert "/planners/lazy/solved is 1, and the results give 0" in verify(files, code=1)


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("../escaped", "would leave its folder"),
        ("tasks/../../escaped", "would leave its folder"),
        ("tasks\\..\\..\\escaped", "would leave its folder"),
        ("{tmp}/escaped", "would leave its folder"),
        ("exp-details.json", "has no place in a bundle"),
        ("sandbox/running/marker.json", "has no place in a bundle"),
        (f"{PROBLEM}/below-a-file", "cannot be unpacked"),
    ],
)
def test_a_file_out_of_place_is_refused(files, verify, tmp_path, monkeypatch, name, why):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    files[name.format(tmp=tmp_path)] = b"x"
    assert why in verify(files, code=2)
    assert [path.name for path in tmp_path.iterdir()] == ["b.zip"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "attributes", "why"),
    [
        ("tasks/link", {"external_attr": (stat.S_IFLNK | 0o777) << 16}, "is a link"),
        ("tasks/dense", {"compress_type": zipfile.ZIP_BZIP2}, "not compressed by deflate"),
        (SOLVED, {}, "two files of one name"),
    ],
)
def test_an_odd_entry_is_refused(files, verify, tmp_path, name, attributes, why):
    write_with_new_checksums(tmp_path / "b.zip", files)
    entry = zipfile.ZipInfo(name)
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    with zipfile.ZipFile(tmp_path / "b.zip", "a") as zipped:
        zipped.writestr(entry, "elsewhere")
    assert why in verify(None, code=2)


@pytest.mark.parametrize(
    ("limit", "why"),
    [
        ("MAX_FILES", "more than 10 files"),
        ("MAX_FILE_BYTES", "is larger than"),
        ("MAX_TOTAL_BYTES", "unpacks to more than"),
        ("MAX_LISTING_BYTES", "its list of files is larger"),
    ],
)
def test_a_bundle_past_a_limit_is_refused(files, verify, monkeypatch, limit, why):
    monkeypatch.setattr(archive, limit, 10)
    assert why in verify(files, code=2)


def test_a_file_cannot_grow_beyond_the_size_that_it_declares(files, verify, tmp_path):
    write_with_new_checksums(tmp_path / "b.zip", files)
    with zipfile.ZipFile(tmp_path / "b.zip", "a", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("tasks/large", bytes(5_000_000))
        zipped.getinfo("tasks/large").file_size = 10
    assert "no whole zip file" in verify(None, code=2)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (SOLVED, lambda result, path: result["run"].update({"log-file": f"../../..{path}"})),
        (SOLVED, lambda result, path: result["task"].update({"problem-file": path})),
        (MANIFEST, lambda manifest, path: manifest["tasks"][0].update(domain_file=path)),
        (MANIFEST, lambda manifest, path: manifest["planners"][0].update({"config-file": path})),
        (MANIFEST, lambda manifest, path: manifest.update({"experiment-dir": path})),
    ],
)
def test_a_path_that_leaves_the_bundle_is_refused(files, verify, tmp_path, name, change):
    edit(files, name, lambda values: change(values, str(tmp_path / "private")))
    assert "outside the bundle" in verify(files, code=2)


def test_a_manifest_that_asks_for_millions_of_runs_is_refused(files, verify):
    edit(files, MANIFEST, lambda manifest: manifest["settings"].update(repetitions=1000))
    edit(files, MANIFEST, lambda manifest: manifest["expected"].update(good=["t:corridor:p1"] * 1001))
    assert "more than 1,000,000 runs" in verify(files, code=2)


def test_files_that_contradict_each_other_give_a_message(files, verify):
    edit(files, MANIFEST, lambda manifest: manifest["digests"]["planners"].clear())
    assert "do not fit together" in verify(files, code=2)


def test_a_pattern_that_backtracks_is_stopped(files, verify, monkeypatch):
    monkeypatch.setattr(runs, "_LOG_SECONDS", 0.05)
    # Left to itself, this ends after some seconds.
    log = b"a" * 27 + b"\n"
    files["sandbox/logs/good/t_corridor_p1.log"] = log
    edit(files, SOLVED, lambda result: result["record"].update({"log-bytes": len(log)}))
    edit(files, MANIFEST, lambda manifest: manifest["planners"][0]["patterns"].update(expanded="(a+)+b"))
    assert "good: its patterns or messages need more than" in verify(files, code=1)


def test_a_report_that_takes_too_long_is_stopped(files, verify):
    tables = {f"t{number}": {"per": "task"} for number in range(500)}
    edit(files, VIEW, lambda view: view.update(tables=tables))
    assert "building it takes more than" in verify(files, "--time-limit", "0.02", code=1)


def test_nothing_in_a_bundle_is_run_built_or_imported(files, verify, tmp_path):
    touch = ["touch", str(tmp_path / "ran")]
    files["experiment/planners/trap.py"] = f"open({touch[1]!r}, 'w')".encode()

    def arm(manifest):
        manifest["planners"][0] |= {"command": touch, "source": {"git": str(tmp_path), "build": [touch]}}
        manifest["planners"][1] |= {"up-planner-name": "trap", "up-planner-module": ["trap"], "command": []}

    edit(files, MANIFEST, arm)
    assert "2 status(es)" in verify(files, code=0)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [None, b"", b"no zip", b"PK\x05\x06" + bytes(18)])
def test_a_file_that_is_no_bundle(verify, tmp_path, content):
    if content is not None:
        (tmp_path / "b.zip").write_bytes(content)
    assert "cannot be checked as a bundle" in verify(None, code=2)


def test_a_later_format_asks_for_an_upgrade(files, verify):
    edit(files, "bundle.json", lambda index: index.update({"format-version": 99}))
    assert "Upgrade" in verify(files, code=2)
