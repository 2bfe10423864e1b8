"""Expands a word as the shell would, as far as the script itself tells."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from enforce.gates.guard.shell.grammar import text_of
from enforce.harnesses.effects import UNKNOWN

_MOST_WORDS = 200
# Stand-ins for the braces and commas outside quotes, which are the only ones that expand.
_OPEN, _COMMA, _CLOSE = "\1", "\2", "\3"
_MARKED = str.maketrans("{,}", _OPEN + _COMMA + _CLOSE)
_PLAIN = str.maketrans(_OPEN + _COMMA + _CLOSE, "{,}")


def expand(node: Node, variables: Mapping[str, str]) -> list[str]:
    text = _joined(node, variables)
    if node.type in ("simple_expansion", "expansion"):
        return text.split()
    if text_of(node) == "~" or text_of(node).startswith("~/"):
        text = variables.get("HOME", UNKNOWN) + text[1:]
    return [word.translate(_PLAIN) for word in _alternatives(text)]


def value_of(node: Node | None, variables: Mapping[str, str]) -> str:
    """For the places where a word is not split: an assignment, or a here-string."""
    return "" if node is None else _joined(node, variables).translate(_PLAIN)


def _joined(node: Node, variables: Mapping[str, str]) -> str:
    text = text_of(node)
    match node.type:
        case "word" | "number":
            return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text.translate(_MARKED)
        case "raw_string":
            return text[1:-1]
        case "ansi_c_string":
            return UNKNOWN if "\\" in text else text[2:-1]
        case "string":
            return _in_quotes(node, variables)
        case "concatenation" | "command_name":
            return "".join(_joined(child, variables) for child in node.children)
        case "simple_expansion" | "expansion":
            return variables.get(text.strip("${} "), UNKNOWN)
        case "command_substitution" if text in ("$(pwd)", "`pwd`"):
            return variables["PWD"]
    return UNKNOWN if node.is_named else text


def _in_quotes(node: Node, variables: Mapping[str, str]) -> str:
    """Read from the source, because the grammar leaves newlines out of a string's parts."""
    source, parts, position = node.text or b"", [], 1
    for child in node.named_children:
        if child.type != "string_content":
            text = child.text or b""
            start = child.start_byte - node.start_byte + len(text) - len(text.lstrip())
            parts += [_unescaped(source[position:start]), _joined(child, variables)]
            position = child.end_byte - node.start_byte
    return "".join([*parts, _unescaped(source[position:-1])])


def _unescaped(content: bytes) -> str:
    text = content.decode(errors="replace")
    return re.sub(r'\\([$`"\\])|\\\n', r"\1", text) if "\\" in text else text


def _alternatives(text: str) -> list[str]:
    close = text.find(_CLOSE)
    start = text.rfind(_OPEN, 0, max(close, 0))
    if start < 0:
        return [text]
    inside = text[start + 1 : close]
    choices = inside.split(_COMMA) if _COMMA in inside else [UNKNOWN if ".." in inside else f"{{{inside}}}"]
    words: list[str] = []
    for choice in choices:
        if len(words) < _MOST_WORDS:
            words += _alternatives(text[:start] + choice + text[close + 1 :])
    return words
