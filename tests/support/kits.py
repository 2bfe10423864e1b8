"""One small project for each runner, and a way to run a suite without the loop around it."""

import json
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, TOOLS

from enforce.rules.kinds import Kinds
from enforce.runners.protocol import Job
from enforce.runners.suites import Suites
from enforce.runners.table import RUNNERS
from enforce.store.policy.compile import compile_policy

NODE_TEST = {
    "runner": "junit",
    "files": ["*.test.js"],
    "command": "node --test --test-reporter=junit --test-reporter-destination={report} "
    "--test-reporter=tap --test-reporter-destination=stdout {file}",
}
BATS = {"runner": "junit", "files": ["*.bats"], "command": "bats --formatter junit {files}"}
# mocha-junit-reporter 2.2 does not load under Mocha 12.
MOCHA_JUNIT_REPORTERS = [
    ("mocha12", "xunit -O output={report}"),
    ("mocha11", "mocha-junit-reporter -O mochaFile={report}"),
]


def install(box, tool, directory=""):
    """Links a tool's packages into the project, so that nothing a run writes there reaches the tool."""
    modules = box.root / directory / "node_modules"
    modules.mkdir(parents=True, exist_ok=True)
    for package in (TOOLS / tool / "node_modules").iterdir():
        if not (modules / package.name).exists():
            (modules / package.name).symlink_to(package)


def lend_tool(box, tool):
    """Puts a tool from conda-forge on the sandbox's PATH, ahead of the machine's own."""
    if not (TOOLS / tool / "ready").exists():
        pytest.skip(f"{tool} is not installed; `make setup` gets it from conda-forge")
    box.env["PATH"] = os.pathsep.join([str(TOOLS / tool / "bin"), box.env["PATH"]])
    # Go's cache outlives the session, since compiling the standard library takes half a minute.
    box.env |= {
        "GOCACHE": str(TOOLS / "go/cache"),
        "GOPROXY": "off",
        "GOTOOLCHAIN": "local",
        "CARGO_NET_OFFLINE": "true",
    }


def lend_pnpm(box):
    """Puts pnpm's native binary on the sandbox's PATH, as its install script would."""
    box.lend("pnpm", next((TOOLS / "others/node_modules/@pnpm").glob("exe.*/pnpm")))


def package(tool, **fields):
    return json.dumps({"private": True, "devDependencies": {tool.rstrip("0123456789"): "*"}, **fields})


def suites_in(box):
    config = box.root / ".tdd/config.json"
    policy = compile_policy(config.read_bytes() if config.exists() else None)
    paths = [path.relative_to(box.root).as_posix() for path in box.root.rglob("*") if path.is_file()]
    return Suites(policy, box.root, sorted(path for path in paths if "node_modules" not in path)), Kinds(policy)


def run_suite(box, file, **changes):
    """The report of the suite that owns a file."""
    suites, kinds = suites_in(box)
    suite = suites.require_owner(file)
    temporary = Path(tempfile.mkdtemp(dir=box.base))
    job = Job(
        suite=suite,
        checkout=box.root,
        home=box.root,
        targets=[],
        whole_suite=True,
        nested=suites.nested_in(suite),
        kind_of=kinds.of,
        environ=box.env | suite.settings.get("env", {}),
        timeout=240,
        log=temporary.with_suffix(".log"),
        temporary=temporary,
        owned=suites.files_of(suite),
        others=suites.files_outside(suite),
    )
    return RUNNERS[suite.runner].run(job._replace(**changes))


def verdicts(report):
    """Each id with its kind of failure, or else its status."""
    return {test: result.kind or result.status for test, result in report.results.items()}


