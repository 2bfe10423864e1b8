"""What became of the tests of one tree in a later one, as far as their text shows."""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from enforce.git.objects import Change, Entry, Objects, blob_of
from enforce.git.renames import renames
from enforce.rules.kinds import MANIFEST, Kinds
from enforce.rules.report import file_of
from enforce.rules.snapshots import only_gained_snapshots
from enforce.rules.syntax.outline import Outline, Part
from enforce.rules.syntax.successors import successor_of
from enforce.slices.compare import ContentComparer
from enforce.slices.locked_parts import outline_at
from enforce.slices.view import outside_records
from enforce.testing.test_files import test_files_in

_DEFINITION = re.compile(rb"(?m)\b(?:def|class|function|fn|func)\s+(\w+)|^(?:export )?(?:const )?(\w+) ?(?:=|\(\))")


class Place(NamedTuple):
    """A test's file and its key in the file's outline, if it has one there."""

    path: str
    key: str | None


class ChangedTests:
    """With `since`, only the tests that were written between that tree and `then` count. `leave` is not looked at."""

    def __init__(
        self, objects: Objects, kinds: Kinds, then: str, now: str, since: str | None = None, leave: Collection[str] = ()
    ) -> None:
        self.objects, self.kinds, self.then, self.now, self._since = objects, kinds, then, now, since
        comparer, changes = ContentComparer(objects, kinds), outside_records(objects.diff(then, now))
        tests = [change for change in changes if comparer.changes_tests(change)]
        self.changes = {c.path: c for c in tests if c.path not in leave and comparer.is_real(c)}
        self.code_changes = [c for c in changes if kinds.of(c.path) != "test" and not self._is_inline(comparer, c)]
        self._test_files = set(self._test_files_among(list(self.changes)))
        self._outlines: dict[tuple[str, str], Outline] = {}

    def _is_inline(self, comparer: ContentComparer, change: Change) -> bool:
        return self.kinds.has_inline_tests(change.path) and not comparer.changes_code(change)

    def _test_files_among(self, paths: list[str]) -> list[str]:
        return test_files_in(self.objects, self.kinds, [self.then, self.now], paths)

    def _outline(self, tree: str, path: str) -> Outline:
        if (tree, path) not in self._outlines:
            self._outlines[tree, path] = outline_at(self.objects, tree, path)
        return self._outlines[tree, path]

    def old(self, path: str) -> Outline:
        return self._outline(self.then, path)

    def new(self, path: str) -> Outline:
        return self._outline(self.now, path)

    @cached_property
    def moves(self) -> dict[str, str]:
        is_any_gone = any(change.new is None for change in self.changes.values())
        found = renames(self.objects, self.then, self.now) if is_any_gone else {}
        return {old: new for old, new in found.items() if old in self.changes}

    def counts(self, place: Place) -> bool:
        if self._since is None:
            return True
        earlier, old = self._outline(self._since, place.path), self.old(place.path)
        return earlier.shape_at(place.key) != old.shape_at(place.key) if place.key else earlier.parts != old.parts

    def place_of(self, test: str) -> Place:
        return Place(file_of(test), self.old(file_of(test)).key_of(test))

    def successor(self, place: Place) -> Place | None:
        """Where the test is now. None if it is gone."""
        path = self.moves.get(place.path, place.path)
        if place.key is None or place.key in self.new(path).tests:
            return Place(path, place.key) if self.new(path).parts else None
        found = successor_of(self.old(place.path).tests[place.key], [part for _, part in self._arrivals])
        return next((Place(path, part.key) for path, part in self._arrivals if part is found), None)

    @cached_property
    def _arrivals(self) -> list[tuple[str, Part]]:
        origins = {new: old for old, new in self.moves.items()}
        files = ((path, self.old(origins.get(path, path))) for path in self.changes)
        return [(path, new) for path, old in files for key, new in self.new(path).tests.items() if key not in old.tests]

    def is_edited(self, place: Place) -> bool:
        """Whether the test, or anything that it may use, is no longer the same."""
        return bool(self.edited_support) or self._differs(place)

    def _differs(self, place: Place) -> bool:
        later, old = self.successor(place), self.old(place.path)
        if later is None:
            return bool(old.parts)
        if place.key and later.key:
            return old.signature(place.key) != self.new(later.path).signature(later.key)
        return not self.new(later.path).only_gained(old)

    @cached_property
    def edited_support(self) -> list[str]:
        return [path for path, change in self.changes.items() if path not in self._test_files and self._acts(change)]

    def _acts(self, change: Change) -> bool:
        """Whether a change to support can reach older tests. A new file does so only if the runner loads it unasked."""
        is_snapshot = change.path.endswith((".snap", ".ambr")) and self.old(change.path).parts
        if is_snapshot and only_gained_snapshots(*(self.objects.read(blob_of(side)) or b"" for side in change[1:])):
            return False
        is_new = change.old is None and not self._is_loaded_unasked(change.path)
        return not is_new and not self.new(change.path).only_gained(self.old(change.path))

    def _is_loaded_unasked(self, path: str) -> bool:
        is_support = self.kinds.default_pattern("test_support", path) and not path.endswith(".snap")
        return bool(is_support) or self.kinds.of(path) == MANIFEST or "__mocks__/" in path

    def files_to_run(self) -> list[str] | None:
        """The older test files that an edit may have reached. None if that may be any of them."""
        edited = [path for path in self._test_files if self.changes[path].old and self._has_edit(path)]
        if not self.edited_support:
            return sorted(edited)
        if self._since:
            written = [change.path for change in self.objects.diff(self._since, self.then) if change.new]
            return self._test_files_among(written)
        users = [self._users_of(path) for path in self.edited_support]
        return sorted({*edited, *(file for files in users for file in files)}) if all(users) else None

    def _has_edit(self, path: str) -> bool:
        old = self.old(path)
        if path not in self.moves and self.new(path).only_gained(old):
            return False
        places = [Place(path, key) for key in old.tests] or [Place(path, None)]
        return not self._since or any(self.counts(p) and (path in self.moves or self._differs(p)) for p in places)

    def _users_of(self, support: str) -> list[str]:
        """The test files that name this file, or that it is named after. Empty if others may use it too."""
        stem = _stem(support)
        if self._is_loaded_unasked(support) or not stem:
            return []
        users = [path for path, text in self._texts.items() if path != support and stem.encode() in text]
        named_after = [path for path in self._texts if path != support and _stem(path) in (stem, *support.split("/"))]
        files = self._test_files_among([*users, *named_after])
        return files if set(users) <= set(files) else []

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        """The older tests, and the code among their support."""
        paths = [path for path in self.objects.paths(self.then) if self.kinds.holds_tests(path)]
        files = self._test_files_among(paths)
        suffixes = tuple({posixpath.splitext(path)[1] for path in files} - {""})
        return {path: self.objects.read(f"{self.then}:{path}") or b"" for path in paths if path.endswith(suffixes)}

    @cached_property
    def names_removed(self) -> set[str]:
        """What the source defined then, and no longer does."""
        source = [change for change in self.code_changes if self.kinds.of(change.path) == "source"]
        return self._defined(change.old for change in source) - self._defined(change.new for change in source)

    def _defined(self, files: Iterable[Entry | None]) -> set[str]:
        texts = (self.objects.read(blob_of(file)) or b"" for file in files)
        return {b"".join(name).decode() for text in texts for name in _DEFINITION.findall(text)}


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]
