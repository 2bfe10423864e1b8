"""The base under a slice, from history alone: the commit that a lock names is a claim, and may be gone."""

from functools import cache

from enforce.git.history import parents_of
from enforce.git.objects import Change, Objects
from enforce.git.picks import Original
from enforce.rules.lock import Lock, lock_path
from enforce.rules.policy import Policy
from enforce.rules.roles import Caller
from enforce.slices.base import SliceBase, base_of
from enforce.slices.commit_check import CommitCheck
from enforce.slices.upstream import Upstream


class Bases:
    def __init__(self, objects: Objects, policy: Policy, upstream: Upstream) -> None:
        self._objects, self._policy, self._upstream = objects, policy, upstream
        self._known: dict[tuple[str, str], SliceBase] = {}
        self.folded_in = cache(self._folded_in)

    def under(self, lock: Lock, commit: str) -> SliceBase:
        if (lock["id"], commit) not in self._known:
            base = self._plain(lock, commit)
            folded = self.folded_in(lock["id"], base.first or commit)
            below = self._objects.entries(base.tree, [change.path for change in folded])
            tree = self._objects.overlay(base.tree, {path: new for path, old, new in folded if below.get(path) == old})
            self._known[lock["id"], commit] = base._replace(tree=tree)
        return self._known[lock["id"], commit]

    def _plain(self, lock: Lock, commit: str) -> SliceBase:
        objects = self._objects
        parents = parents_of(objects, commit)

        def picked(step: str | None, tree: str, parent: str) -> Original | None:
            is_first = step is None and not objects.resolve(f"{parent}:{lock_path(lock['id'])}")
            return None if is_first else self._upstream.work_in(lock["id"], step or commit, tree, parent)

        return base_of(objects, lock | {"base": None}, objects.tree_of(commit), parents, picked=picked)

    def _folded_in(self, slice_id: str, first: str) -> list[Change]:
        """Older work that an amend or a squash put in the slice's first commit. It counts as done before it."""
        tree, parents = self._objects.tree_of(first), parents_of(self._objects, first)
        check = CommitCheck(self._objects, self._policy, tree, parents, (), lambda r: self._plain(r, first), False)
        lock = next((lock for lock in check.locks if lock["id"] == slice_id), None)
        if not lock or not parents or lock["base"] == parents[0]:
            return []
        refused = [refusal.path for refusal in check.refusals(Caller()) if refusal.path not in lock["hashes"]]
        return [change for path, change in check.changes.items() if path in refused and not path.startswith(".tdd/")]
