"""Looks at any worktree of the repository, and at what it lacks of the partner's. It writes nothing into either."""

import os
from collections.abc import Iterable
from functools import cached_property

from enforce.git.branches import is_ancestor
from enforce.git.command import Git
from enforce.git.objects import Objects
from enforce.git.snapshot import snapshot, staged_tree
from enforce.rules.lock import receipt_path
from enforce.rules.pair import Pair
from enforce.rules.pair_moves import NextMove
from enforce.rules.wording import quoted, short
from enforce.slices.test_output import known_test_output
from enforce.store.local import Local
from enforce.store.owned_slices import OwnedSlices
from enforce.store.records import has_record
from enforce.store.saved import save_patch


class Checkout:
    """`ours` is the caller's own worktree, which takes whatever has to be stored."""

    def __init__(self, root: str, ours: Git) -> None:
        self._local = Local(ours.root)
        # git's own variables would lead back to our worktree.
        self._git = ours if root == ours.root else Git(root, ours.environ_for_tests)
        self._objects = Objects(self._git, lambda: self._local.make("objects"))

    @cached_property
    def head(self) -> str | None:
        return self._git.ask("rev-parse", "-q", "--verify", "HEAD")

    @property
    def committed_at(self) -> float:
        return float(self._git.ask("show", "-s", "--no-show-signature", "--format=%ct", "HEAD", "--") or 0)

    def has(self, commit: str | None) -> bool:
        return commit is None or is_ancestor(self._git, commit, "HEAD")

    @cached_property
    def _base(self) -> str:
        return self.head or self._objects.empty_tree

    @cached_property
    def _tree(self) -> str:
        return snapshot(self._objects)

    def files(self) -> list[str]:
        return self._objects.paths(self._tree)

    def versions(self, paths: Iterable[str]) -> dict[str, str]:
        """The blob id of each of these files, unless the tests wrote it."""
        wanted = set(paths) - known_test_output(Local(self._git.root)).keys()
        present = self._objects.diff(self._objects.empty_tree, self._tree)
        return {change.path: change.new.id for change in present if change.new and change.path in wanted}

    def uncommitted(self) -> list[str]:
        """What differs from HEAD, on disk or in the index."""
        trees = dict.fromkeys(filter(None, (self._tree, staged_tree(self._objects))))
        paths = {change.path for tree in trees for change in self._objects.diff(self._base, tree)}
        return sorted(paths - known_test_output(Local(self._git.root)).keys())

    def save_uncommitted(self) -> str:
        """Gives the file of a patch that `git apply` takes."""
        return save_patch(self._objects, self._base, self._tree, self._local, "uncommitted.patch")


def checkout_at(root: str, ours: Git) -> Checkout | None:
    """None for a worktree that has been removed."""
    return Checkout(root, ours) if os.path.lexists(os.path.join(root, ".git")) else None


def catching_up(pair: Pair, name: str, git: Git) -> NextMove | None:
    """For the holder of the turn."""
    own, other = (pair.seats[seated].worktree for seated in (name, pair.partner_of(name) or name))
    ours, theirs = (checkout_at(worktree, git) for worktree in (own, other))
    if own == other or ours is None or theirs is None:
        return None
    go = "" if own == git.root else f"Go to {quoted(own)}. "
    if pair.ask and not ours.has(pair.ask.head):
        head = short(pair.ask.head)
        return NextMove(True, f"{pair.ask.by} was at {head}, which your worktree lacks", f"{go}Run `git merge {head}`.")
    slices, handed = OwnedSlices(Local(own)), OwnedSlices(Local(other)).current().id
    for slice_id in slices.lock_ids():
        if has_record(Local(other), receipt_path(slice_id)):
            hint = f"{go}Once its receipt is committed there, run `git merge {short(theirs.head)}`."
            return NextMove(True, f"the slice {slice_id} has ended in {other}, and your worktree has it open", hint)
        if slice_id == handed and slices.current().id is None:
            hint = f"{go}Run `tdd resume {quoted(slice_id)}`."
            return NextMove(True, f"the slice {slice_id} was handed to you", hint)
    return None
