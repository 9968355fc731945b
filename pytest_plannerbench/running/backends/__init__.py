"""The kinds of planner: a command, a preset and a Unified Planning engine."""

from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.backends.base import Backend
from pytest_plannerbench.running.backends.command import CommandBackend
from pytest_plannerbench.running.backends.engine import EngineBackend
from pytest_plannerbench.running.backends.preset import PresetBackend


def backend_for(planner: Planner) -> Backend:
    """The backend that runs this planner. Nothing else asks which kind a planner is."""
    if planner.engine:
        return EngineBackend(planner)
    if planner.preset:
        return PresetBackend(planner)
    return CommandBackend(planner)
