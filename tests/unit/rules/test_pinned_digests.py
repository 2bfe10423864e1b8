"""Records store digests, so these values are part of the format and must hold on every later Python."""

import ast

import pytest

from enforce.rules.shape import shape_of
from enforce.rules.syntax.python_nodes import NODE_FIELDS, serialize_node

PINNED_SHAPES = {
    '@d\ndef f[T: int = int, *U = *V, **P = W](a, /, b: int = 1, *c, d, e=2, **g) -> int: "Doc."': "d1dffaccffee6a9c2ed04436473e93c3",
    "@d\nasync def f[T](a) -> int: pass": "c4f7ba5f45d0a58297c705f31d25cd94",
    "@d\nclass C[T](B, metaclass=M): pass": "3f4d417c698fde29bc5c0ba96c0b3592",
    "return 1": "a43c67b146d2d298ef5463c577c749db",
    "del a, b": "330667b12d316918933028629452a97c",
    "a = b = 1": "b45f09ae90aa849e789863afa80ba7a3",
    "type A[T] = int": "fb8b4035cf8cae8125d1a4a3d8f8fe1e",
    "a += 1": "86ad175fc745a986c975e7f4820645c7",
    "a: int = 1": "95b6e80074f0578f2ff5cfcefb5fbbb3",
    "for a in b: break\nelse: continue": "1ab843cbfd6604a67059a2fea1efe114",
    "async for a in b: pass\nelse: pass": "afc76388d158734241dca9cbfd675fb9",
    "while a: pass\nelse: pass": "92c61211c3268ec627d1b5cfbd689c8d",
    "if a: pass\nelse: pass": "6cbc5d5236c2f482f17488bd7730bd43",
    "with a as b, c: pass": "1d4973ba0d1612cd014b11492077abc6",
    "async with a as b: pass": "a5b98cbba2c66dbf8f2c7b9cf55a379b",
    "raise a from b": "d8f57d84e3c4d2dd9ed723274f2fcd18",
    "try: pass\nexcept A as b: pass\nelse: pass\nfinally: pass": "827e7393d80f13cffae4b424f0134850",
    "try: pass\nexcept* A: pass\nelse: pass\nfinally: pass": "d225d9746dc287369ef03800630cab7c",
    "assert a, b": "3d6a5fcbdd299db0323839bf25a7e82d",
    "import a.b as c": "bd026ff11c7ed1e49b7008e2862c8657",
    "lazy import a": "4c3cea1051ad85d79cc5eccb1b4212a3",
    "from ..a import b as c": "dd9e0313136f0a89d5e6fb2294641ada",
    "lazy from a import b": "408e4e95ef218e71ed1148c5253e40ac",
    "global a": "b9c6ccec43050aa1c90130702cee6fdc",
    "nonlocal a": "3ef5ff5762af4a6d7bc75060b82b35f2",
    "a and b or c": "53dc91eaa49456936ba577c88b860720",
    "(a := 1)": "4ade90223ddccee4f943020a65ed4f50",
    "a + b - c * d @ e / f % g ** h << i >> j | k ^ l & m // n": "4b5808d16ecd4a921d94afbd12e236fb",
    "not ~+-a": "738cca08d68d0aa2c003b145a29607c7",
    "lambda a: 1": "231960cfb803e7745e653b67b8d32cf6",
    "a if b else c": "0fa11f4f51b0bb1cd09967c1592e64d6",
    "{a: 1, **b}": "be4c6d595c5a66c511fa5f2c6a2cfddf",
    "{a}": "2695bfca076699725a979882e463369b",
    "[a async for a in b if c]": "b75441901b9930590734de3c99bc572e",
    "{*a for a in b}": "f9c0186a4bee2185960387999b745bf9",
    "{a: 1 for a in b}": "c7eee697ab3de61b6413064b3774d2af",
    "{**a for a in b}": "552c08546396f8ab90a871d13e7324cd",
    "(a for a in b)": "5b1907c71006935db65f63b5fae49f35",
    "await a": "a45bf43cce6811813d5d3353cc9473af",
    "yield a": "c67472ee35eea36eca6e17812bde84f0",
    "yield from a": "32e3e606067b9951d0e4b623726cbf23",
    "a == b != c < d <= e > f >= g is h is not i in j not in k": "dfb9bdad76a51bc1918ba3674557abb3",
    "f(a, *b, c=1, **d)": "72a2d8ad1d018c2c78883da41de1ed14",
    'f"{a!r:>{b}} \\xe9"': "a3cfb1b0bde7ad9f170933a23c6b4741",
    't"{a!r:>{b}} c"': "4b27507fc96fab175aefd1820a5162b9",
    'x = [1, 1.5, 1j, "a", b"a", True, None, ...]': "186335602c6f4e6c9ab833a1dd48d6ba",
    "a.b": "d5363a9573cb3b732e753569cd623f88",
    "a[b:c:d, e]": "1b6ed92b7a5d5000b965f0a01a702c14",
    "match a:\n case 1 if b: pass": "eb1893fd24b69e274bd2d6a1b57147dd",
    "match a:\n case True | None: pass": "92b4ca015256ea8749cf71177791a528",
    "match a:\n case [b, *c]: pass": "49387e00178c46174b7ed8bbc6ccf458",
    "match a:\n case {1: b, **c}: pass": "3c86594f22c2737ef5144a0abfcd2da9",
    "match a:\n case C(b, c=d) as e: pass": "8083900965e7e8aeedd642b76ffcc6ea",
}
# `ast.parse` produces these only in other modes, or never.
UNUSED_CLASSES = {"Interactive", "Expression", "FunctionType", "TypeIgnore", "Suite", "AugLoad", "AugStore", "Param"}
UNUSED_CLASSES |= {"slice", "Index", "ExtSlice", "type_ignore"}
UNUSED_FIELDS = {"type_comment", "type_ignores", "kind"}
# `serialize_node` has a branch for each of these.
SPECIAL_FIELDS = {"Constant": ("value",), "JoinedStr": ("values",)}


