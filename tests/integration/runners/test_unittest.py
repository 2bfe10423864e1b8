"""unittest and Django, in an environment that has no pytest."""

import pytest
from support.kits import DJANGO_SITE, run_suite, suites_in, verdicts
from support.sandbox import CALC, CALC_WITH_MUL, OLD_TEST, TOOLS

CASE = "import unittest\n\nimport calc\n\n\nclass Old(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(calc.add(1, 2), 3)\n"
DJANGO_CASE = "from django.test import TestCase\n\n\nclass Shop(TestCase):\n    def test_it(self):\n        pass\n"
PLAIN_CLASS = "class TestSum:\n    def test_sum(self): assert 1 + 2 == 3\n"
EVERY_OUTCOME = """
import doctest
import unittest

import calc


class Cases(unittest.TestCase):
    def test_assertion(self): self.assertEqual(calc.add(1, 1), 3)
    def test_missing_name(self): calc.mul(2, 3)
    def test_missing_module(self): import big
    def test_missing_parameter(self): calc.add(1, 2, by=3)
    def test_source_exception(self): calc.add(1, None)
    def test_test_mistake(self): clac.add(1, 2)
    def test_unconditional(self): self.fail("todo")
    def test_skipped(self): self.skipTest("later")
    async def test_empty(self): self.assertEqual(calc.add(1, 1), 3)

    def test_not_raised(self):
        with self.assertRaises(ValueError):
            calc.add(1, 2)

    @unittest.expectedFailure
    def test_xfailed(self): self.assertEqual(calc.add(1, 1), 3)

    def test_passed(self):
        inner = unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)])
        self.assertEqual(len(inner.run(unittest.TestResult()).errors), 1)


class Subtests(unittest.TestCase):
    def test_assertion(self):
        for number in (1, 2):
            with self.subTest(number):
                self.assertEqual(calc.add(number, 0), 2)


class Awaited(unittest.IsolatedAsyncioTestCase):
    async def test_passed(self): self.assertEqual(calc.add(1, 1), 2)


class BrokenClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls): {}["absent"]
    def test_broken_fixture(self): pass


class SkippedClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("later")
    def test_skipped(self): pass


def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(calc))
    return tests
"""


@pytest.fixture(autouse=True)
def no_pytest(sandbox):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / "django")


@pytest.mark.parametrize("python", ["django", "pytest7"])
def test_every_outcome(sandbox, python):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / python)
    sandbox.write(
        {
            "calc.py": '"""\n>>> add(1, 1)\n2\n"""\n' + CALC,
            "tests/test_all.py": EVERY_OUTCOME,
            "tests/test_unloaded.py": "from calc import mul\n",
            "tests/test_unparsed.py": "def (\n",
            "tests/test_skips.py": "import unittest\nraise unittest.SkipTest('later')\n",
            "app/__init__.py": "",
            "app/testing.py": "raise SystemExit\n",
            "app/testshop.py": CASE,
        }
    )
    report = run_suite(sandbox, "tests/test_all.py")
    found = verdicts(report)
    others = {test: found.pop(test) for test in list(found) if not test.startswith("tests/test_all.py")}
    assert len(found) == 16
    assert found == {test: test.rpartition("::test_")[2].replace("_", "-") for test in found}
    assert others == {
        "calc.py::calc": "passed",
        "app/testshop.py::Old::test_add": "passed",
        "tests/test_unloaded.py": "missing-name",
        "tests/test_unparsed.py": "syntax-error",
        "tests/test_skips.py": "skipped",
    }
    assert report.unnameable == {"calc.py"}


@pytest.mark.parametrize(
    ("files", "suites"),
    [
        ({"tests/test_a.py": CASE}, ["unittest"]),
        ({"test.py": CASE}, ["unittest"]),
        ({"tests/test_a.py": CASE + "class TestRouter(object):\n    def route(self): pass\n"}, ["unittest"]),
        ({"tests/test_a.py": CASE + 'SAMPLE = """\ndef test_text(): pass\n"""\n'}, ["unittest"]),
        ({"tests/test_a.py": CASE + PLAIN_CLASS}, ["pytest"]),
        ({"tests/test_a.py": PLAIN_CLASS + CASE.replace("Old(", "Old(TestSum, ")}, ["unittest"]),
        ({"tests/test_a.py": CASE, "tests/test_b.py": OLD_TEST}, ["pytest"]),
        ({"tests/test_a.py": CASE, "tests/conftest.py": ""}, ["pytest"]),
        ({"tests/test_a.py": CASE, "requirements-dev.txt": "pytest\n"}, ["pytest"]),
        ({"tests/test_a.py": CASE, ".tdd/config.json": '{"suites": [{"runner": "pytest"}]}'}, ["pytest"]),
        ({**DJANGO_SITE, "shop/tests.py": DJANGO_CASE, "requirements.txt": "pytest\n"}, ["django"]),
        ({**DJANGO_SITE, "shop/tests.py": DJANGO_CASE, "requirements.txt": "pytest-django\n"}, ["pytest"]),
        ({"pyproject.toml": "", "site/manage.py": "import django", "site/shop/tests.py": DJANGO_CASE}, ["django:site"]),
        ({"tests/settings.py": "", "tests/tests.py": DJANGO_CASE}, ["django"]),
    ],
)
def test_the_files_choose_the_runner(sandbox, files, suites):
    sandbox.write(files)
    assert [suite.name for suite in suites_in(sandbox)[0].all()] == suites


