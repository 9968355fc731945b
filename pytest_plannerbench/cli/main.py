"""Finds the command and reports its errors.

A command is a module of this package with a docstring (its help), `EXAMPLE`, `add_arguments(parser)` and
`run(options) -> exit code`. Only the module of the command that is asked for is imported.
"""

import argparse
import importlib
import io
import keyword
import os
import sys
from collections.abc import Sequence
from types import ModuleType

from pytest_plannerbench.common.errors import UserError, suggest

COMMANDS_BY_JOB = {
    "set up an experiment": {
        "init": "write a starter experiment that runs at once",
        "fetch": "clone benchmark repositories",
        "discover": "list the tasks in benchmark folders",
        "engines": "list the planners that can run here, and check an experiment's",
        "setup": "answer a few questions, and get a sweep that is ready for Slurm",
    },
    "run it (or with `pytest --exp-dir DIR`)": {
        "generate": "write commands and Slurm job arrays for an experiment",
        "status": "show how far a sweep has come",
        "cancel": "cancel a sandbox's Slurm jobs",
        "merge": "join sandboxes",
        "solve": "run one planner on one task",
    },
    "write the paper": {
        "analyze": "write results.csv and the coverage summary",
        "report": "write tables, figures and a web page",
        "import": "read Downward Lab's results into a sandbox",
        "export": "write a sandbox's results for Downward Lab's reports",
        "bundle": "pack results, tasks and report into one file for a reviewer",
        "verify": "check every plan and number of a bundle",
    },
    "find out what broke": {
        "compare": "find regressions between two sandboxes or baselines",
        "shrink": "reduce a task on which a planner fails to a small one",
        "bisect": "find the commit that made a planner worse",
    },
    "judge plans, problems and submissions": {
        "validate": "check a plan and compute its cost",
        "audit": "judge solver logs by the plans that they hold",
        "equivalent": "decide whether two PDDL problems mean the same",
        "calibrate": "write a competition's references from a model solution",
        "kit": "answer one request of a competition kit",
    },
}
COMMANDS = {name: summary for commands in COMMANDS_BY_JOB.values() for name, summary in commands.items()}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit code."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(arguments)
        sys.stdout.flush()
        return code
    except UserError as error:
        print(f"plannerbench: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        # Not Python's 1, which several commands give for a plan or a claim that is wrong.
        print("plannerbench: error: out of memory. Raise the limit, or use a larger machine.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("plannerbench: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _dispatch(arguments: list[str]) -> int:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(_overview())
        return 0 if arguments else 2
    name = arguments[0]
    if name == "--version":
        from importlib.metadata import version

        print("plannerbench", version("pytest-plannerbench"))
        return 0
    if name not in COMMANDS:
        raise UserError(f"there is no command '{name}'. {suggest(name, COMMANDS)}")
    options = command_parser(name).parse_args(arguments[1:])
    code: int = _module_of(name).run(options)
    return code


def _module_of(name: str) -> ModuleType:
    """The command's module. That of `import` is `import_`."""
    suffix = "_" if keyword.iskeyword(name) else ""
    return importlib.import_module(f"{__package__}.{name}{suffix}")


def command_parser(name: str) -> argparse.ArgumentParser:
    command = _module_of(name)
    parser = argparse.ArgumentParser(
        prog=f"plannerbench {name}",
        description=command.__doc__,
        epilog=f"example:\n  {command.EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.add_arguments(parser)
    return parser


def _overview() -> str:
    paragraphs = ["usage: plannerbench COMMAND [options]"]
    for job, commands in COMMANDS_BY_JOB.items():
        lines = [f"  {name:<12}{summary}" for name, summary in commands.items()]
        paragraphs.append("\n".join([f"{job}:", *lines]))
    paragraphs.append("example:\n  plannerbench init --exp-dir experiment && pytest --exp-dir experiment -n 2")
    paragraphs.append("`plannerbench COMMAND --help` describes a command.")
    return "\n\n".join(paragraphs)
