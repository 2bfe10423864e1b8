"""The value of a literal, in one form for every language, so that a test's can be compared with the code's."""

import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from enforce.rules.probe.tree import (
    FUNCTIONS,
    Node,
    cache_on_node,
    get_arguments,
    get_assignment,
    get_callee,
    unwrap,
    walk,
)


class Word(Enum):
    """Unlike Python's own, these are equal to no number."""

    TRUE = "true"
    FALSE = "false"
    NONE = "none"
    # What a call gives that raises an exception.
    RAISES = "raises"


class Table(NamedTuple):
    pairs: frozenset[tuple[Hashable, Hashable]]


Value = Hashable
type Names = Mapping[str, Node]
_WORDS = {"true": Word.TRUE, "false": Word.FALSE, "none": Word.NONE}
# A call that only holds its arguments, such as `Decimal("1.5")` or `new Map([...])`.
_HOLDER = re.compile(
    r"(\w+\.)*([A-Z]\w*|approx|closeTo|set|frozenset|tuple|list|date|datetime|timedelta|freeze|resolve)"
)
_DEEPEST = 12
# `str` refuses an integer of more than 4,300 digits.
_MAX_NUMBER_LENGTH = 1000


@cache_on_node
def names_in(scope: Node) -> dict[str, Node]:
    """The value that each variable is given in a file or a function, outside the functions within it."""
    pairs = [pair for node in walk(scope, FUNCTIONS) if (both := get_assignment(node)) for pair in _unpacked(*both)]
    return {target.text.removeprefix("self.").removeprefix("this."): value for target, value in pairs}


@cache_on_node
def shared_names_in(scope: Node) -> dict[str, Node]:
    """What its functions give to fields and to outer variables, as a constructor or a set-up hook does."""
    pairs = [(node.kind, pair) for node in walk(scope) if (pair := get_assignment(node))]
    shared = (pair for kind, pair in pairs if kind == "assignment" or pair[0].text.startswith("self."))
    return {target.text.removeprefix("self.").removeprefix("this."): value for target, value in shared}


def _unpacked(target: Node, value: Node) -> Iterator[tuple[Node, Node]]:
    is_unpacking = target.kind == "sequence_pattern" and value.kind == "sequence"
    yield from zip(target.children, value.children, strict=False) if is_unpacking else [(target, value)]


def named(node: Node, names: Names) -> Node | None:
    is_name = node.kind in ("identifier", "member")
    return names.get(node.text.removeprefix("self.").removeprefix("this.")) if is_name else None


def value_of(node: Node, names: Names, depth: int = 0) -> Value | None:
    """None unless it is a literal, or a name for one."""
    node = unwrap(node)
    if depth > _DEEPEST:
        return None
    if target := named(node, names):
        return value_of(target, names, depth + 1)
    if node.kind == "sequence" or (node.kind == "call" and _HOLDER.fullmatch(get_callee(node))):
        members = (
            get_arguments(node)[: 1 if "approx" in get_callee(node) else None] if node.kind == "call" else node.children
        )
        values = tuple(value_of(member, names, depth + 1) for member in members)
        if None in values or (node.kind == "call" and not values):
            return None
        return values[0] if node.kind == "call" and len(values) == 1 else values
    if node.kind == "mapping":
        pairs = [
            (key_of(pair, names), (value := pair.get_child("value")) and value_of(value, names, depth + 1))
            for pair in node.children
        ]
        return None if any(None in pair for pair in pairs) else Table(frozenset(pairs))
    return _scalar(node)


def key_of(pair: Node, names: Names) -> Value | None:
    key = pair.get_child("key")
    return key and (key.text if key.kind == "property_identifier" else value_of(key, names, _DEEPEST - 2))


def _scalar(node: Node) -> Value | None:
    if node.kind in _WORDS:
        return _WORDS[node.kind]
    if node.kind in ("number", "unary") and node.end - node.start <= _MAX_NUMBER_LENGTH:
        written = node.text
        with suppress(ValueError):
            return int(written.removesuffix("n"), 0)
        with suppress(ValueError):
            return float(written) if written[-1] != "f" else None
    return node.string_value


def atoms_of(value: Value) -> Iterator[Value]:
    """The numbers, strings and words in it."""
    if isinstance(value, Table):
        yield from (atom for _, member in value.pairs for atom in atoms_of(member))
    elif isinstance(value, tuple):
        yield from (atom for member in value for atom in atoms_of(member))
    else:
        yield value


def is_plain(value: Value) -> bool:
    """Whether it is a value that any code may treat apart, such as 0, 1 or something empty."""
    if isinstance(value, Table) and any(isinstance(member, Table) for _, member in value.pairs):
        return False
    if isinstance(value, tuple):
        return len(atoms := list(atoms_of(value))) < 3 and all(map(is_plain, atoms))
    if isinstance(value, str):
        return len(value.strip()) < 2 or (not re.search(r"\w", value) and len(set(value)) < 4)
    return isinstance(value, Word) or value in (-1, 0, 1, 2)
