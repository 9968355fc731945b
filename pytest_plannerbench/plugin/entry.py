"""What pytest loads in every project. Without an experiment, it adds one option and imports next to nothing."""

from typing import TYPE_CHECKING

import pytest

from pytest_plannerbench.plugin import newhooks, options
from pytest_plannerbench.plugin.activation import Target, find_target, joined_if_misread, with_variant

if TYPE_CHECKING:
    from pytest_plannerbench.plugin.fixture import PlannerBench

_TARGET = pytest.StashKey[Target]()
# The command line with which pytest has to start anew.
_AGAIN = pytest.StashKey[list[str]]()


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(newhooks)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_exp_dir(parser)


def pytest_load_initial_conftests(early_config: pytest.Config, parser: pytest.Parser, args: list[str]) -> None:
    """Add the other options only if an experiment is asked for, so that they cannot clash with another project's."""
    target = find_target(early_config, parser, args)
    again = None if target else joined_if_misread(early_config)
    if again:
        early_config.stash[_AGAIN] = again
        early_config.known_args_namespace.noconftest = True
        args.clear()
    elif target:
        early_config.stash[_TARGET] = target
        options.add_experiment_options(parser)
        early_config.known_args_namespace.file_or_dir = [str(path) for path in target.conftest_folders()]


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if _AGAIN in config.stash:
        return pytest.main(config.stash[_AGAIN], list(config.invocation_params.plugins or ()))
    # xdist hands out long runs of items in advance, and a few slow pairs then leave the other workers idle.
    if _TARGET in config.stash and getattr(config.option, "maxschedchunk", 1) is None:
        config.option.maxschedchunk = 1
    return None


@pytest.hookimpl(trylast=True)
def pytest_configure(config: pytest.Config) -> None:
    if _TARGET in config.stash and not (config.option.help or config.option.markers or config.option.version):
        from pytest_plannerbench.plugin.session import start

        start(config, with_variant(config.stash[_TARGET], config))


@pytest.fixture
def plannerbench(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> "PlannerBench":
    """Runs a planner under limits and validates its plan: `plannerbench.solve(planner, domain, problem)`."""
    from pytest_plannerbench.plugin.fixture import PlannerBench

    return PlannerBench(request.path, lambda: tmp_path_factory.mktemp("plannerbench"))
