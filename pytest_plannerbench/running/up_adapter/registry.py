"""Makes an engine known to Unified Planning's factory."""

import importlib
from typing import Any

from unified_planning.environment import get_environment

from pytest_plannerbench.common.errors import suggest
from pytest_plannerbench.running import packages

_INSTALL_IT = 'Install it, or add its folder to PYTHONPATH in "env".'


class EngineMissing(Exception):
    """There is no such engine here. The message says how to get it."""


def find_engine(name: str, modules: list[str], engine_class: str | None) -> Any:
    """The class of the one-shot planner with this name, after importing whatever registers it."""
    factory = get_environment().factory
    for module in modules:
        failure = _import(module)
        if failure:
            raise EngineMissing(f"up-planner-module: {failure}. {_INSTALL_IT}")
    if engine_class:
        _register(name, engine_class)
    if name not in factory.engines:
        _discover(name)
    engine = factory.engine(name)
    if not engine.is_oneshot_planner():
        raise EngineMissing(f"the engine '{name}' is no one-shot planner. {suggest(name, planner_names())}")
    return engine


def _register(name: str, engine_class: str) -> None:
    module, _, class_name = engine_class.partition(":")
    failure = _import(module)
    if failure:
        raise EngineMissing(f"up-planner-class: {failure}. {_INSTALL_IT}")
    loaded = importlib.import_module(module)
    if not hasattr(loaded, class_name):
        raise EngineMissing(f"up-planner-class: {module} has no '{class_name}'. {suggest(class_name, dir(loaded))}")
    get_environment().factory.add_engine(name, module, class_name)


def _discover(name: str) -> None:
    """Import the package that the name points to, and then every plugin, until the engine is there."""
    factory = get_environment().factory
    known = packages.package_of(name)
    if known:
        failure = _import(known.module)
        if failure:
            mend = packages.install_command(known)
            raise EngineMissing(f"the engine '{name}' is not installed ({failure}). Run `{mend}`.")
    if name in factory.engines:
        return
    present = [module for module in packages.modules_named_by(name) if packages.module_path(module, [], [])]
    failures = _import_each(present) | import_plugins()
    if name not in factory.engines:
        broken = "".join(f" Also, {failure}." for failure in failures.values())
        raise EngineMissing(
            f"no engine is named '{name}'. {_nearest(name)} For another, `pip install` its plugin, "
            f'or name it with "up-planner-module" or "up-planner-class".{broken}'
        )


def _nearest(name: str) -> str:
    """A sentence on the engine that may be meant. pyPMTEvalToolkit's files have `opt-enhsp` for `enhsp-opt`."""
    first, _, rest = name.lower().partition("-")
    turned = f"{rest}-{first}"
    if turned in planner_names():
        return f"Did you mean '{turned}'?"
    package = packages.package_of(turned)
    if package and _import(package.module):
        return f"If you mean '{turned}', run `{packages.install_command(package)}`."
    return suggest(name, planner_names())


def import_plugins() -> dict[str, str]:
    """Import the installed plugins, which then register their engines. Return why each broken one failed."""
    return _import_each(packages.plugin_modules())


def planner_names() -> list[str]:
    factory = get_environment().factory
    return sorted(name for name in factory.engines if "[" not in name and factory.engine(name).is_oneshot_planner())


def _import_each(modules: list[str]) -> dict[str, str]:
    failures = {module: _import(module) for module in modules}
    return {module: failure for module, failure in failures.items() if failure}


def _import(module: str) -> str | None:
    """Import a module, or return why that failed."""
    try:
        importlib.import_module(module)
    except Exception as error:  # noqa: BLE001 (a plugin can raise anything; the caller reports it)
        return f"cannot import {module}: {type(error).__name__}: {error}"
    return None
