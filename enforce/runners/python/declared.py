"""Reads which modules a Python project has, and which packages it declares."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from enforce.runners.manifests import at, package_name, texts
from enforce.runners.python.imports import get_last_name, parse_module
from enforce.system.files import text_of, toml_in

_MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile", "*requirements*.txt", "requirements/*")
# Distributions whose import name cannot be guessed from their own.
_IMPORT_NAMES = {
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "cv2": "opencv_python",
    "pil": "pillow",
    "rest_framework": "djangorestframework",
    "skimage": "scikit_image",
    "sklearn": "scikit_learn",
}


def has_module(directory: Path, module: str) -> bool:
    stem = module.replace(".", "/")
    return any((directory / base / (stem + end)).is_file() for base in ("", "src") for end in (".py", "/__init__.py"))


def declares(directory: Path, module: str) -> bool:
    """Whether a manifest lists, as a dependency, a distribution that gives this top-level module."""
    name = module.lower()
    wanted = {name, f"py{name}", f"python_{name}", f"{name}_binary", _IMPORT_NAMES.get(name, name)}
    files = [file for pattern in _MANIFESTS for file in directory.glob(pattern)]
    requirements = [line for file in files for line in _requirements(file)]
    own = set(map(package_name, _own_names(directory)))
    return bool(set(map(package_name, wanted)) & (set(map(package_name, requirements)) - own))


def _own_names(directory: Path) -> list[str]:
    """A project may list itself, to have one extra include another. An index or an author has a `name` too."""
    manifest = toml_in(directory / "pyproject.toml")
    named = texts([at(manifest, "project", "name"), at(manifest, "tool", "poetry", "name")])
    named += _find_assigned_strings(text_of(directory / "setup.py"), ("name",))
    return named + re.findall(r"""(?m)^\s*name\s*=\s*["']?([\w.-]+)""", text_of(directory / "setup.cfg"))


def _find_assigned_strings(source: str, suffixes: tuple[str, ...]) -> list[str]:
    """Return the strings that `source` gives to a keyword or a variable whose name ends in one of `suffixes`."""
    module = parse_module(source)
    strings = []
    for node in ast.walk(module) if module else ():
        match node:
            case ast.keyword(str(name), value):
                pass
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                name = get_last_name(target)
            case _:
                continue
        if name.lower().endswith(suffixes):
            strings += _list_strings(value)
    return strings


def _list_strings(expression: ast.expr) -> list[str]:
    """The keys of a dictionary are left out, since they name extras."""
    match expression:
        case ast.Constant(str(value)):
            return [value]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) | ast.Dict(_, items):
            return [string for item in items for string in _list_strings(item)]
        case ast.BinOp(left, ast.Add(), right):
            return _list_strings(left) + _list_strings(right)
    return []


def _requirements(file: Path) -> list[str]:
    text = text_of(file)
    if file.suffix in (".txt", ".in"):
        return text.splitlines()
    if file.suffix in (".cfg", ".ini"):
        lists = re.findall(r"(?m)^(?:\w*requires?|deps)\s*=(.*(?:\n[ \t]+.*)*)", text)
        extras = re.findall(r"(?m)^\[options\.extras_require\]((?:\n(?!\[).*)*)", text)
        extra_lines = [re.sub(r"^\w+\s*=(?!=)", "", line) for block in extras for line in block.splitlines()]
        return [line for block in lists for line in block.splitlines()] + extra_lines
    if file.suffix == ".py":
        return _find_assigned_strings(text, ("require", "requires"))
    return list(_dependency_names(toml_in(file), False))


def _dependency_names(table: object, inside: bool) -> Iterator[str]:
    """Entries of any list, and keys of any Poetry or Pipenv table, below a key that names dependencies."""
    if isinstance(table, list) and inside:
        yield from (entry for entry in table if isinstance(entry, str))
    elif isinstance(table, dict):
        for key, value in table.items():
            if inside and not isinstance(value, list):
                yield key
            else:
                names_them = "dependenc" in key or (key in ("packages", "dev-packages") and isinstance(value, dict))
                yield from _dependency_names(value, inside or names_them)
