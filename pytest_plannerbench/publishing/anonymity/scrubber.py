"""Takes identities out of free text, such as a log or a reason.

A name that is also an ordinary word, or a word of a task or a pattern, goes only where it clearly is a name. A user
called `ball` must not change `(pick ball left)`, nor one called `root` the line `root nodes: 5`.
"""

import re
from collections.abc import Container, Iterable
from functools import lru_cache
from typing import Any

from pytest_plannerbench.publishing.anonymity.identities import HOME, HOME_FOLDER, URL, Identities

# Users and hosts are often called so, and planners print these words for other reasons.
_EVERYDAY_WORDS = {
    "account", "admin", "app", "build", "cluster", "code", "compute", "cpu", "data", "default", "dev", "docker",
    "error", "guest", "home", "host", "linux", "local", "localhost", "login", "main", "master", "max", "min", "node",
    "nobody", "path", "plan", "planner", "python", "root", "run", "runner", "sandbox", "search", "server", "site",
    "source", "state", "task", "tasks", "test", "time", "ubuntu", "url", "user", "work", "worker",
}  # fmt: skip
_SHORT_WORDS = re.compile(r".|an|as|at|be|by|do|ff|gb|go|id|if|in|is|it|kb|mb|ms|no|of|ok|on|or|so|to|up|us")
_LONGEST_FIELD = 200
_MOST_FIELDS = 100_000
_NUMBER = re.compile(r"[\d_-]*\.?\d*")
# What lies in these is the same on every machine.
_SYSTEM_FOLDERS = ("/usr/", "/bin/", "/sbin/", "/lib/", "/lib64/", "/etc/", "/dev/", "/proc/", "/sys/")

# A word begins after anything but a letter or a digit, or after a colour code or an escape such as \n.
_WORD_START = r"(?:(?<![^\W_])|(?<=[\[;\d]\dm)|(?<=\\[nrt]))"
_COLOUR = re.compile(r"\[[\d;]{1,20}m")
_ESCAPE = re.compile(r"\\[nrt]")
_WORD_END = r"(?![^\W_])"
_PATH_START = r"/(?:(?<![\w.>)\]}/*]/)|(?<=\dm/)|(?<=-[IL]/)|(?<=\\[nrt]/))"
_PATH = re.compile(_PATH_START + r"[A-Za-z_][\w.@+-]*(?:/+[\w.@+=~-]+)+")
_URL = re.compile(r"\b[A-Za-z][A-Za-z0-9+]{0,15}://[^\s\"'<>)\]]+")
# A mail address, or git's `user@host:path`.
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w.-]{1,200}:[A-Za-z~/][\w./~-]*|[\w.-]{1,200}\.[A-Za-z]{2,})")
_KINDS_OF_NAME = r"(?:user(?:name)?|logname|login|owner|host(?:name)?|nodelist|nodename|machine|account)"
_NAME_KEY = re.compile(rf"{_WORD_START}{_KINDS_OF_NAME}$", re.IGNORECASE)
_BEFORE_A_NAME = (
    rf"{_WORD_START}{_KINDS_OF_NAME}[\"']?[ \t]{{0,9}}[:=][ \t]{{0,9}}[\"']?"
    r"|running (?:on|as) |run by |--(?:account|user|host) |(?:<path>|/home|/Users)/|[\w>]@|~"
)
_NOT_ALPHANUMERIC = bytes(code for code in range(256) if not bytes([code]).isalnum())
_TO_SPACES = bytes.maketrans(_NOT_ALPHANUMERIC, b" " * len(_NOT_ALPHANUMERIC))


