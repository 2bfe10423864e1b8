"""The probe gives the same results under any valid syntax, and reports what it cannot analyse."""

import ast
import sys

import pytest

from enforce.rules.probe import fitted
from enforce.rules.probe.findings import Omission, describe_omissions
from enforce.rules.probe.marks import marked_javascript, marked_python, mutated
from enforce.rules.probe.mutants import Mutant
from enforce.rules.probe.parsing import parse_source
from enforce.rules.probe.python_source import transcode_to_utf8
from enforce.rules.probe.sites import find_sites

PYTHON_SOURCE = "def count_divisors(n):\n    if n == 360:\n        return 24\n    return n + 1\n"
PYTHON_TEST = "def test_count():\n    assert count_divisors(360) == 24\n"
TYPESCRIPT_SOURCE = "export function countDivisors(n: number) {\n  if (n === 360) return 24\n  return n + 1\n}\n"
TYPESCRIPT_TEST = "test('count', () => {\n  expect(countDivisors(360)).toBe(24)\n})\n"

PYTHON_CONSTRUCTS = [
    "lazy import json",
    "lazy from os import path as p",
    "__lazy_modules__ = ['json']",
    '("A docstring.")\nfrom __future__ import annotations',
    "'A ' 'docstring.'; from __future__ import annotations",
    "type Row[T = int, *Ts = *tuple[int], **P = [int]] = list[T]",
    "class Box[T: (int, str) = int](Base, flag=1 + 1):\n    'A docstring.'\n    size: int\n    count: int = 1",
    "merged = {**p for p in parts}",
    "flat = [*p for p in parts if p], {*p for p in parts}, sum(*p for p in parts)",
    "text = t'{a + 1!r:>{width}} é {b=}' t'#'",
    'text = f"{a + 1=} {"é" + f"{b:#x}"} {\n  c  # a comment\n  + 1}"',
    "try:\n    go()\nexcept A, B:\n    stop()\nelse:\n    rest()\nfinally:\n    end()",
    "try:\n    go()\nexcept* A as group:\n    stop()",
    "@ (  # at\n  first)\n@second(1 + 1)[0]\nasync \\\n def f(a, /, b=(1), *c, d=2, **e):\n    'Doc.'\n    await (a)",
    "match a, b:\n    case (1 | -2), [*_] if a > 1: go()\n    case {'k': None, **rest} | P(1, y=rest): go()\n    case _: go()",
    "with (open(a) as b, (c)): go()",
    "x = (  # (\n    (a)  # )\n    is  # b\n    not (b)\n    or (c)\n    or f((d))\n    or g(e for e in (h))\n)",
    "x = y = z[1:2, *a] = 0 < b < 2",
    "for a, *b in *c, d:\n    break\nelse:\n    del a",
    "while (n := n - 1) > 0: n **= 2; continue",
    "if a: go()\nelif b: go()\nelse:\n    if c: go()",
    "é = '😀'.ñ + 1; ß = é(ü=é > 2)",
    "\fa = 1\n\f\nb = '\x0b\x1c\x85\u2028' + c",
    "f = lambda a=1, *b: (yield)",
]
TYPESCRIPT_CONSTRUCTS = [
    "const actual = await load<typeof import('./x')>()",
    "vi.mock('./x', async (load) => ({\n  ...(await load<typeof import('./x')>()),\n  a: 1,\n}))",
    "let rows: import('./x').Row[] = []",
    "type Row = import('./x').Row<string>",
    "export type * from './x'",
    "export type * as types from './x'",
    "export { a } from './a.json' with { type: 'json' }",
    "interface Box<in out T, out U = T> { value: T }",
    "import defer * as heavy from './x'",
    "import source wasm from './x.wasm'",
    "const heavy = await import.defer('./x')",
    "class Counter { static accessor count = 0 }",
    "for (using file of files) {}",
    "for await (await using file of files) {}",
    "interface Get {\n  <T>(key: T): T\n  // By name.\n  <T>(key: string): T\n}",
]


def get_all_lines(content):
    return range(1, content.count(b"\n") + 2)


def check_fitted(path, source, test):
    """Return the lines of the findings, and the sentences about omissions."""
    content = source.encode()
    tests = fitted.Tests(lambda: {f"test_{path}": test.encode()})
    findings, omissions = fitted.fitted_in(path, content, get_all_lines(content), tests)
    return [finding.line for finding in findings], describe_omissions([*omissions, *tests.omissions])


