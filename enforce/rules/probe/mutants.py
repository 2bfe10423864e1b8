"""Picks one small change for each changed line: the one that a weak test is most likely to miss."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from enforce.rules.probe.tree import (
    FUNCTIONS,
    Node,
    get_arguments,
    get_assignment,
    get_callee,
    unwrap,
    walk_lines,
)

# In the order of preference: a boundary, then logic, then arithmetic.
_SWAPS = [
    {"<": "<=", "<=": "<", ">": ">=", ">=": ">"},
    {"and": "or", "or": "and", "&&": "||", "||": "&&"},
    {
        "==": "!=",
        "!=": "==",
        "===": "!==",
        "!==": "===",
        "is": "is not",
        "is not": "is",
        "in": "not in",
        "not in": "in",
    },
    {"+": "-", "-": "+", "*": "/", "/": "*", "//": "/", "%": "*", "**": "*"},
]
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any", "some": "every", "every": "some", "floor": "ceil"}
_OPPOSITES |= {"ceil": "floor", "startswith": "endswith", "endswith": "startswith", "startsWith": "endsWith"}
# No test would be worth writing for what only tells a person something.
_ONLY_TELLS = re.compile(r"(?i)((\w+\.)*_*(log|logger|logging|console|warnings)\.\w+|print|debug|warn)")
# Nothing in these is an expression that runs, or one that may be replaced by another.
_NOT_EXPRESSIONS = {
    *("type", "pattern", "interpolation", "decorator", "delete", "assert", "raise", "import_statement"),
    *("enum_declaration", "jsx_opening_element", "jsx_self_closing_element"),
}


class Mutant(NamedTuple):
    """The expression from byte `start` to byte `end` becomes `text`."""

    line: int
    start: int
    end: int
    text: str


def find_mutants(root: Node, sorted_lines: Sequence[int], is_python: bool) -> list[Mutant]:
    changed_lines = set(sorted_lines)
    best: dict[int, tuple[int, Mutant]] = {}
    for node in walk_lines(root, sorted_lines, prune=_is_exempt):
        for rank, mutant in _changes_to(node, is_python):
            is_better = mutant.line not in best or rank < best[mutant.line][0]
            if mutant.line in changed_lines and is_better:
                best[mutant.line] = rank, mutant
    return [mutant for _, (_, mutant) in sorted(best.items())]


def _is_exempt(node: Node) -> bool:
    """Return whether `node` and all its descendants get no mutant."""
    if node.kind in _NOT_EXPRESSIONS or node.role in ("key", "name", "target"):
        return True
    if node.kind in ("if", "elif"):
        return _is_logging_branch(node)
    # Such as `__all__`, `__slots__` or `__lazy_modules__`.
    is_special_name = re.fullmatch(r"__\w+__", node.get_child_text("target"))
    return bool(is_special_name or _ONLY_TELLS.fullmatch(get_callee(node)))


def _is_logging_branch(branch: Node) -> bool:
    """Return whether `branch` only logs, and its condition decides on no later branch."""
    chain = branch.parent if branch.kind == "elif" and branch.parent else branch
    body = branch.get_child("consequence")
    if body is None or chain.children[-1] not in (branch, body):
        return False
    statements = body.children if body.kind == "block" else [body]
    return all(_ONLY_TELLS.fullmatch(get_callee(unwrap(statement))) for statement in statements)


def _changes_to(node: Node, is_python: bool) -> Iterator[tuple[int, Mutant]]:
    """Each with its rank, of which the lowest is preferred."""

    def becoming(new: str) -> Mutant:
        return Mutant(node.line, node.start, node.end, new)

    written, operator, holder = node.text, node.operator, node.parent or node
    for rank, swaps in enumerate(_SWAPS):
        if operator in swaps and (is_python or operator != "in") and not _is_on_text(node):
            yield rank, _with_operator(node, swaps[operator])
    if node.kind == "call" and (name := get_callee(node).rpartition(".")[2]) in _OPPOSITES:
        callee = get_callee(node)
        yield 2, becoming(callee.removesuffix(name) + _OPPOSITES[name] + written.removeprefix(callee))
    if node.kind == "not" and node.children:
        yield 4, becoming(node.children[0].text)
    elif node.kind in ("true", "false"):
        yield 5, becoming({"True": "False", "False": "True", "true": "false", "false": "true"}[written])
    elif node.kind == "number" and re.fullmatch(r"[\d_]{1,1000}(\.\d+)?", written):
        yield 5, becoming(f"{float(written) + 1:.10g}" if "." in written else str(int(written) + 1))
    if _is_condition(node, holder):
        yield 6, becoming(f"not ({written})" if is_python else f"!({written})")
    elif _is_a_result(node, holder) and node.kind not in ("none", *FUNCTIONS, "yield"):
        is_text = node.kind == "string" and len(written) > 2
        yield 7, becoming('""' if is_text else "None" if is_python else "undefined")


def _with_operator(node: Node, operator: str) -> Mutant:
    source, (start, end) = node.source, node.operator_span
    text = source.get_text(node.start, start) + operator + source.get_text(end, node.end)
    return Mutant(source.get_line_number(start), node.start, node.end, text)


def _is_on_text(node: Node) -> bool:
    """Arithmetic on a string only raises an error, which any test would catch."""
    return node.operator in _SWAPS[3] and any(side.kind in ("string", "template") for side in node.children)


def _is_condition(node: Node, parent: Node) -> bool:
    """Return whether `node` is the whole condition of a branch, inside any parentheses."""
    condition = parent if parent.kind == "parenthesized" else node
    branch = condition.parent or condition
    is_branch = branch.kind in ("if", "elif", "ternary")
    return is_branch and condition.role == "condition" and node.kind != "parenthesized"


def _is_a_result(node: Node, holder: Node) -> bool:
    """Whether it is returned or stored, or is a call that is made for its effect."""
    if holder.kind == "expression_statement":
        return (
            unwrap(node).kind == "call"
            and not get_callee(unwrap(node)).startswith("super")
            and not _takes_a_function(node)
        )
    pair = get_assignment(holder)
    is_stored = (
        pair is not None and pair[1] == node and get_callee(node) not in ("require", "TypeVar", "logging.getLogger")
    )
    return (holder.kind == "return" or is_stored) and not _takes_a_function(node)


def _takes_a_function(node: Node) -> bool:
    return any(one.kind in FUNCTIONS and "\n" in one.text for one in get_arguments(unwrap(node)))
