"""The summary, the domains, the list of runs and the failures."""

import shutil

import pytest
from reporting.sweeps import HOSTILE_NAMES, Sweep, random_sweep
from selenium.webdriver import ActionChains, Keys

LONG = "a-planner-whose-tag-goes-on-for-more-than-fifty-characters-"


def test_a_copied_page_leads_from_domain_to_plan_and_log_all_as_text(page, sweep, tmp_path):
    attack = HOSTILE_NAMES[1]
    task = "<b>d/<i>é#1%?&+"
    sweep.add(attack, task, plan=["(go a)", attack], stats={attack: attack}, run={"log_file": "logs/a #1.log"})
    sweep.add("B", task, "ERROR", reason=attack, logs=["<!--<script>"], run={"log_file": "../secret"})
    sweep.sandbox.logs_dir.mkdir()
    (sweep.sandbox.logs_dir / "a #1.log").write_text(f"searching {attack}")
    (tmp_path / "secret").write_text("not for the page")
    sweep.report()
    page.open(shutil.copyfile(sweep.sandbox.report_dir / "index.html", tmp_path / "alone.html"))
    assert page.column("planner", "coverage") == [attack, "B"]
    for screen in ("Compare", "Failures", "Runs", "Domains"):
        page.follow(screen)
        assert page.find("img, b, i") == []
    page.follow("<b>d")
    page.follow("<i>é#1%?&+")
    page.reload()
    assert page.texts(".plan li") == ["(go a)", attack]
    assert page.texts(".log") == [f"searching {attack}", "<!--<script>"]
    page.follow(attack)
    assert page.facts()[attack] == attack
    assert page.find("img, b, i") == []
    assert page.browser.title == "Planner benchmark"


def test_an_outvoted_fault_raises_an_alert_that_leads_to_its_run(page, tmp_path):
    sweep = Sweep(tmp_path, repetitions=3)
    for k, status in enumerate(["SOLVED", "INVALID", "SOLVED"], 1):
        sweep.add("A", "d/p", status, k=k)
    page.open_report(sweep)
    page.follow("1 INVALID run(s)", "#faults")
    page.follow("1", "tbody")
    assert page.column("run") == ["2"]
    page.go("#domain/d")
    assert page.rows()[0][1] == "2 2 of 3 solved 1 INVALID"


def test_every_count_of_the_summary_leads_to_as_many_runs(page, tmp_path):
    page.open_report(random_sweep(tmp_path, "ABC", 30))
    script = "return [...document.querySelectorAll('#screen td a')].map((link) => [link.textContent, link.hash])"
    links = {address: text for text, address in page.run(script) if text[0].isdigit()}
    assert len(links) > 30
    for address, text in links.items():
        page.go(address)
        assert page.count().split()[0] == text.split("/")[0], address


def test_the_count_after_forfeits_leads_to_the_runs_outside_those_domains(page, sweep):
    for domain in "def":
        sweep.add("A", f"{domain}/p1")
        sweep.add("A", f"{domain}/p2", "SOLVED" if domain == "f" else "INVALID")
    page.open_report(sweep)
    (link,) = page.find("#screen td a[href*='outside']")
    assert link.text == "2"
    link.click()
    assert page.column("task") == ["f / p1", "f / p2"]


def test_a_domain_s_count_leads_to_its_runs(page, sweep):
    for number in range(3):
        sweep.add("more", f"d/p{number}", "SOLVED" if number else "TIMEOUT")
    sweep.add("more", "e/p")
    sweep.add("solves", "d/p0")
    sweep.add("fails", "d/p0", "TIMEOUT")
    page.open_report(sweep, "#domains?search=d")
    # Only counts out of as many tasks compete.
    assert page.texts("td .best") == ["1/1"]
    page.follow("2/3")
    assert page.column("task") == ["d / p1", "d / p2"]


