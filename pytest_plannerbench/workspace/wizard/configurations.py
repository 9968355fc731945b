"""Finds the experiment that the wizard starts from."""

import os
from pathlib import Path

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.loading import absolute, details_file
from pytest_plannerbench.workspace.shipped import configurations

DEFAULT = "default"


def find(choice: str) -> Path:
    """By its number in the menu, its name or its path."""
    known = configurations()
    by_choice = {str(number): folder for number, folder in enumerate(known.values(), start=1)}
    by_choice |= {name.casefold(): folder for name, folder in known.items()}
    if folder := by_choice.get(choice.casefold()):
        return folder
    if os.sep in choice or os.path.exists(absolute(choice)):
        return details_file(choice).parent
    raise UserError(f"there is no configuration '{choice}'. {suggest(choice, known)}")
