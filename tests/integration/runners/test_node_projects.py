"""Jest and Vitest in projects of other shapes, and the runs that give no verdict."""

import json

import pytest
from support.kits import KITS, install, package, run_suite, suites_in, verdicts

from enforce.rules.refusal import NoVerdict
from enforce.rules.report import select

PASSING = "test('t', () => {});\n"
JEST_PROJECTS = """
    const project = (name) => ({ displayName: name, setupFiles: [`./${name}.js`], testPathIgnorePatterns: ['slow'] });
    module.exports = { projects: [project('one'), project('two')] };
"""
VITEST_PROJECTS = """
    const project = (name) => ({ test: { name, globals: true, setupFiles: [`./${name}.js`], exclude: ['**/slow*', '**/node_modules/**'] } });
    export default { test: { projects: [project('one'), project('two')] } };
"""


def project(box, tool, files, **manifest):
    box.write({"package.json": package(tool, **manifest), **files})
    install(box, tool)
    return box


@pytest.mark.parametrize("tool", ["jest29", "jest30", "vitest3", "vitest4", "vitest5"])
def test_projects_with_snapshots_of_which_one_is_obsolete(sandbox, tool):
    is_jest = tool.startswith("jest")
    header = {
        "jest29": "Jest Snapshot v1, https://goo.gl/fbAQLP",
        "jest30": "Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing",
    }
    files = {
        "jest.config.js" if is_jest else "vitest.config.mjs": JEST_PROJECTS if is_jest else VITEST_PROJECTS,
        "one.js": "globalThis.which = 1;\n",
        "two.js": "globalThis.which = 2;\n",
        "a.test.js": "(which === 1 ? test : test.skip)('t', () => {}); test('s', () => { expect(1).toMatchSnapshot(); });\n",
        "__snapshots__/a.test.js.snap": f"// {header.get(tool, 'Vitest Snapshot v1')}\n\nexports[`s 1`] = `1`;\n\nexports[`gone 1`] = `2`;\n",
        "slow.test.js": PASSING,
        "packages/inner/package.json": package(tool, scripts={"test": "jest" if is_jest else "vitest"}),
        "packages/inner/inner.test.js": PASSING,
    }
    report = run_suite(project(sandbox, tool, files), "a.test.js", targets=["slow.test.js"])
    assert verdicts(report) == {
        "a.test.js::t[one]": "passed",
        "a.test.js::t[two]": "skipped",
        "a.test.js::s[one]": "passed",
        "a.test.js::s[two]": "passed",
    }
    assert select("a.test.js::t", report.results) == ["a.test.js::t[one]", "a.test.js::t[two]"]
    assert {"one.js", "two.js"} <= report.support
    assert report.notes[0].endswith("config leaves out slow.test.js")
    assert "gone 1" in sandbox.read("__snapshots__/a.test.js.snap")


@pytest.mark.parametrize("tool", ["jest30", "vitest5"])
@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("a.test.js::g > f(x)", {"a.test.js::g > f(x)": "passed", "a.test.js::t": "skipped"}),
        ("a.test.js::nothing", {"a.test.js::g > f(x)": "skipped", "a.test.js::t": "skipped"}),
        ("absent.test.js", {}),
    ],
)
def test_targets_are_neither_patterns_nor_passes_when_nothing_matches(sandbox, tool, target, expected):
    text = "describe('g', () => { test('f(x)', () => {}); });\n" + PASSING
    scripts = {"test": "vitest --globals"} if tool == "vitest5" else {}
    project(sandbox, tool, {"a.test.js": text, "data.test.js": PASSING}, scripts=scripts)
    assert verdicts(run_suite(sandbox, "a.test.js", targets=[target], whole_suite=False, targets_only=True)) == expected


def test_type_errors_under_ts_jest(sandbox):
    cases = {
        "module": ("import { x } from '../src/nope'; x();", "missing-module"),
        "package": ("import pad from 'left-pad'; pad();", "missing-package"),
        "export": ("import { mul } from '../src/calc'; mul();", "missing-name"),
        "property": ("import * as calc from '../src/calc'; calc.mul();", "missing-name"),
        "count": ("import { add } from '../src/calc'; add(1, 2, 3);", "missing-parameter"),
        "typo": ("import { mul } from '../src/calc'; mul(nothing);", "test-mistake"),
        "matcher": ("expect(1).toEqul(1); export {};", "test-mistake"),
        "syntax": ("const = 1; export {};", "syntax-error"),
        "source": ("import '../src/wrong';", "source-exception"),
    }
    files = {f"tests/{name}.test.ts": f"{text}\n{PASSING}" for name, (text, _) in cases.items()}
    files |= {
        "tests/good.test.ts": "import { add } from '../src/calc';\ntest('t', () => { expect(add(1, 2)).toBe(3); });\n",
        "src/calc.ts": "export const add = (a: number, b: number) => a + b;\n",
        "src/wrong.ts": "export const n: number = 'one';\n",
        "tsconfig.json": json.dumps(
            {"compilerOptions": {"types": ["jest"], "lib": ["es2020"], "skipLibCheck": True, "esModuleInterop": True}}
        ),
    }
    project(sandbox, "jest30", files, jest={"preset": "ts-jest", "maxWorkers": 1}, dependencies={"left-pad": "*"})
    expected = {f"tests/{name}.test.ts": kind for name, (_, kind) in cases.items()}
    assert verdicts(run_suite(sandbox, "tests/good.test.ts")) == expected | {"tests/good.test.ts::t": "passed"}


