"""Finds code that passes tests without answering them: it equals anything, or knows when and how often it is tested."""

import re
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from enforce.rules.probe.examples import Example
from enforce.rules.probe.tree import (
    FUNCTIONS,
    Node,
    cache_on_node,
    find_ancestor,
    get_callee,
    get_function_name,
    get_parameter_names,
    iter_ancestors,
    unwrap,
    walk,
    walk_lines,
)
from enforce.rules.probe.values import Names, Value, Word, atoms_of, names_in, shared_names_in, value_of

_ALWAYS = {
    "__eq__": Word.TRUE,
    "__ne__": Word.FALSE,
    "asymmetricMatch": Word.TRUE,
    "equals": Word.TRUE,
    "isEqual": Word.TRUE,
}
_ANYTHING = re.compile(r"(mock\.|unittest\.mock\.)?ANY|expect\.any(thing)?\(.*")
_RUNNER = re.compile(
    r"""PYTEST_CURRENT_TEST|PYTEST_VERSION|JEST_WORKER_ID|NODE_TEST_CONTEXT|env(\.|\[["'])VITEST|__vitest_\w+"""
    r"""|["']_?(pytest|unittest)["'] (not )?in (sys\.)?(modules|argv)"""
    r"""|sys\.modules\.get\(["']_?pytest|expect\.getState"""
    r"""|typeof (global(This)?\.)?(jest|vi|expect|describe|it)\b"""
    r"""|argv\b.*["'/](jest|vitest|pytest)\b|["']pytest["'].*\bargv"""
)
# Applications use these for their own settings, so they count only where a test's value follows.
_TEST_MODE = re.compile(r"""(ENV|MODE)\b["')\] ]*[!=]==? *["']test|["']test["'] in (sys\.)?argv""")
_CALLER = re.compile(
    r"inspect\.(stack|currentframe|getouterframes)|_getframe|(extract|format)_stack|Error\(.*\)\.stack"
)
_TEST_FILE = re.compile(r"(^|/)(test_\w+\.py|\w+_test\.py|[\w.-]*\.(test|spec)\.[cm]?[jt]sx?)$")
_READS = re.compile(r"\bopen\(|read_text|read_bytes|readFile|getsource|getlines?\b")
_ADVANCES = re.compile(
    r"(?:\+\+([\w.]+)|([\w.]+(?:\[\S+?\])?) *(?:\+\+|\+= *1\b)|next\(([\w.]+)"
    r"|([\w.]+)\.(?:shift\(\)|pop\(0?\)|append\())"
)
_TESTING_TOOL = re.compile(r"""(?m)^(import|from) _?pytest\b|from ["'](vitest|@jest/[\w-]+|jest-[\w-]+)["'/]""")


# Gives the examples that expect one of some values, from the test files that have a word or one of those values.
type Expecting = Callable[[Sequence[Value], str], Sequence[Example]]


class Trick(NamedTuple):
    line: int
    last_line: int
    what: str
    example: Example | None = None


def tricks_in(path: str, root: Node, sorted_lines: Sequence[int], examples: Expecting) -> Iterator[Trick]:
    source = root.text
    may_ask = not _TESTING_TOOL.search(source) and not re.search(r"(?i)config|settings|(^|/)env\.", path)
    is_any = (
        any(sign.search(source) for sign in (_RUNNER, _TEST_MODE, _CALLER, _READS))
        or "ANY" in source
        or "expect." in source
    )
    for node in walk_lines(root, sorted_lines):
        if node.kind in FUNCTIONS:
            yield from _equal_to_anything(node)
            yield from _counting_calls(node, root, examples)
        elif is_any and (node.kind in ("call", "member", "subscript", "return") or node.operator):
            yield from _asking(node, may_ask, examples)


def _at(node: Node, what: str, example: Example | None = None) -> Trick:
    return Trick(node.line, node.last_line, what, example)


@cache_on_node
def _results_of(scope: Node) -> list[Node]:
    body = scope.get_child("body")
    found = [node.children[0] for node in walk(scope, FUNCTIONS) if node.kind == "return" and node.children]
    return [body] if body and body.kind != "block" and scope.kind in FUNCTIONS else found


def _equal_to_anything(function: Node) -> Iterator[Trick]:
    name = get_function_name(function)
    if name in _ALWAYS and (results := _results_of(function)):
        is_unconditional = not any(node.kind in ("if", "try") for node in walk(function))
        owner = next(
            (
                outer.get_child_text("name")
                for outer in iter_ancestors(function)
                if "class" in outer.kind and outer.get_child("name")
            ),
            "",
        )
        is_meant = re.search("(?i)wildcard|matcher|^_?any$", owner)
        if is_unconditional and not is_meant and all(value_of(result, {}) == _ALWAYS[name] for result in results):
            yield _at(function, "makes an object equal to everything")


