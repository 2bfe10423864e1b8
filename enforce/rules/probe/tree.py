"""The syntax tree that every rule of the probe reads, whatever the language.

`python_tree.py` and `javascript_tree.py` build it. A construct that both languages have gets one kind and one set of
roles, listed here. Any other keeps the name that its parser gives it. Comments and punctuation have no nodes.

| Kind | Roles of its children |
|---|---|
| `function`, `lambda` | `name`, `parameters`, `body` |
| `call` | `function`, `arguments` |
| `member`, `subscript` | `object`, and `property` or `index` |
| `declaration` (binds in its own scope), `assignment`, `augmented_assignment` | `target`, `value` |
| `if`, `elif`, `ternary` | `condition`, `consequence`, `alternative`; each `elif` and `else` is a child of the `if` |
| `loop` | `left`, `right`, `condition`, `body` |
| `switch`, `case` | `value`, `body` |
| `pair` | `key`, `value` |
| `binary` | `left`, `right` |
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from functools import wraps
from typing import Any, Concatenate, NamedTuple, cast

FUNCTIONS = frozenset({"function", "lambda"})
_WRAPPERS = frozenset({"parenthesized", "wrapper", "expression_statement"})


class Source:
    """A file's content in UTF-8. Only a line feed ends a line, as in git."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._line_starts = [0, *(match.end() for match in re.finditer(b"\n", content))]

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def get_text(self, start: int, end: int) -> str:
        return self.content[start:end].decode(errors="replace")


class Node:
    """The bytes of `source` from `start` up to `end`. No method recurses, so a tree may have any depth."""

    __slots__ = (
        "_by_role",
        "cache",
        "children",
        "end",
        "kind",
        "operator_span",
        "parent",
        "role",
        "source",
        "start",
        "string_value",
    )

    def __init__(self, kind: str, source: Source, start: int, end: int) -> None:
        self.kind, self.source, self.start, self.end = kind, source, start, end
        self.parent: Node | None = None
        self.role = ""
        self.children: list[Node] = []
        # The start and end offsets of a `binary` node's operator.
        self.operator_span = (start, start)
        # The value of a `string` or `template` node that interpolates nothing.
        self.string_value: str | None = None
        self.cache: dict[Hashable, Any] = {}
        self._by_role: dict[str, Node] = {}

    def add_child(self, child: Node, role: str = "") -> None:
        """Children must be added in source order."""
        child.parent, child.role = self, role
        self.children.append(child)
        if role:
            self._by_role.setdefault(role, child)

    @property
    def text(self) -> str:
        return self.source.get_text(self.start, self.end)

    @property
    def line(self) -> int:
        return self.source.get_line_number(self.start)

    @property
    def last_line(self) -> int:
        return self.source.get_line_number(max(self.start, self.end - 1))

    @property
    def operator(self) -> str:
        """Such as `==` or `not in`. It is empty unless the kind is `binary`."""
        if self.kind != "binary":
            return ""
        words = self.source.get_text(*self.operator_span).split()
        # A comment or a backslash may stand between the two words of an operator.
        return f"{words[0]} {words[-1]}" if len(words) > 1 else "".join(words)

    def get_child(self, *roles: str) -> Node | None:
        """Return the child that has the first of `roles` which any child has."""
        for role in roles:
            if role in self._by_role:
                return self._by_role[role]
        return None

    def get_child_text(self, *roles: str) -> str:
        child = self.get_child(*roles)
        return child.text if child else ""

    def find_first_line(self, sorted_lines: Sequence[int]) -> int | None:
        """Return the first of `sorted_lines` that this node spans."""
        index = bisect_left(sorted_lines, self.line)
        if index < len(sorted_lines) and sorted_lines[index] <= self.last_line:
            return sorted_lines[index]
        return None


class SyntaxTree(NamedTuple):
    root: Node
    # The lines of the statements that the parser could not read in full.
    unparsed_lines: frozenset[int] = frozenset()


def cache_on_node[**P, R](function: Callable[Concatenate[Node, P], R]) -> Callable[Concatenate[Node, P], R]:
    """Like `functools.cache`, but the result is freed with the node that is the first argument."""

    @wraps(function)
    def get_cached(node: Node, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (function, args, *kwargs.items())
        if key not in node.cache:
            node.cache[key] = function(node, *args, **kwargs)
        return cast("R", node.cache[key])

    return get_cached


def unwrap(node: Node) -> Node:
    """Return the expression inside any parentheses, `await` and type assertions."""
    while node.kind in _WRAPPERS and node.children:
        node = node.children[0]
    return node


def walk(node: Node, stop_at: Collection[str] = ()) -> Iterator[Node]:
    """Yield `node` and its descendants in source order, without entering a descendant whose kind is in `stop_at`."""
    stack = [node]
    while stack:
        current = stack.pop()
        yield current
        if current is node or current.kind not in stop_at:
            stack += reversed(current.children)


def walk_lines(node: Node, sorted_lines: Sequence[int], prune: Callable[[Node], bool] | None = None) -> Iterator[Node]:
    """Yield the nodes that span one of `sorted_lines`, in source order, without the subtrees that `prune` accepts."""
    stack = [node]
    while stack:
        current = stack.pop()
        if current.find_first_line(sorted_lines) and not (prune and prune(current)):
            yield current
            stack += reversed(current.children)


def iter_ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def find_ancestor(node: Node, kinds: Collection[str]) -> Node | None:
    return next((ancestor for ancestor in iter_ancestors(node) if ancestor.kind in kinds), None)


def get_function_name(function: Node) -> str:
    """Return its own name, or that of the variable or the property that holds it."""
    name = function.get_child_text("name")
    if not name and function.parent:
        name = function.parent.get_child_text("name", "target", "left", "key")
    return name.rpartition(".")[2]


@cache_on_node
def get_parameter_names(function: Node) -> list[str]:
    parameters = function.get_child("parameters")
    if parameters is None:
        return []
    names = []
    for parameter in [parameters] if parameters.kind == "identifier" else parameters.children:
        name = next(
            (node for node in walk(parameter) if node.kind.endswith(("identifier", "identifier_pattern"))), None
        )
        if name and name.text not in ("self", "cls"):
            names.append(name.text)
    return names


def get_callee(call: Node) -> str:
    """Return the text of the function that is called, or an empty string if `call` is no call."""
    return call.get_child_text("function")


def get_arguments(call: Node) -> list[Node]:
    """Return the value of each positional and keyword argument."""
    arguments = call.get_child("arguments")
    if arguments is None:
        return []
    return [child.children[-1] if child.kind == "keyword_argument" else child for child in arguments.children]


def get_assignment(node: Node) -> tuple[Node, Node] | None:
    """Return the target and the value, if `node` is a declaration or a plain assignment."""
    if node.kind not in ("declaration", "assignment"):
        return None
    target, value = node.get_child("target"), node.get_child("value")
    return (target, value) if target and value else None


def split_operands(node: Node, operators: Collection[str]) -> list[Node]:
    """Return the operands of a chain such as `a or b or c`, unwrapped. Any other node is its own only operand."""
    operands, stack = [], [node]
    while stack:
        current = unwrap(stack.pop())
        if current.operator in operators:
            stack += reversed(current.children)
        else:
            operands.append(current)
    return operands
