"""What the readers of Go and Rust share: a file as a list of items, each with its place in the text."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from enforce.rules.syntax.outline import Part, Role, short_digest

_CLOSERS = (")", "]", "}", ">")


class Item(NamedTuple):
    """A declaration, or one name of an import. `nodes` are its syntax, and `start` and `end` count bytes."""

    key: str
    role: Role
    groups: tuple[str, ...]
    nodes: Sequence[Node]
    start: int
    end: int
    binds: frozenset[str] = frozenset()
    # Those of its nodes that its shape leaves out, such as a test's name.
    without: Sequence[Node] = ()
    # What counts for its shape besides its nodes, such as the path before one name of an import.
    context: str = ""
    pattern: str = ""


def part_of(item: Item, content: bytes, form: list[str] | None = None) -> Part:
    """`form` replaces the tokens of the item's nodes in its shape."""
    inside = list(leaves(item.nodes, item.without))
    shape = short_digest([item.context, form or tokens(item.nodes, item.without)])
    uses = frozenset(text(leaf) for leaf in inside if leaf.type.endswith("identifier"))
    lines = " " * item.nodes[0].start_point.column + content[item.start : item.end].decode(errors="replace")
    shown = lines.replace("\r\n", "\n").partition("{")[0] if item.role == "group" else lines.replace("\r\n", "\n")
    calls = frozenset("".join(tokens([call])) for call in _calls(item.nodes) if item.role == "test")
    return Part(item.key or shape, item.role, item.groups, shape, shown, item.binds, uses, calls, item.pattern)


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace").replace("\r\n", "\n") if node else ""


def get_point(content: bytes, offset: int) -> tuple[int, int]:
    return content.count(b"\n", 0, offset), offset - content.rfind(b"\n", 0, offset) - 1


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def leaves(nodes: Sequence[Node], without: Sequence[Node] = ()) -> Iterator[Node]:
    """A literal or a comment has no parts."""
    waiting, left_out = list(reversed(nodes)), {node.id for node in without}
    while waiting:
        node = waiting.pop()
        if node.id in left_out:
            continue
        if node.children and not node.type.endswith(("string_literal", "comment")):
            waiting += reversed(_parts_of(node))
        else:
            yield node


def _parts_of(node: Node) -> list[Node]:
    """In a form that gofmt and rustfmt leave alone, though they sort imports and add or drop braces."""
    if node.type in ("use_list", "import_spec_list"):
        return sorted(node.named_children, key=_written)
    if node.type == "block" and node.parent and node.parent.type in ("closure_expression", "match_arm"):
        inside = node.named_children
        is_one_value = len(inside) == 1 and not text(inside[0]).endswith(";")
        return inside if is_one_value else node.children
    parts = [child for child in node.children if node.type != "match_arm" or child.type != ","]
    runs = groupby(parts, key=lambda child: child.type == "use_declaration")
    return [child for is_use, run in runs for child in (sorted(run, key=_written) if is_use else run)]


def _written(node: Node) -> list[str]:
    return tokens([node])


def tokens(nodes: Sequence[Node], without: Sequence[Node] = ()) -> list[str]:
    """Without what gofmt and rustfmt change: the spaces, and a comma before a closing bracket."""
    found = ((leaf.type.endswith("comment"), text(leaf)) for leaf in leaves(nodes, without))
    words = [" ".join(word.split()) if is_comment else word for is_comment, word in found if word.strip()]
    return [word for word, after in zip(words, [*words[1:], ""], strict=False) if word != "," or after not in _CLOSERS]


def _calls(nodes: Sequence[Node]) -> Iterator[Node]:
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        waiting += node.children
        if node.type in ("call_expression", "macro_invocation"):
            yield node


def blanked(content: bytes, items: Sequence[Item]) -> bytes:
    """The file without these items, and with every other byte where it was."""
    result = bytearray(content)
    for item in items:
        result[item.start : item.end] = bytes(b if b in b"\r\n" else 32 for b in content[item.start : item.end])
    return bytes(result)
