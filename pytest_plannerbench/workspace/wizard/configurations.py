"""Finds the experiment that the wizard starts from."""

import os
from pathlib import Path

from pytest_plannerbench.common.errors import UserError, suggest
from pytest_plannerbench.experiment.loading import absolute, details_file
from pytest_plannerbench.workspace.shipped import configurations

DEFAULT = "default"


def find(choice: str) -> Path:
    """The configuration that is chosen by its number in the menu, its name or its path."""
    known = configurations()
    by_choice = {str(number): folder for number, folder in enumerate(known.values(), start=1)}
    by_choice |= {name.casefold(): folder for name, folder in known.items()}
    if choice.casefold() in by_choice:
        return by_choice[choice.casefold()]
    if os.sep in choice or os.path.exists(absolute(choice)):
        return details_file(choice).parent
    raise UserError(f"there is no configuration '{choice}'. {suggest(choice, known)}")
