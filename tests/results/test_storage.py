import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.common.files import WriteError, write_atomically
from pytest_plannerbench.results.manifest import read_manifest
from pytest_plannerbench.results.read_ahead import read_ahead
from pytest_plannerbench.results.sandbox import file_stem
from pytest_plannerbench.results.scan import load

_RUNS = st.tuples(st.lists(st.text("a_/. r2", min_size=1, max_size=4), min_size=2, max_size=4), st.integers(1, 2))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(_RUNS, min_size=20, max_size=60))
def test_no_two_runs_share_a_file(drawn):
    runs = {(":".join(parts), repetition) for parts, repetition in drawn}
    runs |= {("a_b:c:d", 1), ("a:b_c:d", 1), ("a:b:c_d", 1), ("a:b:c.r2", 1), ("a:b:c", 2), ("a:b:c.r10", 1)}
    stems = {file_stem(*run) for run in runs | {("a:b:c", 10)}}
    assert len(stems) == len(runs) + 1
    assert not any("/" in stem or stem.startswith(".") for stem in stems)


@pytest.mark.parametrize("read", [load, read_manifest])
def test_a_later_format_is_refused_by_name(tmp_path, read):
    (tmp_path / "file").write_text('{"format-version": 99}')
    with pytest.raises(UserError, match=r"format-version 99.*Upgrade"):
        read(str(tmp_path / "file"))


def test_a_failed_write_leaves_no_draft(tmp_path):
    (tmp_path / "taken/inside").mkdir(parents=True)
    with pytest.raises(WriteError, match="cannot write"):
        write_atomically(tmp_path / "taken", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


def test_reading_ahead_leaves_what_it_cannot_read_whole_to_the_caller(tmp_path):
    contents = {"small": b"{\n}\n", "large": b" " * 70_000 + b"{\n}\n", "cut": b"{\n"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    paths = [str(tmp_path / name) for name in (*contents, "absent")] * 1000
    assert list(read_ahead(paths)) == [b"{\n}\n", None, None, None] * 1000
