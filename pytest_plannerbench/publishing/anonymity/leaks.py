"""Searches a finished bundle for the identities that are still in it."""

import base64
import re
import zlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pytest_plannerbench.common.listing import first_few
from pytest_plannerbench.publishing.anonymity.scrubber import Scrubber
from pytest_plannerbench.publishing.archive import file_names
from pytest_plannerbench.publishing.batches import in_batches
from pytest_plannerbench.publishing.layout import PAGE_FILE, README_FILE

# A name of this length is no coincidence even within a word, or among the bytes of a picture.
_TELLING_LENGTH = 6
_PACK = re.compile(r'id="data-pack-\d+">"([^"]*)"')
# The page's own code and its pictures, which are also files of the bundle.
_NOT_DATA = re.compile(r"<script>.*?</script>|<style>.*?</style>|;base64,[^\"]*", re.DOTALL)
_JSON_ESCAPE = re.compile(r"\\u00[0-3][0-9a-f]")


def leaks(root: Path, scrubber: Scrubber) -> list[str]:
    """A sentence for each identity that the files in this folder, or their names, still have."""
    names = [name for name in file_names(root) if name != README_FILE]
    files_with: dict[str, list[str]] = {}
    for found in in_batches(partial(_search, root, scrubber), names, "looking for what is left"):
        for identity, name in found:
            files_with.setdefault(identity, []).append(name)
    return [
        f"'{identity}' is still in {len(files)} file(s): {first_few(files, 3)}."
        for identity, files in sorted(files_with.items())
    ]


def _search(root: Path, scrubber: Scrubber, names: Sequence[str]) -> list[tuple[str, str]]:
    """Each identity with a file that has it."""
    identities = scrubber.identities
    hosts = set(identities.hosts.values())
    distinct = {name: stand_in for name, stand_in in identities.names.items() if name not in scrubber.ordinary}
    telling = [name for name, stand_in in distinct.items() if len(name) >= _TELLING_LENGTH and stand_in not in hosts]
    found = []
    for name in names:
        text = f"{name}\n{_readable(root, name)}"
        lower = text.lower()
        left = scrubber.places_in(text) | {each for each in telling if each in lower}
        words = name if name.endswith((".png", ".pdf")) else text
        left |= scrubber.names_in(words, among=distinct)
        found += [(identity, name) for identity in left]
    return found


def _readable(root: Path, name: str) -> str:
    """A file's text, with what the page has compressed unpacked, and without the escapes that would join words."""
    with open(f"{root}/{name}", "rb") as file:
        text = file.read().decode(errors="replace")
    if name == PAGE_FILE:
        text = _PACK.sub(_unpacked, _NOT_DATA.sub("", text))
    if name.endswith((".json", ".html")):
        text = _JSON_ESCAPE.sub(" ", text)
    return text


def _unpacked(pack: re.Match[str]) -> str:
    return zlib.decompress(base64.b64decode(pack[1])).decode()