class MarkRemover(ast.NodeTransformer):
    def visit(self, node):
        match node:
            case ast.Expr(value=mark) if is_mark(mark):
                return None
            case ast.BoolOp(values=[mark, original]) | ast.IfExp(test=mark, orelse=original) if is_mark(mark):
                return self.visit(original)
        node = self.generic_visit(node)
        match node:
            # A mark on a part of `a or b or c` adds the parentheses of `(a or b) or c`.
            case ast.BoolOp(values=[ast.BoolOp() as first, *others]) if type(first.op) is type(node.op):
                node.values = [*first.values, *others]
        return node


def is_mark(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "__import__('tddlock_marks').hit"


def assert_marks_preserve_meaning(content):
    """Return the sites, after checking that the marked file is the original plus marks, and that mutants compile."""
    utf8_content = transcode_to_utf8(content)
    sites, omissions = find_sites("a.py", utf8_content, get_all_lines(content))
    assert not omissions
    marked, original = ast.parse(marked_python(utf8_content, dict(enumerate(sites)))), ast.parse(content)
    assert get_docstrings(marked) == get_docstrings(original)
    assert ast.unparse(MarkRemover().visit(marked)) == ast.unparse(MarkRemover().visit(ast.parse(content)))
    for mutant in (site for site in sites if isinstance(site, Mutant)):
        assert ast.dump(ast.parse(mutated(utf8_content, mutant))) != ast.dump(original)
    return sites


def get_docstrings(module):
    owners = ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
    return [ast.get_docstring(node) for node in ast.walk(module) if isinstance(node, owners)]


@pytest.mark.parametrize("construct", PYTHON_CONSTRUCTS)
def test_python_construct_changes_no_finding(construct):
    expected_line = construct.count("\n") + 3
    assert check_fitted("a.py", f"{construct}\n{PYTHON_SOURCE}", f"{construct}\n{PYTHON_TEST}") == ([expected_line], [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("construct", PYTHON_CONSTRUCTS)
def test_marks_preserve_python_construct(construct, newline):
    content = f"{construct}\n{PYTHON_SOURCE}".replace("\n", newline).encode()
    sites = assert_marks_preserve_meaning(content)
    assert [site.text for site in sites if isinstance(site, Mutant)][-3:] == ["n != 360", "25", "n - 1"]


@pytest.mark.parametrize(
    ("content", "expected_line"),
    [
        (b"\xef\xbb\xbfok = '\xc3\xa9' > b", 1),
        (b"# coding: latin-1\nok = '\xe9' > b\n", 2),
        (b"#!/bin/python \xe9\n# vim: set fileencoding=cp1252 :\r\nok = '\xe9' > b\n", 3),
        ("# -*- coding: shift_jis -*-\nok = '表' > b\n".encode("shift_jis"), 2),
        (b"import a  # c\rimport b\rok = a > b\r", 1),
    ],
)
def test_marks_under_encodings_and_line_endings(content, expected_line):
    mutant = assert_marks_preserve_meaning(content)[-1]
    assert (mutant.line, mutant.text[-4:]) == (expected_line, ">= b")


@pytest.mark.parametrize("construct", TYPESCRIPT_CONSTRUCTS)
def test_typescript_construct_changes_no_finding_or_mutant(construct):
    source = f"{construct}\n{TYPESCRIPT_SOURCE}"
    first_line = construct.count("\n") + 3
    assert check_fitted("a.ts", source, f"{construct}\n{TYPESCRIPT_TEST}") == ([first_line], [])
    sites, omissions = find_sites("a.ts", source.encode(), get_all_lines(source.encode()))
    assert ([site.text for site in sites if isinstance(site, Mutant)][-2:], omissions) == (["n !== 360", "n - 1"], [])
    assert not parse_source("a.ts", marked_javascript(source.encode(), dict(enumerate(sites)), "")).unparsed_lines


def test_typescript_around_an_error_is_analysed():
    broken = "const a = 1 +;\n"
    cause = "the JavaScript and TypeScript grammar cannot parse this syntax"
    result = check_fitted("a.ts", broken + TYPESCRIPT_SOURCE, TYPESCRIPT_TEST + broken)
    assert result == ([3], [f"a.ts:1, test_a.ts:4: {cause}"])
    content = (broken + TYPESCRIPT_SOURCE).encode()
    sites, omissions = find_sites("a.ts", content, get_all_lines(content))
    assert ({site.line for site in sites}, omissions) == ({3, 4}, [Omission("a.ts", cause, frozenset({1}))])
    assert find_sites("a.ts", content, [3, 4])[1] == []


@pytest.mark.parametrize("content", [b"declare const count: number", b"declare global { var count: number }"])
def test_ambient_declaration_gets_no_mark(content):
    assert find_sites("a.ts", content, [1]) == ([], [])


def test_marks_in_an_else_if_chain():
    content = b"if (a) x();\nelse if (b) y();\nelse z();"
    statements = [site for site in find_sites("a.js", content, [2, 3])[0] if not isinstance(site, Mutant)]
    marked = marked_javascript(content, dict(enumerate(statements)), "")
    assert b"else if ((__tddHit(0), b)) { __tddHit(1); y(); }\nelse { __tddHit(2); z(); }" in marked


@pytest.mark.parametrize(
    ("path", "source", "test", "expected"),
    [
        ("a.py", PYTHON_SOURCE + "def (", PYTHON_TEST, "a.py: it has a syntax error at line 5"),
        ("a.py", PYTHON_SOURCE + "\0", PYTHON_TEST, "a.py: it has a syntax error"),
        ("a.py", PYTHON_SOURCE, PYTHON_TEST + "def (", "test_a.py: it has a syntax error at line 3"),
        ("a.py", PYTHON_SOURCE + "#" * 500_000, PYTHON_TEST, "a.py: the check for fitted code reads no file of more"),
        ("a.py", PYTHON_SOURCE, PYTHON_TEST + "#" * 500_000, "test_a.py: the check for fitted code reads no file of"),
        ("a.py", "if a: pass\n" + "elif a: pass\n" * 10_000, "", "a.py: it is nested too deeply to analyse"),
        ("a.js", "f = (a) => { return " + "a && (a || (" * 2000 + "a" + "))" * 2000 + "}", "", "a.js: it is nested"),
        ("a.go", "package a\nvar p = new(0)\n", "", "a.go: only Python, JavaScript and TypeScript are read"),
    ],
    ids=lambda value: value[:20],
)
def test_fitted_check_reports_what_it_cannot_analyse(path, source, test, expected):
    findings, [sentence] = check_fitted(path, source, test)
    assert (findings, sentence[: len(expected)]) == ([], expected)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"a = '\xe9'\n", "a.py: it is not valid in its encoding"),
        (b"return 1\n", "a.py: its marked copy does not compile: 'return' outside function"),
        (b"ok = (a\n" + b"  or b\n" * 90 + b")\n", "a.py:2-12: the expression is nested too deeply to mutate"),
    ],
    ids=["encoding", "compilation", "depth"],
)
def test_sites_report_what_they_cannot_mark(content, expected):
    assert describe_omissions(find_sites("a.py", content, get_all_lines(content))[1]) == [expected]


