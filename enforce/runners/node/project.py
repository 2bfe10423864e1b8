"""Reads a JavaScript project: which runner a test file is for, and where that runner's suite starts."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from enforce.rules.text import json_object
from enforce.runners.node.script import invocation_in, test_commands
from enforce.runners.protocol import ProjectTree, directories_above
from enforce.system.files import text_of

_RUNNERS = ("vitest", "jest", "mocha", "node")
CODE = re.compile(r"\.[cm]?[jt]sx?$")
_TEST_NAME = re.compile(r"(?:(?:^|[/.])(?:test|spec)(?:-d)?|(?:^|/)__tests__/.*(?<!\.d))\.[cm]?[jt]sx?$")
_IMPORT = re.compile(
    r"""(?m)^(?!\s*(?://|/?\*|import type\b))[^'"`\n]*(?:\bfrom|\brequire\()\s*['"]"""
    r"""(vitest|mocha|@jest/globals|@playwright/(?:test|experimental-ct-\w+)|playwright/test|node:test|bun:test|ava)['"]"""
)
_OTHER_SCRIPT = re.compile(r"\b(ava|tap|jasmine|karma|playwright|bun test|deno test)\b")
_MAY_HOLD_TESTS = re.compile(r"(^|/)(tests?|specs?)/|(^|/)test[-_]|[-_](test|spec)\.\w+$")
_DEFINES_TESTS = re.compile(r"(?m)^(await )?(describe|it|test|suite|context)(\.\w+)?\(")
_RUNNER_OF_IMPORT = {"@jest/globals": "jest", "node:test": "node"}
DEPENDENCIES = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")


class Package(NamedTuple):
    """What one directory's package.json, and the files beside it, say."""

    scripts: dict[str, str]
    # The runners that its test script starts.
    scripted: list[str]
    dependencies: frozenset[str]
    configured: tuple[str, ...]

    @property
    def runners(self) -> list[str]:
        """The strongest sign first."""
        return [*self.scripted, *self.configured, *(name for name in _RUNNERS if name in self.dependencies - {"node"})]


def manifest_in(directory: Path) -> dict[str, Any]:
    return json_object(text_of(directory / "package.json").lstrip("\ufeff")) or {}


def package_in(directory: Path) -> Package | None:
    if not (directory / "package.json").is_file():
        return None
    manifest = manifest_in(directory)
    tables = {key: value for key, value in manifest.items() if isinstance(value, dict)}
    configured = {
        "vitest": any(directory.glob("vitest.config.*"))
        or any(directory.glob("vitest.workspace.*"))
        or any(re.search(r"\btest\s*:", text_of(file)) for file in directory.glob("vite.config.*")),
        "jest": "jest" in manifest or any(directory.glob("jest.config.*")),
        "mocha": "mocha" in manifest or any(directory.glob(".mocharc*")),
    }
    scripts = {name: line for name, line in tables.get("scripts", {}).items() if isinstance(line, str)}
    return Package(
        scripts,
        [found.runner for words in test_commands(scripts) if (found := invocation_in(words))],
        frozenset(name for key in DEPENDENCIES for name in tables.get(key, {})),
        tuple(name for name in _RUNNERS if configured.get(name)),
    )


def looks_like_test(path: str) -> bool:
    # The text test is several times quicker than the expression, and rules out most paths.
    return ("test" in path or "spec" in path) and bool(_TEST_NAME.search(path)) and "node_modules/" not in path


def may_hold_tests(path: str) -> bool:
    """Mocha and Node take any file in a test directory."""
    is_code = ("test" in path or "spec" in path) and CODE.search(path) and "node_modules/" not in path
    return bool(is_code and _MAY_HOLD_TESTS.search(path))


def holds_tests(text: str) -> bool:
    return bool(_DEFINES_TESTS.search(text))


def titles_in(text: str) -> list[str]:
    return [title for _, title in re.findall(r"""(?m)^(?:it|test|describe)\(\s*(["'`])(.+?)\1""", text)]


def imported_runner(checkout: ProjectTree, path: str) -> str | None:
    """The runner that a test file imports, which may be one with no module here."""
    if not CODE.search(path):
        return None
    file = checkout.path / path
    # An editor may import `describe` from node:test into a file for another runner, which runs it all the same.
    if found := min(_IMPORT.findall(text_of(file)), key=lambda name: name == "node:test", default=""):
        return _RUNNER_OF_IMPORT.get(found, str(found))
    # Playwright specs often import `test` from a file of fixtures, so its config has a say too.
    specs = filter(None, (checkout.read(_playwright_directory, directory) for directory in directories_above(path)))
    is_spec = any(file.is_relative_to(directory) for directory in specs)
    return "playwright" if is_spec and re.search(r"import\s*\{[^}]*\btest\b", text_of(file)) else None


def _playwright_directory(directory: Path) -> Path | None:
    for config in directory.glob("playwright.config.*"):
        named = re.search(r"""\btestDir\s*:\s*['"]([^'"]+)['"]""", text_of(config))
        return directory / named.group(1) if named else directory
    return None


def suite_root(runner: str, checkout: ProjectTree, path: str) -> str | None:
    """The nearest package, unless that leaves its tests to the config of a package above it."""
    if not CODE.search(path):
        return None
    packages = ((directory, checkout.read(package_in, directory)) for directory in directories_above(path))
    above = [(d, package) for d, package in packages if package and not checkout.in_test_directory(d)]
    if runner != "node" and not any(runner in package.runners for _, package in above):
        return None
    imported = imported_runner(checkout, path)
    if imported == "node":
        # Node's own runner needs no package.
        return next((directory for directory, _ in above), "") if runner == "node" else None
    for _, package in above:
        if not imported and not package.runners and _OTHER_SCRIPT.search(package.scripts.get("test", "")):
            return None
        if candidates := [name for name in package.runners if imported in (name, None)]:
            return _root(runner, above) if candidates[0] == runner else None
    return None


def _root(runner: str, above: list[tuple[str, Package]]) -> str:
    for directory, package in above:
        if runner in package.configured:
            return directory
        if runner in package.scripted:
            break
    return above[0][0]
