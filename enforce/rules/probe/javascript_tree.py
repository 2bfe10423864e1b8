"""Builds the probe's syntax tree for JavaScript and TypeScript, from tree-sitter's."""

import ast
import warnings
from collections.abc import Iterator
from contextlib import suppress

import tree_sitter

from enforce.rules.probe.javascript_rewrites import rewrite_unsupported_syntax
from enforce.rules.probe.tree import Node, Source, SyntaxTree, iter_ancestors, walk
from enforce.rules.syntax.javascript.tree import parse_tolerant

_GRAMMAR_TYPES = {
    "module": ["program"],
    "block": ["statement_block"],
    "function": [
        *("function_declaration", "function_expression", "arrow_function", "method_definition"),
        *("generator_function_declaration", "generator_function"),
    ],
    "class": ["class_declaration", "abstract_class_declaration"],
    "call": ["call_expression", "new_expression"],
    "member": ["member_expression"],
    "subscript": ["subscript_expression"],
    "variable_statement": ["lexical_declaration", "variable_declaration"],
    "declaration": ["variable_declarator", "public_field_definition"],
    "assignment": ["assignment_expression"],
    "augmented_assignment": ["augmented_assignment_expression", "update_expression"],
    "return": ["return_statement"],
    "raise": ["throw_statement"],
    "break": ["break_statement"],
    "continue": ["continue_statement"],
    "try": ["try_statement"],
    "if": ["if_statement"],
    "else": ["else_clause"],
    "ternary": ["ternary_expression"],
    "loop": ["for_statement", "for_in_statement", "while_statement", "do_statement"],
    "switch": ["switch_statement"],
    "case": ["switch_case", "switch_default"],
    "sequence": ["array"],
    "sequence_pattern": ["array_pattern"],
    "mapping": ["object"],
    "binary": ["binary_expression"],
    "unary": ["unary_expression"],
    "parenthesized": ["parenthesized_expression"],
    "wrapper": ["as_expression", "satisfies_expression", "non_null_expression", "await_expression"],
    "identifier": ["shorthand_property_identifier"],
    "none": ["null", "undefined"],
    "template": ["template_string"],
    "type": [
        *("type_annotation", "type_arguments", "type_parameters", "literal_type"),
        *("type_alias_declaration", "interface_declaration", "ambient_declaration"),
    ],
    "error": ["ERROR"],
}
_KINDS = {grammar_type: kind for kind, grammar_types in _GRAMMAR_TYPES.items() for grammar_type in grammar_types}
# The role of a child, by the kind of its parent and the name of its field in the grammar.
_ROLES = {
    ("function", "parameter"): "parameters",
    ("call", "constructor"): "function",
    ("declaration", "name"): "target",
    ("assignment", "left"): "target",
    ("assignment", "right"): "value",
    ("augmented_assignment", "left"): "target",
    ("augmented_assignment", "argument"): "target",
    ("augmented_assignment", "right"): "value",
}
_STATEMENT_LISTS = ("module", "block", "class_body", "case")


def build_javascript_tree(path: str, content: bytes) -> SyntaxTree:
    """Return the tree of all that parses. If `content` has errors, it is also tried with rewritten syntax."""
    source = Source(content)
    tree = _convert_tree(source, parse_tolerant(path, content))
    if not tree.unparsed_lines:
        return tree
    rewritten_tree = _convert_tree(source, parse_tolerant(path, rewrite_unsupported_syntax(content)))
    return min(tree, rewritten_tree, key=lambda candidate: len(candidate.unparsed_lines))


def _convert_tree(source: Source, grammar_root: tree_sitter.Node) -> SyntaxTree:
    root = Node("module", source, 0, len(source.content))
    errors = [root] if grammar_root.is_error else []
    stack = [(root, grammar_root)]
    while stack:
        node, syntax = stack.pop()
        if syntax.has_error and (syntax.is_error or any(child.is_missing for child in syntax.children)):
            errors.append(node)
        if node.kind == "string":
            node.string_value = _decode_string(node.text)
            continue
        for field, kind, child_syntax in _iter_children(node, syntax):
            child = Node(kind, source, child_syntax.start_byte, child_syntax.end_byte)
            node.add_child(child, _ROLES.get((node.kind, field), field))
            stack.append((child, child_syntax))
        _complete_node(node, syntax)
    return SyntaxTree(root, _find_unparsed_lines(errors))


def _iter_children(node: Node, syntax: tree_sitter.Node) -> Iterator[tuple[str, str, tree_sitter.Node]]:
    """Yield the field name, the kind and the grammar's node of each child."""
    for field, child in _iter_named_children(syntax):
        if node.kind in ("if", "elif") and field == "condition" and not child.has_error:
            # These parentheses belong to the statement, so a mark or a mutant must stay inside them.
            yield from ((field, _get_kind(inner), inner) for _, inner in _iter_named_children(child))
        elif node.kind == "if" and field == "alternative":
            yield from _iter_alternatives(child)
        elif node.kind != "elif" or field != "alternative":
            yield field, _get_kind(child), child


def _iter_alternatives(clause: tree_sitter.Node | None) -> Iterator[tuple[str, str, tree_sitter.Node]]:
    """The grammar nests each `else if` in the branch before it. Here they are siblings."""
    while clause:
        statements = [child for _, child in _iter_named_children(clause)]
        if [statement.type for statement in statements] != ["if_statement"]:
            yield "alternative", "else", clause
            return
        yield "alternative", "elif", statements[0]
        clause = statements[0].child_by_field_name("alternative")


def _iter_named_children(syntax: tree_sitter.Node) -> Iterator[tuple[str, tree_sitter.Node]]:
    # A cursor takes constant time for each child, and `field_name_for_child` linear time.
    cursor = syntax.walk()
    has_child = cursor.goto_first_child()
    while has_child:
        child = cursor.node
        if child and child.is_named and child.type != "comment":
            yield cursor.field_name or "", child
        has_child = cursor.goto_next_sibling()


def _get_kind(syntax: tree_sitter.Node) -> str:
    return _KINDS.get(syntax.type, syntax.type)


def _complete_node(node: Node, syntax: tree_sitter.Node) -> None:
    """Set the attributes of `node` that depend on its children or its operator."""
    if node.kind == "elif" and node.children:
        node.end = node.children[-1].end
    elif node.kind == "unary" and node.source.content.startswith(b"!", node.start):
        node.kind = "not"
    elif node.kind == "template" and not any(child.kind == "template_substitution" for child in node.children):
        node.string_value = node.text[1:-1]
    elif node.kind == "binary":
        operator = syntax.child_by_field_name("operator")
        if operator and len(node.children) == 2:
            node.operator_span = operator.byte_range
        else:
            node.kind = "error"


def _decode_string(literal: str) -> str:
    """The common escape sequences are the same as Python's."""
    if "\\" in literal:
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            return str(ast.literal_eval(literal))
    return literal[1:-1]


def _find_unparsed_lines(errors: list[Node]) -> frozenset[int]:
    """Return the lines of each statement that has one of `errors`, without those of its blocks that parse."""
    lines: set[int] = set()
    statements: set[Node] = set()
    for error in errors:
        lines.update(range(error.line, error.last_line + 1))
        for node in (error, *iter_ancestors(error)):
            if node.parent and node.parent.kind in _STATEMENT_LISTS:
                statements.add(node)
                break
    for statement in statements:
        lines.add(statement.line)
        for node in walk(statement, _STATEMENT_LISTS):
            if not node.children:
                lines.update(range(node.line, node.last_line + 1))
    return frozenset(lines)
