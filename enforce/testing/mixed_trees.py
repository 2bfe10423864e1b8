"""Runs the tests of one tree on the code of another."""

from collections.abc import Collection, Mapping, Sequence

from enforce.execution.selection import (
    TestTree,
    select_affected_suites,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.git.objects import Entry, Objects, blob_of
from enforce.rules.kinds import MANIFEST, Kinds
from enforce.rules.manifest import with_test_sections
from enforce.rules.refusal import SupportNotLoaded
from enforce.rules.report import FAILED, Report, Result, file_of
from enforce.rules.syntax.files import loadable
from enforce.slices.inline_tests import Versions, with_tests
from enforce.testing.test_files import test_files_in

_NOT_DEFINED = Result(FAILED, "missing-name")


class MixedTree:
    """The tree `code`, with these versions of test files and of their support.

    `paths_in_code` gives the other path of a file that has moved between the two trees.
    """

    def __init__(
        self,
        trees: TestRunService,
        kinds: Kinds,
        code: str,
        tests: Versions,
        paths_in_code: Mapping[str, str] = frozendict(),
    ) -> None:
        self._trees, self._objects, self._kinds = trees, trees.objects, kinds
        self._code, self._paths_in_code = code, paths_in_code
        self._tests = {path: _fitted(self._objects, kinds, code, path, entry) for path, entry in tests.items()}
        # The files that did not load at first, and ran again with other imports.
        self.mended: set[str] = set()
        self._has_other_imports = False
        self.report = Report({})

    def run(self, files: Sequence[str], suites_of: Collection[str] | None = None) -> MixedTree:
        """Runs these files, or the suites that some paths affect.

        One import of a name that the code lacks would fail every test in its file, and so hide what each of them
        does. Such a file runs a second time without that import.
        """
        try:
            self.report = self._run(self._tests, files, suites_of)
            # Code that fails as it is imported is broken, and no other import would mend that.
            unloaded = {file for file in self.report.unloaded if not self.report.results[file].in_source}
        except SupportNotLoaded:
            unloaded = {*self._tests, *files}
            if not self._loadable(unloaded):
                raise
        if unloaded and (mended := self._loadable(unloaded)):
            self.mended, self._has_other_imports = self._test_files_among(unloaded), True
            self.report = self._run({**self._tests, **mended}, files, suites_of)
        return self

    def _run(self, tests: Versions, files: Sequence[str], suites_of: Collection[str] | None) -> Report:
        tree = with_tests(self._objects, self._kinds, self._code, tests)
        if suites_of is None:
            return self._trees.run(TestTree(tree, self._kinds), select_files(files))
        return self._trees.run(TestTree(tree, self._kinds), select_affected_suites(suites_of))

    def _test_files_among(self, paths: Collection[str]) -> set[str]:
        tree = self._objects.overlay(self._code, self._tests)
        return set(test_files_in(self._objects, self._kinds, [tree], list(paths)))

    def _loadable(self, unloaded: set[str]) -> Versions:
        """Of those files and of the support, each that can be made to load."""
        objects, mended = self._objects, {}
        loaded = self._test_files_among(self._tests) - unloaded
        for path, entry in self._tests.items():
            content = objects.read(blob_of(entry))
            other = objects.read(f"{self._code}:{self._paths_in_code.get(path, path)}") or b""
            if entry and content and path not in loaded and (new := loadable(path, content, other)) != content:
                mended[path] = entry._replace(id=objects.write(new))
        return mended

    def result_of(self, test: str) -> Result | None:
        """That of its file, if the file did not load. None if the test did not run."""
        result = self.report.results.get(test) or self.report.results.get(file_of(test))
        if result is None:
            return _NOT_DEFINED if file_of(test) in self.mended else None
        lacks_import = self._has_other_imports and result.exception in ("NameError", "ReferenceError")
        return result._replace(kind=_NOT_DEFINED.kind) if lacks_import and not result.in_source else result


def _fitted(objects: Objects, kinds: Kinds, code: str, path: str, entry: Entry | None) -> Entry | None:
    """Of a manifest, only the test sections belong with the tests."""
    if kinds.of(path) != MANIFEST or not (own := objects.entries(code, [path]).get(path)):
        return entry
    present, wanted = ((objects.read(blob_of(side)) or b"").decode(errors="replace") for side in (own, entry))
    mended = with_test_sections(path, present, wanted)
    return entry if mended is None else own._replace(id=objects.write(mended.encode()))
