"""What pip has to be given for this package, for a planner and for an extra."""

import json
from importlib import metadata
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.packages import EnginePackage, package_of

_DISTRIBUTION = "pytest-plannerbench"
# By the name of an extra, the engines that it stands for. Those from git cannot be extras of a package on an index.
_EXTRAS: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in ("aries", "enhsp", "fast-downward", "lpg", "patty", "pyperplan", "symk", "tamer")},
    "asp": ("plasp",),
    "demo": ("lpg", "tamer"),
    "plots": (),
    "pypmt": ("smtplanner",),
}
_EXTRAS |= dict.fromkeys(("engines", "all"), tuple(engine for engines in _EXTRAS.values() for engine in engines))
# Engines that pyPMTEvalToolkit's script installs and that need no other care, by the start of their names.
_FURTHER = {
    "patty": EnginePackage("up_patty", ("git+https://github.com/pyPMT/up-patty.git",)),
    **dict.fromkeys(
        ("plasp", "aba"), EnginePackage("aspplanner", ("git+https://github.com/MFaisalZaki/ASPPlanner.git",))
    ),
}


def own_requirement() -> list[str]:
    """From where this copy came: its name alone could fetch another version, or another's package."""
    distribution = metadata.distribution(_DISTRIBUTION)
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not origin:
        return [f"{_DISTRIBUTION}=={distribution.version}"]
    if vcs := origin.get("vcs_info"):
        return [f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    if (url := urlsplit(origin["url"])).scheme != "file":
        return [origin["url"]]
    return [*(["-e"] if origin.get("dir_info", {}).get("editable") else []), url2pathname(url.path)]


def package_for(planner: Planner) -> EnginePackage | None:
    """None for a planner that brings its own program or code, or whose engine is unknown."""
    if planner.command or planner.executable or planner.engine_class:
        return None
    package = _package(planner.engine_name)
    return package if package and (not planner.modules or package.module in planner.modules) else None


def packages_in(extras: str) -> list[EnginePackage]:
    names = extras.lower().replace(",", " ").split()
    for name in names:
        if name not in _EXTRAS:
            raise UserError(f"--extras: there is no extra '{name}'. {suggest(name, _EXTRAS)} Others go in --packages.")
    return [package for name in names for engine in _EXTRAS[name] if (package := _package(engine))]


def _package(engine: str) -> EnginePackage | None:
    return package_of(engine) or next((p for stem, p in _FURTHER.items() if engine.lower().startswith(stem)), None)
