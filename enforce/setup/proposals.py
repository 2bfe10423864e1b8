"""Reads from a project's files which checks and builds its config should have. Nothing is started or written."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.runners.node.env import manager_in
from enforce.runners.node.project import package_in
from enforce.runners.not_run import unbuilt
from enforce.runners.suites import Suites
from enforce.system.files import text_of

_SCRIPTS = {
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "lint:types", "types", "tsc"),
    "lint": ("lint", "lint:check", "test:lint", "eslint"),
}
# For each Python tool: the name of its check, its command, and the files that configure nothing else.
_PYTHON_TOOLS = {
    "mypy": ("types", "mypy .", ("mypy.ini", ".mypy.ini")),
    "pyright": ("types", "pyright", ("pyrightconfig.json",)),
    "ruff": ("lint", "ruff check .", ("ruff.toml", ".ruff.toml")),
    "flake8": ("lint", "flake8", (".flake8",)),
}


def proposed_settings(root: Path, policy: Policy, found: Suites) -> dict[str, list[dict[str, str]]]:
    """Entries for the config, by their key."""
    checks: dict[str, dict[str, str]] = {}
    for directory in [] if policy["checks"] else sorted({"", *(suite.root for suite in found.all())}):
        for name, command in _checks_in(root / directory, manager_in([root / directory, root])):
            # A command at the top of a workspace covers its packages.
            if not directory or name not in checks:
                label, place = (f"{name}:{directory}", {"root": directory}) if directory else (name, {})
                checks.setdefault(label, {"name": label, "command": command, **place})
    runners = {suite.root: suite.runner for suite in found.all()}
    builds = {
        directory: {
            "runner": runners.get(directory, suite.runner),
            "root": directory,
            "build": f"{manager_in([root])} run build",
        }
        for suite in found.all()
        for directory, _ in unbuilt(found, suite)
    }
    return {key: list(entries.values()) for key, entries in (("checks", checks), ("suites", builds)) if entries}


def proposal_notes(proposed: dict[str, list[dict[str, str]]]) -> list[str]:
    purposes = {"checks": "to have GREEN cover the project's own checks", "suites": "to have no test see a stale build"}
    return [
        f'{purposes[key]}, add to {CONFIG_PATH}: "{key}": {json.dumps(entries)}' for key, entries in proposed.items()
    ]


def _checks_in(directory: Path, manager: str) -> Iterator[tuple[str, str]]:
    if package := package_in(directory):
        harmless = [name for name, line in package.scripts.items() if not re.search(r"--(fix|write|watch)\b", line)]
        yield from (
            (name, f"{manager} run {one}") for name, known in _SCRIPTS.items() for one in known if one in harmless
        )
        if (directory / "tsconfig.json").is_file() and "typescript" in package.dependencies:
            yield "types", "npx tsc --noEmit"
    settings = "\n".join(text_of(directory / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
    for tool, (name, command, files) in _PYTHON_TOOLS.items():
        section = re.search(rf"(?m)^\[(?:tool\.)?{tool}[].].*((?:\n(?!\[).*)*)", settings)
        own = "".join(text_of(directory / file) for file in files)
        if section or any((directory / file).is_file() for file in files):
            names_its_files = tool == "mypy" and re.search(
                r"(?m)^(files|packages)\s*=", own + (section[1] if section else "")
            )
            yield (
                name,
                ("uv run " if (directory / "uv.lock").is_file() else "") + (tool if names_its_files else command),
            )
    if (directory / "go.mod").is_file():
        yield "lint", "golangci-lint run" if any(directory.glob(".golangci.*")) else "go vet ./..."
    workflows = "".join(map(text_of, directory.glob(".github/workflows/*.y*ml")))
    if (directory / "Cargo.toml").is_file() and "clippy" in workflows + text_of(directory / "Cargo.toml"):
        yield "lint", "cargo clippy --workspace --all-targets -- -D warnings"
