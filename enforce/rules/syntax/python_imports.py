"""Puts Python's imports in one order, as far as an import sorter may move them without changing what a name means."""

import ast
import copy
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

Import = ast.Import | ast.ImportFrom

_SORTER_COMMENT = re.compile(r"#.*\bisort: ?(skip_file|skip|split|off|on)\b")
_MARKED_UNUSED = re.compile(r"#.*(noqa:.*\bF401|\bunused-import)")


class ImportOrder:
    """Comments show which imports of a file are there for their effect, or must come in the order given."""

    def __init__(self, lines: Iterable[str], keeps_lazy: bool = True) -> None:
        self._keeps_lazy = keeps_lazy
        self._splits: list[int] = []
        self._skipped: set[int] = set()
        self._marked_unused: set[int] = set()
        is_off = False
        for number, line in enumerate(lines, 1):
            action = found[1] if (found := _SORTER_COMMENT.search(line)) else ""
            is_off = action in ("off", "skip_file") or (is_off and action != "on")
            if is_off or action == "skip":
                self._skipped.add(number)
            if action == "split":
                self._splits.append(number)
            if _MARKED_UNUSED.search(line):
                self._marked_unused.add(number)

    def is_fixed(self, node: Import) -> bool:
        # An unused name after `from` is most often a fixture or an export, whose place does not matter.
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        is_for_its_effect = isinstance(node, ast.Import) and not self._marked_unused.isdisjoint(lines)
        return is_for_its_effect or not self._skipped.isdisjoint(lines)

    def sorted(self, body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
        """With one import for each name. None moves across a statement of another kind."""
        for section, run in groupby(body, self._section):
            if section is None:
                yield from run
            else:
                imports = (node for node in run if isinstance(node, Import))
                yield from _sorted(single for node in imports for _, single in self.split_import(node))

    def split_import(self, node: Import) -> Iterator[tuple[str, Import]]:
        for name, single in single_imports(node):
            if not self._keeps_lazy:
                single.is_lazy = None
            yield name, single

    def _section(self, node: ast.stmt) -> int | None:
        is_movable = isinstance(node, Import) and not self.is_fixed(node)
        return bisect_right(self._splits, node.lineno - 1) if is_movable else None


def single_imports(node: Import) -> Iterator[tuple[str, Import]]:
    """A statement for each name, with that name."""
    for alias in node.names:
        single = copy.copy(node)
        single.names = [alias]
        yield alias.asname or alias.name, single


def make_eager(node: Import) -> Import:
    """Return a copy of `node` without the `lazy` keyword."""
    eager = copy.copy(node)
    eager.is_lazy = False
    return eager


class _Binding(NamedTuple):
    name: str
    # None for a plain `import`.
    module: str | None
    member: str


def _binding(single: Import) -> _Binding:
    (alias,) = single.names
    if isinstance(single, ast.ImportFrom):
        return _Binding(alias.asname or alias.name, "." * single.level + (single.module or ""), alias.name)
    package = alias.name.partition(".")[0]
    return _Binding(alias.asname or package, None, alias.name if alias.asname else package)


def _sorted(run: Iterable[Import]) -> list[Import]:
    """Each import stays behind those whose name it may hide. The others are in alphabetical order."""
    ranks: dict[str, dict[_Binding, int]] = defaultdict(dict)
    placed = {}
    for single in run:
        new = _binding(single)
        rivals = list(ranks) if new.name == "*" else [new.name, "*"]
        rank = max((r + 1 for name in rivals for old, r in ranks[name].items() if _may_hide(new, old)), default=0)
        ranks[new.name][new] = rank
        placed[rank, new.name, new.module or "", new.member, single.names[0].name, bool(single.is_lazy)] = single
    return [placed[key] for key in sorted(placed)]


def _may_hide(one: _Binding, other: _Binding) -> bool:
    if "*" not in (one.name, other.name):
        return one != other
    star, named = (one, other) if one.name == "*" else (other, one)
    if named.module is None:
        return named.name == star.module  # As in `from time import *`.
    return named.module != "__future__" and (named.module != star.module or named.name != named.member)
