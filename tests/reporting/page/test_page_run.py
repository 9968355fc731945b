"""The screens of one run and of one task, and an experiment's views."""

import json
import shlex

import pytest
from reporting.sweeps import Sweep

from pytest_plannerbench.reporting import build


def test_a_run_opens_alone_at_the_top(page, tmp_path):
    sweep = Sweep(tmp_path, repetitions=12)
    for tag in "ABC":
        for k in range(1, 13):
            sweep.add(tag, "d/p", k=k, cost=k)
    page.open_report(sweep, "#runs")
    page.after(page.one("tbody tr:last-child a").click)
    assert page.address == "#run/C/s:d:p:r12"
    assert page.title == "C, run 12 on d / p"
    assert page.run("return scrollY") == 0
    assert page.facts()["plan cost"] == "12"


@pytest.mark.parametrize("name", ["s:2011/d:p", "s%3A2011%2Fd%3Ap", "exp/planners/A.json::s:2011/d:p", "s:2011/d:p:r2"])
def test_a_task_is_found_by_its_id_as_pytest_prints_it(page, tmp_path, name):
    sweep = Sweep(tmp_path, repetitions=2)
    sweep.add("A", "2011/d/p")
    sweep.add("A", "2011/d/other")
    page.open_report(sweep, f"#task/{name}")
    assert page.title == "d / p"
    page.go(f"#runs?search={name}")
    assert set(page.column("task")) == {"d / p"}


def test_what_the_report_lacks_is_said(page, sweep):
    sweep.add("A", "d/p")
    page.open_report(sweep)
    for address in ("#task/x%", "#domain/0", "#run/B/s:d:p", "#run/A/s:d:p:r2", "#views/x"):
        page.go(address)
        assert page.title.startswith("This report has no"), address


def test_an_anytime_run_shows_each_plan_with_its_time(page, sweep):
    sweep.add("A", "d/p", seconds=9.0, cost=27, plans=[(0.33, True, 37), (8.5, True, 27)])
    page.open_report(sweep, "#run/A/s:d:p")
    assert page.texts(".plans td") == ["1", "0.330 s", "37", "2", "valid", "2", "8.50 s", "27", "2", "valid"]
    assert page.facts()["best plan's cost"] == "27"


def test_a_short_time_is_not_zero_and_a_cost_is_not_rounded(page, sweep):
    sweep.add("A", "d/p", seconds=0.004, cost=12345678901.25)
    page.open_report(sweep, "#run/A/s:d:p")
    assert page.facts()["wall time to the first plan"] == "4 ms"
    assert page.facts()["plan cost"] == "12345678901.25"
    page.go("#domain/d")
    assert page.rows() == [["p", "0.004", "12345678901.25"]]
    page.go("#summary")
    assert "0.00" not in page.texts("[data-table^=runtime] td")


def test_a_real_failure_shows_its_step_the_end_of_its_log_and_a_command_that_repeats_it(page, bench):
    script = """
    for number in range(2000):
        print(f"\\x1b[1;32mexpanded {number}\\x1b[0m")
    write("(go hall study)\\n(go study hall)\\n" * 20 + "(go study attic)\\n" + GOOD)
    """
    bench.add_planner("it's wrong", script)
    bench.pytest(code=1)
    page.open(bench.sandbox / "report/index.html", "#run/it's wrong/t:corridor:p1")
    assert page.texts(".verdict")[0].startswith("INVALID after ")
    assert page.texts("ol.plan li:nth-child(41).failing") == ["(go study attic)"]
    assert page.box(".plan")["top"] < page.box(".failing")["top"] < page.box(".plan")["bottom"]
    [log] = page.texts(".log")
    assert log.endswith("expanded 1998\nexpanded 1999")
    assert all(line.startswith("expanded ") for line in log.split("\n")[1:])
    assert page.run("const log = document.querySelector('.log'); return log.scrollHeight - log.scrollTop") < 400
    [command] = page.texts(".command")
    assert str(bench.problem) in command
    bench.run(*shlex.split(command))
    [repeated] = (bench.root / "reproduced").glob("*.json")
    assert json.loads(repeated.read_text())["reason"].startswith("step 41, (go study attic)")


def test_a_failing_step_beyond_what_the_page_holds_of_a_plan_is_shown(page, sweep, monkeypatch):
    monkeypatch.setattr(build, "_PAGE_TEXT_BUDGET", 400)
    steps = [f"(go r{number})" for number in range(1, 501)]
    sweep.add("A", "d/p", "INVALID", plan=steps, reason="step 400, (go r400): its precondition is false")
    sweep.add("B", "d/p", "INVALID", plan=steps, reason="step 2, (go elsewhere): its precondition is false")
    page.open_report(sweep, "#run/A/s:d:p")
    assert page.one(".plan").get_attribute("start") == "390"
    assert page.texts(".failing") == ["(go r400)"]
    page.go("#run/B/s:d:p")
    assert page.find(".failing") == []


def test_a_line_that_cannot_be_read_is_marked(page, sweep):
    sweep.add("A", "d/p", "INVALID", plan=["(go a)", "(go"], reason="plan:2: expected a step, found '(go'.")
    page.open_report(sweep, "#run/A/s:d:p")
    assert page.texts(".failing") == ["(go"]


def test_colour_codes_that_the_first_release_left_in_a_reason_are_not_shown(page, sweep):
    sweep.add("A", "d/p", "ERROR", reason="no plan: [1;31mstack overflow [0m [12ms]")
    page.open_report(sweep, "#runs")
    assert page.column("reason")[0].split() == ["no", "plan:", "stack", "overflow", "[12ms]"]