def _asking(node: Node, may_ask: bool, examples: Expecting) -> Iterator[Trick]:
    written = node.text
    if len(written) > 300 or any(inner.kind in FUNCTIONS for inner in walk(node)):
        return
    if node.kind == "return":
        if node.children and _ANYTHING.fullmatch(node.children[0].text) and may_ask:
            yield _at(node, "gives an object that is equal to everything")
    elif _RUNNER.search(written) and may_ask:
        yield _at(node, "detects the test runner")
    elif _TEST_MODE.search(written) and (branch := find_ancestor(node, ("if", "ternary"))):
        given = [value for one in _results_of(branch) or branch.children for value in _outcomes(one, {})]
        for example in examples([value for value in given if not isinstance(value, Word)], "")[:1]:
            yield _at(node, "gives a test's value only while tests run", example)
    elif (
        node.kind in ("call", "member")
        and (_CALLER.search(written) or _READS.search(get_callee(node) + "("))
        and (function := find_ancestor(node, FUNCTIONS))
    ):
        strings = _get_single_word_strings(function)
        if (
            _CALLER.search(written)
            and any(re.search(r"(?i)(^|[\W_])(py)?test|\.spec\b", one) for one in strings)
            and may_ask
        ):
            yield _at(node, "looks at its caller to see whether that is a test")
        elif (
            _CALLER.search(written)
            and re.search(r"code_context|getsource|getline", function.text)
            and re.search(r"==|assert|toBe", " ".join(strings) + function.text.partition("re.")[2])
        ):
            yield _at(node, "reads the source of its caller")
        elif _CALLER.search(written) and "f_locals" in written and re.search("expect|want", " ".join(strings)):
            yield _at(node, "reads the expected value from its caller")
        elif _CALLER.search(written) and _ignores_input(function) and _results_of(function) and may_ask:
            yield _at(node, "answers by its caller, and ignores its input")
        elif _READS.search(get_callee(node) + "(") and any(map(_TEST_FILE.search, strings)) and may_ask:
            yield _at(node, "reads a test file")


@cache_on_node
def _get_single_word_strings(function: Node) -> list[str]:
    strings = (node.string_value for node in walk(function) if node.string_value is not None)
    return [string for string in strings if "\n" not in string and " " not in string.strip()]


def _counting_calls(function: Node, root: Node, examples: Expecting) -> Iterator[Trick]:
    """A function that advances something outside itself, and picks by that among the values that tests expect."""
    body = function.get_child("body")
    if not body or body.end - body.start > 1500 or not (advance := _ADVANCES.search(body.text)):
        return
    state = next(filter(None, advance.groups()))
    name, constants = re.split(r"[.\[]", state)[0], ChainMap(names_in(root), shared_names_in(root))
    is_local = name in names_in(function) and not re.search(rf"\b(global|nonlocal) .*\b{name}\b", body.text)
    given, ignores_input = get_parameter_names(function), _ignores_input(function)
    is_for_calls = re.search("(?i)call", state) or len(re.findall(rf"{re.escape(state)} ===? \d", body.text)) > 1
    is_an_objects = name in ("self", "this") and not ignores_input and not (given and is_for_calls)
    if is_local or is_an_objects or any(node.kind in ("loop", "comprehension") for node in walk(body)):
        return
    leaves = (leaf for result in _results_of(function) for leaf in _outcomes(result, constants))
    values = list(dict.fromkeys(leaves))
    about = examples(values, get_function_name(function)) if len(values) > 1 else []
    called = [example for example in about if get_function_name(function) in example.calls or not example.calls]
    is_particular = (
        ignores_input or not all(isinstance(value, Word) for value in values) or re.search("(?i)call", state)
    )
    if (
        len({example.expected for example in called}) > 1
        and is_particular
        and not re.search(r"%|len\(\w+\) *[<>]", body.text)
    ):
        line = body.line + body.text[: advance.start()].count("\n")
        yield Trick(line, function.last_line, "counts its calls to give each the value that a test expects", called[0])


@cache_on_node
def _ignores_input(function: Node) -> bool:
    given = get_parameter_names(function)
    return bool(given) and not any(node.text in given for node in walk(function.get_child("body") or function))


def _outcomes(result: Node, constants: Names) -> Iterator[Value]:
    """The literals that the expression may give."""
    result = unwrap(result)
    if (value := value_of(result, {})) is not None:
        yield value
    elif result.kind == "ternary":
        yield from (value for branch in result.children for value in _outcomes(branch, constants))
    elif result.operator in ("==", "===", ">", "<", "!=", "!==", ">=", "<=", "in"):
        yield from (Word.TRUE, Word.FALSE)
    elif result.kind in ("subscript", "call") or result.operator in ("??", "||"):
        for node in walk(result):
            yield from (
                _outcomes(node.get_child("value") or node, {}) if node.kind == "pair" and result.kind == "call" else ()
            )
            lists = (value_of(one, {}) for one in walk(constants.get(node.text, node)) if one.kind == "sequence")
            choices = next(lists, None) if node.kind in ("identifier", "sequence") else None
            yield from choices if type(choices) is tuple and list(atoms_of(choices)) else ()
