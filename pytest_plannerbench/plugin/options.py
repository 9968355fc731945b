"""The command-line options."""

from typing import Any

import pytest

EXPERIMENT_OPTIONS: dict[str, dict[str, Any]] = {
    "--sandbox-dir": {"metavar": "DIR", "help": "where results and reports go (default: <exp-dir>/sandbox)"},
    "--tasks-dir": {"metavar": "[LABEL=]PATH", "action": "append", "help": "replaces tasks.dirs; may be repeated"},
    "--shard": {"metavar": "i/N", "help": "run only the i-th of N even parts, counted from 1, and build no report"},
    "--skip-existing": {"action": "store_true", "help": "start no planner for a run that is stored already"},
    "--reuse": {"action": "store_true", "help": "--skip-existing that also keeps results across a change of limits"},
    "--reuse-from": {
        "metavar": "SANDBOX",
        "action": "append",
        "help": "--reuse that also copies equal runs from this sandbox; may be repeated",
    },
    "--until-decided": {"metavar": "A,B", "help": "run these two planners only until it is clear which solves more"},
    "--no-validate": {"action": "store_true", "help": "count plans without checking them; every table says so"},
    "--no-plots": {"action": "store_true", "help": "build the tables but no figures"},
    "--keep-run-dir": {"action": "store_true", "help": "keep each planner's working directory, under runs/"},
    "--baseline": {"metavar": "FILE", "help": "fail the pairs that have become worse than this baseline"},
    "--update-baseline": {"action": "store_true", "help": "write the results to the baseline instead"},
}


# With any of these, pytest runs no item, so the sandbox is left alone.
_LISTING_OPTIONS = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test", "cacheshow")


def only_lists(config: pytest.Config) -> bool:
    """Whether pytest is asked to show something, and to run no item."""
    return any(getattr(config.option, name, False) for name in _LISTING_OPTIONS)


def worker_count(config: pytest.Config) -> int:
    """How many items run at a time."""
    return len(getattr(config.option, "tx", None) or [None])


def add_exp_dir(parser: pytest.Parser) -> None:
    parser.getgroup("plannerbench").addoption(
        "--exp-dir",
        dest=destination("--exp-dir"),
        metavar="DIR",
        help="run this planner experiment and no other tests, as in `pytest --exp-dir experiment -n 8`; "
        "with --help, list its further options",
    )
    parser.addini("exp_dir", "the planner experiment to run when no path is given")


def add_experiment_options(parser: pytest.Parser) -> None:
    for flag, settings in EXPERIMENT_OPTIONS.items():
        parser.getgroup("plannerbench").addoption(flag, dest=destination(flag), **settings)


def destination(flag: str) -> str:
    """The name under which pytest keeps an option. It is prefixed, so that no other plugin's option shares it."""
    return "plannerbench" + flag[1:].replace("-", "_")
