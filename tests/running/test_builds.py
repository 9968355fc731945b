import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from bench import ROOT, alive, eventually
from planner_repository import GOOD, LONG, PlannerRepository

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.running.builds import BuildFailed, built, built_at, resolved

BUILD_IN_A_PROCESS = """
import json, sys
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.planner import planner_from
from pytest_plannerbench.running.builds import built
[planner] = built([planner_from(json.loads(sys.argv[1]), "p.json")], Settings(build_dir=sys.argv[2]))
print(planner.source.directory)
"""


class Workshop:
    def __init__(self, root):
        self.root = root
        self.settings = Settings(build_dir=str(root / "cache"))
        self.said = []

    def planner(self, keys):
        return planner_from(keys, self.root / "p.json")

    def build(self, keys):
        [planner] = built([self.planner(keys)], self.settings, self.said.append)
        return planner.source

    def start(self, keys):
        command = [sys.executable, "-c", BUILD_IN_A_PROCESS, json.dumps(keys), self.settings.build_dir]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def toy(tmp_path):
    return PlannerRepository(tmp_path)


@pytest.fixture
def shop(tmp_path):
    return Workshop(tmp_path)


def product(source):
    return Path(source.directory, "product").read_text()


def waiting_for(path):
    return f"for n in $(seq 600); do test -e '{path}' && break; sleep 0.1; done"


def test_a_commit_is_built_once_under_any_of_its_names(toy, shop):
    old = toy.commit(LONG)
    toy.git("tag", "-a", "v1", "-m", "First")
    toy.commit(GOOD)
    sources = [shop.build(toy.planner(revision)) for revision in (old, old[:8], "v1", "main~1")]
    assert {source.commit for source in sources} == {old}
    assert product(sources[-1]) == LONG
    assert toy.builds() == 1


def test_other_commands_are_another_build(toy, shop):
    toy.commit()
    plain = shop.build(toy.planner())
    longer = shop.build(toy.planner(build=[["sh", "make.sh"], ["sh", "-c", "echo more >> {source}/product"]]))
    assert product(plain) == GOOD
    assert product(longer) == GOOD + "more\n"


def test_an_edited_script_beside_the_planner_file_is_another_build(toy, shop):
    toy.commit()
    keys = toy.planner(build=["sh", "{config-dir}/own.sh"])
    for word in ("one", "two"):
        (shop.root / "own.sh").write_text(f"echo {word} > product")
        assert product(shop.build(keys)) == f"{word}\n"


def test_the_working_tree_is_left_alone_and_its_changes_are_mentioned(toy, shop):
    toy.commit()
    (toy.path / "route").write_text("half an idea")
    before = {path: path.read_bytes() for path in toy.path.rglob("*") if path.is_file()}
    assert product(shop.build(toy.planner())) == GOOD
    assert {path: path.read_bytes() for path in toy.path.rglob("*") if path.is_file()} == before
    assert shop.said[0] == f"warning: {toy.path} has uncommitted changes, which the build lacks: route"


def test_a_failed_build_shows_its_log_and_is_tried_again(toy, shop):
    toy.commit(script="echo 'search.c: no semicolon' >&2; exit 3")
    for _ in range(2):
        with pytest.raises(BuildFailed, match=r"(?s)p\.json: source: .*exited with 3.*no semicolon") as failure:
            shop.build(toy.planner())
    assert "no semicolon" in Path(str(failure.value).split()[-1]).read_text()
    assert toy.builds() == 2


def test_a_killed_build_is_not_taken_for_a_finished_one(toy, shop):
    go, done = shop.root / "go", shop.root / "done"
    first = shop.root / "first"
    (shop.root / "daemon.sh").write_text(f"touch '{first}'; {waiting_for(go)}; echo spoilt > \"$1\"; touch '{done}'")
    daemon = f"'{sys.executable}' -c 'import subprocess, sys; subprocess.run(sys.argv[1:], start_new_session=True)'"
    toy.commit(script=f"test -e '{first}' || {daemon} sh '{shop.root}/daemon.sh' \"$PWD/product\"")
    process = shop.start(toy.planner())
    assert eventually(first.exists)
    os.kill(process.pid, signal.SIGKILL)
    process.communicate()
    assert resolved([shop.planner(toy.planner())], shop.settings)[0].source.directory is None
    source = shop.build(toy.planner())
    go.touch()
    assert eventually(done.exists)
    assert product(source) == GOOD


