"""Which files become tasks, with which domain file and under which id."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from pytest_plannerbench.experiment.discovery import separate_files

PROBLEM = "(define (problem p) (:domain d))"


@pytest.mark.parametrize(
    "pairs",
    [
        {"p1.pddl": "domain.pddl", "p2.pddl": "domain.pddl"},
        {"p1.pddl": "rules.pddl", "domain-like.pddl": "rules.pddl"},
        {"P1.PDDL": "DOMAIN.PDDL", "pfile2": "DOMAIN.PDDL", "à la carte.txt": "DOMAIN.PDDL"},
        {"p1.pddl": "15-puzzle.pddl", "p15.pddl": "15-puzzle.pddl"},
        {"p1.pddl": "domain_v2.pddl", "p2.pddl": "domain_v2.pddl"},
        {"problem.pddl": "domain1.pddl"},
        {"tower-problem.pddl": "tower-domain.pddl", "anomaly.pddl": "tower-domain.pddl"},
        {"p01.pddl": "p01-domain.pddl", "p02.pddl": "p02-domain.pddl"},
        {"p1.pddl": "domain_p1.pddl", "p11.pddl": "domain_p11.pddl", "p1_1.pddl": "domain_p1_1.pddl"},
        {"p01-s2-n1.pddl": "p01-domain.pddl", "p02-s1-n1.pddl": "p02-domain.pddl"},
        {"p01.pddl": "d01.pddl", "p02.pddl": "d02.pddl"},
        {"p1.pddl": "domain.pddl", "p2.pddl": "p2-domain.pddl"},
        {"instances/instance-1.pddl": "domain.pddl"},
        {"instances/instance-1.pddl": "domains/domain-1.pddl", "instances/instance-11.pddl": "domains/domain-11.pddl"},
        {"instances/k1/k1_problem.pddl": "instances/k1/k1_domain.pddl", "instances/k2/x.pddl": "instances/k2/y.pddl"},
        {"easy/p1.pddl": "domain.pddl", "hard/p1.pddl": "domain.pddl"},
    ],
    ids=str,
)
def test_layouts(suite, pairs):
    pairs = {f"x/{problem}": f"x/{domain}" for problem, domain in pairs.items()}
    suite.problems(*pairs)
    suite.domains(*pairs.values())
    assert suite.pairs() == pairs
    assert {task.domain for task in suite.tasks()} == {"x"}
    assert len(set(suite.ids())) == len(pairs)
    assert not suite.notes


@pytest.mark.parametrize("variant", ["orig-domain.pddl", "domain2.pddl", "m10-strips.pddl", "pipes.pddl"])
def test_domain_pddl_beats_its_variants(suite, variant):
    suite.domains("domain.pddl", variant)
    suite.problems("p1.pddl", "p2.pddl", "pipes-1.pddl")
    assert list(suite.pairs().values()) == ["domain.pddl"] * 3


def test_a_full_numbered_series_beats_domain_pddl(suite):
    suite.domains("domain.pddl", "domain1.pddl", "domain2.pddl")
    suite.problems("p1.pddl", "p2.pddl")
    assert suite.pairs() == {"p1.pddl": "domain1.pddl", "p2.pddl": "domain2.pddl"}


def test_the_declared_name_decides_between_domains(suite):
    for name in ("cats", "dogs"):
        suite.domains(f"{name}.pddl", name=name)
    suite.problems("p1.pddl", name="DOGS")
    assert suite.pairs() == {"p1.pddl": "dogs.pddl"}


@pytest.mark.parametrize(
    ("domains", "paired", "orphan"),
    [
        (["p01-domain.pddl"], ["p01.pddl"], "p02.pddl"),
        (["p01-domain.pddl"], [], "p02.pddl"),
        (["p01-domain.pddl"], ["p01-a.pddl"], "p010-a.pddl"),
        (["domain_p1.pddl"], ["p1.pddl"], "p1_2.pddl"),
        (["domains/domain-1.pddl"], ["instances/instance-1.pddl"], "instances/instance-2.pddl"),
        (["instances/k1/domain.pddl"], ["instances/k1/p.pddl"], "instances/k2/p.pddl"),
        (["one.pddl", "two.pddl"], [], "p1.pddl"),
        (["domain.pddl", "additional-notes/old.pddl"], ["p1.pddl"], "additional-notes/bug.pddl"),
        ([], [], "p1.pddl"),
    ],
)
def test_a_problem_without_a_sure_domain_is_named(suite, domains, paired, orphan):
    suite.domains(*domains)
    suite.problems(*paired, orphan)
    assert list(suite.pairs()) == paired
    assert os.path.basename(orphan) in suite.notes


def test_a_misnamed_domain_is_forgiven_only_nearby(suite):
    suite.domains("domain.pddl")
    suite.problems("instances/near.pddl", "other/far.pddl", name="typo")
    assert list(suite.pairs()) == ["instances/near.pddl"]
    assert "near.pddl" in suite.notes
    assert "far.pddl" in suite.notes


def test_ids_are_unique_and_last(suite):
    suite.domains("b/domain.pddl")
    suite.problems("b/p10.pddl", "b/p2.pddl")
    assert suite.ids() == ["s:b:p2", "s:b:p10"]
    for folder in ("a/b", "ipc-2011/b", "ipc-2014/b", "c::d"):
        suite.domains(f"{folder}/domain.pddl")
        suite.problems(f"{folder}/instances/p2.pddl")
    suite.problems("b/instances/p2.pddl", "b/instances/p3/any.pddl")
    assert [(task.task_id, task.domain, task.instance, task.ipc) for task in suite.tasks()] == [
        ("s:a/b:p2", "b", "p2", None),
        ("s:b:p2", "b", "p2", None),
        ("s:b:./b/instances/p2.pddl", "b", "p2", None),
        ("s:b:p3", "b", "p3", None),
        ("s:b:p10", "b", "p10", None),
        ("s:c%3A%3Ad:p2", "c::d", "p2", None),
        ("s:ipc-2011/b:p2", "b", "p2", "2011"),
        ("s:ipc-2014/b:p2", "b", "p2", "2014"),
    ]


def test_a_suite_that_is_a_domain_and_holds_its_sandbox(suite):
    suite.domains("domain.pddl", "sandbox/runs/one/domain.pddl")
    suite.problems("p1.pddl", "sandbox/runs/one/problem.pddl", "._p1.pddl", "p1.pddl~", "p1.pddl.bak", ".git/p.pddl")
    suite.write("sandbox/tasks.json", "{}")
    suite.problems("cache/builds/abc-def/checkout-1/benchmarks/p1.pddl")
    suite.write("cache/builds/abc-def/build.log", "")
    assert suite.ids() == ["s:suite:p1"]
    assert not suite.notes


@pytest.mark.parametrize(
    "content",
    [
        PROBLEM.encode("utf-8-sig"),
        PROBLEM.upper().encode("utf-16"),
        f"; Jörg's (define (domain x))\r{PROBLEM}".encode("latin-1"),
        ("; é licence\r\n" * 20_000 + PROBLEM).encode("utf-16"),
        f'(in-package "PDDL")\n{PROBLEM}',
        "(define; why\n(problem p)(:requirements :strips)(:domain d))",
        *(";" * size + "\n(define (problem p) (:domain d) (:init))" for size in range(990, 1026, 3)),
    ],
    ids=lambda content: str(len(content)),
)
def test_files_as_people_save_them(suite, content):
    suite.domains("domain.pddl")
    suite.write("p.pddl", content)
    assert suite.ids() == ["s:suite:p"]
    assert not suite.notes


def test_useless_files_are_named(suite):
    suite.domains("a/domain.pddl", "lonely/domain.pddl")
    suite.problems("a/p1.pddl")
    suite.write("a/empty.pddl", "")
    suite.write("a/p2.pddl.gz", b"\x1f\x8b")
    (suite.root / "a/dead.pddl").symlink_to("gone")
    (suite.root / "a/loop.pddl").symlink_to("loop.pddl")
    os.mkfifo(suite.root / "a/pipe.pddl")
    assert suite.ids() == ["s:a:p1"]
    for name in ("empty.pddl", "p2.pddl.gz", "dead.pddl", "loop.pddl", "lonely"):
        assert name in suite.notes


# Root reads everything, so this process gives up its rights once it has imported the code and opened the suite.
_AS_AN_ORDINARY_USER = """
import os, sys
from pytest_plannerbench.experiment.discovery import discover_suite
folder = os.open(sys.argv[1], os.O_RDONLY)
if os.geteuid() == 0:
    os.setuid(65534)
