"""Differential tests: a JavaScript test sees the same process, and has the same outcome, under `npm test` and tdd."""

import json
import shutil

import pytest
from support.kits import install, lend_tool, package, run_suite, verdicts
from support.node_sensitive_cases import CASES, NODE_HEADER, STATE_TEST

LATEST_TOOLS = {"jest": "jest30", "vitest": "vitest5", "mocha": "mocha12", "node": "node"}
OLD_TOOLS = {"jest": "jest29", "vitest": "vitest3", "mocha": "mocha10", "node": "node24"}
# Node 24 gives each file a `node --test` process of its own, so their worker ids are equal.
OUTCOME_CASES = [
    *((name, LATEST_TOOLS[case.runner]) for name, case in CASES.items()),
    *((name, OLD_TOOLS[case.runner]) for name, case in CASES.items() if name != "node-worker-ids"),
]


def create_project(sandbox, tool, script, files):
    manifest = {"scripts": {"test": script}, "config": {"port": 8080}}
    if tool == "node24":
        lend_tool(sandbox, tool)
    if tool.startswith("node"):
        sandbox.write({"package.json": json.dumps(manifest), **files})
    else:
        install(sandbox, tool)
        sandbox.write({"package.json": package(tool, **manifest), **files})


def run_npm_test(sandbox):
    """Require exit code 0. The directory `output` is empty before and after the run."""
    output_directory = sandbox.root / "output"
    output_directory.mkdir()
    sandbox.run(["npm", "test", "--no-update-notifier"])
    shutil.rmtree(output_directory)
    output_directory.mkdir()


@pytest.mark.parametrize(("name", "tool"), OUTCOME_CASES)
def test_a_sensitive_test_passes_as_under_npm(sandbox, name, tool):
    case = CASES[name]
    create_project(sandbox, tool, case.script, case.files)
    run_npm_test(sandbox)
    report = run_suite(sandbox, case.test_ids[0].partition("::")[0])
    assert verdicts(report) == dict.fromkeys(case.test_ids, "passed")


@pytest.mark.parametrize(
    ("tool", "script"),
    [
        ("jest30", "jest"),
        ("jest30", "jest --workerIdleMemoryLimit=1GB"),
        ("vitest5", "vitest run --globals"),
        ("vitest5", "vitest run --globals --pool=threads"),
        ("mocha12", "mocha --check-leaks"),
        ("mocha12", "mocha --parallel --jobs 2"),
        ("node", "node --test"),
    ],
)
def test_a_test_sees_the_same_process_state_as_under_npm(sandbox, tool, script):
    header = NODE_HEADER if tool == "node" else ""
    create_project(sandbox, tool, script, {"test/a.test.js": header + STATE_TEST})
    run_npm_test(sandbox)
    expected = json.loads(sandbox.read("state.json"))
    (sandbox.root / "state.json").unlink()
    assert verdicts(run_suite(sandbox, "test/a.test.js")) == {"test/a.test.js::state": "passed"}
    assert json.loads(sandbox.read("state.json")) == expected


@pytest.mark.parametrize("tool", ["mocha10", "mocha12"])
def test_mocha_workers_report_failures_and_load_errors(sandbox, tool):
    files = {
        "test/a.js": "require('../missing');\n",
        "test/b.js": "it.only('focused', () => {});\nit('fails', () => { require('node:assert').equal([].length, 1); });\n",
    }
    create_project(sandbox, tool, "mocha --parallel --jobs 2", files)
    load_error = {"test/a.js": "missing-module"}
    failures = {"test/b.js::focused": "focused", "test/b.js::fails": "assertion"}
    assert verdicts(run_suite(sandbox, "test/a.js")) == load_error | failures
    assert verdicts(run_suite(sandbox, "test/a.js", targets=["test/a.js"], whole_suite=False)) == load_error