def test_a_disturbed_run_is_marked(page, sweep):
    sweep.add("A", "d/p", "TIMEOUT", run={"disturbed": "it waited 40 s for a core"})
    sweep.add("A", "d/q", "TIMEOUT")
    page.open_report(sweep, "#runs?mark=disturbed")
    assert page.column("status") == ["TIMEOUT disturbed"]
    page.follow("d / p")
    assert page.texts("article .alert") == ["Disturbed: it waited 40 s for a core"]


def test_an_experiment_s_views_are_on_the_page(page, bench):
    bench.add_planner("short")
    bench.add_planner("long", "write(LONG)")
    table = {"attributes": ["plan_cost"], "per": "domain"}
    figure = {"kind": "scatter", "attribute": "plan_cost", "x": "short", "y": "long"}
    bench.write("exp/views/a.json", {"tables": {"main": {"attributes": ["coverage"]}}})
    bench.write("exp/views/my costs.json", {"tables": {"main": table}, "figures": {"costs": figure}})
    bench.pytest()
    bench.run("plannerbench", "report", "--sandbox-dir", bench.sandbox, "--formats", "png")
    page.open(bench.sandbox / "report/index.html")
    page.follow("Views")
    page.follow("my costs")
    page.reload()
    assert {"2", "4"} <= set(page.texts("#screen td"))
    assert page.texts("figcaption strong") == ["costs"]
    assert page.one("img").is_displayed()


def test_the_failing_line_of_a_hierarchical_plan_is_marked(page, sweep):
    plan = ["==>", "7 fill tank", "1 water basil", "root 2", "2 tend basil -> simply 7 1", "<=="]
    sweep.add("A", "d/p", "INVALID", plan=plan, reason="task 2 (tend basil), by method simply: no action 7 (fill tank)")
    sweep.add("B", "d/p", "INVALID", plan=plan, reason="step 2, (water basil): its precondition is false")
    page.open_report(sweep, "#run/A/s:d:p")
    assert page.texts(".failing") == ["2 tend basil -> simply 7 1"]
    page.go("#run/B/s:d:p")
    assert page.texts(".failing") == ["1 water basil"]


def test_the_counts_of_a_view_lead_to_their_runs_though_it_groups_and_chooses_domains(page, sweep, tmp_path):
    for name in ["d-sat11/p1", "d-sat11/p2", "d-sat14/p1", "e/p1", "e/p2", "f/p1"]:
        sweep.add("A", name, "TIMEOUT" if name.endswith("p1") else "SOLVED")
        sweep.add("B", name)
    table = {"per": "domain", "compare": [["A", "B"]]}
    view = tmp_path / "paper.json"
    view.write_text(json.dumps({"group-domains": "ipc", "where": "task_id != 's:e:p1'", "tables": {"t": table}}))
    assert sweep.command("report", "--no-plots", "--view", view) == 0
    page.open_report(sweep, "#views")
    page.follow("3", "#screen tbody tr")
    assert page.column("task") == ["d-sat11 / p1", "d-sat11 / p2", "d-sat14 / p1"]
    page.back()
    page.follow("2", "#screen tbody tr")
    assert page.column("task") == ["d-sat11 / p1", "d-sat11 / p1", "d-sat14 / p1", "d-sat14 / p1"]
    page.back()
    page.follow("5", "#screen")
    page.reload()
    assert page.count() == "5 runs on 5 tasks"


def test_a_view_s_counts_lead_to_their_runs_for_any_attribute_and_a_virtual_planner(page, sweep, tmp_path):
    for name, of_a, of_b in [("d/p1", 5, 9), ("d/p2", 7, 6), ("d/p3", 9, 8)]:
        sweep.add("A", name, cost=of_a)
        sweep.add("B", name, cost=of_b)
        sweep.add("C", name)
    table = {"attributes": ["coverage", "plan_cost"], "compare": [["A", "B"]]}
    view = tmp_path / "paper.json"
    view.write_text(json.dumps({"virtual": {"best": {"best-of": ["A", "B"]}}, "tables": {"t": table}}))
    assert sweep.command("report", "--no-plots", "--view", view) == 0
    page.open_report(sweep, "#views")
    page.follow("2", "#screen tbody tr:last-child")
    assert page.column("plan cost") == ["7", "6", "9", "8"]
    page.back()
    page.follow("3", "#screen tbody td:nth-child(5)")
    assert page.column("planner") == ["A", "B"] * 3


@pytest.mark.parametrize(("setting", "word"), [("granted", "Copied"), ("denied", "Selected")])
def test_the_command_is_copied_or_else_selected(page, sweep, setting, word):
    sweep.add("A", "d/p", "ERROR")
    page.open_report(sweep, "#run/A/s:d:p")
    permission = {"permission": {"name": "clipboard-write"}, "setting": setting}
    page.browser.execute_cdp_cmd("Browser.setPermission", permission)
    page.press("Copy")
    page.wait_until(f"document.querySelector('article button').textContent === '{word}'")
    assert page.run("return getSelection().toString()").startswith("plannerbench solve")


def test_an_unsolved_run_s_time_is_on_the_clock_of_the_limit(page, tmp_path):
    sweep = Sweep(tmp_path / "on-cpu", timelimit=4.0, clock="cpu")
    sweep.add("A", "d/p", "TIMEOUT", seconds=8)
    page.open_report(sweep, "#run/A/s:d:p")
    assert page.texts(".verdict")[0].startswith("TIMEOUT after 4 s")
