"""The example in docs/examples/revisions, and a grid of revisions in a whole sweep."""

import json
import shutil

from bench import ROOT, TASKS
from planner_repository import GOOD, LONG, PlannerRepository

EXAMPLE = ROOT / "docs/examples/revisions"
FILES = ("planners/astar.json", "exp-details.json", "views/change.json")


def test_the_example_is_short_and_is_what_the_page_shows():
    texts = [(EXAMPLE / name).read_text() for name in FILES]
    page = (ROOT / "docs/grids.md").read_text()
    assert sum(text.count("\n") for text in texts) < 30
    assert [text for text in texts if text not in page] == []


def test_the_example_compares_its_two_revisions(bench):
    shutil.rmtree(bench.exp)
    shutil.copytree(EXAMPLE, bench.exp, ignore=shutil.ignore_patterns("my-planner", "sandbox"))
    bench.env["XDG_CACHE_HOME"] = str(bench.root / "cache")
    bench.run("sh", "exp/make_repository.sh")
    bench.pytest("--tasks-dir", f"demo={TASKS}", "-k", "snowplough and p02")
    results = {tag: result for (tag, _), result in bench.results().items()}
    assert [result["status"] for result in results.values()] == ["SOLVED"] * 6
    assert results["v2-goals"]["stats"]["expansions"] < results["base-goals"]["stats"]["expansions"]
    view = json.loads((bench.sandbox / "report/change/view.json").read_text())
    assert view["values"]["expansions"]["v2-max"]["domains"].keys() == {"snowplough"}


def test_a_new_value_on_an_axis_runs_only_the_new_planner(bench):
    toy = PlannerRepository(bench.root)
    old = toy.commit(LONG)
    new = toy.commit(GOOD)
    bench.configure(**{"build-dir": "../builds"})
    command = ["sh", "-c", f'echo $$ >> \'{bench.trace}\'; cp "$0" "$1"', "{source}/product", "{plan}"]
    for revisions in ({"base": old}, {"base": old, "v2": "main"}):
        bench.write("exp/planners/p.json", toy.planner("{rev}") | {"command": command, "matrix": {"rev": revisions}})
        bench.pytest("--skip-existing")
    commits = {tag: result["planner"]["commit"] for (tag, _), result in bench.results().items()}
    assert commits == {"p-base": old, "p-v2": new}
    assert len(bench.started()) == 2
