"""Ready descriptions of well-known planners, read from `presets/`."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from pytest_plannerbench.experiment.patterns import Pattern
from pytest_plannerbench.experiment.planner import Claim

_FOLDER = Path(__file__).with_name("presets")


class ImpliedArgs(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Options that the planner needs beside the user's. `when` and `unless` are regular expressions over those."""

    add: list[str]
    unless: str
    when: str = ""


class NoProof(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A case in which the planner calls a task unsolvable without a proof. All that is given of it must match."""

    because: str
    # Regular expressions over the search options and over the end of the output.
    args: str = ""
    output: str = ""
    track: str | None = None


class Preset(msgspec.Struct, frozen=True, rename="kebab", forbid_unknown_fields=True, kw_only=True):
    """One file of `presets/`. With `like`, a file takes every key that it does not give from another."""

    # The distribution that `pip install` takes, if there is one.
    package: str | None = None
    # Where the program is, unless the planner file names it: within the package's folder, or a module for
    # `python -m`, or under one of these names on the PATH.
    program: str | None = None
    module: str | None = None
    on_path: list[str] = []
    # What to start in the program's place, with `{python}` and `{program-folder}`, and what it needs in that folder.
    launcher: list[str] = []
    required_files: list[str] = []
    # Globs, from the program's folder, of what it runs in turn.
    program_files: list[str] = []

    # `{args}` and `{late-args}` stand for the search options before and from the first match of `late_args_from`.
    arguments: list[str]
    # The search options of a planner file that gives none.
    args: list[str]
    # Those for a task with processes or events, where they differ.
    hybrid_args: list[str] | None = None
    late_args_from: str | None = None
    implied_args: list[ImpliedArgs] = []
    # For a program that fails on long or non-ASCII paths: it is given links in its working directory.
    short_paths: bool = False
    # For a program that takes `Depot` and `depot` for two names, against PDDL's rule.
    lower_case: bool = False

    plan_from: Literal["file", "stdout"] = "file"
    plan_files: list[str] = []
    exit_codes: dict[str, Claim] = {}
    # The first that matches decides. A group named `quote` is the part to give as the reason.
    messages: dict[str, Claim] = {}
    no_proof: list[NoProof] = []
    # A regular expression for the output, and the caveat that a run gets for it, whether or not it has a plan.
    warnings: dict[str, str] = {}
    patterns: dict[str, str | Pattern] = {}
    # The patterns whose numbers are turned into seconds.
    milliseconds: list[str] = []

    # Whether the Unified Planning engines whose names begin with the preset's run this program.
    has_engine: bool = False
    # The option that each of those engines' parameters stands for; none where the parameter holds options itself.
    engine_params: dict[str, str] = {}
    # Whether its anytime searches write plan.1, plan.2 and so on, which those engines overlook.
    numbered_plans: bool = False

    def options(self, args: Sequence[str] | None) -> list[str]:
        """The search options for a planner file's `args`."""
        return list(self.args if args is None else args)

    def engine_options(self, params: Mapping[str, Any]) -> list[str]:
        """The search options that an engine's parameters stand for."""
        options = []
        for name, option in self.engine_params.items():
            if params.get(name):
                options += f"{option} {params[name]}".split()
        return options

    def implied_by(self, options: Sequence[str]) -> list[str]:
        """The options that the planner needs beside these."""
        implied = []
        for rule in self.implied_args:
            if _found_in(options, rule.when) and not _found_in(options, rule.unless):
                implied += rule.add
        return implied

    def doubts_with(self, options: Sequence[str]) -> list[NoProof]:
        """The cases in which a search with these options proves nothing."""
        return [case for case in self.no_proof if _found_in(options, case.args)]

    def arguments_with(self, args: Sequence[str] | None) -> list[str]:
        """The program's arguments for a planner file's `args`. They still hold their placeholders."""
        options = self.options(args)
        first_late = self._first_late(options)
        lists = {"{args}": self.implied_by(options) + options[:first_late], "{late-args}": options[first_late:]}
        arguments = []
        for argument in self.arguments:
            arguments += lists.get(argument, [argument])
        return arguments

    def _first_late(self, options: list[str]) -> int:
        for index, option in enumerate(options):
            if self.late_args_from and re.fullmatch(self.late_args_from, option):
                return index
        return len(options)


def _found_in(options: Sequence[str], regex: str) -> bool:
    """Whether the expression matches among the options, each of which is followed by a space."""
    return re.search(regex, " ".join(options) + " ") is not None


@cache
def load_preset(name: str) -> Preset:
    return msgspec.convert(_values(name), Preset)


def _values(name: str) -> dict[str, Any]:
    values: dict[str, Any] = msgspec.json.decode((_FOLDER / f"{name}.json").read_bytes())
    if "like" in values:
        return _values(values.pop("like")) | values
    return values


@cache
def preset_names() -> list[str]:
    return sorted(file.stem for file in _FOLDER.glob("*.json"))
