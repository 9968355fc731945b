"""Puts plans to the validator's process."""

import time
from collections.abc import Callable, Sequence

from pytest_plannerbench.experiment.details import Settings
from pytest_plannerbench.experiment.task import Task
from pytest_plannerbench.results.record import WrittenPlan
from pytest_plannerbench.results.verdict import PlanVerdict
from pytest_plannerbench.running.helper_pool import helper_pool
from pytest_plannerbench.running.validator_process import Request


class PlanValidator:
    """The status rule's validator for one run. All its calls share the budget of `cfgs.validation-timelimit`."""

    def __init__(
        self, task: Task, task_digest: str, settings: Settings, meanwhile: Callable[[], None] | None = None
    ) -> None:
        """`meanwhile` is other work, which is done while the first plan is validated."""
        self._meanwhile = meanwhile
        self._task = task
        self._digest = task_digest
        self._settings = settings
        # The time spent so far, and the traceback if the validator itself failed.
        self.seconds = 0.0
        self.traceback: str | None = None

    def __call__(self, plans: Sequence[WrittenPlan]) -> list[PlanVerdict]:
        """The last plan is likely the best, so it comes first. Then comes the first, whose time the tables show."""
        verdicts = [self._out_of_time()] * len(plans)
        for index in range(-1, len(plans) - 1) if plans else ():
            verdicts[index] = self.verdict_on(plans[index].text)
        return verdicts

    def task_fault(self) -> str | None:
        """Why the task cannot be read, if it cannot."""
        verdict = self.verdict_on(None)
        return verdict.reason if verdict.fault == "task" else None

    def verdict_on(self, text: str | None) -> PlanVerdict:
        """The verdict on a plan's text. None asks only whether the task can be read."""
        settings = self._settings
        if self.seconds >= settings.validation_timelimit:
            return self._out_of_time()
        request = Request(
            domain_file=self._task.domain_file,
            problem_file=self._task.problem_file,
            task_digest=self._digest,
            plan=text,
            epsilon=settings.epsilon,
            seconds=settings.validation_timelimit - self.seconds,
            memory_mb=settings.validation_memorylimit,
            time_step=settings.time_step,
        )
        meanwhile, self._meanwhile = self._meanwhile, None
        began = time.monotonic()
        try:
            verdict = helper_pool().validate(request, meanwhile)
        except TimeoutError:
            self.seconds = settings.validation_timelimit
            return self._out_of_time()
        self.seconds += time.monotonic() - began
        self.traceback = self.traceback or verdict.traceback
        return verdict

    def _out_of_time(self) -> PlanVerdict:
        budget = self._settings.validation_timelimit
        return PlanVerdict(None, f"validation takes over {budget:g} s (cfgs.validation-timelimit)")