@pytest.mark.parametrize("tool", ["jest29", "jest30"])
def test_native_modules_start_as_the_test_script_says(sandbox, tool):
    files = {
        "config/unit.json": json.dumps({"rootDir": "..", "transform": {}}),
        "calc.js": "export const add = (a, b) => a + b;\n",
        "old.test.js": "import { add } from './calc.js';\ntest('t', () => { expect(add(1, 2)).toBe(3); });\n",
        "new.test.js": f"import {{ mul }} from './calc.js';\n{PASSING}",
    }
    script = "tsc && NODE_OPTIONS=--experimental-vm-modules jest --config config/unit.json --watch -u"
    report = run_suite(project(sandbox, tool, files, type="module", scripts={"test": script}), "old.test.js")
    assert verdicts(report) == {"old.test.js::t": "passed", "new.test.js": "missing-name"}
    assert "config/unit.json" in report.support


def test_vitest_with_a_web_environment_file_snapshots_and_tests_in_source(sandbox):
    files = {
        "vitest.config.mjs": "export default { test: { globals: true, includeSource: ['src/*.js'] } };\n",
        "web.test.js": "// @vitest-environment happy-dom\ntest('t', async () => { await import('./nope.js'); });\n",
        "file.test.js": "test('t', async () => { await expect('a').toMatchFileSnapshot('./out/a.txt'); });\n",
        "out/a.txt": "a",
        "src/calc.js": f"if (import.meta.vitest) {PASSING}",
    }
    report = run_suite(project(sandbox, "vitest5", files), "web.test.js")
    assert verdicts(report) == {
        "web.test.js": "missing-module",
        "file.test.js::t": "passed",
        "src/calc.js::t": "passed",
    }
    assert report.support == {"vitest.config.mjs", "web.test.js", "file.test.js", "out/a.txt"}
    assert report.unnameable == {"src/calc.js"}


@pytest.mark.parametrize(
    ("runner", "command", "text", "codes"),
    [
        ("jest", "jest --runInBand", "test('t', () => { process.exit(0); });", {"runner-crashed"}),
        ("jest", "sh -c 'jest \"$@\"; exit 7' sh", PASSING, {"run-incomplete"}),
        (
            "vitest",
            "vitest --globals",
            "test('t', () => { process.kill(process.pid, 'SIGKILL'); });",
            {"run-incomplete", "runner-crashed"},
        ),
    ],
)
def test_a_run_that_ends_badly_is_no_verdict(sandbox, runner, command, text, codes):
    project(sandbox, KITS[runner].tool, {"a.test.js": text})
    sandbox.configure(suites=[{"runner": runner, "command": command}])
    with pytest.raises(NoVerdict) as stopped:
        run_suite(sandbox, "a.test.js")
    assert stopped.value.refusals[0].code in codes


@pytest.mark.parametrize("tool", ["jest29", "jest30", "vitest3", "vitest4", "vitest5"])
def test_an_older_tree_may_not_load_a_file_of_the_users_that_differs(sandbox, tool):
    kit, older = KITS[tool.rstrip("0123456789")]._replace(tool=tool), sandbox.at("older")
    kit.lay_out(sandbox)
    kit.lay_out(older)
    older.write({"tests/old.test.js": kit.files["tests/old.test.js"].replace("../calc", f"{sandbox.root}/calc")})
    assert verdicts(run_suite(older, "tests/old.test.js", home=sandbox.root)) == {kit.old_id: "passed"}
    sandbox.write({kit.source: kit.finished})
    with pytest.raises(NoVerdict) as stopped:
        run_suite(older, "tests/old.test.js", home=sandbox.root)
    assert stopped.value.refusals[0].code == "foreign-code"


@pytest.mark.parametrize(
    ("files", "hint"),
    [
        ({}, "Run `npm install` in the repository's top"),
        ({"pnpm-lock.yaml": ""}, "Run `pnpm install`"),
        ({"package.json": '{"jest": {}}', "yarn.lock": ""}, "Run `yarn add -D jest`"),
        ({"node_modules/jest/package.json": '{"version": "27.5.1"}'}, "Run `npm add -D jest@latest`"),
    ],
)
def test_a_missing_runner_comes_with_its_install_command(sandbox, files, hint):
    sandbox.write({"package.json": package("jest"), "a.test.js": PASSING, **files})
    with pytest.raises(NoVerdict) as stopped:
        run_suite(sandbox, "a.test.js")
    assert stopped.value.refusals[0].hint.startswith(hint)


def test_what_a_config_names_is_frozen(sandbox):
    kit = KITS["jest"]
    kit.lay_out(sandbox)
    frozen = {"jest.config.js": "module.exports = { setupFilesAfterEnv: ['./prepare.js'] };\n", "prepare.js": "\n"}
    sandbox.git("init -q")
    sandbox.commit(frozen)
    sandbox.write({kit.new_file: kit.new_test})
    assert sandbox.json("red 'tests/new.test.js::calc f(x) [2*3]'")["tests"][0]["id"] == kit.new_id
    changes = {
        **dict.fromkeys(frozen, "1;\n"),
        "__mocks__/dep.js": "1;\n",
        "tests/__snapshots__/new.test.js.snap": "1;\n",
    }
    sandbox.write({kit.source: kit.finished, **changes})
    assert {refusal["path"] for refusal in sandbox.json("green", expect=1)["refusals"]} == set(changes)


def test_one_process_follows_a_change_of_runner(sandbox):
    """As `tdd watch` must, which outlives any package.json."""
    for tool, runner in (("vitest5", "vitest"), ("jest30", "jest")):
        sandbox.write({"package.json": package(tool), "a.test.js": PASSING})
        assert [suite.runner for suite in suites_in(sandbox)[0].all()] == [runner]
