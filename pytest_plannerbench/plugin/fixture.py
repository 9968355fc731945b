"""What the `plannerbench` fixture gives a hand-written test."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import pytest

from pytest_plannerbench.common.errors import UserError
from pytest_plannerbench.experiment.config_file import convert_config
from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.loading import absolute
from pytest_plannerbench.experiment.planner import Planner, load_planner, planner_from
from pytest_plannerbench.running.availability import require_planners, with_builds
from pytest_plannerbench.running.solve import solve_once

__all__ = ["PlannerBench", "Run"]

_Path = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Run:
    """How one run ended."""

    # "SOLVED" only for a plan that was validated.
    status: str
    # Why it is not SOLVED.
    reason: str | None
    cost: int | float | None
    # The steps of the best valid plan; for INVALID and UNVERIFIED, of the plan in question.
    plan: list[str] | None = field(repr=False)
    cpu_seconds: float | None
    total_seconds: float | None
    peak_memory_mb: float | None
    # What the planner's `patterns` found.
    stats: dict[str, Any] = field(repr=False)
    # The planner's output. It lasts as long as pytest's other temporary files.
    log_file: Path = field(repr=False)


class PlannerBench:
    """Tests get one from the fixture and do not build their own."""

    def __init__(self, test_file: Path, new_folder: Callable[[], Path]) -> None:
        self._test_file = test_file
        self._new_folder = new_folder

    def solve(
        self,
        planner: _Path | Mapping[str, Any],
        domain: _Path,
        problem: _Path,
        *,
        timelimit: str | float | None = None,
        memorylimit: str | int | None = None,
        clock: Literal["wall", "cpu"] | None = None,
        epsilon: float | None = None,
        seed: int = 1,
        tag: str | None = None,
        time_step: float | None = None,
    ) -> Run:
        """Run a planner, given as a planner file or its content, under limits, and validate its plans.

        The settings have the spellings and defaults of an experiment's `cfgs`. Whatever the planner does comes back
        as a status; a mistake in the arguments fails the test. `tag` chooses one planner of a grid.
        """
        given = {
            "timelimit": timelimit,
            "memorylimit": memorylimit,
            "clock": clock,
            "epsilon": epsilon,
            "time-step": time_step,
        }
        try:
            settings = convert_config(given, Settings, "plannerbench.solve")
            if type(seed) is not int or seed < 1:
                raise UserError(f"plannerbench.solve: seed: {seed!r} is not a whole number from 1 up.")
            (chosen,) = with_builds([self._planner(planner, tag)], settings)
            require_planners([chosen])
            folder = self._new_folder()
            result = solve_once(
                chosen,
                self._find(domain),
                self._find(problem),
                settings.limits,
                epsilon=settings.epsilon,
                time_step=settings.time_step,
                seed=seed,
                folder=folder,
            )
        except UserError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        assert result.run.log_file
        return Run(
            status=result.status.value,
            reason=result.reason,
            cost=result.cost,
            plan=result.plan,
            cpu_seconds=result.timings.cpu_seconds,
            total_seconds=result.timings.total_seconds,
            peak_memory_mb=result.metrics.peak_memory_mb,
            stats=result.stats,
            log_file=folder / result.run.log_file,
        )

    def _planner(self, planner: _Path | Mapping[str, Any], tag: str | None) -> Planner:
        if isinstance(planner, str | os.PathLike):
            return load_planner(self._find(planner), tag)
        return planner_from(planner, self._test_file, tag)

    def _find(self, path: _Path) -> str:
        """From the working directory, as `open` has it, or else beside the test."""
        for place in (absolute(path), absolute(path, self._test_file.parent)):
            if os.path.exists(place):
                return place
        if "(define" in str(path).lower():
            raise UserError("plannerbench.solve: takes the path of a PDDL file, not its text. Write it to tmp_path.")
        return absolute(path)
