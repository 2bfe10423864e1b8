"""Syntax that is newer than a parser: formatting is accepted, an edit is an edit, and tests are told apart."""

import pytest

from enforce.rules.embedded_tests import embedded_lines
from enforce.rules.legacy_digests import list_legacy_shapes, upgrade_parts
from enforce.rules.plain_shape import plain_shape_of
from enforce.rules.shape import shape_of
from enforce.rules.syntax.files import describe_fallback, loadable, outline_of
from enforce.rules.syntax.javascript.tree import parse_tolerant

LAZY_EDITS = [
    "{}import ops",
    "{}import ops  # noqa: F401",
    "{}import ops as ops, json",
    "{}from shop import ops",
    "{}from shop import cart as ops  # isort: skip",
    "{}import ops.cart",
    "if True:\n    {}import ops",
    "import ops\n{}import ops",
]
PYTHON_TEST = "\n\n\ndef test_total():\n    assert ops.cart.total()\n"


@pytest.mark.parametrize("template", LAZY_EDITS)
def test_lazy_is_an_edit_in_every_digest(template):
    eager, lazy = ((template.format(keyword) + PYTHON_TEST).encode() for keyword in ("", "lazy "))
    assert plain_shape_of("t.py", eager) != plain_shape_of("t.py", lazy)
    for old, new in ((eager, lazy), (lazy, eager)):
        assert shape_of("t.py", old) not in {shape_of("t.py", new), *list_legacy_shapes("t.py", new)}
        old_outline, new_outline = outline_of("t.py", old), outline_of("t.py", new)
        assert old_outline.signature("::test_total") != new_outline.signature("::test_total")
        parts = {key: part.shape for key, part in old_outline.parts.items()}
        assert upgrade_parts(parts, "t.py", new) == parts


@pytest.mark.parametrize("template", LAZY_EDITS)
def test_a_loadable_version_keeps_its_lazy_imports_and_compiles(template):
    eager, lazy = (template.format(keyword).encode() for keyword in ("", "lazy "))
    assert b"lazy " in loadable("t.py", lazy, eager)
    assert b"lazy " not in loadable("t.py", eager, lazy)
    compile(loadable("t.py", lazy, eager), "t.py", "exec")


def test_a_new_type_alias_does_not_edit_the_other_tests():
    old = b"def test_a():\n    assert 1\n"
    assert outline_of("t.py", b"type Row[T = int] = list[T]\n" + old).only_gained(outline_of("t.py", old))


def test_doctests_are_read_from_strings_only():
    source = 'def f():\n    """>>> f()\n    1"""\n    return (\n        a\n    )\n'
    assert embedded_lines("a.py", source) == [">>> f()", "1"]


