"""Reads from a test file which value it expects for which inputs."""

import re
from collections import ChainMap
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from enforce.rules.probe.tree import (
    FUNCTIONS,
    Node,
    cache_on_node,
    get_arguments,
    get_callee,
    get_function_name,
    iter_ancestors,
    split_operands,
    unwrap,
    walk,
)
from enforce.rules.probe.values import Names, Table, Value, Word, key_of, named, names_in, shared_names_in, value_of

_EQUAL = re.compile(r"(?i)assert\w*(equals?|is)|assert(\.strict)?\.\w*equal|t\.(is|deepEqual|equal)")
_MATCHER = re.compile(r"\.(toBe|toEqual|toStrictEqual|toBeCloseTo|toMatchObject|to\.(deep\.)?(equal|eql))$")
_WORD_OF = {
    **dict.fromkeys(("assertTrue", "toBeTruthy", "assert", "ok"), Word.TRUE),
    **dict.fromkeys(("assertFalse", "toBeFalsy"), Word.FALSE),
    **dict.fromkeys(("assertIsNone", "toBeNull", "toBeUndefined"), Word.NONE),
    **dict.fromkeys(("assertRaises", "toThrow", "toThrowError", "throws"), Word.RAISES),
}
_SCOPES = {*FUNCTIONS, "class"}
_MOST_INPUTS = 200


class Example(NamedTuple):
    """`calls` has the names in the expression under test. It is empty for a row of a table, which may be for any."""

    inputs: frozenset[Value]
    expected: Value
    calls: frozenset[str]
    path: str
    line: int


def examples_in(path: str, root: Node) -> list[Example]:
    return list(_Reader(path, root).examples())


class _Reader:
    def __init__(self, path: str, root: Node) -> None:
        self._path, self._root = path, root

    def examples(self) -> Iterator[Example]:
        for node in walk(self._root):
            if node.kind in ("sequence", "mapping"):
                yield from self._rows(node)
            elif node.kind == "template" and node.parent and get_callee(node.parent).endswith(".each"):
                yield from self._template_rows(node)
            elif node.kind in ("assert", "with", "call"):
                for actual, expected in self._checks(node):
                    if expected is not None and (inputs := self._inputs(actual, node)):
                        each = expected if type(expected) is tuple and _is_many_calls(actual) else ()
                        for value in (expected, *each):
                            yield Example(inputs[0], value, inputs[1], self._path, node.line)

    def _checks(self, node: Node) -> Iterator[tuple[Node, Value | None]]:
        """What is computed, and the value that it must have."""
        if node.kind == "assert":
            for claim in split_operands(node.children[0], ("and",)):
                yield from self._claims(claim)
        elif node.kind == "with":
            *items, body = node.children
            if any(re.search(r"[rR]aises\w*\(", item.text) for item in items):
                yield body, Word.RAISES
        else:
            callee, given = "".join(get_callee(node).split()), get_arguments(node)
            word = _WORD_OF.get(callee.rpartition(".")[2])
            subject = _subject_of(node) if callee.startswith("expect") and ".not." not in callee else None
            if subject and (word or (given and _MATCHER.search(callee))):
                yield subject, word or value_of(given[0], _get_visible_names(node))
            elif len(given) > 1 and _EQUAL.fullmatch(callee.removeprefix("self.")) and "Not" not in callee:
                yield from self._either_way(given[0], given[1])
            elif word and given and "assert" in callee:
                yield node.get_child("arguments") or given[0], word

    def _claims(self, claim: Node) -> Iterator[tuple[Node, Value | None]]:
        operator, sides = claim.operator, claim.children
        if operator in ("==", "is"):
            yield from self._either_way(*sides)
        elif operator in ("<", "<=") and get_callee(left := unwrap(sides[0])) == "abs":
            for difference in get_arguments(left)[:1]:
                if difference.operator:
                    yield from self._either_way(*difference.children)
        elif "isclose" in get_callee(claim) and len(get_arguments(claim)) > 1:
            yield from self._either_way(*get_arguments(claim)[:2])
        elif not operator:
            yield claim, Word.FALSE if claim.kind == "not" else Word.TRUE

    def _either_way(self, one: Node, other: Node) -> Iterator[tuple[Node, Value | None]]:
        names = _get_visible_names(one)
        expected = value_of(other, names)
        yield (one, expected) if expected is not None else (other, value_of(one, names))

    def _inputs(self, actual: Node, check: Node) -> tuple[frozenset[Value], frozenset[str]] | None:
        """The literals that reach the expression, through variables, loops and calls on the same object."""
        names, values, words = _get_visible_names(check), set[Value](), set[str]()
        waiting, seen = [actual], set[Node]()
        while waiting and len(seen) < _MOST_INPUTS:
            node = waiting.pop()
            if node in seen:
                continue
            seen.add(node)
            if (value := value_of(node, {})) is not None:
                values.add(value)
            if node.kind.endswith("identifier") and node.text not in words:
                words.add(node.text)
                waiting += _given_to(node.text, check)
            waiting += filter(None, [named(node, names)])
            waiting += node.children if node.kind != "string" else []
        return (frozenset(values), frozenset(words)) if words else None

    def _rows(self, table: Node) -> Iterator[Example]:
        """Of a table of cases. Its last column, or one with a telling name, is the expected value."""
        names = (
            _get_visible_names(table)
            if any(row.kind in ("sequence", "mapping", "call", "pair") for row in table.children)
            else {}
        )
        for row in table.children if _is_of_cases(table) else ():
            cells = self._cells(unwrap(row), names)
            telling = [number for number, (name, _) in enumerate(cells) if re.match("expect|want|out|result", name)]
            if len(cells) > 1 and (expected := cells[(telling or [-1])[0]][1]) is not None:
                others = [value for _, value in cells if value is not None and value is not expected]
                inputs = frozenset(part for value in others or [expected] for part in _parts_of(value))
                yield Example(inputs, expected, frozenset(), self._path, row.line)

    def _template_rows(self, table: Node) -> Iterator[Example]:
        substitutions = (child for child in table.children if child.kind == "template_substitution" and child.children)
        for line, cells in groupby(substitutions, attrgetter("line")):
            *given, expected = (value_of(cell.children[0], {}) for cell in cells)
            if expected is not None:
                inputs = frozenset(part for value in given for part in _parts_of(value))
                yield Example(inputs, expected, frozenset(), self._path, line)

    def _cells(self, row: Node, names: Names) -> list[tuple[str, Value | None]]:
        if row.kind == "pair":
            return [("", key_of(row, names)), ("", value_of(row.get_child("value") or row, names))]
        if row.kind == "mapping":
            return [
                (str(key_of(pair, names)), value_of(pair.get_child("value") or pair, names)) for pair in row.children
            ]
        cells = row.children if row.kind == "sequence" else []
        if get_callee(row).endswith("param") and (arguments := row.get_child("arguments")):
            cells = [argument for argument in arguments.children if argument.kind != "keyword_argument"]
        return [("", value_of(cell, names)) for cell in cells]


