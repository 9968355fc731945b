"""What discovery tells the user of files that are no tasks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.experiment.discovery.names import natural_key

if TYPE_CHECKING:
    from pytest_plannerbench.experiment.discovery.walk import Folder


class Note(NamedTuple):
    """One line for the user."""

    text: str
    # The folder whose files it speaks of. None if it may concern any domain.
    folder: "Folder | None" = None


def folder_note(folder: "Folder", text: str) -> Note:
    """A note that starts with its folder's path."""
    return Note(f"{folder.path}: {text}", folder)


def listed(names: Iterable[str], most: int | None = None) -> str:
    """The names in natural order, all of them or the first few."""
    ordered = sorted(names, key=natural_key)
    return first_few(ordered, most or len(ordered))
