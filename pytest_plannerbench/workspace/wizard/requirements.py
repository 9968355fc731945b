"""What pip has to be given for this package, for a planner and for an extra."""

import json
from importlib import metadata
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.planner import Planner
from pytest_plannerbench.running.backends import backend_for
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
# The presets and engines that only have to be installed and need no other care, by the start of their names.
_FURTHER = {
    "kairos": EnginePackage("kairos", ("kairos-planner",)),
    "kstar": EnginePackage("kstar_planner", ("kstar-planner",)),
    "patty": EnginePackage("up_patty", ("git+https://github.com/pyPMT/up-patty.git",)),
    **dict.fromkeys(
        ("plasp", "aba"), EnginePackage("aspplanner", ("git+https://github.com/MFaisalZaki/ASPPlanner.git",))
    ),
}


def own_requirement() -> list[str]:
    """What installs this very copy. Its name alone could fetch another version, or another's package."""
    distribution = metadata.distribution(_DISTRIBUTION)
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not origin:
        return [f"{_DISTRIBUTION}=={distribution.version}"]
    vcs = origin.get("vcs_info")
    if vcs:
        return [f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"]
    url = urlsplit(origin["url"])
    if url.scheme != "file":
        return [origin["url"]]
    if origin.get("dir_info", {}).get("editable"):
        return ["-e", url2pathname(url.path)]
    return [url2pathname(url.path)]


def package_for(planner: Planner) -> EnginePackage | None:
    """The package that a planner needs. None if it brings its own program or code, or its engine is unknown."""
    if backend_for(planner).brings_own_program():
        return None
    package = _package(planner.engine_name)
    return package if package and (not planner.modules or package.module in planner.modules) else None


def packages_in(extras: str) -> list[EnginePackage]:
    """The packages that the value of `--extras` stands for."""
    engines: list[str] = []
    for name in extras.lower().replace(",", " ").split():
        if name not in _EXTRAS:
            raise UserError(f"--extras: there is no extra '{name}'. {suggest(name, _EXTRAS)} Others go in --packages.")
        engines += _EXTRAS[name]
    return [package for package in map(_package, engines) if package]


def _package(engine: str) -> EnginePackage | None:
    further = (package for stem, package in _FURTHER.items() if engine.lower().startswith(stem))
    return package_of(engine) or next(further, None)