# Each row has code, the same code as a formatter writes it, and an edit to the formatted code.
PYTHON = [
    ("lazy from a import y,x", "lazy from a import x, y", ("lazy ", "")),
    ("""x = t'{a+b["c"]}'""", '''x = t"{a + b['c']}"''', ('t"', 'f"')),
    ("x = t'{a!r:>{w}}'", 'x = t"{a!r:>{w}}"', ("!r", "!s")),
    ("x = t'{a = }'", 'x = t"{a = }"', ("a = }", "a=}")),
    ("type R[T=int]=list[T]", "type R[T = int] = list[T]", ("int", "str")),
    ("try: a\nexcept (A, B): b", "try:\n    a\nexcept A, B:\n    b", ("except", "except*")),
    ("x = [* a for a in b]", "x = [*a for a in b]", ("*", "")),
    ("x = {** a for a in b}", "x = {**a for a in b}", ("**", "*")),
]
TYPESCRIPT = [
    ("f<typeof import('./x')>()", 'f<typeof import("./x")>();', ("./x", "./y")),
    ("f<typeof import('./x')>(a => a)", 'f<\n  typeof import(\n    "./x"\n  )\n>((a) => a);', ("typeof ", "")),
    ("let a: import('./x').Y<Z>[]", 'let a: import("./x").Y<Z>[];', ("./x", "./y")),
    ("export type * from 'a'", 'export type * from "a";', ("type ", "")),
    ("export type * as n from 'a'", 'export type * as n from "a";', ("type ", "")),
    ("interface A<in out T,U> {a: T}", "interface A<in out T, U> {\n  a: T;\n}", ("out T, U", "T, out U")),
    ("import defer * as n from 'a'", 'import defer * as n from "a";', ("defer ", "")),
    ("import source n from 'a'", 'import source n from "a";', ("source ", "")),
    ("import.defer('a')", 'import.defer("a");', ("defer", "source")),
    ("await using a: T = f('a')", 'await using a: T = f("a");', ("await ", "")),
    ("using a = require('a')", 'using a = require("a");', ("using", "const")),
    ("for (using a of b) f('a')", 'for (using a of b) f("a");', ("using", "const")),
    ("class A {static accessor a='a'}", 'class A {\n  static accessor a = "a";\n}', ("accessor ", "")),
    ("abstract class A {abstract override a: 'a'}", 'abstract class A { abstract override a: "a"; }', ("override", "")),
    ("export {a} from 'a' with {type:'json'}", 'export { a } from "a" with { type: "json" };', ("json", "css")),
    ("export import A = require('a')", 'export import A = require("a");', ("export ", "")),
    ("type A = [symbol?: 'a']", 'type A = [symbol?: "a"];', ("symbol", "string")),
    ("x = i < unique.length", "x = i < unique.length;", ("<", "<=")),
    ("interface A {\n  <T>(a: T): T\n  <U>(): U\n}", "interface A {\n  <T>(a: T): T;\n  <U>(): U;\n}", ("a: T", "")),
    ("x = sql<{a: 'b', c: D<E>}>`f`", 'x = sql<{\n  a: "b";\n  c: D<E>;\n}>`f`;', ('"b"', "b")),
    # No mask covers these, so they have error nodes.
    ("x = a |> f(`a b`)", "x = a |> f(`a b`);", ("a b", "a  b")),
    ("x = a |> f('b', c)", 'x = a |> f(\n  "b",\n  c,\n);', ("|>", "|")),
    ("x = a |> f(/a b/)", "x = a |> f(/a b/);", ("a b", "a  b")),
    ("function g() { return a |> f('b') }", 'function g() {\n  return a |> f("b");\n}', ("return ", "return\n")),
]
JSX = [
    ("x = <a href='?b&c=1'>R&D && co</a>", 'x = <a href="?b&c=1">R&D && co</a>;', ("R&D", "R|D")),
    ("x = <a>a b {c |> f('d')}</a>", 'x = <a>a b {c |> f("d")}</a>;', ("a b", "a  b")),
]
GO = [
    ("var x=new(0XA)", "var x = new(0xA)", ("0xA", "0xB")),
    ("func f() (int) { p:=new(1); return *p }", "func f() int {\n\tp := new(1)\n\treturn *p\n}", ("n *", "n\n*")),
    ("func f() { if (*new(a+1)>2) {g()} }", "func f() {\n\tif *new(a + 1) > 2 {\n\t\tg()\n\t}\n}", (">", ">=")),
    ("type A[T any]=B[T]", "type A[T any] = B[T]", ("= ", "")),
    ("func (r R) M[T any](a T) {g(a,\n)}", "func (r R) M[T any](a T) {\n\tg(a)\n}", ("any", "int")),
    ("var x=new(`a b`)", "var x = new(`a b`)", ("a b", "a  b")),
    ('import ("b";"a")\nvar x=new(0)', 'import (\n\t"a"\n\t"b"\n)\n\nvar x = new(0)', ('"b"', '_ "b"')),
    ("//Doc.\nfunc E() { new(0)\n// Output: a b\n}", "// Doc.\nfunc E() {\nnew(0)\n// Output: a b\n}", ("a b", "a  b")),
]
RUST = [
    ('unsafe extern "C" {pub safe fn f();}', 'unsafe extern "C" {\n    pub safe fn f();\n}', ("safe fn", "fn")),
    ("fn f() {let A{#[cfg(a)] b,..}=c;}", "fn f() {\n    let A { #[cfg(a)] b, .. } = c;\n}", ("(a)", "(d)")),
    ("fn f(a:Box<dyn 'static+A>) {}", "fn f(a: Box<dyn 'static + A>) {}", ("+ A", "+ B")),
    ("struct A where T:B;", "struct A\nwhere\n    T: B;", (": B", ": C")),
    ('fn f() {try!(g("a b"));}', 'fn f() {\n    try!(g("a b"));\n}', ("a b", "a  b")),
]
JAVASCRIPT_FILE = "test('first', () => {})\n@CODE@\ntest('last', () => {})\n"
GO_FILE = "package a\nfunc TestFirst(t *T) {}\n@CODE@\nfunc TestLast(t *T) {}"
LANGUAGES = {
    "test_a.py": (PYTHON, "def test_first(): pass\n@CODE@\ndef test_last(): pass\n", ["test_first", "test_last"]),
    "a.test.ts": (TYPESCRIPT, JAVASCRIPT_FILE, ["first", "last"]),
    "a.test.tsx": (JSX, JAVASCRIPT_FILE, ["first", "last"]),
    "a_test.go": (GO, GO_FILE, ["TestFirst", "TestLast"]),
    "tests/a.rs": (RUST, "#[test]\nfn first() {}\n@CODE@\n#[test]\nfn last() {}\n", ["first", "last"]),
}