def test_the_runs_sort_filter_and_page_and_a_reload_keeps_it_all(page, tmp_path):
    page.open_report(random_sweep(tmp_path, "AB", 80), "#runs")
    assert page.count() == "1 to 50 of 160 runs"
    assert page.box(".pager")["bottom"] <= page.box("table")["top"]
    page.choose("planner", "B")
    page.tick_columns("expansions")
    page.press("expansions")
    page.press("expansions")
    first = [int(text) for text in page.column("expansions")]
    page.press("Next")
    second = [int(text) for text in page.column("expansions")]
    assert first + second == sorted(first + second, reverse=True)
    assert "planner=B" in page.address
    assert "sort=expansions" in page.address
    before = page.rows()
    page.reload()
    assert page.rows() == before
    assert page.count() == "51 to 80 of 80 runs"
    page.search("DOMAIN7 p79")
    page.follow("domain7 / p79")
    assert page.title == "B on domain7 / p79"
    assert page.one("article .links a").get_attribute("href") == (tmp_path / "results/B/s_domain7_p79.json").as_uri()
    page.back()
    assert page.column("task") == ["domain7 / p79"]


def test_all_of_a_planner_s_failures_are_one_filter_and_reasons_are_searched(page, sweep):
    sweep.add("A", "d/p1", "ERROR", reason="Segmentation fault")
    sweep.add("A", "d/p2", "TIMEOUT", seconds=100.0)
    sweep.add("A", "d/p3")
    sweep.add("B", "d/p1", "MEMOUT")
    page.open_report(sweep, "#runs?planner=A")
    page.press("All failures")
    assert page.column("status") == ["ERROR", "TIMEOUT"]
    assert page.column("wall time (s)") == ["2", "100"]
    page.search("segmentation")
    assert page.column("reason") == ["Segmentation fault"]


def test_a_filter_on_something_that_is_gone_shows_itself(page, sweep):
    sweep.add("A", "d/p1")
    page.open_report(sweep, "#runs?planner=old&status=KILLED&page=7&sort=nothing")
    assert page.count() == "0 runs"
    assert page.texts("select[name=planner] option:checked") == ["old (not in this report)"]
    page.choose("planner", "")
    page.press("status: KILLED")
    assert page.count() == "1 run"


def test_failures_with_one_cause_are_one_line(page, sweep):
    for number in range(300):
        reason = (
            f"exited with code 1: cannot open /tmp/run-x{number}/p{number}.pddl at 0x{number * 77:x} after {number}.5 s"
        )
        sweep.add("A", f"d{number % 5}/p{number}", "ERROR", reason=reason)
    sweep.add("B", "d0/p0", "ERROR", reason="exited with code 2: cannot open /tmp/x/p.pddl at 0x1 after 1 s")
    for number, ball in enumerate(["red", "blue"], 1):
        reason = f"step {number}, (pick {ball} hall): its precondition (at {ball} hall) is false"
        sweep.add("B", f"d{number}/p{number}", "INVALID", reason=reason)
    page.open_report(sweep, "#failures")
    assert page.column("cause") == [
        "exited with code 1: cannot open … at N after N s ERROR",
        "step N, (pick …): its precondition (at …) is false INVALID",
        "exited with code 2: cannot open /tmp/x/p.pddl at 0x1 after 1 s ERROR",
    ]
    assert page.column("B") == ["0", "2", "1"]
    page.follow("300")
    page.reload()
    assert page.count() == "1 to 50 of 300 runs"


def test_a_domain_shows_any_attribute(page, sweep):
    sweep.add("A", "d/p", stats={"search-time": 0.004})
    sweep.add("B", "d/p", "TIMEOUT", seconds=100.0, stats={"search-time": 0.001})
    page.open_report(sweep, "#domain/d")
    page.tick_columns("search_time", "plan_cost")
    page.reload()
    assert page.rows() == [["p", "0.004", "TIMEOUT after 100 s", "2", "-"]]
    assert page.texts("td .best") == ["0.004", "2"]


def test_a_domain_s_link_outlives_new_domains_and_namesakes(page, sweep):
    sweep.add("A", "2011/m/p1")
    page.open_report(sweep, "#domains")
    page.follow("m")
    kept = page.address
    sweep.add("A", "a/p2")
    sweep.add("A", "2008/m/p3")
    page.open_report(sweep, kept)
    assert page.column("task") == ["p1"]


def test_contradictions_are_a_line_that_opens_and_mark_their_runs(page, sweep):
    for number in range(40):
        sweep.add("A", f"d/p{number}")
        sweep.add("B", f"d/p{number}", "UNSOLVABLE")
    sweep.add("B", "d/right", "UNSOLVABLE")
    page.open_report(sweep, "#runs?planner=B")
    assert page.box("#contradictions")["height"] < 40
    assert page.column("status") == ["UNSOLVABLE refuted"] * 40 + ["UNSOLVABLE"]
    page.go("#domains")
    page.follow("40 refuted")
    assert page.count() == "40 runs"
    page.one("#contradictions summary").click()
    page.after(page.one("#contradictions li a").click)
    assert page.title == "B on d / p0"
    assert page.texts("article .alert") == ["Refuted: claims UNSOLVABLE, but A has a valid plan."]


