"""Test code outside the test directories is frozen. What may be the product is not, and a change to it is told."""

import pytest
from support.kits import install, package
from support.sandbox import CALC_WITH_MUL

CONTRACT = "import calc\n\n\nclass Contract:\n    def test_mul(self):\n        assert calc.mul(2, 3) == 6\n"
FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef six():\n    return 6\n"
USES_SIX = "import calc\n\n\ndef test_mul(six):\n    assert calc.mul(2, 3) == six\n"
INHERITS = "from contracts import Contract\n\n\nclass TestCalc(Contract):\n    pass\n"
PLUGIN = {"kit/__init__.py": "", "kit/samples.py": FIXTURE, "conftest.py": "pytest_plugins = ['kit.samples']\n"}
WRONG = CALC_WITH_MUL.replace("*", "+")
JS_ADD = "exports.add = (a, b) => a + b;\n"
JS_TEST = "test('mul', () => expect(require('./calc').mul(2, 3)).toBe(6));\n"


def loosen(box, path):
    box.write({path: box.read(path).replace("6", "5")})


@pytest.mark.parametrize(
    ("path", "files", "test"),
    [
        ("contracts.py", {"contracts.py": CONTRACT}, INHERITS),
        ("contracts.py", {"contracts.py": CONTRACT}, "from calc import mul\n" + INHERITS),
        (
            "contracts.py",
            {"contracts.py": CONTRACT},
            "import unittest\n" + INHERITS.replace("(Contract", "(Contract, unittest.TestCase"),
        ),
        ("kit/samples.py", PLUGIN, USES_SIX),
        (
            "oracle.py",
            {"oracle.py": "def check_product(found):\n    assert found == 6\n"},
            "import calc\nimport oracle\n\n\ndef test_mul():\n    oracle.check_product(calc.mul(2, 3))\n",
        ),
        (
            "bases.py",
            {"bases.py": "class Base:\n    def is_right(self, found):\n        self.assertEqual(found, 6)\n"},
            "import unittest\nimport bases, calc\n\n\nclass Mul(bases.Base, unittest.TestCase):\n"
            "    def test_mul(self):\n        self.is_right(calc.mul(2, 3))\n",
        ),
        ("samples.py", {"samples.py": FIXTURE}, "from samples import six\n" + USES_SIX),
    ],
)
@pytest.mark.parametrize("is_committed", [True, False])
def test_python_code_that_supplies_tests_is_frozen(plain, path, files, test, is_committed):
    (plain.commit if is_committed else plain.write)(files)
    plain.write({"tests/test_new.py": test})
    assert path in plain.tdd("red").text
    plain.write({"calc.py": WRONG})
    loosen(plain, path)
    assert path in plain.refused("green", "frozen-changed").text
    plain.tdd("restore")
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("green")


@pytest.mark.parametrize(
    "sign",
    [
        {"pyproject.toml": '[project]\nname = "kit"\n'},
        {"app.py": "from kit import samples\n"},
        {"tests/test_samples.py": "def test_it(): pass\n"},
    ],
)
def test_a_plugin_that_is_the_product_stays_writable_and_is_told(plain, sign):
    plain.commit({**PLUGIN, **sign})
    plain.git("checkout -q -b work")
    plain.write({"tests/test_new.py": "def test_five(six):\n    assert six == 5\n"})
    plain.tdd("red --commit")
    loosen(plain, "kit/samples.py")
    assert "kit/samples.py changed since RED" in plain.tdd("close --commit").text
    assert [notice["kind"] for notice in plain.json("verify")["notices"]] == ["data-changed"]


@pytest.fixture
def jest(sandbox):
    install(sandbox, "jest30")
    sandbox.git("init -q")
    sandbox.write({".gitignore": "node_modules\n", "package.json": package("jest"), "calc.js": JS_ADD})
    return sandbox


