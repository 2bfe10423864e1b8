"""Parses Python source and reads its import statements. Every reader of imports in `runners/` uses this one."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Import(NamedTuple):
    """One eager or lazy import. `level` counts leading dots, and `members` is empty for `import module`."""

    module: str
    level: int = 0
    members: tuple[str, ...] = ()

    @property
    def dotted_names(self) -> list[str]:
        """`module`, and each member as a submodule of it, without the leading dots."""
        prefix = f"{self.module}." if self.module else ""
        return [self.module, *(prefix + member for member in self.members)]


def parse_module(source: str | bytes) -> ast.Module | None:
    """Return None if `source` is not valid Python."""
    if isinstance(source, str):
        source = source.removeprefix("\ufeff")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def find_imports(nodes: Iterable[ast.AST]) -> Iterator[Import]:
    """Yield the imports among `nodes`. Pass `ast.walk(module)` to include those in functions and branches."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (Import(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield Import(node.module or "", node.level, tuple(alias.name for alias in node.names))


def get_last_name(expression: ast.expr) -> str:
    """Return `c` for `c` and for `a.b.c`, and the empty string for any other expression."""
    if isinstance(expression, ast.Attribute):
        return expression.attr
    return expression.id if isinstance(expression, ast.Name) else ""
