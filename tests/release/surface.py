"""Lists the public surface, a promise a line. Run it to print the list."""

import dataclasses
import enum
import importlib
import inspect
import re

import msgspec

from pytest_plannerbench.cli.main import COMMANDS, command_parser
from pytest_plannerbench.experiment.details import Details
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.plugin import newhooks, options
from pytest_plannerbench.reporting.views import definition as views
from pytest_plannerbench.results.result import Result
from pytest_plannerbench.results.status import Status

# Fields that only the harness fills in or reads.
PRIVATE = ("planner config-file", "planner source.commit", "planner source.directory", "result record.")
VIEW_SECTIONS = {
    "": views._Keys,
    "planners.": views.Name,
    "virtual.": views.Virtual,
    "attributes.": views.AttributeKeys,
    "tables.": views.TableKeys,
    "figures.": views.FigureKeys,
}
MODULES = ("validation", "audit", "equivalence", "reporting", "plugin.fixture")


def _signature(function):
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(bare)))


def _members(kind):
    if issubclass(kind, enum.Enum):
        return [f"{member.name} = {member.value!r}" for member in kind]
    own = [base for base in kind.__mro__ if base.__module__.startswith("pytest_plannerbench")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    names |= {field.name for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else set()
    found = {name: getattr(kind, name, None) for name in sorted(names) if not name.startswith("_")}
    return [name + (_signature(value) if inspect.isroutine(value) else "") for name, value in found.items()]


def python_names():
    for module_name in MODULES:
        module = importlib.import_module(f"pytest_plannerbench.{module_name}")
        for name in module.__all__:
            value, full = getattr(module, name), f"python {module_name}.{name}"
            yield full if inspect.isclass(value) else full + _signature(value)
            yield from (f"{full}.{member}" for member in _members(value)) if inspect.isclass(value) else ()


def _keys(kind, place):
    if isinstance(kind, msgspec.inspect.StructType):
        for field in kind.fields:
            yield f"{place}{field.encode_name}"
            yield from _keys(field.type, f"{place}{field.encode_name}.")
    for inner in (*getattr(kind, "types", ()), *(getattr(kind, name, None) for name in ("type", "item_type"))):
        if inner is not None:
            yield from _keys(inner, place)


def surface():
    lines = set(python_names())
    for command in COMMANDS:
        for action in command_parser(command)._actions:
            lines |= {f"command {command} {flag}" for flag in action.option_strings or [action.dest.upper()]}
    lines |= {f"pytest {flag}" for flag in ("--exp-dir", *options.EXPERIMENT_OPTIONS)}
    lines |= {f"hook {name}{_signature(hook)}" for name, hook in vars(newhooks).items() if name.startswith("pytest_")}
    lines |= {f"status {status}" for status in Status}
    for place, kind in (("exp-details ", Details), ("planner ", Planner), ("result ", Result)):
        lines |= set(_keys(msgspec.inspect.type_info(kind), place))
    lines.add("planner matrix-exclude")
    for place, kind in VIEW_SECTIONS.items():
        lines |= set(_keys(msgspec.inspect.type_info(kind), f"view {place}"))
    return sorted(line for line in lines if not line.endswith((" -h", " --help")) and not line.startswith(PRIVATE))


if __name__ == "__main__":
    print("\n".join(surface()))
