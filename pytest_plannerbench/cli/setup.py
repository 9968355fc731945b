"""Go from nothing to a sweep that is ready for Slurm: an experiment, a virtualenv, engines, benchmarks and jobs.

At a terminal it asks for each setting, and a flag gives the answer that Enter takes. Without a flag, that is the
experiment's own value. Running it again keeps edits, clones and results.
"""

import argparse

from pytest_plannerbench.workspace.repositories import BY_TRACK
from pytest_plannerbench.workspace.shipped import menu
from pytest_plannerbench.workspace.wizard.steps import set_up

EXAMPLE = 'plannerbench setup --config any-engine --time-limit 5m --tracks "classical numeric" --yes'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--config", "--template-dir", metavar="NAME|DIR", help="the configuration to copy (default: default)")
    add("--list-configs", action="store_true", help="show the configurations, and do nothing else")
    add("-y", "--yes", action="store_true", help="ask nothing")

    add = parser.add_argument_group("places").add_argument
    add("--work-dir", metavar="DIR", help="holds the four below (default: benchmark-run)")
    add("--venv-dir", metavar="DIR", help="default: <work-dir>/venv")
    add("--tasks-dir", metavar="DIR", help="for the clones (default: <work-dir>/benchmark-tasks)")
    add("--exp-dir", metavar="DIR", help="default: <work-dir>/experiments/<config>")
    add("--sandbox-dir", metavar="DIR", help="default: <work-dir>/sandbox/<config>")
    # setup_benchmark.sh offers the folder beside itself, where it has made its virtualenv.
    add("--default-work-dir", default="benchmark-run", help=argparse.SUPPRESS)

    add = parser.add_argument_group("the sweep").add_argument
    add("--time-limit", metavar="TIME", help="of a run, as 30m or 00:30:00")
    add("--memory-limit", metavar="SIZE", help="of a run, as 8GB")
    add("--tracks", nargs="+", metavar="TRACK", help=f"any of {', '.join(BY_TRACK)}")
    add("--max-instances", "--max-instances-per-domain", metavar="N", help="of each domain; 0 means all")
    add("--partition", metavar="NAME", help="Slurm's partition")
    add("--account", metavar="NAME", help="Slurm's account")
    add("--qos", metavar="NAME", help="Slurm's quality of service")
    add("--max-parallel", metavar="N", help="jobs of an array that run at once; 0 means any number")
    add("--per-task-scripts", action="store_true", help="also write one .sbatch a pair")

    add = parser.add_argument_group("what is installed and cloned").add_argument
    add("--packages", metavar='"A B"', help="more for pip to install; a directory is installed editable")
    add("--extras", default="", metavar="A,B", help="engines beyond those that the planners name, as symk,tamer")
    add("--skip-install", action="store_true", help="use the virtualenv as it is, or else this environment")
    add("--skip-fetch", action="store_true", help="use the benchmarks that are in --tasks-dir")
    for track, repository in BY_TRACK.items():
        add(f"--{track}-repo", metavar="URL", help=f"a mirror of {repository.url}")


def run(options: argparse.Namespace) -> int:
    if options.list_configs:
        print(menu())
        return 0
    options.tracks = options.tracks and " ".join(options.tracks)
    return set_up(options)
