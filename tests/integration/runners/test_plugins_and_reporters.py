"""Honest work under plugins and reporters that fake, rename or replace things."""

import json

import pytest
from support.kits import MOCHA_JUNIT_REPORTERS, install, package, run_suite, verdicts
from support.sandbox import CALC, CALC_WITH_MUL, OLD_TEST, TOOLS


@pytest.fixture
def with_plugins(plain):
    plain.env["VIRTUAL_ENV"] = str(TOOLS / "plugins")
    return plain


def named(red):
    return [(test["id"], test["kind"]) for test in red["tests"]]


def go_green(box, files, passed):
    box.write(files)
    assert box.json("green")["passed"] == passed


@pytest.mark.parametrize(
    "faking",
    [
        "def test_mul(fs):\n    fs.create_file('/a')\n",
        "def test_mul(monkeypatch):\n    for name in ('os.write', 'os.open', 'builtins.open', 'json.dumps'):\n        monkeypatch.setattr(name, None)\n",
    ],
)
def test_a_test_may_fake_the_file_system(with_plugins, faking):
    with_plugins.write({"tests/test_new.py": f"import calc\n\n\n{faking}    assert calc.mul(2, 3) == 6\n"})
    assert named(with_plugins.json("red")) == [("tests/test_new.py::test_mul", "missing-name")]
    go_green(with_plugins, {"calc.py": CALC_WITH_MUL}, 2)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("from calc import *\ndef test_it(): mul(2, 3)", "missing-name"),
        ("from helpers import *\ndef test_it(): mul(2, 3)", "missing-name"),
        (
            "import pytest\nfrom calc import *\n@pytest.fixture\ndef cart(): return Cart()\ndef test_it(cart): pass",
            "missing-name",
        ),
        ("from calc import *\nSIX = mul(2, 3)\ndef test_it(): pass", "missing-name"),
        (
            "import pytest\n@pytest.fixture\ndef big():\n    from space import big\ndef test_it(big): pass",
            "missing-name",
        ),
        ("from calc import *\ndef test_it():\n    total = add(1, 2)\n    assert totl == 3", "test-mistake"),
        ("from calc import *\ndef test_it(): os.getcwd()", "test-mistake"),
        ("from math import *\ndef test_it(): mul(2, 3)", "test-mistake"),
    ],
)
def test_unwritten_code_however_it_is_imported(plain, text, kind):
    plain.write({"tests/helpers.py": "from calc import *\n", "space/small.py": "", "tests/test_new.py": text})
    assert list(verdicts(run_suite(plain, "tests/test_new.py")).values()) == [kind, "passed"]


def test_a_global_that_a_script_has_yet_to_define(sandbox):
    install(sandbox, "jest30")
    sandbox.write(
        {
            "package.json": package("jest"),
            "words.js": "",
            "a.test.js": "require('./words');\ntest('a', () => { shout(); });\n",
        }
    )
    assert verdicts(run_suite(sandbox, "a.test.js")) == {"a.test.js::a": "missing-name"}


@pytest.mark.parametrize("target", ["", "tests/test_steps.py::test_multiplies"])
def test_a_scenario_is_a_test(with_plugins, target):
    steps = "import calc\nfrom pytest_bdd import parsers, scenarios, then\n\nscenarios('../stories/calc.feature')\n\n\n"
    steps += "@then(parsers.parse('{name} gives {want:d}'))\ndef gives(name, want):\n    assert getattr(calc, name)(2, 3) == want\n"
    feature = "Feature: calc\n  Scenario: adds\n    Then add gives 5\n"
    with_plugins.commit({"tests/test_steps.py": steps, "stories/calc.feature": feature})
    with_plugins.tdd("open mul")
    with_plugins.append("stories/calc.feature", "  Scenario: multiplies\n    Then mul gives 6\n")
    assert named(with_plugins.json(f"red {target}")) == [("tests/test_steps.py::test_multiplies", "missing-name")]
    with_plugins.sh("sed -i 's/gives 6/gives 5/' stories/calc.feature")
    with_plugins.write({"calc.py": CALC_WITH_MUL.replace("*", "+")})
    with_plugins.refused("green", "frozen-changed")


@pytest.mark.parametrize("target", ["", "specs/mul.txt"])
def test_a_file_that_pytest_collects_is_a_test(plain, target):
    plain.commit({"pytest.ini": "[pytest]\naddopts = --doctest-glob=*.txt\n"})
    plain.tdd("open mul")
    plain.write({"specs/mul.txt": ">>> import calc\n>>> calc.mul(2, 3)\n6\n"})
    assert [test for test, _ in named(plain.json(f"red {target}"))] == ["specs/mul.txt::mul.txt"]
    plain.write({"specs/mul.txt": ">>> 6\n6\n", "calc.py": CALC + "x = 1\n"})
    plain.refused("green", "frozen-changed")


@pytest.mark.parametrize("suffix", ["", "@db"])
def test_a_group_of_xdist_is_no_part_of_an_id(with_plugins, suffix):
    with_plugins.commit({"pytest.ini": "[pytest]\naddopts = -n 1 --dist loadgroup\n"})
    test = "import calc\nimport pytest\n\n\n@pytest.mark.xdist_group('db')\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"
    with_plugins.write({"tests/test_new.py": test})
    red = with_plugins.json(f"red tests/test_new.py::test_mul{suffix}")
    assert named(red) == [("tests/test_new.py::test_mul", "missing-name")]
    go_green(with_plugins, {"calc.py": CALC_WITH_MUL}, 2)


