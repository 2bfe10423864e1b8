"""Reads the statements that an import sorter may reorder, merge and split, as one entry for each name."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from enforce.rules.syntax.javascript.literals import string_value
from enforce.rules.syntax.javascript.tree import code_in, text_of, walk


class Entry(NamedTuple):
    keyword: str  # `import` or `export`, or the `const`, `let` or `var` of a `require`.
    name: str  # What it binds or exports.
    member: str  # What it takes from the module.
    module: str
    is_type: bool
    attributes: tuple[str, ...]
    # A directive before one of these belongs to the entry.
    tokens: tuple[int, ...]


def entries_of(statement: Node) -> list[Entry]:
    """Empty for any other statement, and for an import that binds nothing: that is there for its effect."""
    if statement.has_error:
        return []
    if statement.type in ("import_statement", "export_statement"):
        return list(_declared(statement))
    if statement.type in ("lexical_declaration", "variable_declaration"):
        return _required(statement)
    return []


def _declared(statement: Node) -> Iterator[Entry]:
    source = statement.child_by_field_name("source")
    keyword, module = statement.type.removesuffix("_statement"), _word(source) if source else ""
    pairs = (pair for child in statement.children if child.type == "import_attribute" for pair in walk(child))
    attributes = tuple(sorted(":".join(map(_word, code_in(pair))) for pair in pairs if pair.type == "pair"))
    for node, name, member in _names(statement):
        is_type = any(child.type in ("type", "typeof") for child in (*statement.children, *node.children))
        yield Entry(keyword, name, member, module, is_type, attributes, (statement.start_byte, node.start_byte))


def _names(node: Node) -> Iterator[tuple[Node, str, str]]:
    for child in node.children:
        if child.type in ("import_clause", "named_imports", "export_clause"):
            yield from _names(child)
        elif child.type in ("import_specifier", "export_specifier"):
            member = child.child_by_field_name("name") or child
            yield child, _word(child.child_by_field_name("alias") or member), _word(member)
        elif child.type in ("namespace_import", "namespace_export"):
            yield child, _word(child.children[-1]), "*"
        elif child.type == "*":
            yield child, "*", "*"
        elif child.type == "identifier" and node.type == "import_clause":
            yield child, _word(child), "default"


def _required(statement: Node) -> list[Entry]:
    """For `const name = require("module").member`, and the same with plain names in braces."""
    declarator, *others = code_in(statement)
    if others or len(sides := code_in(declarator)) != 2:
        return []
    (target, value), path = sides, ""
    while value.type == "member_expression" and len(steps := code_in(value)) == 2:
        value, path = steps[0], f".{text_of(steps[1])}{path}"
    call = code_in(value) if value.type == "call_expression" else []
    if len(call) != 2 or text_of(call[0]) != "require" or [given.type for given in code_in(call[1])] != ["string"]:
        return []
    entries = []
    keyword, module = text_of(statement.children[0]), string_value(code_in(call[1])[0])
    for node in code_in(target) if target.type == "object_pattern" else [target]:
        words = code_in(node) if node.type == "pair_pattern" else [node]
        if any(word.child_count for word in words):
            return []
        member = path if node == target else f"{path}.{text_of(words[0])}"
        tokens = (statement.start_byte, node.start_byte)
        entries.append(Entry(keyword, text_of(words[-1]), member, module, False, (), tokens))
    return entries


def _word(node: Node) -> str:
    return string_value(node) if node.type == "string" else text_of(node)
