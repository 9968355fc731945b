"""A tiny task, planners that follow a script, and an experiment to put them in."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil
import pytest

ROOT = Path(__file__).resolve().parent.parent
TASKS = ROOT / "benchmarks/tasks"

DOMAIN = """(define (domain corridor)
  (:predicates (in ?room) (door ?a ?b))
  (:action go :parameters (?a ?b)
    :precondition (and (in ?a) (door ?a ?b))
    :effect (and (not (in ?a)) (in ?b))))
"""
PROBLEM = """(define (problem across) (:domain corridor) (:objects hall study attic)
  (:init (in hall) (door hall study) (door study hall) (door study attic))
  (:goal (in attic)))
"""
# What a script may use. Every way of misbehaving ends by itself.
PRELUDE = """
import os, signal, sys, time
plan = sys.argv[1]
GOOD = "(go hall study)\\n(go study attic)\\n"
LONG = "(go hall study)\\n(go study hall)\\n" + GOOD
def write(text=GOOD, suffix=""):
    with open(plan + suffix, "w") as file:
        file.write(text)
def trace():
    with open(os.environ["TRACE"], "a") as file:
        print(os.getpid(), file=file)
def hang():
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(40)
def burn(seconds):
    start = time.process_time()
    while time.process_time() - start < seconds:
        pass
def fill(megabytes):
    return b"x" * (megabytes << 20)
def child(work):
    if (pid := os.fork()) == 0:
        work()
        os._exit(0)
    return pid
def children(count, work):
    for pid in [child(work) for _ in range(count)]:
        os.waitpid(pid, 0)
def daemon():
    child(lambda: (os.setsid(), trace(), hang()))
"""


def scripted(script, **keys):
    return {"command": [sys.executable, "-S", "-c", PRELUDE + textwrap.dedent(script), "{plan}"], **keys}


def require_tool(name):
    if shutil.which(name) is None:
        _lacking(name)


def require_planner(name):
    """For those that the `dev` extra cannot install everywhere."""
    if name == "enhsp":
        require_tool("java")
    if name in ("lpg", "tamer") and importlib.util.find_spec(f"up_{name}") is None:
        _lacking(f"up-{name}")


def _lacking(name):
    (pytest.fail if os.environ.get("PLANNERBENCH_REQUIRE_TOOLS") else pytest.skip)(f"{name} is not installed")


def printed_command(output, label):
    """The one command that stands after `label:`. With CI set, pytest repeats each failure in its summary."""
    lines = {line for line in output.splitlines() if line.startswith(f"{label}:")}
    assert len(lines) == 1, output
    return lines.pop().removeprefix(f"{label}:")


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Bench:
    """`root/exp` is the experiment, `root/tasks` its tasks and `root/tmp` its TMPDIR."""

    def __init__(self, root):
        self.root = root
        self.exp = root / "exp"
        self.sandbox = self.exp / "sandbox"
        self.trace = root / "trace"
        self.domain = self.write("tasks/corridor/domain.pddl", DOMAIN)
        self.problem = self.write("tasks/corridor/p1.pddl", PROBLEM)
        (root / "tmp").mkdir()
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        self.env |= {"TMPDIR": str(root / "tmp"), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        self.configure()

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def configure(self, tasks=None, **cfgs):
        cfgs = {"timelimit": 60, "memorylimit": "1GB"} | cfgs
        self.write("exp/exp-details.json", {"cfgs": cfgs, "tasks": {"dirs": ["t=../tasks"]} | (tasks or {})})

    def add_problems(self, count):
        for number in range(1, count + 1):
            self.write(f"tasks/corridor/p{number}.pddl", PROBLEM)

    def add_planner(self, tag, script="trace(); write()", **keys):
        return self.write(f"exp/planners/{tag}.json", scripted(script, env={"TRACE": str(self.trace)}, **keys))

    def solve(self, planner, seconds=60, megabytes=1024, clock="wall", task=None, **options):
        from pytest_plannerbench.experiment.details import Limits
        from pytest_plannerbench.experiment.planner import planner_from
        from pytest_plannerbench.running.solve import solve_once

        keys = scripted(planner) if isinstance(planner, str) else planner
        keys = keys | {"env": {"TRACE": str(self.trace)} | keys.get("env", {})}
        limits, task = Limits(seconds, megabytes, clock), task or (self.domain, self.problem)
        return solve_once(planner_from(keys, self.root / "p.json"), *task, limits, folder=self.sandbox, **options)

    def run(self, *command, code=0):
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.root,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=240,
        )
        assert done.returncode == code, done.stdout[-3000:]
        return done.stdout

    def pytest_command(self, *options):
        return [sys.executable, "-m", "pytest", "--exp-dir", "exp", "--no-plots", *map(str, options)]

    def pytest(self, *options, code=0):
        return self.run(*self.pytest_command(*options), code=code)

    def results(self):
        found = (json.loads(path.read_text()) for path in self.sandbox.glob("results/*/*.json"))
        return {(result["planner"]["tag"], result["task"]["instance"]): result for result in found}

    def summary(self):
        return json.loads((self.sandbox / "analysis/summary.json").read_text())["planners"]

    def started(self):
        return [int(pid) for pid in self.trace.read_text().split()] if self.trace.exists() else []

    def leftovers(self):
        return [*self.sandbox.glob("runs/*"), *self.sandbox.glob("running/*"), *self.root.glob("tmp/plannerbench*")]
