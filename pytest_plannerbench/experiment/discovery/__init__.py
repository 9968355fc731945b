"""Finds the tasks in a benchmark folder: walk it, pair each problem with its domain, name the pairs."""

from pytest_plannerbench.experiment.discovery.ids import domain_id
from pytest_plannerbench.experiment.discovery.separation import separate_files
from pytest_plannerbench.experiment.discovery.suite import SuiteNote, discover_suite, search_suite
from pytest_plannerbench.experiment.discovery.tracks import track_of

__all__ = ["SuiteNote", "discover_suite", "domain_id", "search_suite", "separate_files", "track_of"]
