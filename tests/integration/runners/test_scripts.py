"""What a package's `test` script gives its runner, and the tests that only a type checker can fail."""

import pytest
from support.kits import install, package, run_suite, verdicts

VITEST = "import { expect, expectTypeOf, test } from 'vitest';\n"


@pytest.mark.parametrize(
    "scripts",
    [
        {"test": "vitest run --mode bench --coverage --reporter verbose"},
        {"test": "npm run lint && npm run unit -- --mode=bench", "unit": "vitest", "lint": "false"},
        {"test": "export VITE_RATE=7; vitest watch src"},
    ],
)
def test_vitest_gets_the_scripts_settings(sandbox, scripts):
    install(sandbox, "vitest5")
    test = VITEST + "test('rate', () => expect(import.meta.env.VITE_RATE).toBe('7'));\n"
    sandbox.write(
        {"package.json": package("vitest", scripts=scripts), ".env.bench": "VITE_RATE=7\n", "src/a.test.js": test}
    )
    assert verdicts(run_suite(sandbox, "src/a.test.js")) == {"src/a.test.js::rate": "passed"}


@pytest.mark.parametrize("script", ["jest --selectProjects quick --ci", "jest quick -i --coverage"])
def test_jest_runs_what_the_script_picks_and_the_rest_is_said(sandbox, script):
    install(sandbox, "jest30")
    projects = [
        {"displayName": "quick", "testMatch": ["**/quick/*.js"]},
        {"displayName": "db", "testMatch": ["**/db/*.js"], "globalSetup": "./connect.js"},
    ]
    sandbox.git("init -q")
    sandbox.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": package("jest", scripts={"test": script}, jest={"projects": projects}),
            "connect.js": "module.exports = () => { throw new Error('no database'); };\n",
            "db/a.test.js": "test('db', () => {});\n",
            "calc.js": "",
        }
    )
    sandbox.write({"quick/a.test.js": "test('mul', () => { require('../calc').mul(); });\n"})
    assert sandbox.json("red")["not_run"] == ["db/a.test.js"]
    sandbox.write({"calc.js": "exports.mul = () => {};\n"})
    assert "no suite runs 1 test file: db/a.test.js [not-run]" in sandbox.tdd("green").text


@pytest.mark.parametrize(
    ("tool", "file", "script"),
    [
        *((f"vitest{major}", "src/a.test-d.ts", "vitest --typecheck") for major in "12345"),
        *((f"vitest{major}", "src/a.test.ts", "vitest") for major in "234"),
        ("vitest5", "src/a.test-d.ts", "vitest"),
    ],
)
def test_a_type_test_that_fails_is_a_red(sandbox, tool, file, script):
    install(sandbox, tool)
    install(sandbox, "vitest5")
    (sandbox.root / "node_modules/.bin").unlink()
    (sandbox.root / "node_modules/.bin").symlink_to(
        (sandbox.root / "node_modules/typescript").resolve().with_name(".bin")
    )
    options = '{"compilerOptions": {"strict": true, "module": "esnext", "moduleResolution": "bundler", "skipLibCheck": true, "types": []}}'
    sandbox.git("init -q")
    sandbox.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": package("vitest", type="module", scripts={"test": script}),
            "tsconfig.json": options,
            "src/a.ts": "export const same = (value: unknown) => value;\n",
        }
    )
    sandbox.write(
        {
            file: VITEST
            + "import { same } from './a';\ntest('keeps the type', () => { expectTypeOf(same('a' as string)).toEqualTypeOf<string>(); });\n"
        }
    )
    assert [(t["id"], t["kind"]) for t in sandbox.json("red")["tests"]] == [(f"{file}::keeps the type", "assertion")]
    sandbox.write({"src/a.ts": "export const same = <T>(value: T) => value;\n"})
    assert sandbox.json("green")["passed"] == 1


@pytest.mark.parametrize(("tool", "start"), [("jest30", "jest"), ("mocha12", "mocha"), ("mocha12", "node --test")])
def test_each_start_of_the_runner_is_run(sandbox, tool, start):
    install(sandbox, tool)
    test = "const it = require('node:test');\n" * (start == "node --test")
    test += "it('mode', () => { if (process.env.MODE === 'b') throw new Error('b'); });\n"
    script = f"MODE=a {start} one both && MODE=b {start} both"
    files = dict.fromkeys(["one/a.test.js", "both/a.test.js", "other/a.test.js"], test)
    sandbox.write({"package.json": package(tool, scripts={"test": script}), **files})
    report = run_suite(sandbox, "one/a.test.js", targets=["other/a.test.js"])
    assert verdicts(report) == {
        "one/a.test.js::mode": "passed",
        "both/a.test.js::mode": "unknown",
        "other/a.test.js::mode": "passed",
    }
