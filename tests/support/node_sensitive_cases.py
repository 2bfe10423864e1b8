"""JavaScript projects whose tests pass under `npm test`, and fail if instrumentation changes what they depend on."""

from typing import NamedTuple


class SensitiveCase(NamedTuple):
    """`script` is the package's test script, and `test_ids` lists every test of `files`."""

    runner: str
    script: str
    files: dict[str, str]
    test_ids: list[str]


ASSERT = "const assert = require('node:assert');\n"
NODE_HEADER = f"{ASSERT}const {{ it }} = require('node:test');\n"

# Writes the state of the process, as a test sees it, to state.json.
STATE_TEST = r"""
const fs = require('node:fs');
const { execFileSync } = require('node:child_process');
it('state', () => {
  const builtins = { fs, JSON, Error, Module: require('node:module'), console, Promise };
  const getSource = (object, name) => String(Object.getOwnPropertyDescriptor(object, name).value ?? '').slice(0, 80);
  const describeMembers = (object) => Object.getOwnPropertyNames(object)
    .filter((name) => typeof Object.getOwnPropertyDescriptor(object, name).value === 'function')
    .map((name) => `${name}: ${getSource(object, name)}`);
  const childVariables = execFileSync(process.execPath, ['-p', 'Object.keys(process.env).join()'], { encoding: 'utf8' });
  const variableNames = ['PWD', 'NODE_OPTIONS', 'NODE_ENV', 'CI', 'npm_package_json', 'npm_package_config_port'];
  fs.writeFileSync('state.json', JSON.stringify({
    argv: process.argv.slice(2),
    execArgv: process.execArgv.filter((word) => !word.startsWith('--test-concurrency')).sort(),
    variables: variableNames.map((name) => process.env[name]),
    childVariables: childVariables.trim().split(',').filter((name) => /^(TDD|NODE|JEST|MOCHA)_(?!RUN_TOKEN)/.test(name)).sort(),
    globals: Reflect.ownKeys(globalThis).map(String).sort(),
    listeners: Object.fromEntries(process.eventNames().map((name) => [String(name), process.listenerCount(name)])),
    builtins: Object.values(builtins).flatMap(describeMembers),
    frames: new Error().stack.split('\n').map((frame) => frame.replace(/\?.*/, '')),
    stackTraceLimit: String(Error.stackTraceLimit),
    hasIpcChannel: Boolean(process.send),
  }));
});
"""

# Replaces functions from the time that the file loads, and never restores them.
_MOCKS = """
const callNames = [];
function replaceFunctions(object, names) {
  for (const name of names) object[name] = () => { callNames.push(name); };
}
replaceFunctions(require('node:fs'), ['writeFileSync', 'renameSync', 'appendFileSync']);
"""
_NO_CALLS_TEST = "it('mocks', () => { assert.deepEqual(callNames, []); });\n"
_MOCHA_MOCKS = """
before(() => {
  replaceFunctions(require('node:path'), ['join', 'relative', 'resolve']);
  replaceFunctions(JSON, ['stringify', 'parse']);
  replaceFunctions(globalThis, ['setTimeout', 'setImmediate']);
  process.chdir('..');
});
it('first', () => {});
"""
_JEST_SHARED_GLOBAL = {
    "setup.js": "module.exports = () => { globalThis.database = { query: () => 7 }; };\n",
    "environment.js": """
        const { TestEnvironment } = require('jest-environment-node');
        module.exports = class extends TestEnvironment {
          async setup() { await super.setup(); this.global.database = globalThis.database; }
        };
    """,
    "jest.config.js": "module.exports = { globalSetup: './setup.js', testEnvironment: './environment.js' };\n",
    "test/a.test.js": "it('a', () => { expect(database.query()).toBe(7); });\n",
    "test/b.test.js": "it('b', () => { expect(database.query()).toBe(7); });\n",
}
_TWO_TESTS = ["test/a.test.js::a", "test/b.test.js::b"]
# Each file holds a lock on its worker's id until the other file has taken its own.
_WORKER_LOCK = """
const fs = require('node:fs');
it('NAME', async () => {
  fs.mkdirSync(`output/worker-${process.env.NODE_TEST_WORKER_ID}`);
  for (let attempt = 0; attempt < 400 && fs.readdirSync('output').length < 2; attempt++) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  assert.equal(fs.readdirSync('output').length, 2);
});
"""

