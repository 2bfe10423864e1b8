"""Knows the slices that were merged before, even once their receipts are pruned."""

from functools import cached_property

from enforce.git.branches import is_ancestor
from enforce.git.command import split_paths
from enforce.git.history import parents_of
from enforce.git.objects import Objects
from enforce.git.ranges import CommitRange
from enforce.rules.kinds import Kinds
from enforce.rules.lock import HISTORY, Lock, receipt_path
from enforce.slices.compare import ContentComparer
from enforce.store.records import record_fields


class MergedSlices:
    def __init__(self, objects: Objects, kinds: Kinds, commit_range: CommitRange) -> None:
        self._objects, self._comparer, self._range = objects, ContentComparer(objects, kinds), commit_range

    @cached_property
    def _commits(self) -> dict[tuple[str, str], list[str]]:
        """For `A` or `D` and a receipt's path: the commits that added or deleted it, the newest first."""
        flags = ("-z", "--format=%H", "--name-status", "--no-renames", "--no-show-signature", "--full-history")
        listing = self._objects.git.run("log", *flags, "--diff-filter=AD", self._range.tip, "--", HISTORY)
        fields, commit, found = iter(split_paths(listing)), "", dict[tuple[str, str], list[str]]()
        for field in (field.strip() for field in fields):
            if field in ("A", "D"):
                found.setdefault((field, next(fields)), []).append(commit)
            else:
                commit = field
        return found

    def _before(self, status: str, receipt: Lock, commit: str) -> str | None:
        others = (other for other in self._commits.get((status, receipt_path(receipt["id"])), []) if other != commit)
        return next((other for other in others if is_ancestor(self._objects.git, other, commit)), None)

    def is_restored(self, receipt: Lock, commit: str, base: str) -> bool:
        """Whether the commit only brings back the receipt of work that is still there. `base` is the slice's.

        A receipt that a revert took out with its code, and that returns with code, is to be proved again.
        """
        added, objects = self._before("A", receipt, commit), self._objects
        if added is None or record_fields(objects.read(f"{added}:{receipt_path(receipt['id'])}")) != receipt:
            return False
        if not self._has_source(base, objects.tree_of(commit)):
            return True
        deleted = self._before("D", receipt, commit)
        return bool(deleted) and not self._has_source(*map(objects.tree_of, _with_parent(objects, deleted or "")))

    def _has_source(self, old: str, new: str) -> bool:
        changes = self._objects.diff(old, new)
        return any(self._comparer.changes_code(c) and self._comparer.is_real(c) for c in changes)

    def has_copy_upstream(self, record: Lock, commit: str) -> bool:
        """Whether the base got this slice by a squash or a rebase, while the range still has its own commits."""
        copies = set(self._commits.get(("A", receipt_path(record["id"])), [])) - set(self._range.commits)
        return any(not is_ancestor(self._objects.git, copy, commit) for copy in copies)


def _with_parent(objects: Objects, commit: str) -> tuple[str, str]:
    return parents_of(objects, commit)[0], commit
