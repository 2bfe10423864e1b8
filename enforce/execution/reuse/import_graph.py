"""Builds the dependency edges that the syntax of a suite's Python modules gives.

Python reports a module only when it first loads, so the edges to its later importers come from their source.
"""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from enforce.rules.module_index import ModuleIndex, ModuleReferences
from enforce.rules.reach import ANY_MODULE, ANYTHING, UNMONITORED_RUN
from enforce.rules.report import Report
from enforce.runners.protocol import Doubt, Job
from enforce.runners.python.references import extract_data_references, extract_source_references
from enforce.store.last_runs import read_module_references, write_module_references
from enforce.store.local import Local
from enforce.system.files import read_bytes

# Intermediate nodes, which keep the edge count linear when many files may import any module.
_ANY_SOURCE_MODULE, _ANY_TEST_MODULE = "<any source module>", "<any test module>"
# A larger data file is not searched for module names.
_MAX_DATA_BYTES = 1_000_000


def build_import_edges(
    local: Local, job: Job, last: Report, changed_paths: Collection[str], test_files: Collection[str]
) -> set[tuple[str, str]]:
    """Return (importer, imported) pairs among the files of `last`. Raise Doubt if a module cannot be parsed.

    The files in `changed_paths` are not read, since they are selected whatever they import.
    """
    index = ModuleIndex(last.modules)
    module_paths = {path for _, path in last.modules}
    data_paths = {path for _, path in last.uses if not path.endswith((".py", "/"))} - {ANYTHING, ANY_MODULE}
    reader = _ReferenceReader(job.checkout, read_module_references(local, job.suite.name))
    computing_paths = {user for user, used in last.uses - {UNMONITORED_RUN} if used == ANY_MODULE}
    is_unmonitored = UNMONITORED_RUN in last.uses
    edges: set[tuple[str, str]] = set()
    for path in sorted((module_paths | data_paths).difference(changed_paths)):
        references = reader.read_references(path)
        if is_unmonitored:
            # A library that is given the name of a package may import any module in it.
            package_prefixes = [f"{name}." for name in references.string_names]
            references = references._replace(string_names=references.string_names + package_prefixes)
        edges.update((path, imported) for imported in index.resolve_references(path, references))
        if references.has_computed_import:
            computing_paths.add(path)
    with suppress(OSError):
        write_module_references(local, job.suite.name, reader.references_by_key)
    # Source code gets the name of a test module only from a test, and that string is an edge already.
    edges.update((path, _ANY_TEST_MODULE) for path in computing_paths if path in test_files)
    edges.update((path, _ANY_SOURCE_MODULE) for path in computing_paths)
    edges.update((_ANY_TEST_MODULE if path in test_files else _ANY_SOURCE_MODULE, path) for path in module_paths)
    return edges


class _ReferenceReader:
    """Parses a file only if `cache` has no entry for its content. `references_by_key` is the next cache."""

    def __init__(self, checkout: Path, cache: dict[str, ModuleReferences]) -> None:
        self._checkout, self._cache = checkout, cache
        self.references_by_key: dict[str, ModuleReferences] = {}

    def read_references(self, path: str) -> ModuleReferences:
        is_source = path.endswith(".py")
        try:
            content = read_bytes(str(self._checkout / path), None if is_source else _MAX_DATA_BYTES)
        except OSError as error:
            raise Doubt(f"{path} cannot be read") from error
        if content is None or (not is_source and len(content) > _MAX_DATA_BYTES):
            # A module that a test generated and then removed may have imported any other.
            return ModuleReferences([], [], has_computed_import=is_source)
        key = ("source-" if is_source else "data-") + hashlib.sha256(content).hexdigest()[:32]
        references = self._cache.get(key)
        if references is None:
            references = extract_source_references(content) if is_source else extract_data_references(content)
        if references is None:
            raise Doubt(f"{path} cannot be parsed, so its imports are unknown")
        self.references_by_key[key] = references
        return references
