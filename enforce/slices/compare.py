"""Tells a real change from one of line endings, of formatting, of the order of imports, or of a manifest's rest."""

from enforce.git.objects import Change, Objects, blob_of
from enforce.rules.kinds import MANIFEST, Kind, Kinds
from enforce.rules.lock import Lock
lazy from enforce.rules.legacy_digests import Scheme, compute_legacy_shape, list_legacy_shapes
lazy from enforce.rules.plain_shape import plain_shape_of
lazy from enforce.rules.shape import inline_shapes_of, shape_of
lazy from enforce.rules.syntax.rust.inline import only_declares_modules


class ContentComparer:
    """Of a manifest and of source with inline tests, a shape covers only what is frozen with the tests."""

    def __init__(self, objects: Objects, kinds: Kinds, lock: Lock | None = None) -> None:
        self._objects = objects
        self.kinds = kinds
        # The lock keeps shapes because a formatter may change a file before its blob is ever committed.
        recorded = lock.get("shapes", {}).items() if lock else []
        self._recorded = {(path, lock["hashes"].get(path)): shape for path, shape in recorded if lock}
        self._shapes: dict[tuple[str, str | None], str] = {}

    def shape(self, path: str, blob: str | None) -> str:
        if (path, blob) not in self._shapes:
            content = self._objects.read(blob)
            if blob and content is None:
                self._shapes[path, blob] = self._recorded.get((path, blob), blob)
            elif self.kinds.has_inline_tests(path):
                self._shapes[path, blob] = inline_shapes_of(content).tests
            else:
                self._shapes[path, blob] = shape_of(path, content, self.kinds.of(path) == MANIFEST)
        return self._shapes[path, blob]

    def code_shape(self, path: str, blob: str | None) -> str:
        """That of a source file, without its inline tests."""
        if not self.kinds.has_inline_tests(path):
            return self.shape(path, blob)
        content = self._objects.read(blob)
        return blob if blob and content is None else inline_shapes_of(content).code

    def plain_shape(self, path: str, blob: str | None) -> str:
        """Unlike the shape, it changes with the order of imports."""
        content = self._objects.read(blob)
        return blob if blob and content is None else plain_shape_of(path, content, self.kinds.of(path) == MANIFEST)

    def get_legacy_shape(self, scheme: Scheme, path: str, blob: str | None) -> str:
        """Return what an earlier release stored for `code_shape`."""
        content = self._objects.read(blob)
        if (blob and content is None) or (self.kinds.has_inline_tests(path) and not scheme.is_plain):
            return self.code_shape(path, blob)
        return compute_legacy_shape(scheme, path, content, self.kinds.of(path) == MANIFEST)

    def list_legacy_shapes(self, path: str, blob: str | None) -> set[str]:
        """Return each value that an earlier release may have stored for `shape`."""
        content = self._objects.read(blob)
        if blob and content is None:
            return set()
        shapes = list_legacy_shapes(path, content, self.kinds.of(path) == MANIFEST)
        return shapes | {self.shape(path, blob)} if self.kinds.has_inline_tests(path) else shapes

    def same(self, path: str, one: str | None, other: str | None) -> bool:
        if one == other or self.shape(path, one) == self.shape(path, other):
            return True
        return self._matches_legacy_shape(path, one, other) or self._matches_legacy_shape(path, other, one)

    def same_code(self, path: str, one: str | None, other: str | None) -> bool:
        if not self.kinds.has_inline_tests(path):
            return self.same(path, one, other)
        return one == other or self.code_shape(path, one) == self.code_shape(path, other)

    def _matches_legacy_shape(self, path: str, locked: str | None, other: str | None) -> bool:
        """A legacy shape may ignore an edit, so it decides only where the `locked` blob is unavailable."""
        if (path, locked) not in self._recorded or self._objects.read(locked) is not None:
            return False
        return self._recorded[path, locked] in self.list_legacy_shapes(path, other)

    def kinds_of(self, change: Change) -> list[Kind]:
        """A change to a file with inline tests may be to its code, to its tests, or to both."""
        path, old, new = change.path, blob_of(change.old), blob_of(change.new)
        if (kind := self.kinds.of(path)) == MANIFEST:
            return ["free" if self.same(path, old, new) else "test"]
        if not self.kinds.has_inline_tests(path) or self.same(path, old, new):
            return [kind]
        return ["test"] if self.same_code(path, old, new) else ["source", "test"]

    def kind_of(self, change: Change) -> Kind:
        return self.kinds_of(change)[0]

    def changes_tests(self, change: Change) -> bool:
        return "test" in self.kinds_of(change)

    def changes_code(self, change: Change) -> bool:
        return self.kinds.of(change.path) == "source" and self.kind_of(change) == "source"

    def is_real(self, change: Change) -> bool:
        path, old, new = change
        if old is None or new is None or old.mode != new.mode or self.kinds.of(path) == MANIFEST:
            return old != new
        return not (self.same(path, old.id, new.id) and self.same_code(path, old.id, new.id))

    def is_new_code(self, change: Change) -> bool:
        """For source. The `mod` line that brings in a new file of Rust tests is no code, and may come before RED."""
        if not self.kinds.has_inline_tests(change.path) or not change.old or not change.new:
            return self.is_real(change)
        old, new = (self._objects.read(side.id) or b"" for side in (change.old, change.new))
        return not only_declares_modules(old, new)
