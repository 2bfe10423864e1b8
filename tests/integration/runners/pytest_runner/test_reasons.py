"""Why each test failed, on every supported pytest. A test's name says the verdict that it must get."""

import re

import pytest
from support.in_process import report_of
from support.sandbox import TOOLS

FILES = {
    "pyproject.toml": '[project]\nname = "app"\ndependencies = ["PyYAML>=6", "declared-pkg"]\n',
    "app/__init__.py": "",
    "app/broken.py": "def (:\n",
    "app/lazy.py": "def __getattr__(name):\n    raise AttributeError(name)\n",
    "src/uninstalled/__init__.py": "",
    "app/calc.py": '''
        import ast
        import unittest

        class Cart:
            pass

        def add(a, b):
            """
            >>> add(1, 1)
            2
            """
            return a + b

        def stub():
            raise NotImplementedError

        def nothing():
            pass

        def typo():
            return undefined_name

        def parse():
            ast.parse("(")

        def skips():
            raise unittest.SkipTest("no")

        def table():
            return {}
    ''',
    "tests/test_cases.py": """
        import sys
        import unittest
        from unittest import mock

        import pytest
        from app import calc, lazy

        def helper(a):
            return a

        @pytest.fixture
        def asserting():
            assert helper(0)

        @pytest.fixture
        def importing():
            import app.unwritten

        @pytest.fixture
        def leaking():
            yield
            raise RuntimeError

        def test_plain__passed(): assert calc.add(1, 1) == 2
        def test_assert__assertion(): assert calc.add(1, 1) == 3
        def test_match__assertion():
            with pytest.raises(NotImplementedError, match="x"): calc.stub()
        def test_raises__not_raised():
            with pytest.raises(ValueError): calc.add(1, 1)
        def test_warns__not_raised():
            with pytest.warns(UserWarning): calc.add(1, 1)
        def test_module__missing_module(): import app.nope
        def test_top_level__missing_module(): import brand_new
        def test_in_fixture__missing_module(importing): pass
        def test_declared__missing_package(): import declared_pkg
        def test_other_name__missing_package(): import yaml
        def test_src_layout__not_importable(): import uninstalled
        def test_from__missing_name(): from app.calc import mul
        def test_function__missing_name(): calc.mul(1, 2)
        def test_method__missing_name(): calc.Cart().total()
        def test_module_getattr__missing_name(): lazy.thing
        def test_mock_patch__missing_name():
            with mock.patch("app.calc.mul"): pass
        def test_monkeypatch__missing_name(monkeypatch): monkeypatch.setattr(calc, "mul", 1)
        def test_keyword__missing_parameter(): calc.add(1, 2, scale=3)
        def test_constructor__missing_parameter(): calc.Cart(1)
        def test_stub__source_exception(): calc.stub()
        def test_typo_in_source__source_exception(): calc.typo()
        def test_source_parses__source_exception(): calc.parse()
        def test_none_from_stub__unknown(): calc.nothing().upper()
        def test_missing_key__unknown(): calc.table()["new"]
        def test_becomes_an_object__unknown(): calc.table().value
        def test_exit__unknown(): sys.exit(0)
        def test_conditional_fail__unknown():
            if calc.add(1, 1) == 2: pytest.fail("not yet")
        def test_fail_after_return__unknown():
            try: calc.add(1, 1)
            except ValueError: return
            pytest.fail("did not raise")
        def test_name__test_mistake(): undefined_name
        def test_builtin_typo__test_mistake(): "a".uper()
        def test_own_helper__test_mistake(): helper(1, 2)
        def test_import__syntax_error(): import app.broken
        def test_fail__unconditional(): pytest.fail("todo")
        def test_false__unconditional(): assert False
        def test_constants__unconditional(): assert 1 == 2
        def test_raise__unconditional(): raise NotImplementedError
        def test_asserts__broken_fixture(asserting): pass
        def test_unknown__broken_fixture(no_such_fixture): pass
        def test_teardown__broken_fixture(leaking): pass
        def test_importorskip__skipped(): pytest.importorskip("app.nope")
        def test_by_source__skipped(): calc.skips()
        @pytest.mark.xfail
        def test_expected__xfailed(): assert calc.add(1, 1) == 3
        @pytest.mark.xfail
        def test_unexpected__xpassed(): pass
        @pytest.mark.xfail(strict=True)
        def test_strict_xpass__unconditional(): pass

        class TestUnit(unittest.TestCase):
            def test_equal__assertion(self): self.assertEqual(calc.add(1, 1), 3)
            def test_raises__not_raised(self):
                with self.assertRaises(ValueError): calc.add(1, 1)
            def test_fail__unconditional(self): self.fail()
            def test_subtests__assertion(self):
                for number in (3, 2):
                    with self.subTest(number): self.assertEqual(calc.add(1, 1), number)

        class TestSetUp(unittest.TestCase):
            def setUp(self): assert helper(0)
            def test_body__broken_fixture(self): pass
    """,
    "tests/test_file__missing_name.py": "from app.calc import mul\n",
    "tests/test_file__missing_module.py": "import app.nope\n",
    "tests/test_file__syntax_error.py": "def test(:\n",
    "tests/test_file__test_mistake.py": 'import pytest\n@pytest.mark.parametrize("x", [1])\ndef test_it(): pass\n',
    "tests/test_file__skipped.py": 'import pytest\npytest.importorskip("app.nope")\n',
    "tests/test_async.py": "async def test_it(): pass\n",
}


@pytest.mark.parametrize("tool, options", [("pytest7", ""), ("pytest8", ""), ("pytest9", ""), ("plugins", "-n2")])
def test_each_failure_gets_its_reason(plain, tool, options):
    plain.write(
        FILES | {"pytest.ini": f"[pytest]\naddopts = --doctest-modules --ignore app/broken.py --ignore src {options}\n"}
    )
    report = report_of(plain, env={"VIRTUAL_ENV": str(TOOLS / tool)})

    labelled = re.findall(r"test_\w+__\w+", "\n".join([FILES["tests/test_cases.py"], *FILES]))
    found = {test: result.kind or result.status for test, result in report.results.items() if "__" in test}
    if found["tests/test_cases.py::test_module_getattr__missing_name"] == "source-exception" and tool == "pytest7":
        # Python 3.9 does not say whose attribute is missing. Either reason makes a RED.
        found["tests/test_cases.py::test_module_getattr__missing_name"] = "missing-name"
    assert found == {test: test.removesuffix(".py").rpartition("__")[2].replace("_", "-") for test in found}
    assert len(found) == len(labelled)

    assert report.results["app/calc.py::app.calc.add"].status == "passed"
    assert "app/calc.py" in report.unnameable - report.support
    assert "tests/test_file__missing_name.py" in report.unloaded
    without_plugin = report.results["tests/test_async.py::test_it"]
    assert (without_plugin.kind or without_plugin.status) in ("test-mistake", "skipped")
