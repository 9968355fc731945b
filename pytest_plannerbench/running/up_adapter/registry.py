"""Makes an engine known to Unified Planning's factory."""

import importlib
from typing import Any

from unified_planning.environment import get_environment

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.running.packages import install_command, package_of, plugin_modules


class EngineMissing(Exception):
    pass


def find_engine(name: str, modules: list[str], engine_class: str | None) -> Any:
    factory = get_environment().factory
    for module in modules:
        if failure := _import(module):
            raise EngineMissing(f'up-planner-module: {failure}. Install it, or add its folder to PYTHONPATH in "env".')
    if engine_class:
        module, _, class_name = engine_class.partition(":")
        if failure := _import(module):
            raise EngineMissing(f'up-planner-class: {failure}. Install it, or add its folder to PYTHONPATH in "env".')
        if not hasattr(loaded := importlib.import_module(module), class_name):
            raise EngineMissing(f"up-planner-class: {module} has no '{class_name}'. {suggest(class_name, dir(loaded))}")
        factory.add_engine(name, module, class_name)
    if name not in factory.engines:
        _discover(name)
    engine = factory.engine(name)
    if not engine.is_oneshot_planner():
        raise EngineMissing(f"the engine '{name}' is no one-shot planner. {suggest(name, planner_names())}")
    return engine


def _discover(name: str) -> None:
    factory, known = get_environment().factory, package_of(name)
    if known and (failure := _import(known.module)):
        raise EngineMissing(f"the engine '{name}' is not installed ({failure}). Run `{install_command(known)}`.")
    failures = import_plugins() if name not in factory.engines else {}
    if name not in factory.engines:
        broken = "".join(f" Also, {failure}." for failure in failures.values())
        raise EngineMissing(
            f"no engine is named '{name}'. {suggest(name, planner_names())} For another, `pip install` its plugin, "
            f'or name it with "up-planner-module" or "up-planner-class".{broken}'
        )


def import_plugins() -> dict[str, str]:
    """Plugins register their engines when imported. A broken one is reported, and does not stop the others."""
    return {module: failure for module in plugin_modules() if (failure := _import(module))}


def planner_names() -> list[str]:
    factory = get_environment().factory
    return sorted(name for name in factory.engines if "[" not in name and factory.engine(name).is_oneshot_planner())


def _import(module: str) -> str | None:
    try:
        importlib.import_module(module)
    except Exception as error:  # noqa: BLE001 (a plugin can raise anything; the caller reports it)
        return f"cannot import {module}: {type(error).__name__}: {error}"
    return None
