"""Measures the CPU time that a browser needs for the report page of a large sweep.

Exits 1 if opening the page takes 2 s or more, or a sort, a filter or a new comparison 0.3 s or more. A time is that
of all of Chromium's processes, from the action until the result is drawn. Each round opens the page anew, so that it
includes the work that is done only once. The last column is the ratio to the same action on a small page.
"""

import argparse
import contextlib
import io
import statistics
import sys
import tempfile
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tests"))

from reporting.page.browser import Page, start_browser
from reporting.sweeps import random_sweep

OPENING_TARGET = 2.0
ACTION_TARGET = 0.3
SMALL_TASKS = 120

SET_FIELD = """
const field = document.querySelector(arguments[0]);
field.value = arguments[1];
field.dispatchEvent(new Event(field.matches("select") ? "change" : "input"));
"""
PRESS = "[...document.querySelectorAll('button')].find((button) => button.textContent === arguments[0]).click()"
GO = "location.hash = arguments[0]"
ACTIONS = {
    "list the runs": (GO, "#runs"),
    "sort by cost": (PRESS, "plan cost"),
    "sort by task": (PRESS, "task"),
    "sort by reason": (PRESS, "reason"),
    "search": (SET_FIELD, "[name=search]", "p1 scripted"),
    "clear the search": (SET_FIELD, "[name=search]", ""),
    "filter by planner": (SET_FIELD, "[name=planner]", "planner-1"),
    "group the failures": (GO, "#failures"),
    "list the domains": (GO, "#domains"),
    "compare": (GO, "#compare"),
    "compare another attribute": (SET_FIELD, "[name=attribute]", "expansions"),
    "compare relatively": (SET_FIELD, "[name=scale]", "relative"),
    "swap the planners": (PRESS, "Swap"),
    "open a run": (GO, "#run/planner-1/s:domain0:p1"),
}


def build_page(root: Path, planners: int, tasks: int) -> Path:
    sweep = random_sweep(root, [f"planner-{number}" for number in range(planners)], tasks, domain_size=30)
    with contextlib.redirect_stdout(io.StringIO()):
        sweep.report()
    return sweep.sandbox.report_dir / "index.html"


def cpu_seconds(page: Page) -> dict[int, float]:
    """Of each of the browser's processes, by its id."""
    seconds = {}
    for process in psutil.Process(page.browser.service.process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds[process.pid] = times.user + times.system
    return seconds


def measured(page: Page, action, *arguments) -> float:
    before = cpu_seconds(page)
    action(*arguments)
    page.settle()
    return sum(seconds - before.get(pid, 0) for pid, seconds in cpu_seconds(page).items())


def measure(page: Page, path: Path, rounds: int) -> dict[str, float]:
    """The median time of each action."""
    times: dict[str, list[float]] = {name: [] for name in ["open the page", *ACTIONS]}
    for _ in range(rounds):
        times["open the page"].append(measured(page, page.open, path))
        for name, (script, *arguments) in ACTIONS.items():
            if script is GO:
                times[name].append(measured(page, page.go, *arguments))
            else:
                times[name].append(measured(page, page.run, script, *arguments))
    return {name: statistics.median(found) for name, found in times.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--planners", type=int, default=5)
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3, help="the median counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small_page = build_page(Path(folder, "small"), options.planners, SMALL_TASKS)
        large_page = build_page(Path(folder, "large"), options.planners, options.tasks)
        print(f"{options.planners * options.tasks} runs in a page of {large_page.stat().st_size / 2**20:.1f} MB")
        with start_browser(Path(folder, "profile")) as browser:
            small = measure(Page(browser), small_page, options.rounds)
            large = measure(Page(browser), large_page, options.rounds)
    missed = False
    for name, seconds in large.items():
        target = OPENING_TARGET if name == "open the page" else ACTION_TARGET
        missed |= seconds >= target
        ratio = seconds / max(small[name], 0.01)
        print(f"{name:<26}{seconds:6.2f} s (target {target:g}){ratio:6.1f} times {options.planners * SMALL_TASKS} runs")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