class Kit(NamedTuple):
    """A project that can add, and the test and the code that teach it to multiply."""

    runner: str
    tool: str | None
    files: dict[str, str]
    source: str
    finished: str
    old_id: str
    new_id: str
    new_test: str

    @property
    def new_file(self):
        return self.new_id.partition("::")[0]

    def lay_out(self, box):
        box.write({".gitignore": "node_modules\nCargo.lock\n", **self.files})
        if self.tool in ("go", "rust"):
            lend_tool(box, self.tool)
        elif self.tool == "django":
            box.env["VIRTUAL_ENV"] = str(TOOLS / "django")
        elif self.tool:
            install(box, self.tool)
        box.lend("bats", TOOLS / "others/node_modules/bats/bin/bats")


def _javascript(runner, tool, files, head, export, check):
    add, mul = f"{export}add = (a, b) => a + b;\n", f"{export}mul = (a, b) => a * b;\n"
    old = f"{head}test('adds', () => {{ {check.format('calc.add(1, 2)', 3)}; }});\n"
    new = (
        f"{head}describe('calc', () => {{ test('f(x) [2*3]', () => {{ {check.format('calc.mul(2, 3)', 6)}; }}); }});\n"
    )
    files = {**files, "calc.js": add, "tests/old.test.js": old}
    return Kit(
        runner,
        tool,
        files,
        "calc.js",
        add + mul,
        "tests/old.test.js::adds",
        "tests/new.test.js::calc > f(x) [2*3]",
        new,
    )


_REQUIRE = "const calc = require('../calc');\n"
_EXPECT = "expect({}).toBe({})"
_ADD, _MUL = "add() { echo $(($1 + $2)); }\n", "mul() { echo $(($1 * $2)); }\n"

_ASSERT = f"const assert = require('node:assert');\n{_REQUIRE}"
_CASE = "import {0}\n\nimport calc\n\n\nclass Calc({0}.TestCase):\n    def test_{1}(self):\n        self.assertEqual(calc.{1}({2}), {3})\n"
GO_MOD, GO_ADD = "module example.com/calc\n\ngo 1.21\n", "package calc\n\nfunc Add(a, b int) int { return a + b }\n"
GO_MUL = "\nfunc Mul(a, b int) int { return a * b }\n"
_GO_TEST = 'package calc\n\nimport "testing"\n\nfunc Test{0}(t *testing.T) {{\n\tif got := {0}({1}); got != {2} {{\n\t\tt.Errorf("got %d", got)\n\t}}\n}}\n'
CARGO_TOML = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
RUST_ADD, RUST_MUL = (
    "pub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n",
    "\npub fn mul(a: i32, b: i32) -> i32 {\n    a * b\n}\n",
)
_TYPE_ADD = "export declare function add(a: 1, b: 2): '1 + 2';\n"
DJANGO_SITE = {
    "manage.py": "import os, sys\nfrom django.core.management import execute_from_command_line\n\n"
    "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'settings')\nexecute_from_command_line(sys.argv)\n",
    "settings.py": "SECRET_KEY = 'x'\nINSTALLED_APPS = ['shop']\nDEFAULT_AUTO_FIELD = 'django.db.models.AutoField'\n"
    "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': 'db', 'TEST': {'NAME': 'test.db'}}}\n",
    "shop/__init__.py": "",
}


def _cases(runner, tool, module, files, old, new):
    files = {**files, "calc.py": CALC, old: _CASE.format(module, "add", "1, 2", 3)}
    ids = (f"{old}::Calc::test_add", f"{new}::Calc::test_mul")
    return Kit(runner, tool, files, "calc.py", CALC_WITH_MUL, *ids, _CASE.format(module, "mul", "2, 3", 6))


