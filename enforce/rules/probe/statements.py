"""Finds the statements that changed lines belong to, so that a run can say which of them it reached."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from enforce.rules.probe.tree import Node, unwrap, walk_lines

_SIMPLE_STATEMENTS = {"expression_statement", "variable_statement", "return", "raise", "assert", "delete"}
_SIMPLE_STATEMENTS |= {"break", "continue"}
# The roles of the expression that a compound statement evaluates first.
_HEAD_ROLES = {
    "if": ("condition",),
    "elif": ("condition",),
    "loop": ("right", "condition"),
    "switch": ("value",),
    "with_item": ("value",),
}
# What these contain is not part of the statement around them.
_BOUNDARIES = {"function", "block", "class_body", "switch_body", "handler"}
_NOT_FOR_TESTS = re.compile(r"TYPE_CHECKING|__name__ *==|require\.main|import\.meta\.(vitest|main)")
_PRAGMA = re.compile(rb"pragma: no cover|(?:istanbul|[cv]8) ignore")
# It ends where the node that the comment is about starts.
_LEADING_PRAGMA = re.compile(rb"(?://\s*(?:istanbul|[cv]8) ignore.*|/\*\s*(?:istanbul|[cv]8) ignore(?s:.*?)\*/)\s*")


class Statement(NamedTuple):
    """`line` is its first changed line. A mark goes before a `statement`, and around an `expression` or a `body`."""

    line: int
    start: int
    end: int
    form: Literal["statement", "expression", "body"]


def select_probed_lines(root: Node, changed: Collection[int]) -> set[int]:
    """Without those that are not meant to run under tests, or that are exempt from coverage."""
    source = root.source
    pragma_offsets = {
        source.get_line_number(match.start()): match.start() for match in _PRAGMA.finditer(source.content)
    }
    exempt_starts = {match.end() for match in _LEADING_PRAGMA.finditer(source.content)}
    exempt_lines = set(pragma_offsets)
    for node in walk_lines(root, sorted(changed)):
        if node is root:
            continue
        is_guard = node.kind in ("if", "elif") and _NOT_FOR_TESTS.search(node.get_child_text("condition"))
        # A Python block starts at its first statement, and a pragma there is about that statement alone.
        has_pragma = node.kind != "block" and node.start <= pragma_offsets.get(node.line, -1) < node.end
        if is_guard or has_pragma or node.start in exempt_starts:
            exempt_lines.update(range(node.line, node.last_line + 1))
    return set(changed) - exempt_lines


def find_statements(root: Node, sorted_lines: Sequence[int], is_python: bool) -> list[Statement]:
    statements: dict[tuple[int, int], Statement] = {}
    owners: dict[Node | None, Statement | None] = {None: None}
    for node in walk_lines(root, sorted_lines, prune=lambda node: node.kind == "type"):
        owner = owners[node] = _get_owner(node, owners[node.parent], is_python)
        is_token = not node.children or node.kind == "string"
        if owner and is_token and (line := node.find_first_line(sorted_lines)):
            statements.setdefault((owner.start, owner.end), owner._replace(line=line))
    return list(statements.values())


def _get_owner(node: Node, parent_owner: Statement | None, is_python: bool) -> Statement | None:
    """Return the statement whose mark shows that `node` was reached."""
    parent = node.parent or node
    if parent.kind == "function" and node.role == "body" and node.kind not in _BOUNDARIES:
        return Statement(node.line, node.start, node.end, "expression")
    if node.kind in _BOUNDARIES:
        return None
    # Nothing can stand before an `elif`, or on the line of a compound statement in Python.
    if node.kind == "elif" or (is_python and node.kind in _HEAD_ROLES):
        head = node.get_child(*_HEAD_ROLES[node.kind])
        return Statement(node.line, head.start, head.end, "expression") if head else None
    is_in_loop_head = parent.kind == "loop" and node.role != "body"
    if (node.kind in _SIMPLE_STATEMENTS or node.kind in _HEAD_ROLES) and not is_in_loop_head:
        return None if _is_placeholder(node) else _get_whole_statement(node)
    return parent_owner


def _is_placeholder(statement: Node) -> bool:
    """A docstring or a directive such as `"use strict"` counts too, since a mark before it would disable it."""
    if statement.kind == "raise":
        return statement.text.startswith("raise NotImplementedError")
    return unwrap(statement).kind in ("string", "ellipsis")


def _get_whole_statement(statement: Node) -> Statement:
    while statement.parent and statement.parent.kind in ("export_statement", "labeled_statement"):
        statement = statement.parent
    is_in_list = (statement.parent or statement).kind in ("module", "block", "case")
    return Statement(statement.line, statement.start, statement.end, "statement" if is_in_list else "body")
