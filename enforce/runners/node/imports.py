"""Follows the imports by which a JavaScript file reaches the project's other files."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from enforce.system.files import text_of

_RELATIVE = re.compile(
    r"(?:\bfrom|\bimport|\b(?:require|import(?:\.defer|\.source)?)\s*\()\s*(?:/\*.*?\*/\s*)*"
    r"""['"`](\.[^'"`\n]*)['"`]"""
)
_ENDINGS = ("", ".js", ".ts", ".mjs", ".cjs", ".mts", ".cts", ".jsx", ".tsx", ".json", "/index.js", "/index.ts")


def imported_by(checkout: Path, file: str) -> list[str]:
    found = []
    for specifier in _RELATIVE.findall(text_of(checkout / file)):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(file), specifier))
        # TypeScript imports a file under the name that it will have once it is compiled.
        spellings = [*(path + ending for ending in _ENDINGS), re.sub(r"js(x?)$", r"ts\1", path)]
        found += [one for one in spellings if (checkout / one).is_file()][:1]
    return [path for path in found if not path.startswith("../") and "node_modules/" not in path]


def imported_by_configs(checkout: Path, configs: Iterable[str]) -> set[str]:
    """However indirectly. A manifest is left out, since only its test sections are frozen."""
    found, waiting = set[str](), list(configs)
    while waiting:
        new = {path for path in imported_by(checkout, waiting.pop()) if not path.endswith("package.json")} - found
        found, waiting = found | new, [*waiting, *new]
    return found
