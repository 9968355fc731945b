"""`bundle --anonymous` hides who ran a sweep, and changes nothing that was found."""

import json
import zipfile

import pytest
from bench import PROBLEM
from bundles import bundle, files_of, page_packs, verify
from planner_repository import PlannerRepository

RESULT = "sandbox/results/talker/t_corridor_p1.json"
LOG = "sandbox/logs/talker/t_corridor_p1.log"


def ran_on(bench, *hosts):
    """Give the results these hosts, in turn."""
    for path, host in zip(sorted(bench.sandbox.glob("results/*/*.json")), hosts, strict=True):
        result = json.loads(path.read_text())
        result["run"] |= {"host": host, "slurm-job-id": "7654321"}
        path.write_text(json.dumps(result))


def test_no_identity_is_left_not_even_in_the_page_s_data(bench):
    bench.env |= {"USER": "quillon", "HOME": str(bench.root / "My Home")}
    slurm = {"account": "grant4711", "partition": "tiberius", "extra-directives": ["--mail-user=q@uni.example"]}
    bench.configure(slurm=slurm, **{"build-dir": str(bench.root / "builds")})
    bench.problem.write_text(f"; made by quillon in /home/zebedee/generator\n{PROBLEM}")
    talk = """
        print("\\x1b[1mQuillon\\x1b[0m on brontes7 for grant4711, in", os.getcwd(), "and", os.environ["HOME"])
        print("from git@forge.example:ourlab/planner.git or https://forge.example/ourlab/planner, of Wyvern Group")
        print("cache /scratch/ourlab/cache.bin, expanded 41")
    """
    patterns = {"expanded": r"expanded (\d+)", "cache": r"cache (\S+),"}
    bench.add_planner("talker", talk + "    write()", patterns=patterns)
    bench.add_planner("crash", talk + "    open('/home/zebedee/absent')")
    repository = PlannerRepository(bench.root)
    repository.commit()
    repository.git("branch", "quillon/faster")
    bench.write("exp/planners/built.json", repository.planner("quillon/faster"))
    bench.write("exp/views/paper.json", '// by quillon\n{"tables": {"main": {"per": "task"}}}')
    bench.pytest(code=1)
    ran_on(bench, "brontes7.hpc.uni.example", "brontes8.hpc.uni.example", "brontes7.hpc.uni.example")
    printed = bundle(bench, "--anonymous", "--hide", "Wyvern Group")
    files = files_of(bench.root / "paper.zip")
    packs = page_packs(files)
    everything = "\n".join([*files, packs, *(content.decode() for content in files.values())]).lower()
    secrets = [
        "quillon",
        "zebedee",
        "brontes",
        "grant4711",
        "tiberius",
        "uni.example",
        "forge.example",
        "ourlab",
        "wyvern",
        "7654321",
    ]
    assert [secret for secret in [*secrets, "my home", str(bench.root).lower()] if secret in everything] == []
    assert "found no more" in printed
    assert "expanded 41" in packs
    assert "2 hosts (host-1, host-2)" in files["sandbox/report/results.txt"].decode()
    result = json.loads(files[RESULT])
    assert result["stats"] == {"expanded": 41, "cache": "<path>/cache.bin"}
    assert result["record"]["log-bytes"] == len(files[LOG])
    with zipfile.ZipFile(bench.root / "paper.zip") as archive:
        assert {(entry.date_time[0], entry.extra, entry.comment) for entry in archive.infolist()} == {(1980, b"", b"")}
    assert "2 statistic(s)" in verify(bench)


def test_tasks_that_have_left_the_experiment_are_not_listed(bench):
    bench.add_planner("talker")
    bench.configure(tasks={"dirs": ["ourlab=../tasks"]})
    bench.pytest()
    bench.configure()
    bench.pytest("--skip-existing")
    assert "ourlab" in (bench.sandbox / "tasks.json").read_text()
    bundle(bench, "--anonymous")
    assert b"ourlab" not in files_of(bench.root / "paper.zip")["sandbox/tasks.json"]


def test_a_path_in_which_the_last_words_were_cut_is_not_left(bench):
    bench.add_planner("talker", "print('/scratch/' + 'x' * 3000 + '/ourlab/bin/planner'); print('failed'); sys.exit(1)")
    bench.pytest(code=1)
    bundle(bench, "--anonymous")
    files = files_of(bench.root / "paper.zip")
    assert [name for name, content in files.items() if b"ourlab" in content] == []
    assert json.loads(files[RESULT])["logs"] == ["failed\n"]
    verify(bench)


@pytest.mark.parametrize(("user", "host"), [("root", "a"), ("study", "41")])
def test_a_name_that_is_a_word_goes_only_where_it_is_a_name(bench, user, host):
    bench.env["USER"] = user
    kept = "(go hall study)\n(go study attic)\nroot nodes: 41 in a row\n"
    named = f"user: {user}, HOSTNAME={host}, {user}@{host} in /scratch/{user}"
    bench.add_planner("talker", f"print({kept + named!r}); write()", patterns={"nodes": r"root nodes: (\d+)"})
    bench.pytest()
    ran_on(bench, host)
    assert f"'{user}'" in bundle(bench, "--anonymous")
    files = files_of(bench.root / "paper.zip")
    result = json.loads(files[RESULT])
    assert files[LOG].decode() == kept + "user: <user>, HOSTNAME=host-1, <user>@host-1 in <path>/<user>\n"
    assert files["tasks/t/corridor/p1.pddl"] == bench.problem.read_bytes()
    assert result["plan"] == ["(go hall study)", "(go study attic)"]
    assert result["stats"] == {"nodes": 41}
    assert result["run"]["host"] == "host-1"
    verify(bench)


def test_what_cannot_go_is_named_and_a_log_is_rather_left_out_than_falsified(bench):
    bench.env["USER"] = "quillon"
    bench.add_planner("talker", "print('/data/run17/x'); write()", patterns={"number": r"run(\d+)"})
    bench.add_planner("quillon-search")
    bench.pytest()
    printed = bundle(bench, "--anonymous")
    files = files_of(bench.root / "paper.zip")
    assert "'quillon' is still in" in printed
    assert "1 log(s), such as logs/talker/t_corridor_p1.log, are left out" in printed
    assert LOG not in files
    assert json.loads(files[RESULT])["stats"] == {"number": 17}
    assert "whose log is absent" in verify(bench)