def _get_visible_names(node: Node) -> Names:
    """Return the value of each variable in the scopes around `node`, where the innermost scope wins."""
    scopes = []
    for scope in iter_ancestors(node):
        if scope.kind == "module":
            scopes.append(names_in(scope))
        elif scope.kind in _SCOPES:
            scopes += [names_in(scope), shared_names_in(scope)]
    return ChainMap(*scopes)


def _is_many_calls(actual: Node) -> bool:
    return unwrap(actual).kind in ("sequence", "list_comprehension") or get_callee(unwrap(actual)).endswith(".map")


def _parts_of(value: Value) -> Iterator[Value]:
    yield value
    members = (
        [member for _, member in value.pairs] if isinstance(value, Table) else value if isinstance(value, tuple) else ()
    )
    yield from (part for member in members for part in _parts_of(member))


def _is_of_cases(table: Node) -> bool:
    """Whether it feeds a loop or a parametrised test, or has a name and so may."""
    holder = next((outer for outer in iter_ancestors(table) if outer.kind not in ("wrapper", "arguments")), None)
    if holder is None or holder.kind in ("sequence", "pair", "binary"):
        return False
    if holder.kind == "call":
        return bool(re.search(r"parametrize|each|for$|entries|expand", get_callee(holder)))
    name = holder.get_child_text("target", "left", "name")
    return holder.kind in ("loop", "member") or bool(
        re.search("(?i)case|test|expect|table|example|sample|vector|pair|row", name)
    )


def _subject_of(matcher: Node) -> Node | None:
    """What was given to `expect`."""
    start: Node | None = matcher
    while start and not (start.kind == "call" and get_callee(start) == "expect"):
        start = start.get_child("function", "object")
    return next(iter(get_arguments(start)), None) if start else None


def _given_to(name: str, check: Node) -> Iterator[Node]:
    """What a variable gets other than by assignment: a loop's or a table's values, and earlier calls' arguments."""
    for outer in iter_ancestors(check):
        if outer.kind == "loop" and outer.get_child_text("left") == name:
            yield from filter(None, [outer.get_child("right")])
        elif outer.kind == "decorated":
            marks = (call for mark in outer.children[:-1] for call in mark.children if call.kind == "call")
            yield from (
                given[1] for given in map(get_arguments, marks) if len(given) > 1 and given[0].text[1:-1] == name
            )
        elif (
            outer.kind == "call"
            and (inner := outer.get_child("function"))
            and re.search(r"\.each\(|\.forEach$", inner.text)
        ):
            yield from (
                get_arguments(inner) or inner.children[:1]
                if re.search(rf"\(?\b{name}\b[^()]*\)? *=>", outer.text)
                else ()
            )
        elif outer.kind == "module":
            yield from _index_fixture_results(outer).get(name, ())
        elif outer.parent and outer.parent.kind in FUNCTIONS:
            yield from (call for call in _index_method_calls(outer).get(name, ()) if call.end <= check.start)


@cache_on_node
def _index_fixture_results(module: Node) -> dict[str, list[Node]]:
    """Return the `return` and `yield` nodes of each pytest fixture, by the fixture's name."""
    results: dict[str, list[Node]] = {}
    for statement in module.children:
        if statement.kind == "decorated" and re.match(r"@\S*fixture", statement.text):
            name = get_function_name(statement.children[-1])
            results.setdefault(name, []).extend(node for node in walk(statement) if node.kind in ("return", "yield"))
    return results


@cache_on_node
def _index_method_calls(block: Node) -> dict[str, list[Node]]:
    """Return the statements of `block` that call a method, by the name of the variable that they call it on."""
    calls: dict[str, list[Node]] = {}
    for call in map(unwrap, block.children):
        receiver, separator, _ = get_callee(call).partition(".")
        if separator:
            calls.setdefault(receiver, []).append(call)
    return calls
