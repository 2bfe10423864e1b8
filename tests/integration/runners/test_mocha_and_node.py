"""Mocha and `node --test`."""

import json

import pytest
from support.kits import install, lend_tool, package, run_suite, verdicts

CALC = "exports.add = (a, b) => a + b;\nexports.stub = () => { throw new Error('todo'); };\n"
HEAD = "const assert = require('node:assert');\nconst calc = require('../calc');\n"
NODE = "const { describe, it, before, beforeEach, after, afterEach } = require('node:test');\n"
OUTCOMES = """
it('passed', () => assert.equal(calc.add(1, 2), 3));
it('assertion', () => { assert.equal(calc.add(1, 2), 4); });
it('missing-name', () => { calc.mul(2, 3); });
it('missing-module', () => { require('../big'); });
it('source-exception', () => { calc.stub(); });
it('not-raised', () => { assert.throws(() => calc.add(1, 2)); });
it('test-mistake', () => { clac.add(1, 2); });
it('unconditional', () => { assert.equal(1, 2); });
it.skip('skipped', () => {});
describe('each', () => {
  beforeEach(() => { new calc.Cart(); });
  it('missing-name', () => {});
  describe('inner', () => { it('missing-name', () => {}); });
});
describe('before', () => {
  before(() => { JSON.parse('{'); });
  it('broken-fixture', () => {});
});
describe('after', () => {
  after(() => { JSON.parse('{'); });
  it('broken-fixture', () => {});
});
"""
UNLOADED = {
    "test/a-missing.js": ("require('../big');\nit('x', () => {});\n", "missing-module"),
    "test/b-unparsed.js": ("it('x', () => {\n", "syntax-error"),
    "test/c-in-a-group.js": ("describe('g', () => { new calc.Cart(); it('x', () => {}); });\n", "missing-name"),
}


@pytest.fixture(params=["mocha10", "mocha11", "mocha12", "node", "node24"])
def runner(request, sandbox):
    if request.param == "node24":
        lend_tool(sandbox, "node24")
    if request.param.startswith("mocha"):
        install(sandbox, request.param)
        sandbox.write({"package.json": package("mocha", scripts={"test": "mocha --bail -R dot"})})
    sandbox.write({"calc.js": CALC, ".gitignore": "node_modules\n"})
    return request.param.rstrip("0123456789")


def test_every_outcome_whatever_else_fails_to_load(runner, sandbox):
    head = HEAD + (NODE if runner == "node" else "")
    sandbox.write({"test/z.js": head + OUTCOMES, **{file: head + text for file, (text, _) in UNLOADED.items()}})
    found = verdicts(run_suite(sandbox, "test/z.js"))
    assert {file: found.pop(file) for file in UNLOADED} == {file: kind for file, (_, kind) in UNLOADED.items()}
    assert len(found) == 13
    assert found == {test: test.split("::")[1].split(" > ")[-1] for test in found}


def test_only_hides_no_other_test(runner, sandbox):
    head = HEAD + (NODE if runner == "node" else "")
    sandbox.write({"test/a.js": head + "it.only('one', () => {});\nit('other', () => { calc.mul(); });\n"})
    assert list(verdicts(run_suite(sandbox, "test/a.js")).values()) == [
        "passed" if runner == "node" else "focused",
        "missing-name",
    ]


