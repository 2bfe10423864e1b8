"""The tests that live in the code's own text, where they cannot be frozen: doctests and Vitest's in-source tests."""

import ast
import re
from collections import Counter
from contextlib import suppress

from enforce.rules.plain_shape import UNPARSED
from enforce.rules.syntax.languages import language_of
from enforce.rules.syntax.python_nodes import parse_python

_DOCTEST = re.compile(r"""(?m)^[ \t]*>>> .*(?:\n(?![ \t]*(?:$|"{3}|'{3}|```)).*)*""")
_IN_SOURCE = re.compile(r"(?ms)^if \(import\.meta\.vitest\b.*?(?:^\}|\Z)")
_FENCED = re.compile(r"(?m)^[ \t]*//[/!] ?```.*\n((?:[ \t]*//[/!].*\n)*?)[ \t]*//[/!] ?```")


def embedded_lines(path: str, text: str) -> list[str]:
    if language_of(path) == "python":
        with suppress(*UNPARSED):
            return _list_doctest_lines(parse_python(text.encode(errors="replace")))
    pattern = {"javascript": _IN_SOURCE, "rust": _FENCED}.get(language_of(path), _DOCTEST)
    return [line.strip() for block in pattern.findall(text.replace("\r\n", "\n")) for line in block.splitlines()]


def _list_doctest_lines(module: ast.Module) -> list[str]:
    constants = sorted((node for node in ast.walk(module) if isinstance(node, ast.Constant)), key=lambda n: n.lineno)
    blocks = (block for node in constants if isinstance(node.value, str) for block in _DOCTEST.findall(node.value))
    return [line.strip().encode(errors="replace").decode() for block in blocks for line in block.splitlines()]


def lost_any(old: list[str], new: list[str]) -> bool:
    """Whether a line was changed or removed, other than by a formatter."""
    before, after = (Counter(re.findall(r"[^\s,;'\"]+", "\n".join(lines))) for lines in (old, new))
    return bool(before - after)
