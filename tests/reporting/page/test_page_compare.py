"""The comparison of two planners."""

import pytest
from reporting.sweeps import Sweep
from selenium.webdriver import ActionChains, Keys


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    sweep = Sweep(tmp_path_factory.mktemp("compare"))
    expansions = {"d/worse": (10, 400), "d/same": (5, 5), "e/better": (100, 10), "e/zero": (0, 3), "e/none": (1, None)}
    for name, values in expansions.items():
        for tag, value in zip(["old", "new"], values, strict=True):
            sweep.add(tag, name, stats={} if value is None else {"expansions": value})
    for name, statuses in {
        "d/lost": ("SOLVED", "TIMEOUT"),
        "e/gained": ("MEMOUT", "SOLVED"),
        "e/hard": ("TIMEOUT", "TIMEOUT"),
    }.items():
        for tag, status in zip(["old", "new"], statuses, strict=True):
            sweep.add(tag, name, status, stats={"expansions": 77})
    sweep.add("old", "e/waiting")
    sweep.ask("new", "e/waiting")
    sweep.add("third", "d/worse")
    sweep.report()
    return sweep.sandbox.report_dir / "index.html"


@pytest.fixture
def compared(page, report):
    page.open(report, "#compare?a=old&b=new&attribute=expansions")
    page.settle()
    return page


def walk_the_points(page):
    """By its task, each point's place and what the plot says of it."""
    points = {}
    for _ in range(8):
        page.one("canvas").send_keys(Keys.ARROW_RIGHT)
        title, *said = page.texts(".tip")[0].split("\n")
        ring = page.box(".ring")
        points[title] = (ring["left"] + 7, ring["top"] + 7, said)
    return points


def test_tasks_by_ratio_and_those_that_only_one_solved(compared):
    assert compared.rows() == [
        ["e / zero", "0", "3", "∞"],
        ["d / worse", "10", "400", "40"],
        ["d / same", "5", "5", "1"],
        ["e / better", "100", "10", "0.100"],
    ]
    assert compared.rows("lost") == [["d / lost", "77", "TIMEOUT after 2 s"]]
    assert compared.rows("gained") == [["e / gained", "MEMOUT after 2 s", "77"]]
    assert compared.rows("domains") == [["d", "1", "0", "1", "0", "1", "6.32"], ["e", "0", "1", "1", "1", "0", "0.100"]]


def test_every_task_is_counted_once_and_each_count_leads_to_its_tasks(compared):
    found = {}
    for text in compared.texts(".counts a"):
        compared.follow(text)
        found[text] = compared.column("task")
    assert found == {
        "2 worse with B": ["e / zero", "d / worse"],
        "1 better with B": ["e / better"],
        "1 equal": ["d / same"],
        "1 solved only by A": ["d / lost"],
        "1 solved only by B": ["e / gained"],
        "1 solved by neither": ["e / hard"],
        "1 solved by both, but without a value": ["e / none"],
        "1 without a result": ["e / waiting"],
    }


def test_points_lie_by_their_values_with_zeros_and_failures_beyond_the_scale(compared):
    points = walk_the_points(compared)
    from_left = sorted(points, key=lambda title: points[title][0])
    from_top = sorted(points, key=lambda title: points[title][1])
    assert from_left == ["e / zero", "d / same", "d / worse", "d / lost", "e / better", "e / gained"]
    assert from_top == ["d / lost", "d / worse", "e / gained", "e / better", "d / same", "e / zero"]
    assert points["d / worse"][2] == ["A: 10, B: 400", "B / A: 40"]


def test_the_relative_plot_goes_by_ratio(compared):
    compared.choose("scale", "relative")
    points = walk_the_points(compared)
    from_top = sorted(points, key=lambda title: points[title][1])
    assert from_top == ["d / lost", "e / zero", "d / worse", "d / same", "e / better", "e / gained"]
    from_left = sorted(points, key=lambda title: points[title][0])
    assert from_left.index("e / gained") < from_left.index("e / better")


def test_a_point_is_drawn_names_its_task_and_opens_it(compared):
    left, top, _ = walk_the_points(compared)["e / better"]
    canvas = compared.box("canvas")
    pixel = "return [...document.querySelector('canvas').getContext('2d').getImageData(...arguments, 1, 1).data]"
    red, _, blue, _ = compared.run(pixel, left - canvas["left"], top - canvas["top"])
    assert blue > red + 50
    pointer = ActionChains(compared.browser, duration=0)
    pointer.w3c_actions.pointer_action.move_to_location(round(left), round(top))
    pointer.perform()
    assert compared.texts(".tip")[0].startswith("e / better")
    compared.after(ActionChains(compared.browser).click().perform)
    assert compared.title == "e / better"
    assert compared.texts("#screen h2")[1:] == ["old", "new"]


def test_the_keyboard_opens_a_point(compared):
    compared.after(lambda: compared.one("canvas").send_keys(Keys.ARROW_RIGHT, Keys.ARROW_RIGHT, Keys.ENTER))
    assert compared.title == "d / worse"


def test_the_choices_are_in_the_address_by_name(page, report):
    page.open(report, "#compare")
    page.choose("attribute", "expansions")
    page.press("Swap")
    page.choose("domain", "s:d")
    assert page.address == "#compare?a=new&b=old&attribute=expansions&domain=s:d"
    page.reload()
    assert page.rows() == [["d / same", "5", "5", "1"], ["d / worse", "400", "10", "0.025"]]


def test_scores_and_constants_are_drawn_within_the_plot(compared):
    for scale in ("relative", "absolute"):
        compared.choose("scale", scale)
        for name in ("coverage", "plan_cost", "time_limit"):
            compared.choose("attribute", name)
            compared.one("canvas").send_keys(Keys.HOME)
            canvas = compared.box("canvas")
            assert canvas["left"] < compared.box(".ring")["left"] < canvas["right"], (scale, name)


def test_a_higher_cost_is_better_where_the_metric_is_maximised(page, sweep):
    for tag, cost in (("A", 10), ("B", 20)):
        sweep.add(tag, "d/profit", cost=cost, maximize=True)
        sweep.add(tag, "d/price", cost=cost)
        sweep.add(tag, "d/debt", cost=cost - 15)
    page.open_report(sweep, "#compare?a=A&b=B&attribute=plan_cost&show=better")
    assert page.rows() == [["d / profit", "10", "20", "2"]]
    page.follow("2 worse with B")
    assert page.rows() == [["d / debt", "-5", "5", "-"], ["d / price", "10", "20", "2"]]


def test_a_planner_that_is_gone_is_named(page, report):
    page.open(report, "#compare?a=older&b=new")
    assert page.one("#screen .alert").text == 'This report has no "older". Choose another above.'
    page.choose("a", "old")
    assert page.one("canvas").is_displayed()
