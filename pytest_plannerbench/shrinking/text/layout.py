"""A tree as text: laid out to be read, or with the spaces and comments that it came with."""

from collections.abc import Iterator, Sequence

from pytest_plannerbench.shrinking.text.tree import Node, Role, plain, type_of

_WIDTH = 100
_INDENT = "  "
_BARE = (Role.GROUP, Role.FIELD)


def laid_out(definition: Node) -> str:
    """A section a line, and a part a line wherever a form is too long for one."""
    return _block(definition, "") + "\n"


def as_written(definition: Node) -> str:
    """Each word after the spaces and comments that stood before it, for a failure that hangs on those."""
    pieces: list[str] = []
    # The parentheses that have opened since the last word. They follow the next word's gap.
    opened = ""
    for token in _tokens(definition):
        if token == "(":
            opened += "("
            continue
        if isinstance(token, str):
            pieces.append(f" {opened})" if opened else ")")
        elif token.gap or opened or token.word.startswith("?") or pieces[-1].endswith((" -", ")")):
            pieces.append(token.gap + opened + token.word)
        else:
            pieces.append(f" {token.word}")
        opened = ""
    return "".join(pieces) + "\n"


def _tokens(node: Node) -> Iterator[Node | str]:
    """Words, and parentheses as strings."""
    if node.word:
        yield node
        return
    if node.role not in _BARE:
        yield "("
    for part in _parts(node):
        yield from _tokens(part)
    if node.role not in _BARE:
        yield ")"


def _parts(node: Node) -> Sequence[Node]:
    """The parts to print. Names that have lost their type would otherwise take that of the next group."""
    if not node.parts or node.parts[-1].role is not Role.GROUP:
        return node.parts
    default = "number" if node.head == ":functions" else "object"
    parts: list[Node] = []
    type_follows = False
    for part in reversed(node.parts):
        if part.role is Role.GROUP and type_of(part):
            type_follows = True
        elif part.role is Role.GROUP and type_follows:
            part = Node(Role.GROUP, (*part.parts, plain("-"), plain(default)))
        parts.append(part)
    return parts[::-1]


def _line(node: Node) -> str:
    if node.word:
        return node.word
    text = " ".join([_line(part) for part in _parts(node)])
    return text if node.role in _BARE else f"({text})"


def _block(node: Node, indent: str) -> str:
    """The node's text, whose further lines are indented from `indent`."""
    if node.role not in (Role.DEFINITION, Role.STRUCTURE):
        line = _line(node)
        if node.word or len(indent) + len(line) <= _WIDTH:
            return line
    if node.role is Role.FIELD:
        return " ".join(_block(part, indent) for part in node.parts)
    if node.role is Role.GROUP:
        return _filled([_line(part) for part in node.parts], indent)
    parts = _parts(node)
    first_form = next((index for index, part in enumerate(parts) if not part.word), len(parts))
    on_first_line = 2 if node.role is Role.DEFINITION else max(first_form, 1)
    inner = indent + _INDENT
    lines = [_filled([_line(part) for part in parts[:on_first_line]], inner)]
    lines += [inner + _block(part, inner) for part in parts[on_first_line:]]
    return "(" + "\n".join(lines) + ")"


def _filled(words: Sequence[str], indent: str) -> str:
    """As many words on each line as fit."""
    lines = [""]
    for word in words:
        if lines[-1] and len(indent) + len(lines[-1]) + len(word) >= _WIDTH:
            lines.append(word)
        else:
            lines[-1] = f"{lines[-1]} {word}".lstrip()
    return f"\n{indent}".join(lines)
