"""Runs a script under a real supervisor, and returns what that measured."""

import os
import tempfile

from bench import scripted

from pytest_plannerbench.running.helper_process import HelperProcess
from pytest_plannerbench.running.supervisor.protocol import Job, RunPaths


class Supervised:
    def __init__(self, root):
        self.root = root
        self.helper = HelperProcess("pytest_plannerbench.running.supervisor.server")
        self.paths = None

    def start(self, script, seconds=30, **keys):
        """`script` is Python that may use the prelude of `bench`, or a list of arguments."""
        folder = tempfile.mkdtemp(dir=self.root)
        names = {name: f"{folder}/{name}" for name in RunPaths._fields if name not in ("keep_work_dir", "scratch")}
        self.paths = RunPaths(keep_work_dir=False, **names)
        os.mkdir(self.paths.work_dir)
        os.mkdir(self.paths.temp_dir)
        argv = script if isinstance(script, list) else [*scripted(script)["command"][:-1], "plan"]
        env = {"PATH": os.environ["PATH"], "TRACE": str(self.root / "trace")}
        job = Job(argv, None, env, wall_seconds=seconds, cpu_seconds=0, memory_bytes=0, plan_names=r"plan(\.\d+)?")
        self.helper.send(self.paths)
        self.helper.send(job._replace(**keys))

    def finish(self):
        return self.helper.receive(120)

    def run(self, script, seconds=30, **keys):
        self.start(script, seconds, **keys)
        return self.finish()