def count_calls(function, *args):
    """Return the number of Python and C function calls that `function` makes, which no load on the machine alters."""
    call_count = 0

    def count_event(_frame, event, _argument):
        nonlocal call_count
        call_count += event in ("call", "c_call")

    sys.setprofile(count_event)
    try:
        function(*args)
    finally:
        sys.setprofile(None)
    return call_count


@pytest.mark.parametrize(
    ("path", "head", "branch", "tail", "test"),
    [
        ("a.py", "def f(n):\n    if n < 0: n = 0\n", "    elif n == {0}: return {0}7\n", "", "assert f({0}) == {0}7\n"),
        (
            "a.js",
            "function f(n) {\nif (n < 0) n = 0\n",
            "else if (n === {0}) return {0}7\n",
            "}",
            "assert.equal(f({0}), {0}7)\n",
        ),
        ("a.js", "const f = (n) =>\n", "n === {0} ? {0}7 :\n", "0", "assert.equal(f({0}), {0}7)\n"),
    ],
    ids=["elif", "else-if", "ternary"],
)
def test_long_chain_takes_linear_work(path, head, branch, tail, test):
    def analyse_chain(branch_count):
        values = range(1000, 1000 + branch_count)
        source = head + "".join(map(branch.format, values)) + tail
        findings, omissions = check_fitted(path, source, "".join(map(test.format, values)))
        sites, skipped = find_sites(path, source.encode(), get_all_lines(source.encode()))
        assert (len(findings), omissions, skipped) == (branch_count, [], [])
        assert sum(isinstance(site, Mutant) for site in sites) >= branch_count

    analyse_chain(1000)
    assert count_calls(analyse_chain, 200) < 4.2 * count_calls(analyse_chain, 50)
