"""The syntax tree in one spelling for all that formatters and import sorters make of it.

A token is a string. Any other node is a list of its type and its children, so grouping shows without parentheses.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from tree_sitter import Node

from enforce.rules.syntax.javascript.directives import directives_in
from enforce.rules.syntax.javascript.errors import check_errors, is_error_site, list_tokens
from enforce.rules.syntax.javascript.imports import Entry, entries_of
from enforce.rules.syntax.javascript.literals import jsx_text_value, number_value, string_value
from enforce.rules.syntax.javascript.masks import ParsedFile
from enforce.rules.syntax.javascript.tree import code_in, text_between, text_of

_PUNCTUATION = {"comment", ";", ",", "(", ")"}
_BLOCKS = {"program", "statement_block", "switch_case", "switch_default"}
_PARENTHESES = {"parenthesized_expression", "parenthesized_type"}
_CHAIN = {"member_expression", "subscript_expression", "call_expression", "non_null_expression"}
_KEYED = {"pair", "pair_pattern", "enum_assignment", "enum_body", "public_field_definition", "property_signature"}
_KEYED |= {"method_definition", "method_signature", "abstract_method_signature"}
# A line break after one of these ends the statement, which the parser does not always see.
_SAME_LINE = {"return", "throw", "yield", "break", "continue", "async"}
# Jest and Vitest take no notice of the white space in such a table.
_TABLE_TAG = re.compile(r"[fx]?(describe|suite|it|test)(\s*\.\w+)*\s*\.(each|for)")


def of_file(parsed: ParsedFile) -> object:
    forms = Forms(parsed)
    return [forms.directives.for_the_file, forms.of(parsed.root)]


class Forms:
    """The forms of the nodes in one file."""

    def __init__(self, parsed: ParsedFile) -> None:
        """Raises SyntaxError if an error node makes the file's tokens ambiguous."""
        check_errors(parsed.root)
        self.directives = directives_in(parsed.root)
        # Like a directive, a masked token is absent from the tree and belongs to a token that is in it.
        for offset, tokens in parsed.masked_tokens:
            self.directives.before.setdefault(_find_anchor(parsed.root, offset), []).extend(tokens)
        self._without: Sequence[Node] = ()

    def of(self, node: Node, without: Sequence[Node] = ()) -> object:
        self._without = without
        return self._form(node)

    def of_entry(self, entry: Entry) -> object:
        return [*entry[:-1], [found for token in entry.tokens for found in self.directives.before.get(token, [])]]

    def _form(self, node: Node) -> object:
        kind = node.type
        if node in self._without:
            return None
        if node.is_missing:
            return ["missing", kind]
        if kind not in _BLOCKS and is_error_site(node):
            tokens = list_tokens(node)
            return ["unparsed", kind, *(token if isinstance(token, str) else self._form(token) for token in tokens)]
        if kind in _PARENTHESES and len(inside := code_in(node)) == 1 and not _needs_parentheses(node):
            return self._form(inside[0])
        if kind == "string" or not node.child_count:
            return self._directed(node, _token(node))
        if kind in ("template_string", "template_literal_type"):
            return self._directed(node, [kind, *self._template(node)])
        return [kind, *self._children(node)]

    def _directed(self, node: Node, form: object) -> object:
        found = self.directives.before.get(node.start_byte)
        return ["directed", found, form] if found else form

    def _children(self, node: Node) -> Iterable[object]:
        kind, children = node.type, [child for child in node.children if child.type not in _PUNCTUATION]
        if kind in _BLOCKS:
            return self._statements(child for child in children if child.type != "empty_statement")
        if kind == "jsx_element":
            return self._jsx(node)
        if kind in ("array", "array_pattern"):
            return self._elements(node)
        if operator := _associative(node):
            return [operator, *map(self._form, _operands(node, operator))]
        if kind == "new_expression":
            children = [child for child in children if child.type != "arguments" or code_in(child) or child.has_error]
        elif kind == "arrow_function":
            children = [_lone_parameter(child) or child for child in children]
        return [*map(self._form, children), *(["line break"] if _is_cut_short(node) else [])]

    def _statements(self, statements: Iterable[Node]) -> Iterator[object]:
        read = ((statement, entries_of(statement)) for statement in statements)
        for is_import, run in groupby(read, lambda one: bool(one[1])):
            if is_import:
                # The sort is stable, so two that bind one name keep their order.
                unique = {repr(self.of_entry(entry)): entry for _, entries in run for entry in entries}
                yield from map(self.of_entry, sorted(unique.values(), key=_place))
            else:
                yield from [self._form(statement) for statement, _ in run]

    def _elements(self, array: Node) -> Iterator[object]:
        tokens = [child for child in array.children if child.type != "comment"]
        yield self._form(tokens[0])
        for before, token in pairwise(tokens):
            if token.type != ",":
                yield self._form(token)
            elif before.type in (",", "["):
                yield "hole"

    def _template(self, node: Node) -> Iterator[object]:
        tag = node.prev_named_sibling if node.parent and node.parent.type == "call_expression" else None
        is_table, start = tag is not None and _TABLE_TAG.fullmatch(text_of(tag)), node.start_byte
        for filled in [*(c for c in node.children if c.type in ("template_substitution", "template_type")), None]:
            text = text_between(node, start, filled.start_byte if filled else node.end_byte)
            yield re.sub(r"[ \t]+", "", re.sub(r"\n\s*", "\n", text)) if is_table else text
            if filled:
                yield self._form(filled)
                start = filled.end_byte

    def _jsx(self, element: Node) -> Iterator[object]:
        text, start = "", element.start_byte
        for child in (c for c in element.children if c.type not in ("jsx_text", "html_character_reference", "comment")):
            text += jsx_text_value(text_between(element, start, child.start_byte))
            start = child.end_byte
            inside = code_in(child) if child.type == "jsx_expression" else [child]
            if len(inside) == 1 and inside[0].type == "string" and string_value(inside[0]) == " ":
                text += " "
            elif inside:
                yield from (text, self._form(child))
                text = ""


