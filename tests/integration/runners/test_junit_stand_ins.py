"""The cases that real runners make up in a JUnit report, for a file that does not load or a hook that fails."""

import pytest
from support.kits import BATS, KITS, MOCHA_JUNIT_REPORTERS, NODE_TEST, install, run_suite, verdicts
from support.sandbox import CALC_WITH_MUL, TOOLS

from enforce.rules.refusal import NoVerdict

PYTEST = [str(TOOLS / "pytest9/bin/python"), "-m", "pytest", "--continue-on-collection-errors", "--junitxml={report}"]
XMLRUNNER = [str(TOOLS / "django/bin/python"), "-m", "xmlrunner", "--output-file", "{report}"]
CASE = "import unittest\n{}\nclass A(unittest.TestCase):\n    {}\n    def test_a(self): pass\n"
IMPORTING = CASE.format("from calc import mul", "")


def configure(box, command, files="test_*.py"):
    box.configure(suites=[{"runner": "junit", "files": [files], "command": command}])


@pytest.mark.parametrize("command", [[*PYTEST, "{file}"], [*XMLRUNNER, "{files}"]], ids=["pytest", "xmlrunner"])
def test_a_failed_import_is_the_red_of_its_file(plain, command):
    configure(plain, command)
    plain.commit({"tests/test_old.py": CASE.format("", "")})
    plain.write({"tests/test_new.py": IMPORTING})
    assert [test["id"] for test in plain.json("red")["tests"]] == ["tests/test_new.py"]
    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("green")


def test_those_of_pytest(sandbox):
    configure(sandbox, [*PYTEST, "{files}"])
    fixture = "import pytest\n@pytest.fixture\ndef f():\n    yield\n    raise KeyError\ndef test_a(f): assert 0\n"
    sandbox.write(
        {
            "tests/test_import.py": IMPORTING,
            "tests/test_syntax.py": "def (",
            "tests/test_skip.py": "import pytest\npytest.importorskip('nope')\n",
            "tests/test_class.py": "import pytest\nclass TestA:\n    @pytest.mark.parametrize('x', [1])\n    def test_a(self): pass\n",
            "tests/test_teardown.py": fixture,
        }
    )
    assert verdicts(run_suite(sandbox, "tests/test_import.py")) == {
        "tests/test_import.py": "unknown",
        "tests/test_syntax.py": "syntax-error",
        "tests/test_class.py": "unknown",
        "tests/test_teardown.py::pytest > test_a": "unknown",
    }


def test_a_run_that_pytest_was_told_to_leave(sandbox):
    configure(sandbox, [*PYTEST, "{file}"])
    sandbox.write({"test_a.py": "import pytest\ndef test_a(): pass\ndef test_b(): pytest.exit('', returncode=0)\n"})
    with pytest.raises(NoVerdict, match="stopped before the end"):
        run_suite(sandbox, "test_a.py")


def test_those_of_unittest(sandbox):
    configure(sandbox, [*XMLRUNNER, "{files}"])
    sandbox.write(
        {
            "tests/test_a.py": CASE.format("", "tearDownClass = None"),
            "tests/test_class.py": CASE.format("", "setUpClass = classmethod(lambda cls: 1 / 0)"),
            "tests/test_import.py": IMPORTING,
            "tests/test_module.py": CASE.format("def setUpModule(): 1 / 0", ""),
        }
    )
    report = run_suite(sandbox, "tests/test_a.py")
    assert report.unloaded == {"tests/test_class.py", "tests/test_import.py", "tests/test_module.py"}
    assert report.results.keys() - report.unloaded == {"tests/test_a.py::tests.test_a.A > test_a"}


@pytest.mark.parametrize(("tool", "reporter"), MOCHA_JUNIT_REPORTERS)
def test_a_hook_of_mochas_that_is_for_no_one_test(sandbox, tool, reporter):
    install(sandbox, tool)
    configure(sandbox, f"mocha -R {reporter} {{file}}", "*.test.js")
    test = (
        "describe('a', () => { before(function start() { nope(); }); describe('b', () => { it('c', () => {}); }); });"
    )
    sandbox.write({"a.test.js": test})
    assert verdicts(run_suite(sandbox, "a.test.js")) == {"a.test.js": "unknown"}


@pytest.mark.parametrize(
    ("layout", "named"),
    [
        ("describe('a', () => { HOOK; TEST });", "a.test.js::a > a c"),
        ("describe('a', () => { HOOK; describe('b', () => { TEST }); });", "a.test.js"),
        ("HOOK; describe('a', () => { TEST });", "a.test.js"),
    ],
)
@pytest.mark.slow
def test_a_hook_names_its_test_only_where_the_report_has_that_tests_whole_name(sandbox, layout, named):
    install(sandbox, "mocha11")
    configure(sandbox, "mocha -R mocha-junit-reporter -O mochaFile={report} {file}", "*.test.js")
    test = layout.replace("HOOK", "beforeEach(() => { nope(); })").replace("TEST", "it('c', () => {});")
    sandbox.write({"a.test.js": test})
    assert verdicts(run_suite(sandbox, "a.test.js")) == {named: "unknown"}


def test_the_hook_around_a_whole_run_of_bats(sandbox):
    KITS["bats"].lay_out(sandbox)
    sandbox.configure(suites=[BATS])
    sandbox.write({"tests/setup_suite.bash": "setup_suite() {\n  false\n}\n"})
    assert verdicts(run_suite(sandbox, "tests/old.bats")) == {"tests/old.bats": "broken-fixture"}


VITEST = {
    "runner": "junit",
    "files": ["*.test.js"],
    "command": "vitest run --globals --no-cache --reporter=junit --outputFile={report} {file}",
}
CART = "new (require('./cart.js').Cart)();"


@pytest.mark.parametrize(
    ("suite", "test"),
    [
        (VITEST, f"describe('cart', () => {{ beforeAll(() => {{ {CART} }}); it('is empty', () => {{}}); }});"),
        (NODE_TEST, f"const t = require('node:test'); t.describe('cart', () => {{ {CART} t.it('is empty', () => {{}}); }});"),
    ],
    ids=["vitest", "node"],
)  # fmt: skip
def test_a_group_that_fails_is_answered_by_its_tests(sandbox, suite, test):
    install(sandbox, "vitest5")
    sandbox.git("init -q")
    sandbox.configure(suites=[suite])
    sandbox.commit({".gitignore": "node_modules\n", "cart.js": ""})
    sandbox.write({"cart.test.js": test})
    assert [test["id"] for test in sandbox.json("red")["tests"]] == ["cart.test.js::cart"]
    sandbox.write({"cart.js": "exports.Cart = class {};\n"})
    sandbox.tdd("green")
