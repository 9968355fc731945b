"""Archives, enclosing folders and letter case, and what the organiser is told of them."""

import io
import stat
import tarfile
import zipfile
from random import Random

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.competition import archives, submissions
from pytest_plannerbench.competition.overlay import copy_files
from pytest_plannerbench.competition.submissions import read_submission

ALLOW = ["search.py", "agents/*.py"]


class Link(str):
    """The target of a symbolic link."""


def as_folder(path, files):
    for name, content in files:
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            (path / name).symlink_to(content)
        else:
            (path / name).write_text(content)
    return path


def as_zip(path, files):
    path = path.with_suffix(".zip")
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            info = zipfile.ZipInfo(name)
            info.external_attr = (stat.S_IFLNK if isinstance(content, Link) else 0) << 16
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return path


def as_tar(path, files):
    path = path.with_suffix(".tar.gz")
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files:
            info = tarfile.TarInfo(name)
            if isinstance(content, Link):
                info.type = tarfile.SYMTYPE
                info.linkname = content
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content.encode()))
    return path


def as_zip_in_a_folder(path, files):
    path.mkdir()
    as_zip(path / "Hand In", files)
    return path


ARCHIVES = [as_zip, as_tar, as_zip_in_a_folder]
PACKINGS = [as_folder, *ARCHIVES]


def what_a_run_gets(root, tmp_path):
    copy_files(read_submission(root, ALLOW).files, tmp_path / "run")
    files = [path for path in (tmp_path / "run").rglob("*") if path.is_file()]
    return {path.relative_to(tmp_path / "run").as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("pack", PACKINGS)
@pytest.mark.parametrize(
    "files",
    [
        {"search.py": "mine", "agents/a.py": "agent", "old/search.py": "old", "Search.py": "other"},
        {"a1/search.py": "mine", "a1/agents/a.py": "agent", "report.pdf": "", "figures/one.png": ""},
        {"a1/src/Search.PY": "mine", "a1/src/Agents/a.py": "agent", "__MACOSX/a1/src/search.py": "litter"},
    ],
    ids=["at the top", "enclosed", "letter case"],
)
def test_the_only_reading_is_taken(tmp_path, pack, files):
    root = pack(tmp_path / "ada", files.items())
    assert what_a_run_gets(root, tmp_path) == {"search.py": "mine", "agents/a.py": "agent"}


def test_an_archive_beside_its_unpacked_folder_is_one_submission(tmp_path):
    root = as_folder(tmp_path / "ada", [("a1/search.py", "mine")])
    as_zip(root / "a1", [("a1/search.py", "mine")])
    assert what_a_run_gets(root, tmp_path) == {"search.py": "mine"}


def test_an_archive_that_differs_from_the_folder_beside_it_is_refused(tmp_path):
    root = as_folder(tmp_path / "ada", [("a1/search.py", "mine")])
    as_zip(root / "a1", [("a1/search.py", "older")])
    assert "in several places (a1, a1.zip/a1)" in read_submission(root, ALLOW).refusal


@pytest.mark.parametrize(
    ("pack", "name", "cause"),
    [(as_zip, "a1.zip", "it lies within an archive"), (as_folder, "a1.rar", "it is no zip or tar file")],
)
def test_an_empty_submission_says_why_its_archive_was_not_opened(tmp_path, pack, name, cause):
    submission = read_submission(pack(tmp_path / "ada", [(name, "")]), ALLOW)
    assert submission.notes == (f"{name} is not opened, since {cause}",)


def test_a_zip_from_windows_has_backslashes(tmp_path):
    assert what_a_run_gets(as_zip(tmp_path / "ada", [("a1\\search.py", "mine")]), tmp_path) == {"search.py": "mine"}


@pytest.mark.parametrize("pack", PACKINGS)
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"v1/search.py": "", "v2/search.py": ""}, "in several places"),
        ({"Search.py": "", "SEARCH.py": ""}, "could each be search.py"),
        ({"a1/Search.py": Link("other.py")}, "'a1/Search.py' is a link"),
        ({"a1/search.py": "", "a1/agents": Link("..")}, "'a1/agents' is a link"),
        ({"a1/search.py": "x" * 600, "a1/agents/a.py": "x" * 600}, "larger than"),
    ],
)
def test_the_guards_hold_however_it_is_packed(tmp_path, monkeypatch, pack, files, cause):
    monkeypatch.setattr(submissions, "MAX_SUBMISSION_BYTES", 1000)
    submission = read_submission(pack(tmp_path / "ada", files.items()), ALLOW)
    assert cause in submission.refusal
    assert not submission.files


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("pack", ARCHIVES)
@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("../search.py", "leaves the submission"),
        ("/search.py", "leaves the submission"),
        ("./search.py", "more than once"),
        ("search.py/inner", "both as a file and as a folder"),
        (f"agents/{'a' * 300}.py", "too long"),
    ],
)
def test_what_no_folder_could_hold_is_refused(tmp_path, pack, other, cause):
    root = pack(tmp_path / "ada", [("search.py", ""), (other, "")])
    assert cause in read_submission(root, ALLOW).refusal