def _find_anchor(root: Node, offset: int) -> int:
    """Return `offset`, or the start of the import or export around it, whose entries keep no other token."""
    node = root.descendant_for_byte_range(offset, offset + 1)
    while node and not entries_of(node):
        node = node.parent
    return node.start_byte if node else offset


def _place(entry: Entry) -> tuple[bool, str, str, bool]:
    return entry.keyword == "export", entry.name, entry.module if entry.name == "*" else "", entry.is_type


def _token(node: Node) -> str:
    kind = node.type
    if kind in ("string", "number") and (node.is_named or node.child_count):
        value = string_value(node) if kind == "string" else number_value(node)
        return value if _is_key(node) else f"{kind} {value}" if kind == "number" else f'"{value}"'
    return "".join(sorted(text_of(node))) if kind == "regex_flags" else text_of(node)


def _is_key(node: Node) -> bool:
    parent = node.parent
    if parent is None or parent.type not in _KEYED:
        return False
    return parent.type == "enum_body" or node in (parent.child_by_field_name("key"), parent.child_by_field_name("name"))


def _needs_parentheses(node: Node) -> bool:
    """They end an optional chain, as in `(a?.b).c`, and `("use strict")` is no directive."""
    inner, outer = code_in(node)[0], node.parent
    if outer and outer.type == "expression_statement":
        return inner.type == "string" and string_value(inner).startswith("use ")
    while outer and outer.type == "non_null_expression":
        node, outer = outer, outer.parent
    if outer is None or outer.type not in _CHAIN or code_in(outer)[0] != node or _is_optional(outer):
        return False
    while inner.type in _CHAIN | _PARENTHESES and not _is_optional(inner):
        inner = code_in(inner)[0]
    return inner.type in _CHAIN


def _is_optional(link: Node) -> bool:
    return any(child.type in ("optional_chain", "?.") for child in link.children)


def _associative(node: Node) -> str:
    """The node's operator, if it does not matter how a row of those is grouped."""
    if node.type == "binary_expression":
        return next((child.type for child in node.children if child.type in ("&&", "||", "??")), "")
    return {"union_type": "|", "intersection_type": "&", "sequence_expression": ","}.get(node.type, "")


def _operands(node: Node, operator: str) -> list[Node]:
    operands, waiting = [], [node]
    while waiting:
        inner = waiting.pop()
        is_nested = _associative(inner) == operator or (inner.type in _PARENTHESES and len(code_in(inner)) == 1)
        if is_nested and not is_error_site(inner):
            waiting += reversed(code_in(inner))
        else:
            operands.append(inner)
    return operands


def _lone_parameter(node: Node) -> Node | None:
    """The name in `(name) => ...`."""
    parameters = code_in(node) if node.type == "formal_parameters" and not node.has_error else []
    inside = [child for child in parameters[0].children if child.type != "comment"] if len(parameters) == 1 else []
    return inside[0] if len(inside) == 1 and inside[0].type == "identifier" else None


def _is_cut_short(node: Node) -> bool:
    tokens = [child for child in node.children if child.type not in ("comment", ";")]
    return any(
        one.end_point[0] != other.start_point[0]
        for one, other in pairwise(tokens)
        if one.type in _SAME_LINE or other.type in ("++", "--")
    )