def list_node_classes(base=ast.AST):
    """Return the concrete node classes of this interpreter."""
    subclasses = [cls for cls in base.__subclasses__() if cls.__module__ == "ast"]
    if base.__name__ in UNUSED_CLASSES:
        return []
    return [leaf for cls in subclasses for leaf in list_node_classes(cls)] if subclasses else [base]


@pytest.mark.parametrize("source, expected", PINNED_SHAPES.items())
def test_a_shape_has_its_pinned_value(source, expected):
    assert shape_of("a.py", source.encode()) == expected


@pytest.mark.parametrize(
    "path, source, expected",
    [
        ("a.ts", "import { a } from 'a'\nf<typeof import('a')>(a)", "681ed760b714f609efc69a1eea2b9a37"),
        ("a.go", "package a\nvar x = new(0)", "3c16a1d1fed0037af62b6eda4eac6b79"),
        ("a.rs", "#[test]\nfn a() {}", "e128b868f34fe2b7da0b1ddbb4d0329e"),
        ("a.json", '{"a": 1}', "dd08d20afd468bbbccaf294ee2a009ae"),
    ],
)
def test_a_shape_in_another_language_has_its_pinned_value(path, source, expected):
    assert shape_of(path, source.encode()) == expected


@pytest.mark.parametrize("node_class", list_node_classes(), ids=lambda cls: cls.__name__)
def test_the_table_and_the_pins_cover_each_field_of_this_python(node_class):
    fields = set(node_class._fields) - UNUSED_FIELDS
    assert fields == set((NODE_FIELDS | SPECIAL_FIELDS).get(node_class.__name__, ())) - UNUSED_FIELDS
    nodes = [node for source in PINNED_SHAPES for node in ast.walk(ast.parse(source)) if type(node) is node_class]
    assert nodes
    assert fields == {field for node in nodes for field in fields if getattr(node, field) not in (None, [])}


def test_a_field_from_a_later_python_counts_only_where_it_is_set():
    later_class = type("Pass", (ast.stmt,), {"_fields": ("is_deferred",)})
    assert serialize_node(later_class(is_deferred=0)) == serialize_node(ast.Pass())
    assert serialize_node(later_class(is_deferred=1)) != serialize_node(ast.Pass())