class Scrubber:
    """Hides one sweep's identities. Tell it of the tasks and the patterns with `spare_words_of` before it scrubs.

    Attributes:
        ordinary: the names that are hidden only where they clearly are names.
    """

    def __init__(self, identities: Identities) -> None:
        self.identities = identities
        self.ordinary = {name for name in identities.names if _is_ordinary(name)}
        self._places = _places_pattern(identities.places)
        self._fields: dict[str, str] = {}
        # A cluster has hundreds of hosts, so a text is searched only for those of which it has the longest part.
        self._by_part: dict[bytes, list[str]] = {}
        for name in identities.names:
            longest = max(_parts(name), key=len, default=b"")
            self._by_part.setdefault(longest, []).append(name)

    def spare_words_of(self, text: str) -> None:
        """Treat as ordinary the names that this text has as words."""
        self.ordinary.update(self.names_in(text, among=self.identities.names.keys() - self.ordinary))

    def names_in(self, text: str, among: Container[str]) -> set[str]:
        """Those of these names that stand in the text as words."""
        return {name for name in self._candidates(text) if name in among and _anywhere((name,)).search(text)}

    def places_in(self, text: str) -> set[str]:
        """The folders, repositories and homes that the text names."""
        homes = {found[0] for found in HOME_FOLDER.finditer(text)} if "/home" in text or "/Users" in text else set()
        return homes | set(self._places.findall(text))

    def text(self, text: str) -> str:
        """The text without identities."""
        if "://" in text:
            text = _URL.sub(URL, text)
        if "/" in text or ":" in text:
            text = self._places.sub(lambda found: self.identities.places[found[0]], text)
        if "@" in text:
            text = _ADDRESS.sub("<address>", text)
        if "/" in text:
            text = _PATH.sub(_without_folders, text)
        names = self._candidates(text)
        distinct = tuple(name for name in names if name not in self.ordinary)
        ordinary = tuple(name for name in names if name in self.ordinary)
        if distinct:
            text = _anywhere(distinct).sub(lambda found: self._placeholder(found[0]), text)
        if ordinary and _may_be_named(ordinary).search(text):
            text = _after_a_sign(ordinary).sub(lambda found: found[1] + self._placeholder(found[2]), text)
            text = _before_an_at(ordinary).sub(lambda found: self._placeholder(found[0]), text)
        return text

    def values(self, value: Any, key: str = "") -> Any:
        """A value with every text in it scrubbed. Its numbers and its keys stay."""
        if isinstance(value, str):
            is_named = value.lower() in self.identities.names and _NAME_KEY.search(key)
            return self._placeholder(value) if is_named else self._field(value)
        if isinstance(value, dict):
            return {name: self.values(item, name) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.values, value))
        return value

    def _field(self, text: str) -> str:
        """As `text`, for the short texts that most results have in common."""
        if len(text) > _LONGEST_FIELD or len(self._fields) > _MOST_FIELDS:
            return self._fields.get(text) or self.text(text)
        if text not in self._fields:
            self._fields[text] = self.text(text)
        return self._fields[text]

    def _candidates(self, text: str) -> list[str]:
        """The names that the text may have, the longest first."""
        found = [b"", *_parts(text)]
        for prefix in (_COLOUR, _ESCAPE):
            if prefix.search(text):
                found += _parts(prefix.sub(" ", text))
        parts = self._by_part.keys() & found
        names = [name for part in parts for name in self._by_part[part]]
        return sorted(names, key=lambda name: (-len(name), name))

    def _placeholder(self, name: str) -> str:
        # A few letters match others in a search that ignores case, and yet have another lower case.
        return self.identities.names.get(name.lower(), "<hidden>")


def _is_ordinary(name: str) -> bool:
    return name in _EVERYDAY_WORDS or bool(_SHORT_WORDS.fullmatch(name) or _NUMBER.fullmatch(name))


def _parts(text: str) -> list[bytes]:
    """The text's stretches of ASCII letters and digits, in lower case."""
    return text.encode(errors="replace").lower().translate(_TO_SPACES).split()


def _without_folders(found: re.Match[str]) -> str:
    """Any absolute path may name a group or a project, so only its last part stays."""
    path = found[0]
    if path.startswith(_SYSTEM_FOLDERS) and not HOME_FOLDER.search(path):
        return path
    if any(home.end() == len(path) for home in HOME_FOLDER.finditer(path)):
        return HOME
    return f"<path>/{path.rpartition('/')[2]}"


def _places_pattern(places: Iterable[str]) -> re.Pattern[str]:
    """Matches the longest place. A short one, such as `/root`, must also be the start of its path."""
    choices = []
    for place in sorted(places, key=len, reverse=True):
        is_short = place.rfind("/") == 0
        choices.append(_PATH_START + re.escape(place[1:]) if is_short else re.escape(place))
    return re.compile(rf"(?:{'|'.join(choices)})(?![\w-]|\.\w)")


def _one_of(names: tuple[str, ...]) -> str:
    return f"(?:{'|'.join(map(re.escape, names))})"


@lru_cache(maxsize=4096)
def _anywhere(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(_WORD_START + _one_of(names) + _WORD_END, re.IGNORECASE)


@lru_cache(maxsize=4096)
def _may_be_named(names: tuple[str, ...]) -> re.Pattern[str]:
    """A quick search, which finds all that the two slow ones below do."""
    return re.compile(rf"@|(?:[:=/~][ \t\"']*|on |as |by |nt |er |st ){_one_of(names)}{_WORD_END}", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _after_a_sign(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"({_BEFORE_A_NAME})({_one_of(names)})(?![\w-]|\.\d)", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _before_an_at(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"{_WORD_START}{_one_of(names)}(?=@[\w<])", re.IGNORECASE)
