"""The error for a mistake that the user can mend, and the hint that goes with it."""

from collections.abc import Iterable


class UserError(Exception):
    """A user's mistake. It is shown without a traceback, so its message names the file, the place and the mend."""


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known words or, where none is near, lists them."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in known}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean '{by_folded[nearest[0]]}'?"
    choices = sorted(by_folded.values())
    if not choices:
        return "There are none."
    return f"Choose from: {', '.join(choices[:20])}{', ...' if len(choices) > 20 else ''}."
