"""The parts of a manifest that decide a pass: reading them, and putting them back."""

import json
import re
from typing import Any
lazy import tomllib

_INI_SECTIONS = ("pytest", "tool:pytest")
_PACKAGE_KEYS = ("jest", "vitest", "mocha", "ava")
_HEADER = re.compile(r"\[+\s*([\w.:\"' -]+?)\s*\]+\s*(#.*)?$")


def test_sections(path: str, text: str) -> dict[str, Any]:
    """Raises ValueError if the manifest does not parse."""
    if path.endswith(".json"):
        return _package_sections(text)
    if path.endswith(".toml"):
        tool = tomllib.loads(text).get("tool")
        return {"pytest": tool["pytest"]} if isinstance(tool, dict) and "pytest" in tool else {}
    lines = [line.split() for line in _split(text)[0]]
    kept = [re.sub(" ?= ?", "=", " ".join(words)) for words in lines if words and words[0][0] not in "#;"]
    return {"pytest": kept} if kept else {}


def _package_sections(text: str) -> dict[str, Any]:
    package = json.loads(text or "{}")
    if not isinstance(package, dict) or not isinstance(package.get("scripts", {}), dict):
        raise ValueError("not a package manifest")
    sections = {key: package[key] for key in _PACKAGE_KEYS if key in package}
    scripts = {name: line for name, line in package.get("scripts", {}).items() if _is_test_script(name)}
    return sections | ({"scripts": scripts} if scripts else {})


def _is_test_script(name: str) -> bool:
    return name.partition(":")[0] in ("test", "pretest", "posttest")


def _split(text: str) -> tuple[list[str], list[str], int]:
    """The lines of the test sections, the other lines, and where among those the first section stood."""
    inside: list[str] = []
    outside: list[str] = []
    position, in_section = None, False
    for line in text.splitlines(keepends=True):
        if header := _HEADER.match(line):
            name = header.group(1)
            in_section = name in _INI_SECTIONS or (name + ".").startswith("tool.pytest.")
            position = len(outside) if in_section and position is None else position
        (inside if in_section else outside).append(line if line.endswith("\n") else line + "\n")
    return inside, outside, len(outside) if position is None else position


def with_test_sections(path: str, current: str, locked: str) -> str | None:
    """`current` with the test sections of `locked`, or None where they cannot be told from the rest."""
    try:
        wanted = test_sections(path, locked)
        if path.endswith(".json"):
            mended = _package_with(current, wanted)
        else:
            _, outside, position = _split(current)
            mended = "".join([*outside[:position], *_split(locked)[0], *outside[position:]])
        return mended if test_sections(path, mended) == wanted else None
    except ValueError:
        return None


def _package_with(current: str, wanted: dict[str, Any]) -> str:
    present = _package_sections(current)
    package = json.loads(current)
    for key in set(_PACKAGE_KEYS) & set(present) - set(wanted):
        del package[key]
    for name in set(present.get("scripts", {})) - set(wanted.get("scripts", {})):
        del package["scripts"][name]
    for key, value in wanted.items():
        package[key] = package.get(key, {}) | value if key == "scripts" else value
    indent = re.search(r"\n([ \t]+)", current)
    return json.dumps(package, indent=indent.group(1) if indent else 2, ensure_ascii=False) + "\n"
