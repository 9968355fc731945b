"""What is known of planners' Python packages, found without importing them."""

import importlib.util
import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple


class EnginePackage(NamedTuple):
    """The plugin that brings an engine."""

    module: str
    # What `pip install` takes.
    requirements: tuple[str, ...]
    needs_java: bool = False
    # The modules that do the search, where the plugin only wraps them.
    wraps: tuple[str, ...] = ()

    @property
    def modules(self) -> tuple[str, ...]:
        return (self.module, *self.wraps)


# By the start of an engine's or a preset's name, in lower case.
_KNOWN = {
    "aries": EnginePackage("up_aries", ("up-aries",)),
    "enhsp": EnginePackage("up_enhsp", ("up-enhsp",), needs_java=True),
    "fast-downward": EnginePackage("up_fast_downward", ("up-fast-downward",)),
    "lpg": EnginePackage("up_lpg", ("up-lpg", "setuptools<81")),
    "pyperplan": EnginePackage("up_pyperplan", ("up-pyperplan",), wraps=("pyperplan",)),
    # The `pypmt` on PyPI is an unrelated package.
    "smtplanner": EnginePackage(
        "up_pypmt",
        ("git+https://github.com/pyPMT/pyPMT.git", "git+https://github.com/pyPMT/up-pypmt.git"),
        wraps=("pypmt", "z3"),
    ),
    "symk": EnginePackage("up_symk", ("up-symk",)),
    "tamer": EnginePackage("up_tamer", ("up-tamer",), wraps=("pytamer",)),
}
# Modules that register engines and that no search for plugins finds, by the start of the engine's name in lower case.
_UNANNOUNCED = {
    ("plasp", "aba"): ("aspplanners", "aspplanner"),
    ("rantanplan", "planmt"): ("rantanplan",),
}


def package_of(name: str) -> EnginePackage | None:
    """The package of an engine such as `fast-downward-opt`, if it is a well-known one."""
    for stem, package in _KNOWN.items():
        if f"{name.lower()}-".startswith(f"{stem}-"):
            return package
    return None


def modules_named_by(engine: str) -> list[str]:
    """The modules that may register an engine of this name, although they are no plugins."""
    for stems, modules in _UNANNOUNCED.items():
        if engine.lower().startswith(stems):
            return list(modules)
    return []


def install_command(package: EnginePackage) -> str:
    import shlex

    return shlex.join(["pip", "install", *package.requirements])


def install_command_for(distribution: str) -> str:
    """The command that installs a distribution, with whatever it is known to need beside it."""
    for package in _KNOWN.values():
        if distribution in package.requirements:
            return install_command(package)
    return f"pip install {distribution}"


def module_path(module: str, search_first: list[str], search_last: list[str]) -> str | None:
    """The folder of the module's top package, or its single file."""
    from importlib.machinery import PathFinder

    top = module.partition(".")[0]
    if not top.isidentifier():
        return None
    importlib.invalidate_caches()
    spec = (
        PathFinder.find_spec(top, search_first)
        or importlib.util.find_spec(top)
        or PathFinder.find_spec(top, search_last)
    )
    if spec is None:
        return None
    return next(iter(spec.submodule_search_locations or ()), spec.origin)


def is_installed_copy(path: str) -> bool:
    """Whether pip put it there, so that a version describes it, as it does not describe a checkout."""
    return os.path.basename(os.path.dirname(path)) in ("site-packages", "dist-packages")


def is_installed_from_source(path: str) -> bool:
    """Whether an installed module came from a folder or from git, as a user's own does, and not from an index."""
    site, name = os.path.split(path)
    for origin in Path(site).glob("*.dist-info/direct_url.json"):
        record, installer = origin.with_name("RECORD"), origin.with_name("INSTALLER")
        # Conda's packages name the folder in which they were built.
        if not record.is_file() or (installer.is_file() and installer.read_bytes().startswith(b"conda")):
            continue
        if any(line.startswith((f"{name}/", f"{name},")) for line in os.fsdecode(record.read_bytes()).splitlines()):
            return True
    return False


def versions_behind(modules: list[str]) -> dict[str, str]:
    """The version of each installed distribution that brings one of these modules."""
    versions = {name: version_of(name) for module in modules for name in distributions_behind(module)}
    return {name: version for name, version in versions.items() if version}


def distributions_behind(module: str) -> list[str]:
    """The names of the installed distributions that bring a module."""
    name = module.replace("_", "-")
    return [name] if version_of(name) else sorted(set(_distributions_by_module().get(module, ())))


@cache
def _distributions_by_module() -> Mapping[str, list[str]]:
    """The distributions of every module. This is slow: it reads the file list of every installed distribution."""
    from importlib import metadata

    return metadata.packages_distributions()


@cache
def version_of(distribution: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def plugin_modules() -> list[str]:
    """The modules of installed distributions that are named `up-*` or have a Unified Planning entry point."""
    from importlib import metadata

    modules = set()
    for distribution in metadata.distributions():
        groups = ("unified_planning", "up_plugins")
        modules |= {entry.module for entry in distribution.entry_points if entry.group.startswith(groups)}
        name = (distribution.name or "").lower().replace("-", "_")
        if name.startswith("up_"):
            modules.update((distribution.read_text("top_level.txt") or name).split())
    return sorted(modules)
