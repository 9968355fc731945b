"""What came back from one run. It holds no mark, and nothing that was derived from a reference."""

from collections.abc import Mapping
from typing import Any, get_args

import msgspec
from msgspec.structs import replace

from pytest_plannerbench.competition.definition import Rule
from pytest_plannerbench.results.record import Cause, Claim, RunRecord, WrittenPlan
from pytest_plannerbench.results.status import Status

Scalar = str | int | float

# The run ended by itself and without a sign of failure. Whether it was any good is not yet known.
FINISHED = "FINISHED"
# Not run, because its files cannot be taken, or for want of an allowed file.
REFUSED = "REFUSED"
EMPTY = "EMPTY"
# A kit has no measurement to show, as when the container died.
DEAD = "DEAD"

# A flat object has no lists, so several plans share one text. This is a comment to a plan's reader.
_NEXT_PLAN = "\n; next plan\n"
_MAX_RUNTIME_MS = 1e12


class Outline(msgspec.Struct, frozen=True):
    """A run's record and claim. Its plans are without their steps, which the measurement holds as texts."""

    record: RunRecord
    claim: Claim


class Measurement(msgspec.Struct, frozen=True):
    """One run of a submission on a case."""

    # One of the above, or the status that the supervisor gives a run without a plan.
    status: str
    reason: str = ""
    # Wall time in milliseconds.
    runtime: int = 0
    # Oldest first, and not validated.
    plans: tuple[str, ...] = ()
    # Plans that the submission wrote over, and which therefore count only if they are valid.
    drafts: tuple[str, ...] = ()
    # What the patterns found: the submission's word.
    reported: dict[str, Scalar] = {}
    # The end of what it printed.
    output: str = ""
    # How the run ended and what is known of each plan, for the status rule. The first release has none.
    outline: Outline | None = None


def with_run(measurement: Measurement, record: RunRecord, claim: Claim) -> Measurement:
    """The measurement with a run's plans, and with all else that the status rule needs."""
    bare = [replace(plan, steps=[]) for plan in record.plans]
    return replace(
        measurement,
        plans=tuple("\n".join(plan.steps) for plan in record.plans if not plan.replaced),
        drafts=tuple("\n".join(plan.steps) for plan in record.plans if plan.replaced),
        outline=Outline(replace(record, plans=bare), Claim(claim.status, measurement.reason, claim.cause)),
    )


def run_of(measurement: Measurement, *, from_stdout: bool) -> tuple[RunRecord, Claim] | None:
    """What `with_run` put into a measurement; None if the submission was not run, or its plans were not kept."""
    outline = measurement.outline
    bare = outline.record.plans if outline else []
    replaced = sum(plan.replaced for plan in bare)
    if outline is None or (len(bare) - replaced, replaced) != (len(measurement.plans), len(measurement.drafts)):
        return _run_without_outline(measurement, from_stdout)
    plans = iter(measurement.plans)
    drafts = iter(measurement.drafts)
    whole = [replace(plan, steps=next(drafts if plan.replaced else plans).splitlines()) for plan in bare]
    return replace(outline.record, plans=whole), outline.claim


def _run_without_outline(measurement: Measurement, from_stdout: bool) -> tuple[RunRecord, Claim] | None:
    """The run behind a measurement of the first release.

    That had already sorted a run's plans into the complete ones and those that count only if they are valid.
    """
    if not measurement.plans and not measurement.drafts:
        if measurement.status not in (FINISHED, Status.SOLVED):
            return None
        return RunRecord(), Claim(Status.ERROR, "", Cause.CLEAN_EXIT)
    plans = [_plan(text, closed=True) for text in measurement.plans]
    plans += [_plan(text, replaced=True) for text in measurement.drafts]
    if measurement.status in set(Status) - {Status.SOLVED}:
        claim = Claim(Status(measurement.status), measurement.reason)
    else:
        claim = Claim(Status.ERROR, "", Cause.CLEAN_EXIT)
    return RunRecord(plans=plans, from_stdout=from_stdout), claim


def _plan(text: str, *, closed: bool = False, replaced: bool = False) -> WrittenPlan:
    steps = text.splitlines()
    return WrittenPlan(0, 0, steps, len(steps), replaced=replaced, closed=closed)


def finite(value: object) -> float | None:
    """The value, if it is a number that marks can be worked out from. NaN fails the comparison."""
    return value if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300 else None


def flatten(measurement: Measurement) -> dict[str, Scalar]:
    """The measurement as one flat object, which is what a kit's protocol carries."""
    flat: dict[str, Scalar] = {"status": measurement.status, "reason": measurement.reason}
    flat |= {"runtime": measurement.runtime, "self_reported": ", ".join(measurement.reported)}
    texts = {"plan": measurement.plans, "draft": measurement.drafts}
    flat |= {key: _NEXT_PLAN.join(plans) for key, plans in texts.items() if plans}
    if measurement.outline:
        flat["outline"] = msgspec.json.encode(measurement.outline).decode()
    return flat | {
        name: value for name, value in measurement.reported.items() if name not in (*flat, *texts, "outline")
    }


def unflatten(flat: Any) -> Measurement:
    """The measurement in a flat object. It takes anything, since one damaged result must not lose the others."""
    if not flat or not isinstance(flat, Mapping):
        return Measurement(DEAD, "the case gave no result")

    def texts(key: str) -> tuple[str, ...]:
        return tuple(flat[key].split(_NEXT_PLAN)) if isinstance(flat.get(key), str) else ()

    runtime = finite(flat.get("runtime")) or 0
    numbers = {rule: finite(flat.get(rule)) for rule in get_args(Rule)}
    return Measurement(
        status=str(flat.get("status", FINISHED)),
        reason=str(flat.get("reason", "")),
        runtime=round(runtime) if 0 <= runtime < _MAX_RUNTIME_MS else 0,
        plans=texts("plan"),
        drafts=texts("draft"),
        reported={name: number for name, number in numbers.items() if number is not None},
        outline=_outline(flat.get("outline")),
    )


def _outline(text: object) -> Outline | None:
    try:
        return msgspec.json.decode(text, type=Outline) if isinstance(text, str) else None
    except ValueError:
        return None  # the plans are then taken as complete