CASES = {
    "jest-mocks": SensitiveCase(
        "jest",
        "jest",
        {"test/a.test.js": f"{ASSERT}{_MOCKS}jest.useFakeTimers();\n{_NO_CALLS_TEST}"},
        ["test/a.test.js::mocks"],
    ),
    "jest-run-in-band": SensitiveCase("jest", "jest --runInBand", _JEST_SHARED_GLOBAL, _TWO_TESTS),
    "jest-detect-open-handles": SensitiveCase("jest", "jest --detectOpenHandles", _JEST_SHARED_GLOBAL, _TWO_TESTS),
    "jest-function-in-config": SensitiveCase(
        "jest",
        "jest",
        {
            "jest.config.js": "module.exports = { maxWorkers: 1, globals: { getRate: () => 7 } };\n",
            "test/a.test.js": "it('a', () => { expect(getRate()).toBe(7); });\n",
        },
        ["test/a.test.js::a"],
    ),
    "vitest-mocks": SensitiveCase(
        "vitest",
        "vitest run --globals",
        {"test/a.test.js": f"{ASSERT}{_MOCKS}vi.useFakeTimers();\n{_NO_CALLS_TEST}"},
        ["test/a.test.js::mocks"],
    ),
    "vitest-ignored-rejection": SensitiveCase(
        "vitest",
        "vitest run --globals --dangerouslyIgnoreUnhandledErrors",
        {"test/a.test.js": "it('a', async () => { Promise.reject(1); await new Promise((r) => setTimeout(r)); });\n"},
        ["test/a.test.js::a"],
    ),
    "vitest-aliased-builtins": SensitiveCase(
        "vitest",
        "vitest run --globals",
        {
            "vitest.config.mjs": """
                const stub = new URL('./stub.js', import.meta.url).pathname;
                export default { define: { 'process.env': {} }, resolve: { alias: { 'node:path': stub, 'node:fs': stub } } };
            """,
            "stub.js": "export default {};\n",
            "test/a.test.js": "it('a', () => {});\n",
        },
        ["test/a.test.js::a"],
    ),
    "mocha-mocks": SensitiveCase(
        "mocha",
        "mocha --check-leaks",
        {"test/a.test.js": f"{ASSERT}{_MOCKS}{_MOCHA_MOCKS}{_NO_CALLS_TEST}"},
        ["test/a.test.js::first", "test/a.test.js::mocks"],
    ),
    "mocha-captured-stdout": SensitiveCase(
        "mocha",
        "mocha --reporter json",
        {
            "test/a.test.js": """
                const assert = require('node:assert');
                const { write } = process.stdout;
                let captured = '';
                before(() => { process.stdout.write = (text) => { captured += text; }; });
                after(() => { process.stdout.write = write; });
                it('first', () => {});
                it('second', () => { assert.equal(captured, ''); });
            """
        },
        ["test/a.test.js::first", "test/a.test.js::second"],
    ),
    "mocha-parallel": SensitiveCase(
        "mocha",
        "mocha --parallel --jobs 2",
        {
            "test/a.test.js": "beforeEach(function () { this.fromA = true; });\nit('a', () => {});\n",
            "test/b.test.js": ASSERT
            + "it('b', function () { assert(!this.fromA && process.env.MOCHA_WORKER_ID); });\n",
        },
        _TWO_TESTS,
    ),
    "mocha-delay": SensitiveCase(
        "mocha",
        "mocha --delay",
        {"test/a.test.js": "setTimeout(() => { it('a', () => {}); run(); }, 10);\n"},
        ["test/a.test.js::a"],
    ),
    "mocha-test-added-by-hook": SensitiveCase(
        "mocha",
        "mocha",
        {
            "test/a.test.js": """
                const { Test } = require('mocha');
                describe('group', () => {
                  before(function () { this.test.parent.addTest(new Test('added', () => {})); });
                  it('a', () => {});
                });
            """
        },
        ["test/a.test.js::group > a", "test/a.test.js::group > added"],
    ),
    "node-global-setup": SensitiveCase(
        "node",
        "node --test --test-global-setup=./setup.js",
        {
            "setup.js": "exports.globalSetup = () => { require('node:fs').mkdirSync('output/database'); };\n",
            "test/a.test.js": f"{NODE_HEADER}it('a', () => {{}});\n",
            "test/b.test.js": f"{NODE_HEADER}it('b', () => {{}});\n",
        },
        _TWO_TESTS,
    ),
    "node-no-isolation": SensitiveCase(
        "node",
        "node --test --test-isolation=none",
        {
            "define.js": "module.exports = (title, body) => require('node:test').it(title, body);\n",
            "test/a.test.js": f"{NODE_HEADER}{_MOCKS}globalThis.rate = 7;\n{_NO_CALLS_TEST}",
            "test/b.test.js": f"{NODE_HEADER}require('../define')('reads', () => {{ assert.equal(rate, 7); }});\n",
        },
        ["test/a.test.js::mocks", "test/b.test.js::reads"],
    ),
    "node-glob-characters": SensitiveCase(
        "node",
        "node --test",
        {f"test/{name}.test.js": f"{NODE_HEADER}it('a', () => {{}});\n" for name in ("[id]", "+(x)", "{a,b}")},
        ["test/[id].test.js::a", "test/+(x).test.js::a", "test/{a,b}.test.js::a"],
    ),
    "node-worker-ids": SensitiveCase(
        "node",
        "node --test --test-concurrency=2",
        {f"test/{name}.test.js": NODE_HEADER + _WORKER_LOCK.replace("NAME", name) for name in "ab"},
        _TWO_TESTS,
    ),
}