def test_a_config_may_depend_on_a_python_suite_by_its_name_under_pytest(sandbox):
    sandbox.write({"api/setup.py": "", "api/test_a.py": CASE, "cli/a.test.sh": "true"})
    sandbox.configure(suites=[{"runner": "bash", "root": "cli", "depends_on": ["pytest:api"]}])
    assert {suite.name for suite in suites_in(sandbox)[0].affected_by([], ["api/a.py"])} == {"bash:cli", "unittest:api"}


def test_a_script_of_the_projects_is_observed(sandbox):
    script = (
        "import unittest\nunittest.TextTestRunner(failfast=True).run(unittest.defaultTestLoader.discover('checks'))\n"
    )
    sandbox.write(
        {"calc.py": CALC, "run.py": script, "checks/test_a.py": CASE.replace("3", "4"), "checks/test_b.py": CASE}
    )
    sandbox.configure(suites=[{"runner": "unittest", "command": "python3 run.py"}])
    assert list(verdicts(run_suite(sandbox, "checks/test_a.py")).values()) == ["assertion", "passed"]


@pytest.mark.parametrize("layout", ["site", "app"])
def test_a_django_model_is_driven_through_the_test_database(sandbox, layout):
    model = "from django.db import models\n\n\nclass Item(models.Model):\n    name = models.TextField()\n"
    test = "from django.test import TestCase\n\nfrom shop.models import Item\n\n\nclass Items(TestCase):\n"
    test += "    def test_name(self):\n        self.assertEqual(Item.objects.create(name='a').name, 'a')\n"
    files = {**DJANGO_SITE, "shop/models.py": model, "shop/tests.py": test, ".gitignore": "db\ntest.db\n"}
    if layout == "app":
        del files["manage.py"]
        files["tox.ini"] = "[testenv]\ncommands = python -Wa -m django test --settings=settings {posargs}\n"
    sandbox.git("init -q")
    sandbox.commit(files)
    sandbox.git("checkout -q -b work")
    sandbox.write({"test.db": "left by a run that was killed"})
    sandbox.append("shop/tests.py", "\n    async def test_price(self):\n        await Item.objects.acreate(price=2)\n")
    red = sandbox.json("red --commit")
    assert [(t["id"], t["kind"]) for t in red["tests"]] == [("shop/tests.py::Items::test_price", "missing-parameter")]
    sandbox.append("shop/models.py", "    price = models.IntegerField(default=0)\n")
    assert "Ran 1 test" in sandbox.tdd("test -- -v2").text
    assert sandbox.json("green")["passed"] == 2
    sandbox.tdd("close --commit")
    assert sandbox.json("verify --jobs 2")["notices"] == []


@pytest.mark.parametrize("marker", [{}, {"pytest.ini": ""}], ids=["unittest", "pytest"])
@pytest.mark.parametrize("test", ["async def test_mul(self):\n", "def test_mul(self):\n        yield\n"])
def test_a_body_that_never_runs_is_no_pass(sandbox, marker, test):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / "pytest9")
    sandbox.git("init -q")
    sandbox.commit({"calc.py": CALC, "tests/test_old.py": CASE, **marker})
    new = f"import unittest\nfrom calc import mul\n\n\nclass New(unittest.TestCase):\n    {test}        assert mul(2, 3) == 6\n"
    sandbox.write({"tests/test_new.py": new})
    sandbox.tdd("red")
    sandbox.write({"calc.py": CALC_WITH_MUL.replace("*", "+")})
    assert "never ran" in sandbox.refused("green", "named-not-passed").text


def test_a_test_may_be_named_as_unittest_names_it(sandbox):
    sandbox.git("init -q")
    sandbox.commit({"calc.py": CALC, "tests/__init__.py": ""})
    sandbox.write({"tests/test_new.py": CASE.replace("calc.add", "calc.mul")})
    red = sandbox.json("red tests.test_new.Old.test_add")
    assert [test["id"] for test in red["tests"]] == ["tests/test_new.py::Old::test_add"]
