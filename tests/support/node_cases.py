"""Ways for a Jest or Vitest test to end, each with its verdict. A pair is (Jest, Vitest)."""

SOURCE = """
    EXPORT add = (a, b) => a + b;
    EXPORT stub = () => { throw new Error('not implemented'); };
    EXPORT parse = (text) => JSON.parse(text);
    EXPORT later = async () => { throw new Error('later'); };
"""

# The title, the body of the test, and the verdict.
BODIES = [
    ("passes", "expect(calc.add(1, 2)).toBe(3)", "passed"),
    ("f(x) [1+1] $ \\\\ é::日", "expect(calc.add(1, 1)).toBe(2)", "passed"),
    ("matcher", "expect(calc.add(1, 2)).toBe(4)", "assertion"),
    ("error text as a value", "expect(String(calc.add(1, 2))).toBe(\"Cannot find module './x'\")", "assertion"),
    ("rejects", "await expect(Promise.resolve(1)).rejects.toThrow()", "not-raised"),
    ("resolves", "await expect(Promise.reject(1)).resolves.toBe(1)", "assertion"),
    ("does not throw", "expect(() => calc.add(1, 2)).toThrow()", "not-raised"),
    ("counts assertions", "expect.assertions(1)", "assertion"),
    ("node assert", "assert.equal(calc.add(1, 2), 4)", "assertion"),
    ("not a spy", "expect(calc.add).toHaveBeenCalled()", "test-mistake"),
    ("matcher typo", "expect(calc.add(1, 2)).toEqul(3)", "test-mistake"),
    ("missing export", "expect(calc.mul(2, 3)).toBe(6)", "missing-name"),
    ("missing export, expected to throw", "expect(() => calc.mul()).toThrow()", "passed"),
    ("missing spy", "expect(calc.send).toHaveBeenCalled()", "missing-name"),
    ("callback that throws", "[1].map(() => { throw new Error('no'); })", "unknown"),
    ("typo", "expect(clac.add(1, 2)).toBe(3)", "test-mistake"),
    ("missing module", "await LOAD('../src/nope.js')", "missing-module"),
    ("missing helper", "await LOAD('./helper.js')", "test-mistake"),
    ("stub", "calc.stub()", "source-exception"),
    ("bad JSON", "calc.parse('{')", "source-exception"),
    ("placeholder", "expect(true).toBe(false)", "unconditional"),
    ("thrown placeholder", "throw new Error('todo')", "unconditional"),
    ("reached by a fault", "calc.add(1, 2); expect(true).toBe(false)", "assertion"),
    ("throws a string", "throw calc.add('a', 'b')", "unknown"),
    ("snapshot", "expect(calc.add(1, 2)).toMatchSnapshot()", "unwritten-snapshot"),
    ("inline snapshot", "expect(calc.add(1, 2)).toMatchInlineSnapshot()", "unwritten-snapshot"),
    ("stored snapshot", "expect(calc.add(1, 2)).toMatchInlineSnapshot(`4`)", "assertion"),
    ("sees no flags of ours", "expect(process.argv.filter((word) => word.startsWith('--'))).toEqual([])", "passed"),
]

# More of the same file, with the verdict for each name.
BLOCKS = [
    ("test('slow', () => new Promise(() => {}), 20)", {"slow": "unknown"}),
    ("test.skip('skip', () => {}); test.todo('todo')", {"skip": "skipped", "todo": "todo"}),
    ("test.INVERTED('inverted', () => { calc.stub(); })", {"inverted": "xfailed"}),
    ("test.INVERTED('inverted, passing', () => {})", {"inverted, passing": "inverted"}),
    ("test.each([1, 2])('twin', (n) => { expect(n).toBe(1); })", {"twin[#1]": "passed", "twin[#2]": "assertion"}),
    (
        "describe('a b', () => { test('c', () => {}); }); describe('a', () => { test('b c', () => {}); })",
        {"a b > c": "passed", "a > b c": "passed"},
    ),
    *(
        (
            f"describe('{hook}', () => {{ {hook}(async () => {{ await 0; expect(1).toBe(2); }}); test('t', () => {{}}); }})",
            {f"{hook} > t": "broken-fixture"},
        )
        for hook in ("beforeEach", "afterEach", "beforeAll")
    ),
    (
        "describe('hook calls new code', () => { beforeEach(() => { new calc.Cart(); }); test('t', () => {}); })",
        {"hook calls new code > t": "missing-name"},
    ),
]