@pytest.mark.parametrize("by", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_build_leaves_no_process(toy, shop, by):
    pid_file = shop.root / "pid"
    toy.commit(script=f"sleep 60 & echo $! > draft; mv draft '{pid_file}'; wait")
    process = shop.start(toy.planner())
    assert eventually(pid_file.exists)
    process.send_signal(by)
    process.communicate()
    assert eventually(lambda: not alive(int(pid_file.read_text())))


def test_submodules_are_checked_out(toy, shop, monkeypatch):
    (shop.root / "gitconfig").write_text('[protocol "file"]\nallow = always\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(shop.root / "gitconfig"))
    toy.commit(LONG)
    toy.git("clone", ".", "../library")
    toy.git("submodule", "add", "../library")
    toy.commit(GOOD)
    for git in (toy.path.as_uri(), "toy"):
        assert product(shop.build(toy.planner(git=git, build=["cp", "library/route", "product"]))) == LONG
        shutil.rmtree(shop.settings.build_dir)


def test_a_token_in_the_url_is_stored_nowhere(toy, shop, monkeypatch):
    (shop.root / "gitconfig").write_text(f'[url "{shop.root.as_uri()}/"]\ninsteadOf = https://s3cret@example.org/\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(shop.root / "gitconfig"))
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    for plan in (LONG, GOOD):
        toy.commit(plan)
        source = shop.build(toy.planner(git="https://s3cret@example.org/toy"))
    assert source.git == "https://example.org/toy"
    assert product(source) == GOOD
    assert not [path for path in shop.root.glob("cache/**/*") if path.is_file() and b"s3cret" in path.read_bytes()]
    assert "s3cret" not in str(shop.said)


def test_two_processes_share_one_build(toy, shop):
    toy.commit(script=waiting_for(shop.root / "go"))
    first = shop.start(toy.planner())
    assert eventually(toy.builds)
    second = shop.start(toy.planner())
    waited = second.stderr.readline()
    (shop.root / "go").touch()
    assert first.communicate()[0] == second.communicate()[0] != ""
    assert waited.startswith("waiting for another process")
    assert toy.builds() == 1


def test_a_url_is_followed_and_works_once_it_is_out_of_reach(toy, shop):
    keys = toy.planner(git=toy.path.as_uri())
    toy.commit(LONG)
    shop.build(keys)
    new = toy.commit(GOOD)
    assert shop.build(keys).commit == new
    shutil.rmtree(toy.path)
    assert product(shop.build(keys)) == GOOD
    assert shop.said[-1].startswith("warning: cannot reach")
    assert toy.builds() == 2


def test_a_built_hash_needs_no_repository(toy, shop):
    keys = toy.planner(toy.commit())
    shop.build(keys)
    shutil.rmtree(toy.path)
    assert product(shop.build(keys)) == GOOD


def test_a_reference_outside_the_branches_is_fetched(toy, shop):
    toy.commit(LONG)
    toy.git("update-ref", "refs/pull/7/head", toy.commit(GOOD))
    toy.git("reset", "--hard", "HEAD~1")
    assert product(shop.build(toy.planner("refs/pull/7/head", git=toy.path.as_uri()))) == GOOD


def test_a_shallow_clone_gives_a_commit_that_is_on_none_of_its_branches(toy, shop):
    toy.commit(LONG)
    toy.git("branch", "old")
    toy.commit(GOOD)
    toy.git("clone", "--depth=1", "--no-single-branch", toy.path.as_uri(), str(shop.root / "shallow"))
    assert product(shop.build(toy.planner("origin/old", git="shallow"))) == LONG


def test_a_pinned_commit_stays_when_its_branch_moves(toy, shop):
    old = toy.commit(LONG)
    pinned = resolved([shop.planner(toy.planner())], shop.settings)
    new = toy.commit(GOOD)
    assert toy.builds() == 0
    [planner] = built(pinned, shop.settings)
    assert planner.source.commit == old
    assert product(built_at(planner, new, shop.settings).source) == GOOD


@pytest.mark.parametrize("as_url", [False, True])
def test_a_misspelt_revision_is_named_before_anything_is_built(toy, shop, as_url):
    toy.commit()
    git = toy.path.as_uri() if as_url else str(toy.path)
    planners = [shop.planner(toy.planner(revision, git=git)) for revision in ("main", "mian")]
    with pytest.raises(UserError, match=r"no branch, tag or commit 'mian'\. Did you mean 'main'"):
        built(planners, shop.settings)
    assert toy.builds() == 0


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"git": "nowhere"}, "there is no folder"),
        ({"git": "toy/part"}, "no repository of its own"),
        ({"git": "file:///nowhere"}, "cannot fetch"),
        ({"build": "make -j2"}, r'write it as a list: \["make", "-j2"\]'),
        ({"build": ["make -j2"]}, "Make each argument an item"),
        ({"build": ["make.sh"]}, r"Write it as \./make\.sh"),
        ({"build": ["cmake", ["make"]]}, "or several as"),
        ({"revision": "--all"}, "is no revision"),
        ({"commit": "abc"}, 'Give the commit as "revision"'),
    ],
)
def test_a_mistake_is_named(toy, shop, source, words):
    toy.commit()
    (toy.path / "part").mkdir()
    with pytest.raises(UserError, match=words):
        shop.build(toy.planner(**source))


def test_a_source_that_nothing_uses_is_refused(toy, shop):
    with pytest.raises(UserError, match="the build would not be used"):
        shop.planner({"source": {"git": "toy"}, "preset": "fast-downward"})


def test_a_stored_build_is_found(shop):
    shutil.copytree(ROOT / "tests/fixtures/release-2/builds", shop.root / "cache/builds")
    source = {"git": "gone", "revision": "0123456789" * 4, "build": ["sh", "make.sh"]}
    assert product(shop.build({"source": source, "command": ["{source}/product"]})) == GOOD