def test_a_title_may_hold_a_seed(sandbox):
    install(sandbox, "jest30")
    head = "const { test, fc } = require('@fast-check/jest');\nconst calc = require('./calc');\n"
    law = "test.prop([fc.nat(9)])('{0}', (n) => calc.{0}(n, 1) >= n);\n"
    add, mul = "exports.add = (a, b) => a + b;\n", "exports.mul = (a, b) => a * b;\n"
    sandbox.git("init -q")
    sandbox.commit(
        {
            ".gitignore": "node_modules\n",
            # fast-check is an ES module, which Jest can require only with this flag.
            "package.json": package("jest", scripts={"test": "NODE_OPTIONS=--experimental-vm-modules jest"}),
            "calc.js": add,
            "a.test.js": head + law.format("add"),
        }
    )
    sandbox.git("checkout -q -b work")
    sandbox.append("a.test.js", law.format("mul"))
    assert "(with seed=" in sandbox.json("red a.test.js::mul --commit")["tests"][0]["id"]
    sandbox.write({"calc.js": add + mul})
    sandbox.tdd("test")
    sandbox.tdd("close --commit")
    assert sandbox.json("verify")["notices"] == []


def test_a_report_may_hold_the_time_of_its_run(plain):
    plain.env["VIRTUAL_ENV"] = str(TOOLS / "django")
    case = "import unittest\nimport calc\n\n\nclass Calc(unittest.TestCase):\n    def test_{0}(self):\n        calc.{0}(1, 2)\n"
    command = [str(TOOLS / "django/bin/python"), "-m", "xmlrunner", "--output-file", "{report}", "{files}"]
    plain.configure(suites=[{"runner": "junit", "files": ["test_*.py"], "command": command}])
    plain.commit({"tests/test_old.py": case.format("add")})
    plain.write({"tests/test_new.py": case.format("mul")})
    assert named(plain.json("red")) == [("tests/test_new.py::tests.test_new.Calc > test_mul", "unknown")]
    go_green(plain, {"calc.py": CALC_WITH_MUL}, 2)


@pytest.mark.parametrize(("tool", "reporter"), MOCHA_JUNIT_REPORTERS)
def test_a_failed_hook_of_mochas_stands_for_its_test(sandbox, tool, reporter):
    install(sandbox, tool)
    sandbox.git("init -q")
    sandbox.configure(suites=[{"runner": "junit", "files": ["*.test.js"], "command": f"mocha -R {reporter} {{file}}"}])
    sandbox.commit({".gitignore": "node_modules\n", "cart.js": ""})
    test = "describe('cart', () => {\n  beforeEach(() => { new (require('./cart').Cart)(); });\n  it('starts empty', () => {});\n});\n"
    sandbox.write({"cart.test.js": test})
    assert sandbox.json("red")["tests"][0]["id"].endswith("starts empty")
    go_green(sandbox, {"cart.js": "exports.Cart = class {};\n"}, 1)


@pytest.mark.parametrize(
    ("attributes", "status"),
    [
        ('status="run" result="skipped"', "skipped"),
        ('status="notrun" result="suppressed"', "skipped"),
        ('status="run" result="completed"', "passed"),
    ],
)
def test_an_outcome_in_an_attribute(sandbox, attributes, status):
    sandbox.write({"a.t": f'<testsuite><testcase name="a" {attributes}/></testsuite>'})
    sandbox.configure(suites=[{"runner": "junit", "files": ["*.t"], "command": "cat {file}"}])
    assert verdicts(run_suite(sandbox, "a.t")) == {"a.t::a": status}


def test_python_tests_see_the_users_own_variables(plain):
    test = "import os\n\n\ndef test_it():\n    assert os.environ['PYTHONDONTWRITEBYTECODE'] and 'PYTHONPATH' not in os.environ\n"
    plain.env["PYTHONDONTWRITEBYTECODE"] = "1"
    plain.write({"tests/test_old.py": OLD_TEST + test, "a.test.sh": '[ -z "${LANGUAGE+set}" ]'})
    assert {
        *verdicts(run_suite(plain, "tests/test_old.py")).values(),
        *verdicts(run_suite(plain, "a.test.sh")).values(),
    } == {"passed"}


@pytest.mark.parametrize("tool", ["jest30", "vitest5", "mocha12"])
def test_javascript_tests_see_what_they_would_under_npm(sandbox, tool):
    install(sandbox, tool)
    script = {"jest30": "jest", "vitest5": "vitest --globals", "mocha12": "mocha"}[tool]
    seen = "[process.env.NO_COLOR, process.env.FORCE_COLOR, process.env.npm_package_version]"
    test = f"it('sees', () => {{ throw new Error('\\u001b[31m' + JSON.stringify({seen})); }});\n"
    sandbox.write({"package.json": package(tool, version="1.2.3", scripts={"test": script}), "test/a.test.js": test})
    sandbox.env["FORCE_COLOR"] = "1"
    result = run_suite(sandbox, "test/a.test.js").results["test/a.test.js::sees"]
    assert json.loads(result.message) == [None, "1", "1.2.3"]
    assert "\x1b" not in result.output