def test_mocha_takes_its_config_and_counts_only_a_plain_pass(sandbox):
    install(sandbox, "mocha12")
    config = {"spec": "checks/**/*.mjs", "require": "tools/hooks.cjs", "parallel": True, "grep": "slow", "invert": True}
    tests = "let tries = 0;\nit('sees', () => { if (!globalThis.ready) throw 1; });\nit('pending');\nit('slow', () => {});\n"
    tests += "it('skips itself', function () { this.skip(); });\nit('generator', function* () { throw 1; });\n"
    tests += "it('second try', function () { this.retries(1); if (!tries++) throw new Error('x'); });\n"
    sandbox.write(
        {
            "package.json": package("mocha"),
            ".mocharc.json": json.dumps(config),
            "tools/hooks.cjs": "exports.mochaHooks = { beforeEach() { globalThis.ready = true; } };\n",
            "checks/a.test.mjs": tests,
            "src/b.test.js": "it('named', () => {});\n",
        }
    )
    report = run_suite(sandbox, "checks/a.test.mjs", targets=["src/b.test.js"])
    assert list(verdicts(report).values()) == [
        "passed",
        "skipped",
        "deselected",
        "skipped",
        "empty",
        "retried",
        "passed",
    ]
    assert "tools/hooks.cjs" in report.support
    assert report.notes == ("src/b.test.js runs only when it is named: a plain `mocha` leaves it out.",)


@pytest.mark.parametrize("node", [None, "node24"])
def test_nested_tests_of_node_go_through_the_loop(sandbox, node):
    if node:
        lend_tool(sandbox, node)
    test = f"{HEAD}const {{ test }} = require('node:test');\ntest.todo('later');\ntest('calc', async (t) => {{\n"
    test += "  await t.test('adds', () => assert.equal(calc.add(ONE, 2), 3));\n  // more\n});\n"
    script = {"scripts": {"test": "node --require ./boot.js --test --test-reporter spec --test-only spec/*.js"}}
    sandbox.git("init -q")
    sandbox.commit(
        {"calc.js": CALC, "spec/calc.js": test, "boot.js": "global.ONE = 1;\n", "package.json": json.dumps(script)}
    )
    sandbox.git("checkout -q -b work")
    sandbox.write(
        {"spec/calc.js": test.replace("// more", "await t.test('multiplies', () => assert.equal(calc.mul(2, 3), 6));")}
    )
    red = sandbox.json("red spec/calc.js::calc --commit")
    assert [named["id"] for named in red["tests"]] == ["spec/calc.js::calc > multiplies"]
    assert sandbox.lock["revealed"] == ["boot.js", "spec/calc.js"]

    sandbox.append("calc.js", "process.exit(0);\n")
    sandbox.refused("green", "named-missing", "test-vanished")
    sandbox.write({"calc.js": CALC + "exports.mul = (a, b) => a * b;\n"})
    assert sandbox.json("green")["passed"] == 3
    sandbox.tdd("close --commit")
    sandbox.tdd("verify")


def test_a_generator_is_no_pass(runner, sandbox):
    sandbox.write({"test/a.js": (NODE if runner == "node" else "") + "it('one', function* () { throw 1; });\n"})
    assert list(verdicts(run_suite(sandbox, "test/a.js")).values()) == ["empty"]


def test_mocha_gives_no_pass_for_an_assertion_that_fails_after_its_test(sandbox):
    install(sandbox, "mocha12")
    sandbox.git("init -q")
    sandbox.commit({"package.json": package("mocha"), "calc.js": CALC, ".gitignore": "node_modules\n"})
    sandbox.write(
        {
            "test/a.js": HEAD
            + "it('mul', () => { const n = calc.mul(2, 3); setTimeout(() => assert.equal(n, 6), 50); });\n"
        }
    )
    sandbox.tdd("red")
    sandbox.append("calc.js", "exports.mul = (a, b) => a + b;\n")
    assert sandbox.tdd("green", expect=None).text.startswith(("REFUSED", "NO VERDICT"))


def test_a_script_that_lists_its_files_with_find(sandbox):
    install(sandbox, "mocha12")
    scripts = {"test": "mocha $(find src -name '*.test.js')"}
    sandbox.write({"package.json": package("mocha", scripts=scripts), ".gitignore": "node_modules\n"})
    sandbox.write({"src/a.test.js": "it('one', () => {});\n", "src/deep/b.test.js": "it('two', () => {});\n"})
    assert verdicts(run_suite(sandbox, "src/a.test.js")) == {
        "src/a.test.js::one": "passed",
        "src/deep/b.test.js::two": "passed",
    }