@pytest.fixture(scope="module")
def wide_report(tmp_path_factory):
    sweep = random_sweep(tmp_path_factory.mktemp("wide"), [f"{LONG}{end}" for end in "abcdefgh"], 40, domain_size=40)
    sweep.report()
    return sweep.sandbox.report_dir / "index.html"


@pytest.mark.parametrize("width", [1280, 390])
def test_long_tags_can_be_told_apart_and_no_screen_is_wider_than_the_window(page, wide_report, width):
    page.resize(width)
    page.open(wide_report)
    is_cut = "[...document.querySelectorAll('td, td > span, th button')].some((n) => n.scrollWidth > n.offsetWidth + 1)"
    for address in ("#runs", "#domains", "#domain/domain0", "#failures", "#task/s:domain0:p1", "#summary", "#compare"):
        page.go(address)
        page.settle()
        assert not page.run(f"return {is_cut}"), address
        assert page.run("return document.documentElement.scrollWidth") <= width, address
    assert sorted(page.texts("select[name=a] option"))[0] == "a-planner-wh…racters-a"


@pytest.mark.parametrize(("width", "address"), [(1280, "#domain/domain0"), (390, "#domain/domain0"), (390, "#runs")])
def test_a_wide_table_keeps_its_header_and_its_rows_names(page, wide_report, width, address):
    page.resize(width)
    page.open(wide_report, address)
    page.settle()
    page.run("document.querySelector('.scroller').scrollTo(1e4, 1e5); scrollTo(0, 1e5)")
    assert page.run("return document.querySelector('.scroller').scrollLeft") > 0
    assert 0 <= page.box("th:last-child")["top"] < 100
    name = page.box("tbody tr:last-child td")
    assert name["left"] >= 0
    assert name["right"] <= page.box("tbody tr:last-child td:last-child")["left"]


def test_a_table_that_fits_keeps_its_header(page, tmp_path):
    page.open_report(random_sweep(tmp_path, "A", 60, domain_size=60), "#domain/domain0")
    page.settle()
    page.run("scrollTo(0, 1e5)")
    assert page.box("tbody tr")["top"] < 0
    assert page.box("th")["top"] == 0


def test_the_keyboard_sorts_the_list_and_opens_a_run(page, sweep):
    sweep.add("A", "d/p1", cost=9)
    sweep.add("A", "d/p2", cost=3)
    page.open_report(sweep)

    def tab_to(text):
        for _ in range(60):
            ActionChains(page.browser).send_keys(Keys.TAB).perform()
            if page.run("return document.activeElement.textContent") == text:
                return
        pytest.fail(f"the Tab key never reaches {text}")

    enter = lambda: ActionChains(page.browser).send_keys(Keys.ENTER).perform()  # noqa: E731
    tab_to("Runs")
    page.after(enter)
    tab_to("plan cost")
    enter()
    assert page.column("plan cost") == ["3", "9"]
    tab_to("d / p2")
    page.after(enter)
    assert page.run("return document.activeElement.textContent") == "A on d / p2"


def test_tables_caveats_and_alerts_show_without_javascript(page, sweep):
    sweep.add("A", "d/p", "ERROR")
    sweep.report()
    page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        page.browser.get((sweep.sandbox.report_dir / "index.html").as_uri())
        text = page.one("body").text
    finally:
        page.browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    assert "need JavaScript" in text
    assert "1 ERROR run(s)" in text
    assert text.index("0/1") < text.index("Limits: 100 s") < text.index("Outcomes")


def test_figures_outlive_a_report_without_plots_until_the_numbers_change(page, sweep):
    sweep.add("A", "d/p")
    assert sweep.command("report", "--formats", "pdf") == 0
    page.open_report(sweep, "#figures")
    assert "survival" in page.texts("figcaption strong")
    assert page.one("img").is_displayed()
    sweep.add("A", "d/q")
    page.open_report(sweep, "#figures")
    assert page.find("img") == []