KITS = {
    "unittest": _cases("unittest", "django", "unittest", {}, "tests/test_old.py", "tests/test_new.py"),
    "django": _cases("django", "django", "django.test", DJANGO_SITE, "shop/tests.py", "shop/test_new.py"),
    "mocha": _javascript(
        "mocha",
        "mocha12",
        {"package.json": package("mocha", scripts={"test": "mocha --ui bdd tests"})},
        f"const test = it;\n{_ASSERT}",
        "exports.",
        "assert.equal({}, {})",
    ),
    "node": _javascript(
        "node",
        None,
        {},
        f"const {{ describe, test }} = require('node:test');\n{_ASSERT}",
        "exports.",
        "assert.equal({}, {})",
    ),
    "tsc": Kit(
        "tsc",
        "vitest5",
        {
            "package.json": package("typescript"),
            "tsconfig.json": '{"compilerOptions": {"strict": true, "types": [], "lib": ["es5"], "skipLibCheck": true}}',
            "calc.ts": _TYPE_ADD,
            "old.test-d.ts": "import { add } from './calc';\nadd(1, 2) satisfies '1 + 2';\n",
        },
        "calc.ts",
        _TYPE_ADD + "export declare function mul<A extends number>(a: A, b: 3): A extends 2 ? 6 : 9;\n",
        "old.test-d.ts",
        "new.test-d.ts",
        "import { mul } from './calc';\nmul(2, 3) satisfies 6;\n",
    ),
    "go": Kit(
        "go",
        "go",
        {"go.mod": GO_MOD, "calc.go": GO_ADD, "old_test.go": _GO_TEST.format("Add", "1, 2", 3)},
        "calc.go",
        GO_ADD + GO_MUL,
        "old_test.go::TestAdd",
        "new_test.go::TestMul",
        _GO_TEST.format("Mul", "2, 3", 6),
    ),
    "cargo": Kit(
        "cargo",
        "rust",
        {
            "Cargo.toml": CARGO_TOML,
            "src/lib.rs": RUST_ADD,
            "tests/old.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(1, 2), 3);\n}\n",
        },
        "src/lib.rs",
        RUST_ADD + RUST_MUL,
        "tests/old.rs::adds",
        "tests/new.rs::multiplies",
        "#[test]\nfn multiplies() {\n    assert_eq!(calc::mul(2, 3), 6);\n}\n",
    ),
    "pytest": Kit(
        "pytest",
        None,
        {"calc.py": CALC, "tests/test_old.py": OLD_TEST},
        "calc.py",
        CALC_WITH_MUL,
        "tests/test_old.py::test_add",
        "tests/test_new.py::test_mul",
        NEW_TEST,
    ),
    "jest": _javascript("jest", "jest30", {"package.json": package("jest")}, _REQUIRE, "exports.", _EXPECT),
    "vitest": _javascript(
        "vitest",
        "vitest5",
        {"package.json": package("vitest", type="module")},
        "import { describe, expect, test } from 'vitest';\nimport * as calc from '../calc.js';\n",
        "export const ",
        _EXPECT,
    ),
    "bash": Kit(
        "bash",
        None,
        {"calc.sh": _ADD, "tests/old.test.sh": '. ./calc.sh\n[ "$(add 1 2)" = 3 ]\n'},
        "calc.sh",
        _ADD + _MUL,
        "tests/old.test.sh",
        "tests/new.test.sh",
        '. "$(dirname "$0")/../calc.sh"\n[ "$(mul 2 3)" = 6 ]\n',
    ),
    "junit-node": _javascript(
        "junit",
        None,
        {".tdd/config.json": json.dumps({"suites": [NODE_TEST]})},
        f"const {{ describe, test }} = require('node:test');\nconst assert = require('node:assert');\n{_REQUIRE}",
        "exports.",
        "assert.equal({}, {})",
    ),
    "bats": Kit(
        "junit",
        None,
        {
            ".tdd/config.json": json.dumps({"suites": [BATS]}),
            "calc.sh": _ADD,
            "tests/old.bats": '@test "adds" {\n  . ./calc.sh\n  [ "$(add 1 2)" = 3 ]\n}\n',
        },
        "calc.sh",
        _ADD + _MUL,
        "tests/old.bats::adds",
        "tests/new.bats::multiplies",
        '@test "multiplies" {\n  . ./calc.sh\n  [ "$(mul 2 3)" = 6 ]\n}\n',
    ),
}
