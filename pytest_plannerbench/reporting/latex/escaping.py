"""Text as LaTeX that needs no package."""

import functools
import unicodedata

_SYMBOLS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # After the line break that ends a row, a bare bracket or star would be read as its argument.
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}", "`": r"\`{}", "ß": r"\ss{}", "æ": r"\ae{}",
    "Æ": r"\AE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "œ": r"\oe{}", "∞": r"$\infty$",
    "\N{EN DASH}": r"\textendash{}", "\N{EM DASH}": r"\textemdash{}", "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{MINUS SIGN}": "$-$", "\N{DAGGER}": r"$^\dagger$", "\N{PLUS-MINUS SIGN}": r"$\pm$",
}  # fmt: skip
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
_GREEK_NAMES = (
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "mathit{o}", "pi", "rho", "varsigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
)  # fmt: skip
_SYMBOLS |= {chr(0x3B1 + offset): f"$\\{name}$" for offset, name in enumerate(_GREEK_NAMES)}


@functools.lru_cache(maxsize=2**14)
def escape(text: str) -> str:
    """LaTeX that sets as this text under pdflatex. A character that no basic font has shows its code point."""
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    return escaped.replace("--", "-{}-").replace("--", "-{}-").replace("''", "'{}'")


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if character.isascii():
        return character if character.isprintable() else " "
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"


def number_latex(text: str) -> str:
    """A number as a table shows it, with a real minus sign. A lone hyphen, for no value, becomes a dash."""
    if text.replace(".", "").isdecimal():
        return text
    if text == "-":
        return "--"
    return f"$-${escape(text[1:])}" if text.startswith("-") else escape(text)