tasks, notes = discover_suite("s", f"/proc/self/fd/{folder}" if sys.platform == "linux" else sys.argv[1])
print(*[task.task_id for task in tasks])
print(*notes)
"""


def test_unreadable_files_and_folders_are_named(suite):
    suite.domains("a/domain.pddl")
    suite.problems("a/p1.pddl", "a/secret.pddl", "locked/p1.pddl")
    for path in (suite.root, *suite.root.rglob("*")):
        path.chmod(0o755)
    for path in ("a/secret.pddl", "locked"):
        (suite.root / path).chmod(0)
    output = subprocess.check_output([sys.executable, "-c", _AS_AN_ORDINARY_USER, suite.root], text=True)
    (suite.root / "locked").chmod(0o700)
    ids, notes = output.splitlines()
    assert ids == "s:a:p1"
    assert "cannot be read (Permission denied): secret.pddl" in notes
    assert "locked: cannot read this folder" in notes


def test_links_are_followed_but_count_nothing_twice(suite):
    suite.domains("real/domain.pddl", "../outside/domain.pddl")
    suite.problems("real/p1.pddl", "../outside/p1.pddl")
    links = {"alias": "real", "far": "../outside", "real/up": "..", "real/top": "/", "../outside/back": "../suite/real"}
    for link, target in links.items():
        (suite.root / link).symlink_to(target)
    assert suite.ids() == ["s:far:p1", "s:real:p1"]
    assert "alias" in suite.notes


def api(*pairs, ipc="2002"):
    return f"domains = [{{'name': 'other', 'description': '\\d', 'ipc': {ipc!r}, 'problems': {list(pairs)!r}}}]"


def test_api_py_decides_for_its_folder(suite):
    suite.domains("x/domain.pddl", "x/better.pddl")
    suite.problems("x/Prob1.pddl", "x/p2.pddl", "x/sample.pddl")
    listed = [("x/better.pddl", "x/prob1.pddl"), ("x/absent.pddl", "x/p2.pddl"), ("x/domain.pddl", "x/better.pddl")]
    suite.write("x/api.py", api(*listed))
    assert suite.pairs() == {"x/Prob1.pddl": "x/better.pddl"}
    assert [(task.task_id, task.ipc) for task in suite.tasks()] == [("s:x:Prob1", "2002")]
    for name in ("p2.pddl", "sample.pddl", "better.pddl"):
        assert name in suite.notes


@pytest.mark.parametrize(
    "text",
    [
        api(("y/domain.pddl", "y/p1.pddl")),
        "open(__file__ + '.ran', 'w')\ndomains = [{'problems': [(d, p) for d, p in pairs()]}]",
        "domains = [",
        "domains = " + "[" * 5000,
        "domains = [3, {'problems': [None, (1, 2)]}]",
    ],
    ids=["a sibling's", "code", "broken", "deep", "nonsense"],
)
def test_a_useless_api_py_hides_nothing(suite, text):
    suite.domains("x/domain.pddl", "y/domain.pddl")
    suite.problems("x/p1.pddl", "y/p1.pddl")
    suite.write("x/api.py", text)
    assert [(task.task_id, task.ipc) for task in suite.tasks()] == [("s:x:p1", None), ("s:y:p1", None)]
    assert "api.py" in suite.notes
    assert not list(suite.root.rglob("*.ran"))


@pytest.mark.parametrize("folder", ["domain", "Domains"])
def test_the_domain_file_may_have_a_folder_beside_the_problems(suite, folder):
    suite.domains(f"ferry/{folder}/ferry.pddl")
    suite.problems("ferry/problems/p1.pddl")
    assert suite.pairs() == {"ferry/problems/p1.pddl": f"ferry/{folder}/ferry.pddl"}
    assert [task.domain for task in suite.tasks()] == ["ferry"]
    assert not suite.notes


def test_folders_named_after_domain_files_are_domains_of_their_own(suite):
    suite.domains("oven.pddl", "oven_large.pddl", "pump.pddl")
    suite.problems("oven/p1.pddl", "oven_test/p1.pddl", "oven_large/p1.pddl", "oven_large_test/hard/p1.pddl")
    suite.problems("pump/p1.pddl", name="misnamed")
    assert [(task.task_id, os.path.basename(task.domain_file)) for task in suite.tasks()] == [
        ("s:oven:p1", "oven.pddl"),
        ("s:oven_large:p1", "oven_large.pddl"),
        ("s:oven_large_test:hard/p1", "oven_large.pddl"),
        ("s:oven_test:p1", "oven.pddl"),
        ("s:pump:p1", "pump.pddl"),
    ]


def test_a_domains_folder_serves_the_problem_folders_of_the_same_names(suite):
    suite.domains("domains/oven.pddl", "domains/pump-domain.pddl")
    suite.problems("problems/oven/p1.pddl", "problems/pump/p1.pddl")
    assert list(suite.pairs().values()) == ["domains/oven.pddl", "domains/pump-domain.pddl"]
    assert [task.domain for task in suite.tasks()] == ["oven", "pump"]


@pytest.mark.parametrize(
    ("domains", "folder"),
    [(["typed.pddl"], "typed"), (["x.pddl", "old.pddl"], "x-easy"), (["p1-domain.pddl", "p2-domain.pddl"], "p1")],
)
def test_a_named_folder_within_one_domain_stays_a_part_of_it(suite, domains, folder):
    suite.domains(*(f"x/{name}" for name in domains))
    suite.problems(f"x/{folder}/a.pddl")
    assert suite.ids() == [f"s:x:{folder}/a"]


@pytest.mark.parametrize(
    "pairs",
    [
        {"prob01.pddl": "dom01.pddl", "satprob01.pddl": "satdom01.pddl", "unknownprob01.pddl": "unknowndom01.pddl"},
        {"p1.pddl": "domain.pddl", "hardproblem1.pddl": "harddomain1.pddl", "probeasy1.pddl": "domeasy1.pddl"},
        {"satinstance1.pddl": "satdomain1.pddl", "unsatinstance1.pddl": "unsatdomain1.pddl"},
        {"prob1.pddl": "dom1.pddl", "prob2.pddl": "dom2.pddl", "satprob2.pddl": "dom2.pddl"},
        {"bar_1.pddl": "domain-bar_1.pddl", "bar_2.pddl": "domain-bar_2.pddl", "bar_2b.pddl": "domain-bar_2.pddl"},
    ],
    ids=str,
)
def test_series_of_problems_find_their_domain_files(suite, pairs):
    suite.problems(*pairs)
    suite.domains(*pairs.values())
    assert suite.pairs() == pairs


def test_a_series_with_its_own_domain_files_borrows_none(suite):
    suite.domains("dom1.pddl", "dom2.pddl", "satdom1.pddl")
    suite.problems("prob1.pddl", "prob2.pddl", "satprob1.pddl", "satprob2.pddl")
    assert "satprob2.pddl" not in suite.pairs()
    assert "satprob2.pddl" in suite.notes


GATE = "(define (domain gate) (:action a))"
GATE_PROBLEM = "(define (problem p) (:domain gate) (:init {}))"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("facts", [0, 200_000])
@pytest.mark.parametrize("order", [1, -1])
def test_a_file_with_a_domain_and_its_problem_is_a_task(suite, tmp_path, order, facts, encoding):
    problem = GATE_PROBLEM.format("(on) " * facts)
    suite.domains("domain.pddl")
    suite.problems("p1.pddl")
    suite.write("gate.pddl", "\n; (define (problem old))\n".join([GATE, problem][::order]).encode(encoding))
    assert suite.pairs() == {"gate.pddl": "gate.pddl", "p1.pddl": "domain.pddl"}
    assert not suite.notes
    both = str(suite.root / "gate.pddl")
    parts = separate_files(both, both, str(tmp_path / "run"))
    assert [Path(part).read_text().strip() for part in parts] == [GATE, problem]


@pytest.mark.parametrize("line_end", ["\n", "\r"])
@pytest.mark.parametrize("order", [1, -1])
def test_a_long_domain_and_a_long_problem_in_one_file_are_a_task(suite, order, line_end):
    domain = "(define (domain gate) ; long\n" + "(:ACTION a :EFFECT (on))\n" * 20_000 + ")\n; (:goal (on))\n"
    problem = "(define (problem p) (:domain gate) (:init) (:goal (and" + " (on)" * 100_000 + ")))\n; (:action b)\n"
    suite.write("gate.pddl", "".join([domain, problem][::order]).replace("\n", line_end))
    assert suite.pairs() == {"gate.pddl": "gate.pddl"}


def test_ordinary_files_are_not_copied_for_the_planner(suite, tmp_path):
    suite.domains("domain.pddl", body="; we define one action\n(:action a)")
    suite.problems("p1.pddl")
    files = str(suite.root / "domain.pddl"), str(suite.root / "p1.pddl")
    assert separate_files(*files, str(tmp_path / "run")) == files


def test_further_problems_in_a_file_are_mentioned(suite):
    suite.domains("domain.pddl")
    suite.write("many.pddl", PROBLEM * 3)
    assert suite.ids() == ["s:suite:many"]
    assert "only the first of several problems" in suite.notes