_PASSING = "test('t', () => {});"
_WAIT = "await new Promise((resolve) => setTimeout(resolve, 30));"

# Files of their own: the text, and the verdict for each name. The empty name is the file itself.
FILES = {
    "no-module": (f"IMPORT('../src/nope.js'); {_PASSING}", {"": "missing-module"}),
    "no-package": (f"IMPORT('left-pad'); {_PASSING}", {"": "missing-package"}),
    "syntax": ("test('t', () => { const = 1; });", {"": "syntax-error"}),
    "broken-source": (f"IMPORT('../src/broken.js'); {_PASSING}", {"": "syntax-error"}),
    "empty": ("", {}),
    "after-all": (f"afterAll(() => {{ throw new Error('no'); }}); {_PASSING}", {"t": "broken-fixture"}),
    "only": ("test.only('t', () => {}); test('other', () => {});", {"t": "focused", "other": "skipped"}),
    "only-group": (f"describe.only('g', () => {{ {_PASSING} }});", {"g > t": "focused"}),
    "retry": ("let n = 0; RETRY () => { expect(++n).toBe(2); });", {"t": "retried"}),
    "rejection": (f"test('t', async () => {{ calc.later(); {_WAIT} }});", {"t": "source-exception"}),
    "late-rejection": ("test('t', () => { calc.later(); });", {"t": "source-exception"}),
    "not-awaited": ("test('t', () => { expect(Promise.resolve(1)).resolves.toBe(2); });", {"t": "assertion"}),
    "exit": ("test('t', () => { process.exit(0); });", ({"": "crashed"}, {"t": "crashed"})),
    "timer": ("test('t', () => { setInterval(() => {}, 1000); });", {"t": "passed"}),
    "[id]": (_PASSING, {"t": "passed"}),
}

_WORDS = {
    "jest": {
        "HEAD": "const calc = require('../src/calc.js'); const assert = require('node:assert');",
        "EXPORT ": "exports.",
        "LOAD": "require",
        "IMPORT(": "require(",
        "INVERTED": "failing",
        "RETRY": "jest.retryTimes(1); test('t',",
    },
    "vitest": {
        "HEAD": "import * as calc from '../src/calc.js'; import assert from 'node:assert';",
        "EXPORT": "export const",
        "LOAD": "import",
        "IMPORT(": "await import(",
        "INVERTED": "fails",
        "RETRY": "test('t', { retry: 1 },",
    },
}


def table(runner):
    """The files of a project, and the verdicts that its run must give."""
    blocks = [(f"test('{t}', async () => {{ {body}; }})", {t.replace("\\\\", "\\"): v}) for t, body, v in BODIES]
    blocks += BLOCKS
    main = (";\n".join(text for text, _ in blocks), {name: v for _, names in blocks for name, v in names.items()})
    files = {"src/calc.js": SOURCE, "src/broken.js": "const = 1;\n"}
    expected = {}
    for name, (text, names) in {"main": main, **FILES}.items():
        path = f"tests/{name}.test.js"
        files[path] = f"HEAD\n{text}\n"
        chosen = names[runner == "vitest"] if isinstance(names, tuple) else names
        expected |= {f"{path}::{title}" if title else path: verdict for title, verdict in chosen.items()}
    for word, meaning in _WORDS[runner].items():
        files = {path: text.replace(word, meaning) for path, text in files.items()}
    return files, expected