@pytest.mark.parametrize("pack", ARCHIVES)
def test_too_many_entries_are_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(archives, "MAX_MEMBERS", 2)
    root = pack(tmp_path / "ada", [(name, "") for name in ("search.py", "a", "b")])
    assert "more than 2 entries" in read_submission(root, ALLOW).refusal


@pytest.mark.parametrize("pack", [as_zip, as_tar])
def test_a_damaged_archive_is_the_submissions_fault(tmp_path, pack):
    root = pack(tmp_path / "ada", [("a1/search.py", "print('mine')\n" * 50), ("a1/agents/a.py", "agent")])
    whole = root.read_bytes()
    chance = Random(0)
    refused = 0
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + chance.randbytes(1) + whole[place + 1 :]):
            root.write_bytes(damaged)
            refused += bool(read_submission(root, ALLOW).refusal)
    assert refused > len(whole)


def test_files_in_the_folder_go_before_an_archive_in_it(tmp_path):
    root = as_zip_in_a_folder(tmp_path / "ada", [("search.py", "old")])
    as_folder(root, [("search.py", "new")])
    assert what_a_run_gets(root, tmp_path) == {"search.py": "new"}


def test_an_archive_that_changes_during_the_session_stops_it(tmp_path):
    submission = read_submission(as_zip(tmp_path / "ada", [("search.py", "old")]), ALLOW)
    as_zip(tmp_path / "ada", [("search.py", "longer")])
    with pytest.raises(UserError, match="has changed"):
        copy_files(submission.files, tmp_path / "run")


def test_the_organiser_is_told_what_was_not_run_and_what_is_identical(course):
    course.only("cost")
    folder = course.submit("ada", "write()").parent
    as_zip(folder / "bob", [("assignment1/Solver.py", "write()")])
    as_folder(folder / "cy", [("sovler.py", "write()")])
    as_folder(folder / "di", [("v1/solver.py", "write()"), ("v2/solver.py", "")])
    output = course.pytest()
    assert dict(course.totals()) == {"ada": 1, "bob": 1, "cy": 0, "di": 0}
    assert "EMPTY: cy: it has none of the allowed files (solver.py); it has sovler.py" in output
    assert "REFUSED: di: it has allowed files in several places (v1, v2)" in output
    assert "identical: ada, bob have" in output
    assert "note: bob: its files are taken from bob.zip/assignment1; Solver.py is taken as solver.py" in output
    assert "Solver.py is taken as solver.py" in (course.sandbox / "feedback/bob.txt").read_text()


def test_a_kit_takes_an_archive_among_the_listed_files(course):
    as_zip(course.submit("only", "") / "work", [("a1/solver.py", "write()")])
    assert course.reduce("cost", course.evaluate("cost", "", files=["work.zip"])) == 1
