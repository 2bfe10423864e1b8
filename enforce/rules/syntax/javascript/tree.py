"""Parses a file, and reads its nodes."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from enforce.rules.syntax.javascript.masks import parse_masked

NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern", "type_identifier")


def parse_tolerant(path: str, content: bytes) -> Node:
    """Return the root node, which contains error nodes where neither the grammar nor a mask covers `content`."""
    return parse_masked(path, content).root


def text_of(node: Node) -> str:
    return text_between(node, node.start_byte, node.end_byte)


def shown(node: Node) -> str:
    """Its text for a reader, in which a byte that is not UTF-8 is lost."""
    return (node.text or b"").decode(errors="replace")


def text_between(node: Node, start: int, end: int) -> str:
    """A stretch of the node's text, by its place in the file."""
    stretch = (node.text or b"")[start - node.start_byte : end - node.start_byte]
    return stretch.decode(errors="surrogateescape").replace("\r\n", "\n")


def code_in(node: Node) -> list[Node]:
    """Its named children, without comments."""
    return [child for child in node.named_children if child.type != "comment"]


def walk(node: Node, without: Sequence[Node] = ()) -> Iterator[Node]:
    """In the order of the text, comments too. A string has no parts."""
    waiting = [node]
    while waiting:
        inner = waiting.pop()
        if inner not in without:
            yield inner
            waiting += [] if inner.type == "string" else reversed(inner.children)


def one_spelling(node: Node) -> str:
    """Its tokens in a row, without comments, semicolons and commas, and with one kind of quote."""
    tokens = (inner for inner in walk(node) if inner.type == "string" or not inner.children)
    kept = (token for token in tokens if token.type not in ("comment", ";", ","))
    return "".join(f'"{unquoted(token)}"' if token.type == "string" else shown(token) for token in kept)


def unquoted(string: Node) -> str:
    return re.sub(r"""\\(['"`])""", r"\1", shown(string)[1:-1])
