"""Reads a Go file as its tests, imports and other declarations."""

import re
from collections.abc import Iterator, Sequence

import tree_sitter_go
from tree_sitter import Language, Node, Parser, Range

from enforce.rules.syntax.go_tokens import Token, match_brackets, normalize_tokens, split_declarations, split_tokens
from enforce.rules.syntax.items import Item, field, get_point, text
from enforce.rules.syntax.outline import TEST_MARK, Role

_TEST_NAME = re.compile(r"(Test|Example|Fuzz)(?![a-z])")
# Go calls these itself, before any test.
_ACTS_UNASKED = ("TestMain", "init")


def parse(content: bytes) -> Node:
    return Parser(Language(tree_sitter_go.language())).parse(content).root_node


def form_of(content: bytes) -> list[str]:
    """Raises SyntaxError if the brackets are unbalanced."""
    return normalize_tokens(split_tokens(content))


def form_of_item(item: Item, content: bytes) -> list[str]:
    """Raises SyntaxError if the brackets are unbalanced."""
    name_offsets = {node.start_byte for node in item.without}
    tokens = split_tokens(content, item.nodes[0].start_byte, min(item.nodes[-1].end_byte, item.end))
    return normalize_tokens([token for token in tokens if token.start not in name_offsets])


def items_of(content: bytes) -> list[Item]:
    """A file with errors is parsed one declaration at a time, so that an error cannot swallow the next test."""
    # The grammar needs a line break after the last declaration.
    root = parse(content + b"\n")
    if not root.has_error:
        return list_items(root)
    tokens = split_tokens(content)
    try:
        declarations = list(split_declarations(tokens))
    except SyntaxError:
        return list_items(root)
    comments = [item for item in list_items(root) if item.nodes[0].type == "comment"]
    items = [item for declaration in declarations for item in _parse_declaration(content, declaration)]
    return sorted([*items, *comments], key=lambda item: item.start)


def list_items(root: Node) -> list[Item]:
    return [item for node in root.named_children for item in _items(node)]


def _parse_declaration(content: bytes, tokens: Sequence[Token]) -> list[Item]:
    start, end = tokens[0].start, tokens[-1].end
    source = content[:end] + b"\n"
    root = _parse_range(source, start)
    if not root.has_error:
        return list_items(root)
    # The names come from a copy without the bodies, type parameters and initializers, where new syntax occurs.
    header = _parse_range(_blank_bodies(source, tokens), start)
    items = list_items(header) if not header.has_error else []
    first = items[0] if len(items) == 1 else Item("", "effect", (), [], start, end)
    name = [root.descendant_for_byte_range(node.start_byte, node.end_byte) or node for node in first.without]
    return [first._replace(nodes=[root], start=start, end=end, without=name)]


def _blank_bodies(source: bytes, tokens: Sequence[Token]) -> bytes:
    buffer = bytearray(source)
    is_function = tokens[0].text == "func"
    for opening, closing in match_brackets(tokens).items():
        start, end, previous = tokens[opening].start, tokens[closing].end, tokens[opening - 1].text
        is_type_parameters = tokens[opening].text == "[" and previous.isidentifier() and closing + 1 < len(tokens)
        if is_function and is_type_parameters and tokens[closing + 1].text == "(":
            buffer[start:end] = b" " * (end - start)
        elif tokens[opening].text == "{":
            buffer[start + 1 : end - 1] = b" " * (end - start - 2)
        elif previous == "new":
            buffer[start + 1 : end - 1] = b"T".ljust(end - start - 2)[: end - start - 2]
    return bytes(buffer)


def _parse_range(source: bytes, start: int) -> Node:
    byte_range = Range(get_point(source, start), get_point(source, len(source)), start, len(source))
    return Parser(Language(tree_sitter_go.language()), included_ranges=[byte_range]).parse(source).root_node


def _items(node: Node) -> Iterator[Item]:
    def item(key: str, role: Role, *binds: str, inner: Node = node) -> Item:
        return Item(key, role, (), [inner], inner.start_byte, inner.end_byte, frozenset(binds))

    name = node.child_by_field_name("name")
    if node.type == "import_declaration":
        specs = _below(node, "import_spec")
        for spec in specs:
            path, alias = field(spec, "path").strip('"`'), field(spec, "name")
            # A package is most often named after the last part of its path that is not a version.
            words = [alias] if alias else re.findall(r"\w+", re.sub(r"[./]v\d+$", "", path).rpartition("/")[2])
            one = item(f"import {path}", "effect" if alias in ("_", ".") else "import", *words, inner=spec)
            if (following := spec.next_sibling) and following.type == ";":
                one = one._replace(end=following.end_byte)
            yield one._replace(start=node.start_byte) if spec.parent == node else one
    elif node.type == "function_declaration" and text(name) in _ACTS_UNASKED:
        yield item(text(name), "effect")
    elif node.type == "function_declaration" and name and _TEST_NAME.match(text(name)):
        yield item(TEST_MARK + text(name), "test")._replace(without=[name])
    elif node.type == "method_declaration":
        receiver = node.child_by_field_name("receiver")
        owner = next((text(found) for found in _below(receiver, "type_identifier")), "") if receiver else ""
        yield item(f"{owner}.{text(name)}", "definition", owner, text(name))
    elif names := [text(name)] if name else _declared_names(node):
        yield item(names[0], "definition", *names)
    elif node.type != "comment" or text(node).startswith("//go:"):
        yield item("package" if node.type == "package_clause" else "", "effect")


def _declared_names(node: Node) -> list[str]:
    specs = (spec for kind in ("var_spec", "const_spec", "type_spec", "type_alias") for spec in _below(node, kind))
    return [
        text(name) for spec in specs for name in spec.children_by_field_name("name") if text(name) not in ("_", ",")
    ]


def _below(node: Node, kind: str) -> list[Node]:
    """Without those inside the body of a function."""
    inside = (child for child in node.named_children if child.type != "block")
    return [found for child in inside for found in ([child] if child.type == kind else _below(child, kind))]
