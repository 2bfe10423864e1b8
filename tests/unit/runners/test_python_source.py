"""What is read from the syntax of a Python file: the modules that it refers to, and the tests that it defines."""

import pytest

from enforce.rules.module_index import ModuleIndex
from enforce.runners.python.declared import declares
from enforce.runners.python.definitions import is_test_support, list_test_names
from enforce.runners.python.imports import parse_module
from enforce.runners.python.references import extract_source_references
from enforce.runners.suites import Suites
from enforce.store.policy.compile import compile_policy

MODULES = {
    "shop": "src/shop/__init__.py",
    "shop.mail": "src/shop/mail.py",
    "shop.plugins": "src/shop/plugins/__init__.py",
    "shop.plugins.one": "src/shop/plugins/one.py",
    "shop.plugins.two": "src/shop/plugins/two.py",
}


@pytest.mark.parametrize(
    ("importer", "source", "expected"),
    [
        ("", "lazy import shop.mail", "shop shop.mail"),
        ("", "__lazy_modules__ = ['shop.mail']\nfrom shop.mail import send", "shop shop.mail"),
        ("", "if ready: import os; from shop import \\\n mail", "shop shop.mail"),
        ("", "from shop.plugins import *", "shop shop.plugins shop.plugins.one shop.plugins.two"),
        ("shop", "lazy from .mail import send", "shop shop.mail"),
        ("shop.plugins.one", "def load():\n from .. import mail", "shop shop.mail"),
        ("shop.plugins", "from . import two", "shop shop.plugins shop.plugins.two"),
        ("shop.mail", "from .... import mail", ""),
        ("", "if TYPE_CHECKING:\n import shop.mail\nelse:\n import shop", "shop"),
        ("", "'''See shop.mail.'''\n# import shop\nTITLE = 'our shop is open'", ""),
        ("", "INSTALLED_APPS = ['shop']", "shop"),
        ("", "run('--app shop:create')", "shop"),
        ("", "HANDLER = 'ext://shop.mail.Handler'", "shop shop.mail"),
        ("", "load(f'{__package__}.mail.send')", "shop shop.mail"),
        ("", "load(f'shop.plugins.{name}')", "shop shop.plugins shop.plugins.one shop.plugins.two"),
        ("", "PACKAGE = 'shop'\npatch(f'{PACKAGE}.plugins.one.run')", "shop shop.plugins shop.plugins.one"),
    ],
)
def test_references_resolve_to_modules(importer, source, expected):
    references = extract_source_references(source.encode())
    paths = ModuleIndex(MODULES.items()).resolve_references(MODULES.get(importer, "test_it.py"), references)
    assert paths == {MODULES[name] for name in expected.split()}
    assert not references.has_computed_import


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("__import__(name)", True),
        ("__import__('shop', fromlist=names)", True),
        ("sys.modules.get(name)", True),
        ("import_string(f'{app}.{name}')", True),
        ("mocker.patch(target)", True),
        ("monkeypatch.setattr(target, 1, raising=False)", True),
        ("NAME = 'shop'\ndef load(NAME): return __import__(NAME)", True),
        ("__import__('shop.plugins.%s' % name)", False),
        ("sys.modules[__name__]", False),
        ("sys.modules[name] = module", False),
        ("client.patch(url)", False),
        ("monkeypatch.setattr(mail, name, 1)", False),
    ],
)
def test_computed_imports(source, expected):
    assert extract_source_references(source.encode()).has_computed_import == expected


@pytest.mark.parametrize("source", [b"def (", b"\0", b"\xff", b"(" * 1000], ids=["syntax", "null", "encoding", "depth"])
def test_invalid_source_gives_no_references(source):
    assert extract_source_references(source) is None


@pytest.mark.parametrize(
    ("header", "runner"),
    [
        ("lazy import pytest", "pytest"),
        ("import os, pytest", "pytest"),
        ("import pytest\ndef (", "pytest"),
        ("EXAMPLE = '''\nimport pytest\ndef test_example(): pass\n'''", "unittest"),
    ],
)
def test_imports_choose_the_runner(tmp_path, header, runner):
    (tmp_path / "test_a.py").write_text(f"{header}\nclass A(TestCase):\n    def test_a(self): pass\n")
    assert [suite.runner for suite in Suites(compile_policy(None), tmp_path, ["test_a.py"]).all()] == [runner]


def test_test_names_follow_nesting():
    source = (
        "def test_a(): '''\ndef test_quoted(): pass'''\nclass TestB:\n class TestC:\n  async def test_d(self): pass"
    )
    assert list_test_names(source) == ["test_a", "TestB", "TestB::TestC", "TestB::TestC::test_d"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("@pytest.fixture(scope='session')\ndef cart(): pass", True),
        ("def check_total(cart):\n assert cart.total", True),
        ("def check_total(cart):\n assert cart.total\n return cart", False),
        ("def total():\n 'Use self.assertEqual on this.'", False),
    ],
)
def test_test_support(source, expected):
    assert is_test_support(parse_module(source)) == expected


def test_setup_script_declares_requirements(tmp_path):
    script = (
        "setup(name='app', install_requires=['uvicorn[standard]', 'torch'], extras_require={'gpu': ['app', 'cupy']})"
    )
    (tmp_path / "setup.py").write_text(script)
    declared = [module for module in ("uvicorn", "torch", "cupy", "gpu", "app") if declares(tmp_path, module)]
    assert declared == ["uvicorn", "torch", "cupy"]
