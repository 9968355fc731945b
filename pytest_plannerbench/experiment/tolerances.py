"""How much worse a planner may get before the regression gate fails it."""

from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from pytest_plannerbench.experiment.units import Megabytes, Seconds

_Section = TypeVar("_Section", bound=msgspec.Struct)


def _factor(value: Any) -> Any:
    if type(value) in (int, float) and value < 1:
        raise ValueError(f"{value} is below 1. It multiplies the baseline's value, so 1.1 allows 10% more.")
    return value


def _spelled_out(value: Any) -> Any:
    """A tolerance in its long form: `false` turns a check off, `true` turns it on, and a number is its factor."""
    if isinstance(value, dict):
        return value
    return {"check": value} if str(value).lower() in ("true", "false") else {"factor": value}


_SHORT_FORMS = msgspec.Meta(extra={"parse": _spelled_out})


class Tolerance(msgspec.Struct, frozen=True, omit_defaults=True):
    """A value may reach `factor` times the baseline's, plus `slack`."""

    factor: Annotated[float, msgspec.Meta(ge=1, le=1e9, extra={"parse": _factor})] | None = None
    slack: Annotated[float, msgspec.Meta(ge=0, le=1e300)] | None = None
    # To name a measure is to check it, unless this says otherwise.
    check: bool = True

    def allowance(self, before: float) -> float:
        """By how much a value may get worse."""
        return abs(before) * ((self.factor or 1) - 1) + (self.slack or 0)


class TimeTolerance(Tolerance, frozen=True):
    """A tolerance whose slack may be written as a time."""

    slack: Seconds | None = None


class MemoryTolerance(Tolerance, frozen=True):
    """A tolerance whose slack may be written as an amount of memory."""

    slack: Megabytes | None = None


class Tolerances(msgspec.Struct, frozen=True, rename="kebab", omit_defaults=True):
    """`cfgs.regression`, or a planner file's `regression`. None leaves a value to the level above."""

    time: Annotated[TimeTolerance, _SHORT_FORMS] | None = None
    cost: Annotated[Tolerance, _SHORT_FORMS] | None = None
    memory: Annotated[MemoryTolerance, _SHORT_FORMS] | None = None
    # By the name that a result's `stats` has.
    stats: dict[str, Annotated[Tolerance, _SHORT_FORMS]] | None = None
    reruns: Annotated[int, msgspec.Meta(ge=0, le=20)] | None = None
    other_hardware: Literal["scale", "ignore"] | None = None
    strict: bool | None = None


class Policy(msgspec.Struct, frozen=True):
    """The tolerances that hold for one planner, with nothing left open."""

    time: Tolerance = TimeTolerance(1.5, 0.5)
    cost: Tolerance = Tolerance()
    memory: Tolerance = MemoryTolerance(1.25, 32, check=False)
    stats: dict[str, Tolerance] = {}
    reruns: int = 2
    other_hardware: str = "scale"
    strict: bool = False

    def under(self, level: Tolerances) -> "Policy":
        """This policy with what `level` sets laid over it, key by key."""
        given = _given(level)
        for name in given.keys() & {"time", "cost", "memory"}:
            given[name] = _overlaid(getattr(self, name), given[name])
        stats = {name: _overlaid(self.stats.get(name, new), new) for name, new in (level.stats or {}).items()}
        return replace(self, **given | {"stats": self.stats | stats})


def _overlaid(above: _Section, below: _Section) -> _Section:
    return replace(above, **_given(below))


def _given(section: msgspec.Struct) -> dict[str, Any]:
    return {name: value for name, value in asdict(section).items() if value is not None}
