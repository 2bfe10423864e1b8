"""Resolves the module names in a Python file to the project files that a test run loaded."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class ModuleReferences(NamedTuple):
    # Dotted names from import statements. A relative one has leading dots, and a star import ends in `*`.
    imports: list[str]
    # Dotted names in strings. One may run on into attributes, or be only a fragment of a computed name.
    string_names: list[str]
    # Whether the file looks up a module under a name that its syntax does not determine.
    has_computed_import: bool


class ModuleIndex:
    def __init__(self, modules: Iterable[tuple[str, str]]) -> None:
        """`modules` holds pairs of a module name and a path. Neither needs to be unique."""
        self._paths_by_name: dict[str, set[str]] = defaultdict(set)
        self._names_by_path: dict[str, set[str]] = defaultdict(set)
        self._names_by_last_component: dict[str, set[str]] = defaultdict(set)
        for name, path in modules:
            self._paths_by_name[name].add(path)
            self._names_by_path[path].add(name)
            self._names_by_last_component[name.rpartition(".")[2]].add(name)
        self._sorted_names = sorted(self._paths_by_name)

    def resolve_references(self, path: str, references: ModuleReferences) -> set[str]:
        """Return the paths of the modules that `references`, found in the file `path`, may load."""
        names: set[str] = set()
        for imported in references.imports:
            for name in self._make_absolute(path, imported):
                # `__all__` may list submodules, which a star import then loads.
                names.update(self._find_by_prefix(name.removesuffix("*")) if name.endswith("*") else [name])
        for name in references.string_names:
            names.update(self._match_string(name))
        # An import runs the `__init__.py` of each parent package too.
        with_parents = {parent for name in names for parent in _list_with_parents(name)}
        return {found for name in with_parents for found in self._paths_by_name.get(name, ())}

    def _make_absolute(self, path: str, imported: str) -> Iterator[str]:
        relative_name = imported.lstrip(".")
        level = len(imported) - len(relative_name)
        if not level:
            yield imported
            return
        # The first dot in an `__init__.py` is the module itself.
        removed_count = level - 1 if path.rpartition("/")[2] == "__init__.py" else level
        for importer in self._names_by_path.get(path, ()):
            components = importer.split(".")
            package = components[: max(0, len(components) - removed_count)]
            if package:
                yield ".".join([*package, relative_name]).removesuffix(".")

    def _match_string(self, name: str) -> Iterator[str]:
        if name.startswith("."):
            # The package is computed, as in `f"{__package__}.mail.send"`.
            for component in name.split("."):
                yield from self._names_by_last_component.get(component, ())
            return
        yield name
        if "." in name and name not in self._paths_by_name:
            # The rest is computed, as in `f"shop.plugins.{name}"`.
            yield from self._find_by_prefix(name)

    def _find_by_prefix(self, prefix: str) -> Iterator[str]:
        index = bisect_left(self._sorted_names, prefix)
        while index < len(self._sorted_names) and self._sorted_names[index].startswith(prefix):
            yield self._sorted_names[index]
            index += 1


def _list_with_parents(name: str) -> list[str]:
    components = name.split(".")
    return [".".join(components[:count]) for count in range(1, len(components) + 1)]
