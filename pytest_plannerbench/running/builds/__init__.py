"""Builds the planners that have a `source`, once for each commit and build commands."""

from pytest_plannerbench.running.builds.checkout import BuildFailed
from pytest_plannerbench.running.builds.planners import build_dir, built, built_at, repository_of, resolved
from pytest_plannerbench.running.builds.repository import Repository

__all__ = ["BuildFailed", "Repository", "build_dir", "built", "built_at", "repository_of", "resolved"]
