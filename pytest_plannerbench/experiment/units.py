"""Times and amounts of memory, as people spell them."""

import math
import re
from typing import Annotated

import msgspec

_NUMBER = r"(\d+\.?\d*|\.\d+)"
_SECONDS_IN = {
    "ms": 0.001,
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
_MEGABYTES_IN = {"b": 1 / 1024**2, "k": 1 / 1024, "m": 1, "g": 1024, "t": 1024**2}
# Beyond these the kernel's timers and limits overflow.
_MAX_SECONDS = 1e8
_MAX_MEGABYTES = 2**30
# Few planners even start in less, so a smaller number without a unit was probably meant as gigabytes.
_LEAST_BARE_MEGABYTES = 100


def parse_seconds(value: object) -> float:
    """The seconds in `1800`, `"30m"`, `"1h30m"`, `"30:00"`, `"00:30:00"` or Slurm's `"1-00:30:00"`."""
    seconds = _seconds(str(value).strip().lower())
    if seconds is None or seconds > _MAX_SECONDS:
        raise ValueError(f'\'{value}\' is not a time. Write it as 1800, "30m" or "00:30:00".')
    return seconds


def _seconds(text: str) -> float | None:
    if re.fullmatch(_NUMBER, text):
        return float(text)
    clock = re.fullmatch(rf"(?:(?:(\d+)[-:])?(\d+):)?(\d+):{_NUMBER}", text)
    if clock:
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return days * 86400 + hours * 3600 + minutes * 60 + seconds
    term = rf"{_NUMBER}\s*([a-z]+)\s*"
    terms = re.findall(term, text)
    if terms and not re.sub(term, "", text) and all(unit in _SECONDS_IN for _, unit in terms):
        return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in terms)
    return None


def parse_megabytes(value: object) -> int:
    """The megabytes in `8192`, `"8GB"`, `"1.5G"` or `"512 MiB"`. A megabyte is 2**20 bytes, as in Slurm."""
    found = re.fullmatch(rf"{_NUMBER}\s*([kmgt](?:i?b)?|b)?", str(value).strip().lower())
    if found:
        unit = found[2] or "m"
        megabytes = float(found[1]) * _MEGABYTES_IN[unit[0]]
        if megabytes <= _MAX_MEGABYTES:
            return math.ceil(megabytes)
    raise ValueError(f'\'{value}\' is not an amount of memory. Write it as 8192 (MB), "512MB" or "8GB".')


def parse_typed_megabytes(text: str) -> int:
    """Like `parse_megabytes`, for the memory limit of a new experiment, where a bare `2` needs its unit."""
    megabytes = parse_megabytes(text)
    number = text.strip()
    if re.fullmatch(_NUMBER, number) and 0 < megabytes < _LEAST_BARE_MEGABYTES:
        raise ValueError(f"'{number}' would mean {number} MB. Write {number}GB, or {number}MB if you do mean that.")
    return megabytes


# In a configuration, a field of one of these types takes every spelling above.
Seconds = Annotated[float, msgspec.Meta(extra={"parse": parse_seconds})]
Megabytes = Annotated[int, msgspec.Meta(extra={"parse": parse_megabytes})]
TimeLimit = Annotated[float, msgspec.Meta(gt=0, extra={"parse": parse_seconds})]
MemoryLimit = Annotated[int, msgspec.Meta(gt=0, extra={"parse": parse_megabytes})]
