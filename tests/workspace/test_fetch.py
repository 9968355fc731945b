import json

import pytest


def recorded(bench):
    return json.loads((bench.root / "benchmark-tasks/sources.json").read_text())["repositories"]


def test_the_three_repositories_are_cloned_without_history(bench, monkeypatch):
    names = ("AI-Planning/classical-domains", "pyPMT/numeric-domains", "potassco/pddl-instances")
    commits = {}
    for name in names:
        bench.commit(f"mirror/{name}.git")
        commits[name.partition("/")[2]] = bench.commit(f"mirror/{name}.git", {"README": name})
    settings = bench.write("gitconfig", f'[url "file://{bench.root}/mirror/"]\ninsteadOf = https://github.com/\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    bench.cli("fetch")
    assert {name: source["commit"] for name, source in recorded(bench).items()} == commits
    assert bench.git("benchmark-tasks/numeric-domains", "rev-list", "--count", "HEAD") == "1"
    assert "kept at" in bench.cli("fetch", "Numeric")


def test_a_clone_moves_only_on_request_and_keeps_edits(bench):
    first = bench.commit("my set.git")
    bench.cli("fetch", "my set.git")
    second = bench.commit("my set.git", {"new": "x"})
    assert first in bench.cli("fetch", "my set.git")
    assert second in bench.cli("fetch", "my set.git", "--update")
    bench.cli("fetch", f"old=file://{bench.root}/my set.git", "--revision", first)
    assert (recorded(bench)["my set"]["commit"], recorded(bench)["old"]["commit"]) == (second, first)

    edited = bench.write("benchmark-tasks/my set/new", "mine")
    assert "local changes" in bench.cli("fetch", "my set.git")
    assert "not committed" in bench.cli("fetch", "my set.git", "--update", code=2)
    assert edited.read_text() == "mine"
    bench.commit("other")
    assert "is a clone of" in bench.cli("fetch", "old=other", code=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["numerc"], "Did you mean 'numeric'"),
        (["tasks"], "cannot fetch"),
        (["..=tasks"], "LABEL=URL"),
        (["--revision", "main"], "exactly one"),
    ],
)
def test_a_failed_fetch_leaves_nothing(bench, arguments, message):
    assert message in bench.cli("fetch", *arguments, code=2)
    assert not list(bench.root.glob("benchmark-tasks/*"))


def test_a_file_does_not_pass_for_a_clone(bench):
    bench.commit("set")
    bench.write("benchmark-tasks/set", "")
    assert "is a file" in bench.cli("fetch", "set", code=2)


def test_a_record_from_a_later_version_is_refused(bench):
    bench.commit("set")
    bench.write("benchmark-tasks/sources.json", {"format-version": 2, "new": 1})
    assert "Upgrade" in bench.cli("fetch", "set", code=2)


def test_downward_benchmarks_is_known_by_name(bench, monkeypatch):
    commit = bench.commit("mirror/aibasel/downward-benchmarks.git")
    settings = bench.write("gitconfig", f'[url "file://{bench.root}/mirror/"]\ninsteadOf = https://github.com/\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    bench.cli("fetch", "downward-benchmarks", "ipc=downward-benchmarks")
    assert {name: source["commit"] for name, source in recorded(bench).items()} == {
        "downward-benchmarks": commit,
        "ipc": commit,
    }
