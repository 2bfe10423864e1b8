"""Which suite a test belongs to, which suites a step runs, and workspaces in a scratch checkout."""

import json
import shutil

import pytest
from support.kits import KITS, install, lend_pnpm, package, run_suite, suites_in, verdicts
from support.sandbox import DEV_BIN, TOOLS

from enforce.rules.refusal import BadInput

PLAYWRIGHT = "import {\n  test,\n} from '@playwright/test';\n"
JEST, VITEST = package("jest"), package("vitest")


@pytest.mark.parametrize(
    ("files", "text", "owner"),
    [
        ({"package.json": JEST}, "", "jest"),
        ({"package.json": JEST, "p/package.json": VITEST}, "", "vitest:p"),
        ({"package.json": VITEST, "p/package.json": "{}"}, "", "vitest:p"),
        ({"package.json": JEST, "jest.config.js": "", "p/package.json": "{}"}, "", "jest"),
        ({"package.json": "{}", "vitest.config.js": "", "p/package.json": VITEST}, "", "vitest"),
        ({"package.json": "{}", "jest.config.js": "", "p/package.json": '{"scripts": {"test": "jest"}}'}, "", "jest:p"),
        ({"package.json": JEST, "p/tests/package.json": VITEST}, "", "jest"),
        ({"package.json": JEST, "p/package.json": '{"scripts": {"test": "mocha"}}'}, "", "mocha:p"),
        ({"package.json": JEST, "p/package.json": '{"scripts": {"test": "ava"}}'}, "", None),
        ({"package.json": "{ broken", "vitest.config.ts": ""}, "", "vitest"),
        ({"package.json": package("jest", scripts={"test": "vitest"})}, "", "vitest"),
        ({"package.json": package("jest", scripts={"test": "vitest"})}, "import { it } from '@jest/globals';", "jest"),
        ({"package.json": JEST}, PLAYWRIGHT, None),
        ({"package.json": JEST}, "// import { test } from '@playwright/test';", "jest"),
        ({"package.json": JEST, "playwright.config.ts": "testDir: './p'"}, "import { test } from './mine';", None),
        ({"package.json": JEST, "playwright.config.ts": "testDir: './e2e'"}, "import { test } from './mine';", "jest"),
        ({".tdd/config.json": '{"suites": [{"runner": "jest", "root": "p"}]}'}, "", "jest:p"),
        ({".tdd/config.json": '{"suites": [{"runner": "jest", "root": "p"}]}'}, PLAYWRIGHT, None),
        ({}, "", None),
    ],
)
def test_the_owner_of_a_javascript_test(sandbox, files, text, owner):
    sandbox.write({**files, "p/tests/a.spec.ts": text})
    suite = suites_in(sandbox)[0].owner_of_test("p/tests/a.spec.ts")
    assert (suite and suite.name) == owner


@pytest.mark.parametrize(
    ("named", "changed", "expected"),
    [
        (["api/tests/test_a.py"], [], {"pytest:api"}),
        ([], ["core/index.js"], {"jest:core", "web", "site"}),
        ([], ["site/page.js"], {"site"}),
        ([], ["schema/order.json"], {"site"}),
        (["ops/a.test.sh"], ["api/app.py"], {"bash:ops", "pytest:api"}),
        (["ops/a.test.sh"], ["old/index.js", "notes.txt"], {"bash:ops"}),
        ([], ["notes.txt"], {"jest:core", "web", "site", "bash:ops", "pytest:api"}),
    ],
)
def test_the_suites_of_a_step(sandbox, named, changed, expected):
    files = {
        f"{d}/{name}": text
        for d in ("core", "web", "site", "old")
        for name, text in (("package.json", JEST), ("a.test.js", ""))
    }
    sandbox.write({**files, "api/pyproject.toml": "", "api/tests/test_a.py": "", "ops/a.test.sh": ""})
    sandbox.configure(
        suites=[
            {"name": "web", "runner": "jest", "root": "web", "depends_on": ["jest:core"]},
            {"name": "site", "runner": "jest", "root": "site", "depends_on": ["web", "schema/"]},
            {"runner": "jest", "root": "old", "enabled": False},
        ]
    )
    assert {suite.name for suite in suites_in(sandbox)[0].affected_by(named, changed)} == expected


