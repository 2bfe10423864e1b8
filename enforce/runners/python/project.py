"""Reads a Python project: which runner its tests are for, and where that runner's suite starts."""

import ast
import re
from pathlib import Path

from enforce.runners.manifests import at
from enforce.runners.protocol import ProjectTree, directories_above
from enforce.runners.python.definitions import has_plain_tests
from enforce.runners.python.imports import find_imports, parse_module
from enforce.system.files import text_of, toml_in

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml")
# Files that a pytest plugin, or its doctest option, may collect.
_COLLECTED = (".yaml", ".yml", ".json", ".toml", ".txt", ".rst", ".md", ".feature", ".ipynb")
# Only a file that matches is parsed, since every command chooses the runner and a suite may have thousands of files.
_PLAIN_TEST_PREFILTER = re.compile(r"(?m)^(async\s+)?def\s+test|^class\s+Test\w*\s*([:\[]|\(\s*(object\b|\)))")
_SETTINGS = re.compile(r"""(?:--settings[= ]|DJANGO_SETTINGS_MODULE["' ]*[,=:]["' ]*)([\w.]+)""")
_WITH_COMMANDS = ("tox.ini", "Makefile", "pyproject.toml", "setup.cfg", "noxfile.py", ".github/workflows/*.y*ml")
_USUAL_SETTINGS = ("tests/settings.py", "tests/test_settings.py", "test_settings.py", "*/tests/settings.py")


def looks_like_test(path: str) -> bool:
    if "test" not in path or not path.endswith(".py"):
        return False
    name = path.rpartition("/")[2]
    return name.startswith("test_") or name.endswith("_test.py") or name == "tests.py"


def may_hold_test_cases(path: str) -> bool:
    """unittest takes any `test*.py`. The names that are left out here are those of shared helpers."""
    return path.endswith(".py") and bool(re.search(r"(^|/)test(?!ing|s?_?(case|base|util|helper))\w*\.py$", path))


def holds_test_cases(text: str) -> bool:
    return "TestCase" in text and "def test" in text


def suite_root(runner: str, checkout: ProjectTree, path: str) -> str | None:
    if not path.endswith((".py", *_COLLECTED)):
        return None
    above = directories_above(path)
    root = next((d for d in above if not checkout.in_test_directory(d) and checkout.read(_has_manifest, d)), "")
    if not path.endswith(".py"):
        return root if runner == "pytest" and checkout.derive(_has_pytest_settings, root) else None
    site = next((d for d in above[: above.index(root) + 1] if checkout.read(_has_manage_script, d)), None)
    chosen = checkout.derive(_runner_at, root)
    if chosen != "pytest" and site is not None and checkout.derive(_runner_at, site) == "django":
        chosen, root = "django", site
    return root if runner == chosen else None


def _has_manifest(directory: Path) -> bool:
    return any((directory / name).is_file() for name in _MANIFESTS)


def _has_manage_script(directory: Path) -> bool:
    return "django" in text_of(directory / "manage.py")


def _has_pytest_settings(checkout: ProjectTree, root: str) -> bool:
    directory = checkout.path / root
    if any((directory / name).is_file() for name in ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")):
        return True
    has_section = at(toml_in(directory / "pyproject.toml"), "tool", "pytest") is not None or any(
        re.search(r"(?m)^\[(tool:)?pytest\]", text_of(directory / name)) for name in ("setup.cfg", "tox.ini")
    )
    return has_section or any(path.endswith("conftest.py") for path in checkout.below(root))


def _runner_at(checkout: ProjectTree, root: str) -> str:
    """pytest, unless the tests are classes of unittest's and nothing asks for pytest.

    What is installed has no say, so that every machine and every older tree chooses alike.
    """
    if checkout.derive(_has_pytest_settings, root):
        return "pytest"
    has_cases = has_functions = uses_django = False
    for path in (path for path in checkout.below(root) if looks_like_test(path) or may_hold_test_cases(path)):
        text = text_of(checkout.path / path)
        is_plain = _may_have_plain_tests(text)
        if _may_import(text, "pytest") or (is_plain and "TestCase" not in text and looks_like_test(path)):
            return "pytest"
        has_cases, has_functions = has_cases or "TestCase" in text, has_functions or is_plain
        uses_django = uses_django or _may_import(text, "django.test") or _may_import(text, "rest_framework.test")
    directory = checkout.path / root
    manifests = "".join(text_of(file) for name in (*_MANIFESTS, "*requirements*.txt") for file in directory.glob(name))
    manifests = re.sub(r"(?m)(^|\s)#.*", "", manifests)
    if not has_cases or "pytest-django" in manifests:
        return "pytest"
    if _has_manage_script(directory) or (uses_django and django_command(directory)):
        return "django"
    return "pytest" if has_functions or re.search(r"(?<![\w.])pytest\b", manifests) else "unittest"


def _may_have_plain_tests(text: str) -> bool:
    """A syntax error must not change the runner, so the prefilter decides if `text` cannot be parsed."""
    if not _PLAIN_TEST_PREFILTER.search(text):
        return False
    module = parse_module(text)
    return module is None or has_plain_tests(module)


def _may_import(text: str, package: str) -> bool:
    """If `text` cannot be parsed, any mention of `package` counts."""
    if package.partition(".")[0] not in text:
        return False
    module = parse_module(text)
    if module is None:
        return package in text
    names = (name for found in find_imports(ast.walk(module)) if not found.level for name in found.dotted_names)
    # The underscore is for pytest's plugins, such as `pytest_asyncio`.
    return any(name == package or name.startswith((f"{package}.", f"{package}_")) for name in names)


def django_command(directory: Path) -> list[str]:
    """What follows `python` to run a Django project's tests, or those of an app that has no `manage.py`."""
    if (directory / "manage.py").is_file():
        return ["manage.py", "test"]
    commands = "\n".join(text_of(file) for pattern in _WITH_COMMANDS for file in sorted(directory.glob(pattern)))
    named = [name for name in _SETTINGS.findall(commands) if _is_module(directory, name)]
    if not named and "django" in text_of(directory / "runtests.py"):
        return ["runtests.py"]
    usual = (file.relative_to(directory) for pattern in _USUAL_SETTINGS for file in sorted(directory.glob(pattern)))
    named += [".".join(file.with_suffix("").parts) for file in usual]
    return ["-m", "django", "test", f"--settings={named[0]}"] if named else []


def _is_module(directory: Path, name: str) -> bool:
    return any((directory / (name.replace(".", "/") + end)).is_file() for end in (".py", "/__init__.py"))
