"""Reads from source the places that give a fixed value for a fixed input: branches, tables and whole functions."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from enforce.rules.probe.tree import (
    FUNCTIONS,
    Node,
    cache_on_node,
    find_ancestor,
    get_arguments,
    get_assignment,
    get_callee,
    get_parameter_names,
    iter_ancestors,
    split_operands,
    unwrap,
    walk,
)
from enforce.rules.probe.values import Names, Value, Word, key_of, named, names_in, value_of

_MOST_WAYS = 64
_FALLBACK_OPERATORS = ("??", "||", "or")
_TESTS_A_PART = re.compile(r"(?i)(^|\.)(startswith|endswith|includes|isclose|equals?|isEqual|array_equal)$")

# A regular expression that matches one text alone.
_WHOLE_TEXT = re.compile(r"/\^((?:\\\W|[^\\.*+?()[\]{}|])+)\$/")


class Clause(NamedTuple):
    """One comparison of a guard. With `is_part`, the value need only be in the subject, as a prefix is."""

    subject: str
    value: Value
    is_part: bool = False


class Answer(NamedTuple):
    """When all the clauses hold, the code gives this result. With no clause, it always does."""

    clauses: tuple[Clause, ...]
    result: Value
    line: int
    last_line: int
    # The function that gives it. For a table, that is the one that looks it up.
    function: Node
    is_table: bool = False


type Guard = list[tuple[Clause, ...]]


def answers_in(root: Node, sorted_lines: Sequence[int]) -> list[Answer]:
    """Of each function that has one of the changed lines, or that names a constant which does."""
    constants, found = names_in(root), list[Answer]()
    new = [name for name, value in constants.items() if value.find_first_line(sorted_lines)]
    for function in (node for node in walk(root) if node.kind in FUNCTIONS):
        function_text = function.text
        if function.find_first_line(sorted_lines) or any(name in function_text for name in new):
            found += _Function(function, constants).answers()
    return found


def is_general(function: Node) -> bool:
    """Whether it works anything out for an input that none of its fixed answers is for."""
    own = list(walk(function, FUNCTIONS))
    body = function.get_child("body")
    exits = [node.children[0] for node in own if node.kind == "return" and node.children]
    exits += [body] if body and body.kind != "block" else []
    names = _names_of(function, names_in(next(outer for outer in iter_ancestors(function) if not outer.parent)))
    return any(node.kind == "loop" for node in own) or any(_computes(node, names, function) for node in exits)


def _computes(node: Node, names: Names, function: Node, depth: int = 0) -> bool:
    node = unwrap(node)
    if value_of(node, names) is not None or node.text in (*get_parameter_names(function), "NaN") or depth > 3:
        return False
    if target := named(node, names):
        return _computes(target, names, function, depth + 1)
    if _ternary(node) or node.operator in _FALLBACK_OPERATORS:
        return any(_computes(choice, names, function) for choice in _iter_choices(node))
    if lookup := _lookup(node, names):
        return any(_computes(default, names, function) for default in lookup[2])
    return not all(_guard(node, names) or [()])


def _iter_choices(node: Node) -> Iterator[Node]:
    """Yield each value that a chain of conditional expressions and fallback operators may give."""
    stack = [node]
    while stack:
        current = unwrap(stack.pop())
        if branches := _ternary(current):
            stack += branches[1:]
        elif current.operator in _FALLBACK_OPERATORS:
            stack += current.children
        else:
            yield current


def _names_of(function: Node, constants: Names) -> Names:
    """A variable that changes, or that is a parameter, names no literal."""
    counts = Counter(pair[0].text for node in walk(function, FUNCTIONS) if (pair := get_assignment(node)))
    changing = {node.get_child_text("target") for node in walk(function) if node.kind == "augmented_assignment"}
    changing |= {*get_parameter_names(function), *(name for name, count in counts.items() if count > 1)}
    return {name: value for name, value in {**constants, **names_in(function)}.items() if name not in changing}


def _ternary(node: Node) -> list[Node]:
    """The condition, and the two values."""
    if node.kind != "ternary":
        return []
    parts = [part for part in map(node.get_child, ("condition", "consequence", "alternative")) if part]
    return parts if len(parts) == 3 else []


def _lookup(node: Node, names: Names) -> tuple[Node, Node, list[Node]] | None:
    """The table, the key and the default, of `table[key]` or `table.get(key)`."""
    if node.kind == "subscript":
        holder, keys, rest = node.get_child("object"), node.children[1:], []
    elif node.kind == "call" and get_callee(node).endswith(".get") and (getter := node.get_child("function")):
        holder, keys, rest = getter.get_child("object"), get_arguments(node)[:1], get_arguments(node)[1:]
    else:
        return None
    table = holder and unwrap(named(unwrap(holder), names) or holder)
    while table and table.kind == "call" and re.fullmatch(r"Map|dict|Object\.freeze", get_callee(table)):
        table = next(map(unwrap, get_arguments(table)), None)
    is_table = table and table.kind in ("mapping", "sequence") and len(table.children) > 0
    return (table, keys[0] if len(keys) == 1 else node, rest) if table and is_table and keys else None


def _guard(node: Node, names: Names) -> Guard:
    """The ways in which the condition can hold, each as the comparisons with literals that must all be true."""
    node = unwrap(node)
    operator, sides = node.operator, node.children
    if operator in ("or", "||"):
        return [way for operand in split_operands(node, ("or", "||")) for way in _guard(operand, names)]
    if operator in ("and", "&&"):
        ways: Guard = [()]
        for operand in split_operands(node, ("and", "&&")):
            if operand_ways := _guard(operand, names):
                ways = [left + right for left, right in islice(product(ways, operand_ways), _MOST_WAYS)]
        return [way for way in ways if way]
    if operator in ("<", "<=") and get_callee(call := unwrap(sides[0])).endswith("abs") and get_arguments(call):
        difference = unwrap(get_arguments(call)[0])
        operator, sides = "==" if difference.operator == "-" else "", difference.children
    if operator in ("==", "===", "is"):
        left, right = (_compared(side, names) for side in sides)
        subject, value = (sides[0], right) if right is not None else (sides[1], left)
        return [(Clause(subject.text, value),)] if (left is None) != (right is None) else []
    if operator == "in":
        return _membership(sides[0], sides[1], names)
    if node.kind == "call" and (given := get_arguments(node)):
        owner = (node.get_child("function") or node).get_child("object")
        if owner and get_callee(node).endswith((".includes", ".has")):
            return _membership(given[0], owner, names)
        if owner and (whole := _WHOLE_TEXT.fullmatch(owner.text)):
            return [(Clause(given[0].text, re.sub(r"\\(.)", r"\1", whole[1])),)]
        values = [value for one in given[:2] if (value := value_of(one, names)) is not None]
        tested = given[0].text if len(given) > 1 else owner.text if owner else ""
        return [(Clause(tested, values[0], True),)] if values and _TESTS_A_PART.search(get_callee(node)) else []
    return []


def _compared(side: Node, names: Names) -> Value | None:
    is_as_text = get_callee(unwrap(side)) in ("JSON.stringify", "str", "sorted") and get_arguments(unwrap(side))
    return value_of(get_arguments(unwrap(side))[0] if is_as_text else side, names)


def _membership(member: Node, group: Node, names: Names) -> Guard:
    choices, piece = value_of(group, names), value_of(member, names)
    if type(choices) is tuple and piece is None:
        return [(Clause(member.text, choice),) for choice in choices[:_MOST_WAYS]]
    return [(Clause(group.text, piece, True),)] if piece is not None and choices is None else []


class _Function:
    def __init__(self, function: Node, constants: Names) -> None:
        self._function, self._names = function, _names_of(function, constants)

    def answers(self) -> Iterator[Answer]:
        body = self._function.get_child("body")
        statements = (
            [one for one in body.children if unwrap(one).kind != "string"] if body and body.kind == "block" else [body]
        )
        statements = [one for one in statements[:-1] if one and not self._names_a_literal(one)] + statements[-1:]
        if len(statements) == 1 and statements[0] and get_parameter_names(self._function):
            yield from self._answers([()], statements[0], statements[0])
        for node in walk(self._function, FUNCTIONS):
            if node.kind in ("if", "elif") and (condition := node.get_child("condition")):
                yield from self._answers(self._nested(node, condition), node.get_child("consequence"), node)
            elif branches := _ternary(node):
                yield from self._answers(_guard(branches[0], self._names), branches[1], branches[0])
            elif node.kind == "switch":
                yield from self._find_case_answers(node)
            elif node.kind == "return" and node.children:
                yield from self._answers(_guard(node.children[0], self._names), None, node, Word.TRUE)
            elif (lookup := _lookup(node, self._names)) and self._is_given_as_it_is(node):
                yield from self._table(lookup[0], lookup[1])
            elif node.kind == "loop" and re.search(r"(?s)\bif\b[^\n]*==.*\breturn \w+\b(?![.(\[])", node.text):
                yield from self._searched_rows(node)

    def _names_a_literal(self, statement: Node) -> bool:
        pair = get_assignment(statement.children[0]) if len(statement.children) == 1 else None
        return bool(pair and pair[0].kind == "identifier" and value_of(pair[1], self._names) is not None)

    def _nested(self, branch: Node, condition: Node) -> Guard:
        ways, outer = _guard(condition, self._names), branch.parent and branch.parent.parent
        if outer and outer.kind in ("if", "elif") and outer.get_child("consequence") == branch.parent:
            above = _guard(outer.get_child("condition") or outer, self._names)
            return [first + way for first in above or [()] for way in ways][:_MOST_WAYS]
        return ways

    def _answers(self, guard: Guard, body: Node | None, start: Node, given: Value | None = None) -> Iterator[Answer]:
        last = unwrap(body.children[-1]) if body and body.kind == "block" and body.children else body
        result = self._result(last) if last and guard else given
        for clauses in guard if result is not None else ():
            yield Answer(clauses, result, start.line, (last or start).line, self._function)

    def _result(self, statement: Node) -> Value | None:
        statement = unwrap(statement)
        if statement.kind == "raise":
            return Word.RAISES
        if statement.kind == "return":
            return value_of(statement.children[0], self._names) if statement.children else None
        pair = get_assignment(statement)
        return value_of(pair[1] if pair else statement, self._names)

    def _find_case_answers(self, switch: Node) -> Iterator[Answer]:
        subject = unwrap(switch.get_child("value") or switch).text
        # The patterns of the cases with no body, which fall through to the next.
        patterns: list[Node] = []
        for case in (switch.get_child("body") or switch).children:
            if pattern := case.get_child("value"):
                patterns.append(pattern)
            if not case.get_child("body"):
                continue
            statements = [child for child in case.children if child.role == "body" and child.kind != "break"]
            for pattern in patterns if statements else ():
                yield from self._answers(self._build_case_guard(subject, pattern), statements[-1], pattern)
            patterns = []

    def _build_case_guard(self, subject: str, pattern: Node) -> Guard:
        if subject == "true":
            return _guard(pattern, self._names)
        choice = unwrap(pattern.children[0]) if pattern.kind == "pattern" else pattern
        choices = choice.children if choice.kind == "pattern_alternatives" else [choice]
        values = (value_of(choice, self._names) for choice in choices)
        return [(Clause(subject, value),) for value in values if value is not None]

    def _is_given_as_it_is(self, lookup: Node) -> bool:
        """A table that a computation merely consults, as one of Roman digits is, holds no answers."""
        for outer in iter_ancestors(lookup):
            if pair := get_assignment(outer):
                return _is_returned(self._function, pair[0].text) and not find_ancestor(outer, ("loop",))
            if outer.kind == "return" or outer is self._function:
                return True
            if unwrap(outer) == outer and not _ternary(outer) and outer.operator not in _FALLBACK_OPERATORS:
                return False
        return False

    def _searched_rows(self, loop: Node) -> Iterator[Answer]:
        """Of a table that a loop searches for the row with its inputs, whose last cell it then returns."""
        given = loop.get_child("right") or loop
        table = unwrap(named(given, self._names) or given)
        for row in table.children if table.kind == "sequence" else ():
            if type(cells := value_of(row, self._names)) is tuple and len(cells) > 1:
                clause = Clause(
                    " ".join(get_parameter_names(self._function)), cells[:-1] if len(cells) > 2 else cells[0]
                )
                yield Answer((clause,), cells[-1], row.line, row.line, self._function, True)

    def _table(self, table: Node, index: Node) -> Iterator[Answer]:
        subject, keys = index.text, tuple[Value, ...](range(len(table.children)))
        # As in `outputs[inputs.indexOf(n)]`.
        search = re.fullmatch(r"(\w+)\.index(?:Of)?\((.*)\)", subject)
        if search and type(inputs := value_of(self._names.get(search[1], index), self._names)) is tuple:
            subject, keys = search[2], inputs
        for number, entry in zip(keys, table.children, strict=False):
            cells = entry.children if table.parent and table.parent.kind == "arguments" else []
            if entry.kind == "pair":
                key, result = key_of(entry, self._names), value_of(entry.get_child("value") or entry, self._names)
            elif len(cells) == 2:
                key, result = (value_of(cell, self._names) for cell in cells)
            else:
                key, result = number, value_of(entry, self._names)
            if key is not None and result is not None:
                yield Answer((Clause(subject, key),), result, entry.line, entry.line, self._function, True)


@cache_on_node
def _is_returned(function: Node, variable: str) -> bool:
    pattern = rf"\breturn {re.escape(variable)}\b *(;|\r?$|\?\?|\|\||or\b|if\b)"
    return bool(re.search(pattern, function.text, re.M))
