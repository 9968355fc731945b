"""Ready descriptions of well-known planners, read from `presets/`."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.experiment.planner import Claim

_FOLDER = Path(__file__).with_name("presets")


class ImpliedArgs(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Options that the planner needs beside the user's, by regular expressions over those."""

    add: list[str]
    unless: str
    when: str = ""


class Preset(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True):
    package: str
    # Within the package's folder.
    program: str
    # `{args}` and `{late-args}` stand for the search options before and from the first match of `late_args_from`.
    arguments: list[str]
    args: list[str]
    late_args_from: str | None = None
    implied_args: list[ImpliedArgs] = []
    # Globs, from the program's folder, of what it runs in turn.
    program_files: list[str] = []
    # For a program that fails on long or non-ASCII paths: it is given links in its working directory.
    short_paths: bool = False
    # For a program that takes `Depot` and `depot` for two names, against PDDL's rule.
    lower_case: bool = False
    plan_files: list[str] = []
    # Whether its anytime searches write plan.1, plan.2 and so on.
    numbered_plans: bool = False
    exit_codes: dict[str, Claim] = {}
    # The first that matches decides.
    messages: dict[str, Claim] = {}
    patterns: dict[str, str | Pattern] = {}
    # The patterns whose numbers are turned into seconds.
    milliseconds: list[str] = []

    def arguments_with(self, args: tuple[str, ...] | None) -> list[str]:
        chosen = list(self.args if args is None else args)
        typed = " ".join(chosen) + " "
        starts_late = (
            n for n, arg in enumerate(chosen) if self.late_args_from and re.fullmatch(self.late_args_from, arg)
        )
        split = next(starts_late, len(chosen))
        rules = (
            rule for rule in self.implied_args if re.search(rule.when, typed) and not re.search(rule.unless, typed)
        )
        lists = {"{args}": [arg for rule in rules for arg in rule.add] + chosen[:split], "{late-args}": chosen[split:]}
        return [part for argument in self.arguments for part in lists.get(argument, [argument])]


@cache
def load_preset(name: str) -> Preset:
    return msgspec.convert(_values(name), Preset)


def _values(name: str) -> dict[str, Any]:
    values: dict[str, Any] = msgspec.json.decode((_FOLDER / f"{name}.json").read_bytes())
    return _values(values.pop("like")) | values if "like" in values else values


@cache
def preset_names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.json"))