@pytest.mark.parametrize(
    ("suites", "hint"),
    [
        ([{"runner": "vitset"}], "Did you mean `vitest`?"),
        ([{"runner": "rspec"}], '{"runner": "junit"'),
        ([{"runner": "junit", "command": "x"}], '"files"'),
        ([{"runner": "jest"}, {"runner": "jest"}], '"name"'),
        ([{"runner": "jest", "depends_on": ["core"]}], "Name a suite (jest)"),
        ([{"runner": "junit", "files": ["*.t"], "command": "x", "report": "/out.xml"}], ""),
    ],
)
def test_a_wrong_entry_is_an_invalid_config(sandbox, suites, hint):
    sandbox.configure(suites=suites)
    with pytest.raises(BadInput) as stopped:
        suites_in(sandbox)[0].affected_by([], [])
    (refusal,) = stopped.value.refusals
    assert refusal.code == "invalid-config"
    assert hint in refusal.hint


def test_pytest_leaves_out_the_files_of_another_suite(sandbox):
    KITS["pytest"].lay_out(sandbox)
    sandbox.write({"tests/test_slow.py": "def test_slow():\n    pass\n"})
    sandbox.configure(suites=[{"name": "slow", "runner": "pytest", "files": ["test_slow.py"]}])
    assert verdicts(run_suite(sandbox, "tests/test_old.py")) == {"tests/test_old.py::test_add": "passed"}
    assert verdicts(run_suite(sandbox, "tests/test_slow.py")) == {"tests/test_slow.py::test_slow": "passed"}


def across_packages(box, test, text, source, finished):
    """The amendment stands only if the older tree's test loads the older tree's other package."""
    box.git("init -q")
    box.commit()
    box.write({test: text})
    box.tdd("red")
    box.write({source: finished})
    box.tdd(f"amend {test} --reason 'another case'")
    box.write({test: text.replace("(2, 3)", "(3, 2)")})
    box.tdd("amend")
    box.tdd("green")


@pytest.mark.parametrize(("manager", "tool"), [("npm", "jest30"), ("pnpm", "vitest5")])
def test_a_javascript_workspace(sandbox, manager, tool):
    lend_pnpm(sandbox)
    link = "*" if manager == "npm" else "workspace:*"
    sandbox.write(
        {
            ".gitignore": "node_modules\n",
            "package.json": '{"private": true, "workspaces": ["packages/*"]}',
            "pnpm-workspace.yaml": "packages: [packages/*]\nupdateNotifier: false\n",
            "packages/core/package.json": '{"name": "@x/core", "version": "1.0.0"}',
            "packages/core/index.js": "exports.add = (a, b) => a + b;\n",
            "packages/app/package.json": json.dumps(
                {
                    "name": "app",
                    "dependencies": {"@x/core": link},
                    "scripts": {"test": f"{tool.rstrip('0123456789')} --globals" if manager == "pnpm" else "jest"},
                }
            ),
        }
    )
    sandbox.run(
        [manager, "install", "--offline"], env={"npm_config_update_notifier": "false", "npm_config_audit": "false"}
    )
    install(sandbox, tool)
    load = "const core = require('@x/core');" if manager == "npm" else "import core from '@x/core';"
    text = f"{load}\ntest('t', () => {{ expect(core.mul(2, 3)).toBe(6); }});\n"
    across_packages(
        sandbox, "packages/app/a.test.js", text, "packages/core/index.js", "exports.mul = (a, b) => a * b;\n"
    )


def test_a_uv_workspace(sandbox):
    member = '[project]\nname = "{}"\nversion = "1"\ndependencies = {}\n[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    sandbox.lend("uv", shutil.which("uv", path=DEV_BIN))
    sandbox.env |= {"UV_OFFLINE": "1", "UV_PYTHON": str(DEV_BIN / "python"), "VIRTUAL_ENV": None}
    sandbox.write(
        {
            ".gitignore": ".venv\n__pycache__\n",
            "pyproject.toml": '[tool.uv.workspace]\nmembers = ["packages/*"]\n[tool.uv.sources]\ncore = { workspace = true }\n',
            "packages/core/pyproject.toml": member.format("core", []),
            "packages/core/src/core/__init__.py": "",
            "packages/app/pyproject.toml": member.format("app", ["core"]),
            "packages/app/src/app/__init__.py": "",
        }
    )
    sandbox.run(["uv", "sync", "--all-packages"])
    (installed,) = (sandbox.root / ".venv").glob("lib/*/site-packages")
    (installed / "pytest.pth").write_text(str(next((TOOLS / "pytest9").glob("lib/*/site-packages"))))
    text = "import core\n\n\ndef test_mul():\n    assert core.mul(2, 3) == 6\n"
    across_packages(
        sandbox, "packages/app/tests/test_mul.py", text, "packages/core/src/core/__init__.py", "mul = int.__mul__\n"
    )
