"""What a formatter or an import sorter does leaves a file's shape alone, and what only looks like that does not."""

import pytest

from enforce.rules.plain_shape import plain_shape_of
from enforce.rules.shape import shape_of

SAME = [
    ("a.py", "from a import y, x\nimport os, re", "import os\nimport re\n\nfrom a import (\n    x,\n    y,\n)"),
    ("a.py", "from a import x\nfrom a import y\nfrom a import x", "from a import x, y"),
    ("a.py", "def f():\n    import b\n    import a", "def f():\n    import a\n    import b"),
    ("a.py", "del (a, b)", "del a, b"),
    ("a.py", 'def f():\n    """\n    >>> f( 1 )\n    2\n    """', 'def f():\n  """\n  >>> f(1)\n  2\n  """'),
    ("a.ts", "import {b, a} from 'm'\nimport c from 'c'", 'import c from "c";\nimport { a, b } from "m";'),
    ("a.ts", "import {a} from 'm'\nimport type {T} from 'm'", "import { a, type T } from 'm'"),
    ("a.js", "const {b} = require('b')\nconst a = require('a')", "const a = require('a')\nconst {b} = require('b')"),
    ("a.js", "f(x => ({'k': 0XFF, n: .50}), 'it\\'s')", 'f((x) => ({ k: 0xff, n: 0.5, }), "it\'s",);'),
    ("a.js", "x = (a * b) + c && (d && e); new A", "x = a * b + c && d && e;\nnew A();"),
    ("a.ts", "type T = | 'a' | 'b'; interface I {a: 1, b: 2}", "type T = 'a' | 'b'\ninterface I { a: 1; b: 2 }"),
    ("a.tsx", "x = <p a='1'>one <b>two</b></p>", 'x = (\n  <p a="1">\n    one{" "}\n    <b>two</b>\n  </p>\n)'),
    ("a.js", "test.each`\na|b\n${1}|${2}\n`('t', f)", "test.each`\n  a    | b\n  ${1} | ${2}\n`('t', f)"),
    ("a.js", "f() // why", "/* Why. */\nf()"),
    ("a.json", '{"a":[1,2]}', '{\n  "a": [1, 2]\n}\n'),
    ("tsconfig.json", '{"a": 1, /* why */}', '{"a": 1}'),
]
DIFFERENT = [
    ("a.py", "from a import x\nfrom b import x", "from b import x\nfrom a import x"),
    ("a.py", "from a import x\nfrom b import *", "from b import *\nfrom a import x"),
    ("a.py", "import a\nset_up()\nimport b", "import b\nset_up()\nimport a"),
    ("a.py", "import b  # isort: skip\nimport a", "import a\nimport b  # isort: skip"),
    ("a.py", "from a import x, y", "from a import x"),
    ("a.py", "from a import x as y", "from a import y"),
    ("a.py", '"""\n>>> f()\n 2\n"""', '"""\n>>> f()\n2\n"""'),
    ("a.ts", "import './setup'\nimport a from 'a'", "import a from 'a'\nimport './setup'"),
    ("a.ts", "import {a} from 'real'", "import {a} from 'fake'"),
    ("a.js", "x = (a + b) * c", "x = a + b * c"),
    ("a.js", "x = a - (b - c)", "x = a - b - c"),
    ("a.js", "x = [1,,2]", "x = [1,2]"),
    ("a.js", "f((a, b))", "f(a, b)"),
    ("a.js", "for (a;;) f()", "for (;a;) f()"),
    ("a.js", "for (;a;) f()", "for (;;a) f()"),
    ("a.js", "if (a); f()", "if (a) f()"),
    ("a.js", "x = (a?.b).c", "x = a?.b.c"),
    ("a.js", "function f() { return\nexpect(a) }", "function f() { return expect(a) }"),
    ("a.js", "x = `a b`", "x = `a  b`"),
    ("a.js", "expect(x).toBe('1')", "expect(x).toBe(1)"),
    ("a.js", "x = {[a]: 1}", "x = {a: 1}"),
    ("a.ts", "// @ts-expect-error\nf(1)", "f(1)"),
    ("a.js", "/** @jest-environment jsdom */\nf()", "f()"),
    ("a.json", '{"a": 1, "b": 2}', '{"b": 2, "a": 1}'),
    ("a.json", '{"a": 1}', '{"a": 1.0}'),
    ("__snapshots__/a.json", '{"a":1}', '{"a": 1}'),
]


@pytest.mark.parametrize("path, one, other", SAME)
def test_formatting_is_no_change(path, one, other):
    assert shape_of(path, one.encode()) == shape_of(path, other.encode())


@pytest.mark.parametrize("path, one, other", DIFFERENT)
def test_what_can_change_a_result_is_a_change(path, one, other):
    assert shape_of(path, one.encode()) != shape_of(path, other.encode())


def test_the_plain_shape_sees_the_order_of_imports():
    assert plain_shape_of("a.py", b"import a\nimport b") != plain_shape_of("a.py", b"import b\nimport a")
