"""A mistake in a view gets one message, and before a sweep starts."""

import subprocess
import sys

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.loading import load_experiment
from pytest_plannerbench.reporting.views.check import check_views


def formula(text):
    return {"attributes": {"x": {"formula": text}}, "tables": {"t": {"attributes": "x"}}}


def figure(**keys):
    return {"figures": {"f": keys}}


@pytest.mark.parametrize(
    ("view", "message"),
    [
        ("", "the file is empty"),
        ("[]", "a view is one JSON object"),
        (" " * 70_000, "larger than 64 KB"),
        ({"tabels": {}}, "Did you mean 'tables'"),
        ({"tables": {"t": {"per": "domians"}}}, "tables.t: per: unknown value 'domians'. Did you mean 'domain'"),
        ({"tables": {"../t": {}}}, "becomes a file's name"),
        ({"tables": {"macros": {}}}, "macros.tex is taken"),
        (
            {"tables": {"t": {"attributes": ["expansoins"]}}},
            "tables.t.attributes: there is no attribute 'expansoins'. Did you mean 'expansions'",
        ),
        ({"tables": {"t": {"attributes": ["cost"]}}}, "plan_cost"),
        ({"tables": {"t": {"attributes": ["status"]}}}, "'status' is not a number"),
        ({"tables": {"t": {"compare": "rev"}}}, "no planner has a matrix axis 'rev'"),
        ({"tables": {"t": {"compare": [["lama", "lama"]]}}}, "compared with itself"),
        ({"planners": ["lama"], "tables": {"t": {"compare": [["lama", "ff"]]}}}, "does not show 'ff'"),
        ({"planners": ["lamma"]}, "Did you mean 'lama'"),
        (r'{"planners": {"ff": {"latex": "$\beta$"}}}', "Double each backslash"),
        ({"planners": {"*": "x"}}, "one name is given to 2 planners"),
        ({"planners": {"lama": "ff", "ff": None}}, "both called 'ff'"),
        ({"virtual": {"ff": {"best-of": "lama"}}}, "a real planner has this tag"),
        ({"virtual": {"v": {}}}, "exactly one of"),
        ({"virtual": {"v": {"in-turn": {"ff": "soon"}}}}, "'soon' is not a time"),
        ({"where": "trak == 'classical'"}, "Did you mean 'track'"),
        ({"where": "track = 'classical'"}, "is not a formula"),
        ({"where": "track == 'clasical'"}, "The first has track 'classical'"),
        ({"where": "instance > 3"}, "Put a text in quotes"),
        ({"group-domains": {"x": ["e*"]}}, "there is no domain 'e*'"),
        ({"group-domains": "year"}, 'write "ipc"'),
        ({"attributes": {"x": {"aggregate": "sum"}}}, "needs a formula"),
        ({"attributes": {"x": {"formula": "y"}, "y": {"formula": "x"}}}, "defined by itself"),
        ({"attributes": {"expansions": {"floor": 0}}}, "floor"),
        (formula("open('ran', 'w')"), "there is no function 'open'"),
        (formula("planner.__class__"), "more than a formula can do"),
        (formula("[x for x in planner]"), "more than a formula can do"),
        (formula("planner * 99999"), "is not a number"),
        (formula("planner"), "an attribute is a number"),
        (formula("log_score(1)"), "takes 3 argument(s)"),
        (formula("2 ^ 3"), "x ** y"),
        (formula("-" * 1500 + "1"), "nested too deeply"),
        (formula("1+" * 1500 + "1"), "longer than 2000 characters"),
        (figure(x="ff"), "both x and y"),
        (figure(kind="survival", relative=True), "only a figure of"),
        (figure(kind="scatter", colour="domian"), "Did you mean 'domain'"),
        (figure(**{"x-range": [5, 1]}), "lower number first"),
        (figure(size=[100, 2]), "size"),
    ],
    ids=lambda value: str(value).strip()[:30],
)
def test_a_mistake_is_named_before_anything_is_written(build, sweep, view, message):
    sweep.add("lama", "d/p", stats={"expansions": 3})
    sweep.add("ff", "d/p")
    found = build(view, code=2)
    assert "paper.json: " in found
    assert message in found
    assert not sweep.sandbox.report_dir.exists()


def test_a_view_is_checked_against_what_the_planners_will_print(bench):
    bench.add_planner("mine", patterns={"node-count": "nodes (.*)"})
    bench.write("exp/planners/fd.json", {"preset": "fast-downward"})
    bench.write("exp/views/v.json", {"tables": {"t": {"attributes": ["node_count", "search_time"]}}})
    check_views(load_experiment(bench.exp))
    bench.write("exp/views/v.json", {"tables": {"t": {"attributes": ["nodes"]}}})
    with pytest.raises(UserError, match="no attribute 'nodes'"):
        check_views(load_experiment(bench.exp))


def test_a_formula_is_tried_before_the_sweep(bench):
    bench.add_planner("mine")
    bench.write("exp/views/v.json", formula("status == 1"))
    with pytest.raises(UserError, match="Put a text in quotes"):
        check_views(load_experiment(bench.exp))


def test_a_view_may_name_a_planner_that_was_imported_into_the_sandbox(bench):
    bench.add_planner("mine")
    bench.write("exp/views/v.json", {"planners": ["mine", "theirs"]})
    with pytest.raises(UserError, match="no planner 'theirs'"):
        check_views(load_experiment(bench.exp))
    run = {"algorithm": "theirs", "domain": "corridor", "problem": "p1.pddl", "coverage": 1}
    bench.run("plannerbench", "import", bench.write("properties", {"a": run}), "--into", bench.sandbox)
    check_views(load_experiment(bench.exp))


def test_a_sweep_builds_its_view_though_nothing_printed_the_statistic(bench):
    bench.add_planner("mine", patterns={"nodes": "nodes (.*)"})
    bench.write("exp/views/v.json", {"tables": {"t": {"attributes": ["coverage", "nodes"]}}})
    assert "View:   exp/sandbox/report/v" in bench.pytest()
    assert "There is no value of nodes for mine" in (bench.sandbox / "report/v/t.txt").read_text()


def test_the_check_imports_next_to_nothing_without_views(bench):
    bench.add_planner("mine")
    script = (
        "import sys; from pytest_plannerbench.experiment.loading import load_experiment;"
        "from pytest_plannerbench.reporting.views.check import check_views; check_views(load_experiment(sys.argv[1]));"
        "print(sum('.reporting' in name or '.results' in name for name in sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, bench.exp], text=True) == "4\n"
