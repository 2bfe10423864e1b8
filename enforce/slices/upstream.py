"""Finds, among the commits that carry a slice's lock, those that are somebody else's work."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from enforce.git.branches import is_ancestor
from enforce.git.objects import Objects
from enforce.git.picks import EVERY_BRANCH, Original, commits_pulled, original_of
from enforce.rules.kinds import Kinds
from enforce.rules.lock import lock_path, receipt_path
from enforce.rules.policy import Policy


class Upstream:
    """`refs` hold the originals of what was cherry-picked or squashed. `was_pulled` tells of a commit itself."""

    def __init__(
        self, objects: Objects, refs: Sequence[str], was_pulled: Callable[[str, str], bool] = lambda *step: False
    ) -> None:
        self._objects, self._refs, self._was_pulled = objects, refs, was_pulled
        self._known: dict[tuple[str, str, str], Original | None] = {}

    def work_in(self, slice_id: str, commit: str | None, tree: str, parent: str) -> Original | None:
        """Upstream's work in the step from `parent` to `tree`, which is `commit` unless it is yet to be committed."""
        if (slice_id, tree, parent) not in self._known:
            self._known[slice_id, tree, parent] = self._find(slice_id, commit, tree, parent)
        return self._known[slice_id, tree, parent]

    def _find(self, slice_id: str, commit: str | None, tree: str, parent: str) -> Original | None:
        def record_in(place: str) -> str | None:
            resolve = self._objects.resolve
            return resolve(f"{place}:{lock_path(slice_id)}") or resolve(f"{place}:{receipt_path(slice_id)}")

        if commit and record_in(commit) == record_in(parent) and self._was_pulled(parent, commit):
            return Original(parent, commit)

        def is_own(other: str) -> bool:
            """The commit itself has the same patch, and so has its older copy from before a rebase."""
            return bool(record_in(other) or (commit and is_ancestor(self._objects.git, commit, other)))

        return original_of(self._objects, parent, tree, self._refs, is_own)


def upstream_here(objects: Objects, policy: Callable[[], Policy], since_ns: int) -> Upstream:
    """For a worktree, whose reflog shows what was pulled since the lock was put on disk."""
    pulled = cache(partial(commits_pulled, objects, since_ns))

    def was_pulled(parent: str, commit: str) -> bool:
        # A commit of source alone may well be a partner's code for this very slice. One with tests cannot be.
        changes = objects.diff(parent, commit) if commit in pulled() else []
        return any(Kinds(policy()).holds_tests(change.path) for change in changes)

    return Upstream(objects, EVERY_BRANCH, was_pulled)