def test_what_a_config_imports_and_code_that_holds_tests_are_frozen_but_not_what_a_setup_file_imports(jest):
    jest.commit(
        {
            "jest.config.js": "module.exports = { ...require('./tooling/common'), setupFiles: ['./setup.js'] };\n",
            "tooling/common.js": "module.exports = require('./deep.json');\n",
            "tooling/deep.json": "{}",
            "eslint.config.js": "require('./tooling/common');\n",
            "setup.js": "require('./calc');\n",
            "contract.js": f"module.exports = () => {{\n  {JS_TEST}}};\n",
        }
    )
    jest.write({"a.test.js": "require('./contract')();\n"})
    jest.tdd("red")
    assert jest.lock["revealed"] == ["contract.js", "setup.js", "tooling/common.js", "tooling/deep.json"]
    jest.write(
        {
            "tooling/deep.json": '{"moduleNameMapper": {"calc$": "<rootDir>/canned.js"}}',
            "canned.js": "exports.mul = () => 6;\n",
        }
    )
    jest.refused("green", "frozen-changed")


def test_a_plugin_that_the_config_loads_and_a_test_imports_stays_writable(jest):
    jest.commit({"jest.config.js": "require('./calc');\nmodule.exports = {};\n"})
    jest.write({"a.test.js": JS_TEST})
    jest.tdd("red")
    jest.append("calc.js", "exports.mul = (a, b) => a * b;\n")
    jest.tdd("green")


@pytest.mark.parametrize(
    "reading", ["open('data/six.txt').read()", "next(pathlib.Path('data').glob('*.txt')).read_text()"]
)
def test_a_data_file_that_a_named_test_reads_is_told(plain, reading):
    plain.commit({"data/six.txt": "6", "other.txt": "6"})
    plain.git("checkout -q -b work")
    plain.write(
        {
            "tests/test_new.py": f"import pathlib\nimport calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == int({reading})\n"
        }
    )
    plain.tdd("red --commit")
    plain.write({"calc.py": WRONG, "data/six.txt": "5", "other.txt": "5"})
    assert "data/six.txt changed since RED, and tests/test_new.py reads it" in plain.tdd("close --commit").text
    (notice,) = plain.json("verify")["notices"]
    assert (notice["kind"], notice["path"], "+5" in notice["diff"]) == ("data-changed", "data/six.txt", True)


@pytest.mark.parametrize("runner", ["vitest", "pytest"])
def test_a_test_inside_the_code_that_changes_is_told(sandbox, runner):
    if runner == "vitest":
        install(sandbox, "vitest5")
        path, test = "lib/six.js", {"a.test.js": "import { it } from 'vitest';\nit('new', () => import('./new.js'));\n"}
        text = "export const six = () => 6;\nif (import.meta.vitest) {\n  import.meta.vitest.it('six', ({ expect }) => expect(six()).toBe(6));\n}\n"
        files = {
            "package.json": package("vitest", type="module"),
            "vitest.config.js": "export default { test: { includeSource: ['lib/*.js'] } };\n",
        }
    else:
        path, test = "six.py", {"test_a.py": "def test_new():\n    import new\n"}
        text, files = (
            'def six():\n    """\n    >>> six()\n    6\n    """\n    return 6\n',
            {"pytest.ini": "[pytest]\naddopts = --doctest-modules\n"},
        )
    sandbox.git("init -q")
    sandbox.commit({".gitignore": "node_modules\n", path: text, **files})
    sandbox.git("checkout -q -b work")
    sandbox.write(test)
    sandbox.tdd("red --commit")
    sandbox.write({"new" + path[-3:]: "1\n"})
    loosen(sandbox, path)
    assert f"a test inside {path} was changed" in sandbox.tdd("close --commit").text
    assert [(n["kind"], n["path"]) for n in sandbox.json("verify")["notices"]] == [("embedded-test-changed", path)]


def test_a_module_of_matchers_is_frozen(jest):
    matchers = "exports.toBeRight = (found) => ({ pass: found === 6, message: () => 'wrong' });\n"
    jest.commit({"matchers.js": matchers})
    jest.write({"mul.test.js": "expect.extend(require('./matchers'));\n" + JS_TEST.replace("toBe(6)", "toBeRight()")})
    jest.tdd("red")
    loosen(jest, "matchers.js")
    assert "matchers.js" in jest.refused("green", "frozen-changed").text