def get_part_shapes(path, content):
    return {key: part.shape for key, part in outline_of(path, content).parts.items()}


@pytest.mark.parametrize(
    "path, code, formatted, edit", [(path, *row) for path, (rows, _, _) in LANGUAGES.items() for row in rows]
)
def test_formatting_is_accepted_and_an_edit_is_not(path, code, formatted, edit):
    _, template, test_names = LANGUAGES[path]
    versions = (code, formatted, formatted.replace(*edit))
    original, formatted, edited = (template.replace("@CODE@", version).encode() for version in versions)
    assert shape_of(path, original) == shape_of(path, formatted) != shape_of(path, edited)
    assert get_part_shapes(path, original) == get_part_shapes(path, formatted) != get_part_shapes(path, edited)
    assert list(outline_of(path, original).tests) == [f"::{name}" for name in test_names]


def test_a_go_test_with_new_syntax_keeps_its_name_and_its_helpers():
    template = "package a\nfunc helper() int { return *new(1) }\nfunc NAME(t *T) { check(new(helper())) }\n"
    old, new = (outline_of("a_test.go", template.replace("NAME", name).encode()) for name in ("TestA", "TestB"))
    assert "helper" in old.reach("::TestA")
    assert old.shape_at("::TestA") == new.shape_at("::TestB")


def test_masked_nodes_have_the_text_and_the_lines_of_the_file():
    content = b"f<typeof import(\n'./x'\n)>()\nusing a = g()\n"
    root = parse_tolerant("a.ts", content)
    assert not root.has_error
    assert (root.children[1].text, root.children[1].start_point.row) == (b"using a = g()", 3)


@pytest.mark.parametrize(
    "path, old, new",
    [
        ("a.ts", "x = @@ `a  b", "x = @@ `a b"),
        ("a.ts", "x = 'a  b\nf()", "x = 'a b\nf()"),
        ("a.ts", "x = /[[a]/  b]/v", "x = /[[a]/ b]/v"),
        ("a.tsx", "x = <p>a  b > c</p>", "x = <p>a b > c</p>"),
        ("a.ts", "f(a", "f(a)"),
        ("a.ts", "a b", "a\nb"),
        ("a.ts", "x = 'using a = 1'", "x = 'const a = 1'"),
        ("a.go", "func f() { if g()() {} }", "func f() { if g() {} }"),
        ("a.go", "//go:embed a\nvar x T", "// go:embed a\nvar x T"),
    ],
)
def test_an_ambiguous_token_stream_hides_no_edit(path, old, new):
    assert shape_of(path, old.encode()) != shape_of(path, new.encode())


@pytest.mark.parametrize(
    "path, content, expected",
    [
        ("t.py", "x = 1\ndef (", "; t.py was compared as text, since line 2 does not parse: invalid syntax"),
        ("t.ts", "f(`a", "; t.ts was compared as text, since line 1 does not parse: "),
        ("t.ts", "f()\nx = a |> b", "; line 2 of t.ts was compared token by token, since the parser does not support"),
        ("t.rs", "struct A where T: B;", "; line 1 of t.rs was compared token by token"),
        ("t.go", "func f() {", "; t.go was compared as text, since it has unbalanced brackets"),
        ("t.bats", "a", "; t.bats was compared as text, since tdd has no parser for its language"),
        ("t.json", "{", "; t.json was compared as text, since it is not valid JSON"),
    ],
)
def test_a_fallback_is_described(path, content, expected):
    assert describe_fallback(path, content.encode()).startswith(expected)


@pytest.mark.parametrize("path", ["t.py", "t.ts", "t.json", "data.csv", "__snapshots__/t.sh"])
def test_a_full_comparison_is_not_described(path):
    assert describe_fallback(path, b"[1]") == ""
