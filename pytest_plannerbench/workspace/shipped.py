"""The sample tasks and the ready-made configurations: within the package in a wheel, beside it in a checkout.

setup_benchmark.sh prints the menu before anything is installed, so this needs nothing but the standard library.
"""

from pathlib import Path

from pytest_plannerbench.common.files import is_litter, list_files

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

SAMPLE_TASKS = _ROOT / "benchmarks" / "tasks"


def configurations() -> dict[str, Path]:
    """The folder of each ready-made configuration, by its name."""
    folders = sorted(file.parent for file in _ROOT.glob("exp-configurations/*/exp-details.json"))
    return {folder.name: folder for folder in folders if not is_litter(folder.name)}


def menu() -> str:
    """The numbered list from which the wizard's user chooses."""
    lines = ["Available experiment configurations:"]
    for number, (name, folder) in enumerate(configurations().items(), start=1):
        files = list_files(folder / "planners", ".json") if (folder / "planners").is_dir() else []
        lines.append(f"  {number}) {name:<14} {len(files)} planner(s): {', '.join(file.stem for file in files)}")
    return "\n".join([*lines, "  (or the path to a configuration directory of your own)"])
