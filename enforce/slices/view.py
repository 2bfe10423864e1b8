"""One slice against one tree: what the slice changed, and where the tree has left the lock."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from enforce.git.objects import FILE_MODE, Change, Entry, Objects, blob_of
from enforce.git.snapshot import blob_on_disk
from enforce.rules.digest import digest
from enforce.rules.frozen import frozen_refusal
from enforce.rules.kinds import MANIFEST, Kinds
from enforce.rules.lock import SHORT_ID, Hashes, Lock, is_id_of, lock_path, named_files
from enforce.rules.phases import FROZEN, being_amended, freezes
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.rules.refusal import Refusal
from enforce.rules.text import json_object
from enforce.slices.base import SliceBase
from enforce.slices.compare import ContentComparer
from enforce.slices.inline_tests import with_code
from enforce.slices.moves import moved_by_upstream, with_moves
from enforce.store.owned_slices import StepSnapshot
lazy from enforce.rules.legacy_digests import SCHEMES, Scheme
lazy from enforce.rules.syntax.files import describe_fallback

type _Same = Callable[[str, str | None, str | None], bool]
# Shorter than a legacy digest, which leaves out a file whose only change is that an import became lazy.
_SOURCE_DIGEST_LENGTH = 24


def outside_records(changes: Iterable[Change]) -> list[Change]:
    return [change for change in changes if not change.path.startswith(".tdd/") or change.path == CONFIG_PATH]


class SliceView:
    """`tree` is taken as a commit with these `parents`. With `on_disk` it is the working tree."""

    def __init__(
        self,
        objects: Objects,
        policy: Policy,
        lock: Lock,
        tree: str,
        parents: Sequence[str],
        base: SliceBase,
        on_disk: bool = False,
    ) -> None:
        lock = with_moves(lock, moved_by_upstream(objects, lock, base.tree, tree, parents))
        self.objects, self.policy, self.lock, self.tree, self.base = objects, policy, lock, tree, base
        self.kinds = Kinds(policy, lock)
        self.comparer = ContentComparer(objects, self.kinds, lock)
        self._parents = parents
        self._on_disk = on_disk

    @cached_property
    def changes(self) -> dict[str, Change]:
        """From the base to the tree, with an entry too for each recorded path that did not change."""
        found = {c.path: c for c in outside_records(self.objects.diff(self.base.tree, self.tree))}
        recorded = {*self.lock["hashes"], *self.lock.get("uncommitted", {})} - found.keys()
        unchanged = self.objects.entries(self.tree, recorded)
        return found | {path: Change(path, unchanged.get(path), unchanged.get(path)) for path in sorted(recorded)}

    def is_frozen(self, path: str) -> bool:
        """Whether the file, or a part of it, is frozen."""
        kind = self.kinds.of(path)
        kind = "test" if kind == MANIFEST or self.kinds.has_inline_tests(path) else kind
        return path in self.lock["hashes"] or freezes(self.lock, self.kinds, path, kind)

    @cached_property
    def _frozen_state(self) -> tuple[list[Change], list[Change]]:
        changed: list[Change] = []
        upstream: list[Change] = []
        if self.lock["phase"] not in FROZEN and "outcome" not in self.lock:
            return changed, upstream
        for path, in_base, actual in self.changes.values():
            if not self.is_frozen(path):
                continue
            if path not in self.lock["hashes"]:
                expected = in_base
            else:
                expected = self._recorded(path, self.lock["hashes"])
                if self.comparer.same(path, blob_of(expected), blob_of(actual)) or self._never_committed(path):
                    continue
                locked, expected = expected, self._with_upstream(path, expected, self.comparer.same)
                if locked != expected and self.comparer.same(path, blob_of(expected), blob_of(actual)):
                    upstream.append(Change(path, locked, actual))
            if not self.comparer.same(path, blob_of(expected), blob_of(actual)):
                changed.append(Change(path, expected, actual))
        return sorted([*changed, *self._ignored_changes()], key=lambda change: change.path), upstream

    @property
    def frozen_changes(self) -> list[Change]:
        """Frozen files that differ, each from what it should be to what it is."""
        return self._frozen_state[0]

    @property
    def upstream_changes(self) -> list[Change]:
        """The slice's own files that a rebase or a merge changed, each from the locked version."""
        return self._frozen_state[1]

    @property
    def violations(self) -> list[Change]:
        outcome = self.lock.get("outcome")
        if outcome and outcome["result"] == "abandoned":
            return []
        if outcome and (self.base.first is None or self.lock["phase"] == "open"):
            # A whole slice in one commit may share it with work done before or after.
            return [change for change in self.frozen_changes if change.path in self.lock["hashes"]]
        return [change for change in self.frozen_changes if not being_amended(self.lock, change.path)]

    def refusals(self, changes: Iterable[Change]) -> list[Refusal]:
        refusals = []
        for change in changes:
            refusal = frozen_refusal(self.lock, change.path, self.kinds, bool(change.old), bool(change.new))
            refusals.append(refusal._replace(message=refusal.message + self.describe_fallback(change)))
        return refusals

    def describe_fallback(self, change: Change) -> str:
        """Return a clause for a message if a side of `change` was not fully analysed, and "" otherwise."""
        if not change.old or not change.new or self.kinds.of(change.path) == MANIFEST:
            return ""
        return describe_fallback(change.path, self.objects.read(change.new.id), self.objects.read(change.old.id))

    def _recorded(self, path: str, hashes: Hashes) -> Entry | None:
        blob, actual = hashes[path], blob_of(self.changes[path].new)
        if is_id_of(blob, actual):
            blob = actual
        elif blob and len(blob) == SHORT_ID:
            # A blob that is lost still needs an id of the full length.
            blob = self.objects.resolve(f"{blob}^{{blob}}") or blob.ljust(len(self.base.tree), "0")
        return Entry(self.lock.get("modes", {}).get(path, FILE_MODE), blob) if blob else None

    def _never_committed(self, path: str) -> bool:
        """A file that happened to be changed at RED need not go into a commit, so a clone may lack it."""
        _, in_base, actual = self.changes[path]
        if actual != in_base or path in named_files(self.lock):
            return False
        if self._on_disk:
            blob = self.lock["hashes"][path]
            is_lost = self.objects.resolve(blob) is None if blob else self.base.first is not None
            if not is_lost:
                return False
        return not self._parents or self.objects.entries(self._parents[0], [path]).get(path) == in_base

    def _with_upstream(self, path: str, recorded: Entry | None, same: _Same) -> Entry | None:
        """The recorded version, with whatever has reached the same file from upstream since."""
        _, in_base, actual = self.changes[path]
        before = self.lock.get("before", {}).get(path)
        if blob_of(in_base) == blob_of(recorded) or same(path, before, blob_of(in_base)):
            return recorded
        merged = self.objects.merge(before, blob_of(recorded), blob_of(in_base))
        if merged and same(path, merged, blob_of(actual)):
            return actual
        if self._is_settled(path):
            return self.objects.entries(self._parents[0], [path]).get(path)
        # After a conflict any resolution stands. RED is then proved again, and the diff is recorded.
        return Entry(recorded.mode if recorded else FILE_MODE, merged) if merged else actual

    def _is_settled(self, path: str) -> bool:
        """Whether the parent commit already holds the slice's version of the file, as git merged it."""
        if len(self._parents) != 1 or path not in self.lock["hashes"]:
            return False
        carried = json_object(self.objects.read(f"{self._parents[0]}:{lock_path(self.lock['id'])}")) or {}
        return isinstance(carried.get("hashes"), dict) and carried["hashes"].get(path, "") == self.lock["hashes"][path]

    def _ignored_changes(self) -> list[Change]:
        changed = []
        for path, blob in self.lock.get("ignored", {}).items() if self._on_disk else []:
            actual = blob_on_disk(self.objects, path)
            is_elsewhere = blob is not None and self.objects.resolve(blob) is None
            if not is_elsewhere and not self.comparer.same(path, blob, actual):
                changed.append(Change(path, *(Entry(FILE_MODE, side) if side else None for side in (blob, actual))))
        return changed

    @cached_property
    def source_edits(self) -> list[Change]:
        """Each `source` file that differs from how the slice found it, in formatting alone too."""
        edits = []
        uncommitted = self.lock.get("uncommitted", {})
        for path, in_base, actual in self.changes.values():
            is_inline = self.kinds.has_inline_tests(path)
            if self.kinds.of(path) != "source" or (path in self.lock["hashes"] and not is_inline):
                continue
            found = in_base
            # Work that was lying about at the opening may be stashed again without counting as a change.
            if path in uncommitted and actual != in_base:
                found = self._with_upstream(path, self._recorded(path, uncommitted), self.comparer.same_code)
            if found != actual and self.comparer.changes_code(Change(path, found, actual)):
                edits.append(Change(path, found, actual))
        return edits

    @cached_property
    def source_changes(self) -> list[Change]:
        return [change for change in self.source_edits if self.comparer.is_new_code(change)]

    def source_digest(self) -> str:
        shapes = {c.path: self.comparer.code_shape(c.path, blob_of(c.new)) for c in self.source_changes}
        return digest(shapes)[:_SOURCE_DIGEST_LENGTH]

    def has_source(self, recorded: str) -> bool:
        """Whether the source is as a run's record has it."""
        if len(recorded) == _SOURCE_DIGEST_LENGTH:
            return recorded == self.source_digest()
        return any(recorded == digest(self.get_legacy_shapes(scheme)) for scheme in SCHEMES)

    def get_legacy_shapes(self, scheme: Scheme) -> dict[str, str]:
        """Return the legacy shape of each source file that counted as changed under `scheme`."""
        shapes = {}
        for change in self.source_edits:
            path, old, new = change
            old_shape, new_shape = (self.comparer.get_legacy_shape(scheme, path, blob_of(side)) for side in (old, new))
            if self.kinds.has_inline_tests(path) and not scheme.is_plain:
                is_changed = change in self.source_changes
            else:
                is_changed = old_shape != new_shape or not old or not new or old.mode != new.mode
            if is_changed:
                shapes[path] = new_shape
        return shapes

    def changed_since(self, snapshot: StepSnapshot) -> list[Change]:
        """What was really changed since a snapshot, leaving out what git brought and what runs leave behind."""
        moved = {change.path: change for change in self.objects.diff(snapshot["ground"], self.base.tree)}
        changes = []
        for change in outside_records(self.objects.diff(snapshot["tree"], self.tree)):
            upstream = moved.get(change.path)
            if upstream and (change.new == upstream.new or change.old != upstream.old):
                continue
            if not self.kinds.is_test_output(change.path) and self.comparer.is_real(change):
                changes.append(change)
        return changes

    def older_tree(self, red: StepSnapshot | None = None) -> str:
        """Today's tests on the code as the slice found it."""
        undone: dict[str, Entry | None] = {}
        if red and red["ground"] == self.base.tree:
            since = outside_records(self.objects.diff(red["tree"], self.tree))
            undone = {c.path: c.old for c in since if self.comparer.kind_of(c) == "free"}
            undone = {path: entry for path, entry in undone.items() if not self.kinds.is_test_output(path)}
        for path, found, _ in self.source_edits:
            is_lost = found is not None and self.objects.resolve(found.id) is None
            undone[path] = self.changes[path].old if is_lost else found
        return with_code(self.objects, self.kinds, self.tree, undone)
