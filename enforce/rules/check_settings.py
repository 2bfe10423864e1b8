"""Which files, or which parts of a manifest, say what a check demands."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from enforce.rules.policy import Check
from enforce.rules.text import json_object

_OWN_FILES = re.compile(
    r"[tj]sconfig.*\.json|\.?(eslint|prettier|stylelint|oxlint)(rc.*|ignore|\.config\..+)|\.?biome\.jsonc?"
    r"|\.?(mypy\.ini|ruff\.toml|ty\.toml|flake8|pylintrc|clippy\.toml|rustfmt\.toml|shellcheckrc|golangci\..+)"
    r"|pyrightconfig\.json|staticcheck\.conf"
)
_SECTIONS = re.compile(
    r"(tool[.:])?(mypy|ruff|pyright|basedpyright|ty|pylint|flake8|black|isort)\b|(workspace\.)?lints\b"
)


def settings_in(checks: Sequence[Check], path: str, text: str) -> object:
    """All that the file says to these checks. It is empty for a file that says nothing to them."""
    name = posixpath.basename(path)
    named = (
        posixpath.normpath(posixpath.join(c["root"], word.rpartition("=")[2])) for c in checks for word in c["command"]
    )
    if name == "package.json":
        manifest = json_object(text.lstrip("\ufeff")) or {}
        scripts = manifest["scripts"] if isinstance(manifest.get("scripts"), dict) else {}
        used = {script: scripts[script] for script in _scripts_used([w for c in checks for w in c["command"]], scripts)}
        return used | {key: manifest[key] for key in ("eslintConfig", "eslintIgnore", "prettier") if key in manifest}
    if name in ("pyproject.toml", "setup.cfg", "tox.ini", "Cargo.toml"):
        sections = re.findall(r"(?m)^\[+(.+?)\]+.*((?:\n(?!\[).*)*)", text)
        return [[title, *body.split()] for title, body in sections if _SECTIONS.match(title)]
    is_script = name.endswith((".sh", ".ini", ".toml", ".json", ".yml", ".yaml", ".cfg")) or "scripts/" in path
    is_makefile = name == "Makefile" and any(check["command"][0] == "make" for check in checks)
    return text.split() if _OWN_FILES.fullmatch(name) or is_makefile or (is_script and path in named) else []


def _scripts_used(words: list[str], scripts: dict[str, object]) -> Iterator[str]:
    seen = set()
    while words:
        if (word := words.pop()) in scripts and word not in seen:
            seen.add(word)
            words += str(scripts[word]).split()
            yield word
