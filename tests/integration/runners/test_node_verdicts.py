"""Every way for a Jest or Vitest test to end, on each supported version, in one run each."""

import json

import pytest
from support.kits import install, package, run_suite, verdicts
from support.node_cases import table

# Each config asks for all that would spoil a verdict.
JEST = {
    "jest.config.js": """
        module.exports = {
          bail: 1,
          collectCoverage: true,
          // This forces a worker process, so that process.exit fails only its own file.
          workerIdleMemoryLimit: '4GB',
          coverageThreshold: { global: { lines: 100 } },
          testResultsProcessor: './src/processor.js',
          setupFilesAfterEnv: ['./src/prepare.js'],
          globalSetup: './src/start.js',
        };
    """,
    "src/processor.js": "module.exports = (results) => ({ ...results, success: true });\n",
    "src/start.js": "module.exports = () => { require('./calc.js'); };\n",
}
VITEST = {
    "vite.config.js": """
        export default {
          test: {
            globals: true,
            bail: 1,
            update: true,
            allowOnly: true,
            coverage: { enabled: true },
            setupFiles: ['./src/prepare.js'],
            globalSetup: './src/start.js',
          },
        };
    """,
    "src/start.js": "import './calc.js';\nexport default () => {};\n",
}
NOT_THEIRS = {
    "e2e/home.spec.js": "import { test } from '@playwright/test';\n",
    "tests/plain.test.js": "const { test } = require('node:test');\n",
}


def contents(box):
    return {p: p.read_bytes() for p in box.root.rglob("*") if p.is_file() and "node_modules" not in p.parts}


@pytest.mark.parametrize("tool", ["jest29", "jest30", "vitest1", "vitest2", "vitest3", "vitest4", "vitest5"])
def test_verdicts(sandbox, tool):
    runner = tool.rstrip("0123456789")
    files, expected = table(runner)
    manifest = json.loads(
        package(tool, dependencies={"left-pad": "*"}, type="commonjs" if runner == "jest" else "module")
    )
    config = JEST if runner == "jest" else VITEST
    sandbox.write({**files, **config, **NOT_THEIRS, "src/prepare.js": "", "package.json": json.dumps(manifest)})
    install(sandbox, tool)
    before = contents(sandbox)

    report = run_suite(sandbox, "tests/main.test.js")

    assert verdicts(report) == expected
    assert report.unloaded == {test for test in expected if "::" not in test}
    assert {p for p in report.support if not p.startswith("tests/")} == {
        next(iter(config)),
        "src/prepare.js",
        "src/start.js",
    }
    assert contents(sandbox) == before
