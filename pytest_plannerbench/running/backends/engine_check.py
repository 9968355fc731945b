"""Asks Unified Planning about its engines, in a planner's own kind of process, so that a run finds the same."""

import os
import tempfile
from typing import Any

from pytest_plannerbench.common.files import writing
from pytest_plannerbench.results.sandbox import Sandbox
from pytest_plannerbench.running.backends.base import Backend
from pytest_plannerbench.running.backends.engine_report import EngineReport, read_reports
from pytest_plannerbench.running.helper_process import HelperDied
from pytest_plannerbench.running.program import MissingPlanner, planner_env
from pytest_plannerbench.running.reading.output import Output
from pytest_plannerbench.running.run_paths import make_folders, new_run_paths
from pytest_plannerbench.running.supervisor.leftovers import release
from pytest_plannerbench.running.supervisor.protocol import Job

_ANSWER_SECONDS = 300


def ask_adapter(backend: Backend, request: dict[str, Any]) -> EngineReport:
    """The adapter's answer to a request without a task."""
    planner = backend.planner
    with writing(tempfile.gettempdir()), tempfile.TemporaryDirectory(prefix="plannerbench-") as scratch:
        supervisor = backend.supervisor()
        paths = new_run_paths(Sandbox(scratch).files(planner.tag, "check"), planner.tag, keep_work_dir=False)
        paths = paths._replace(scratch=scratch)
        try:
            supervisor.send(paths)
            os.makedirs(os.path.dirname(paths.output))
            make_folders(paths)
            supervisor.send(Job(None, request, planner_env(planner), _ANSWER_SECONDS, 0, 0))
            measurement = supervisor.receive()
            if isinstance(measurement, OSError):
                raise measurement
            report = read_reports(measurement.reports)
            if not report.done:
                said = Output(paths.output, measurement.output_bytes).end().strip().rpartition("\n")[2]
                raise MissingPlanner(planner, f"the engine's process died while loading it. {said}")
            return report
        except HelperDied as death:
            said = str(death).rpartition("\n")[2]
            mend = "Run `pip install unified-planning`."
            raise MissingPlanner(planner, f"Unified Planning does not load ({said}). {mend}") from death
        except BaseException:
            supervisor.close()
            raise
        finally:
            release(paths)
