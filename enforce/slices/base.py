"""Tells a slice's own commits from what a rebase, a merge or a pull brought.

A slice's *base* is the tree that it stands on: the commit before its first, with whatever was merged in since.
Every difference between the base and a later tree is the slice's own doing.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from enforce.git.history import parents_of
from enforce.git.merges import merge_onto_tree, without_change
from enforce.git.objects import Change, Entry, Objects
from enforce.git.picks import delta_in
from enforce.rules.lock import Lock, lock_path, receipt_path
from enforce.store.records import readable_record


class SliceBase(NamedTuple):
    tree: str
    # The commit before the slice's first; None before a repository's first commit.
    start: str | None
    # The slice's first commit, if it has one.
    first: str | None


class _Merge(NamedTuple):
    result: str
    ours: str
    theirs: str
    # Where `theirs` starts, if that is not where it left `ours`.
    fork: str | None = None


# Given a commit, its tree and its parent: the two ends of the work of others that it repeats, if it does.
type Picked = Callable[[str | None, str, str], tuple[str, str] | None]


def base_of(
    objects: Objects,
    lock: Lock,
    tree: str,
    parents: Sequence[str],
    made_here: Callable[[], set[str]] = set,
    picked: Picked = lambda commit, tree, parent: None,
) -> SliceBase:
    """The base under `tree`, taken as a commit with these parents.

    A commit is the slice's if it carries the lock or closes it. `made_here` gives those that are its own without that.
    """
    path = lock_path(lock["id"])
    base = lock["base"] and objects.resolve(lock["base"])

    def is_own(commit: str) -> bool:
        if commit == base:
            return False
        is_closed = objects.resolve(f"{commit}:{receipt_path(lock['id'])}")
        carriers = [commit, *(parents_of(objects, commit)[:1] if is_closed else [])]
        return any(objects.resolve(f"{carrier}:{path}") for carrier in carriers) or commit in made_here()

    merges, seen = list[_Merge](), set[str]()

    def walk(commit: str | None, tree: str, parents: Sequence[str]) -> tuple[str | None, str | None]:
        """Follows the slice's commits back, noting merges newest first. Gives its start and its first commit."""
        while parents:
            own = [parent for parent in parents if is_own(parent)]
            ours = (own or parents)[0]
            if not objects.resolve(ours):
                return commit, commit  # A shallow clone ends here.
            merges.extend(_Merge(tree, ours, theirs) for theirs in parents if theirs != ours and theirs not in own)
            opens_it = not own and commit and objects.resolve(f"{commit}:{path}")
            if len(parents) == 1 and not opens_it and (original := picked(commit, tree, ours)):
                merges.append(_Merge(tree, ours, original[1], original[0]))
            for side in (side for side in own[1:] if side not in seen):
                seen.add(side)
                walk(side, objects.tree_of(side), parents_of(objects, side))
            if not own:
                return ours, commit
            commit, tree, parents = ours, objects.tree_of(ours), parents_of(objects, ours)
        return None, commit

    start, first = walk(None, tree, parents)
    found = objects.tree_of(start)
    for merge in reversed(merges):
        found = _with_upstream(objects, found, merge)
    if base and start and base != start:
        found = objects.overlay(found, _rewritten(objects, found, base, start, tree))
    return SliceBase(found, start, first)


def _with_upstream(objects: Objects, base: str, merge: _Merge) -> str:
    """The merge as it would have been without the slice. git makes it, so that files are followed across renames."""
    fork = objects.tree_of(merge.fork or objects.git.ask("merge-base", merge.ours, merge.theirs))
    automatic = merge_onto_tree(objects, base, merge.fork or merge.ours, merge.theirs)
    merged, conflicts = automatic or (base, [change.path for change in objects.diff(fork, merge.theirs)])
    sides = [objects.entries(tree, conflicts) for tree in (fork, base, merge.ours, merge.theirs, merge.result)]
    settled = {path: _settled(objects, *(side.get(path) for side in sides)) for path in conflicts}
    return objects.overlay(merged, settled)


def _settled(objects: Objects, *sides: Entry | None) -> Entry | None:
    """A file in which upstream conflicts with the commits before the slice. Before git 2.38, any that it changed."""
    forked, below, ours, theirs, result = sides
    if below == forked:
        return theirs
    if ours == below:
        return result
    # The slice changed it too, so its changes are taken out of what the merge made.
    return without_change(objects, below, ours, result) or theirs


def _rewritten(objects: Objects, found: str, base: str, start: str, tree: str) -> dict[str, Entry | None]:
    """After an amend, a squash or a soft reset, older commits' changes turn up inside the slice's own."""
    fork = objects.git.ask("merge-base", base, start)
    if fork is None or fork == base:
        return {}
    older = objects.diff(objects.tree_of(fork), objects.tree_of(base))
    below, present = (objects.entries(side, [change.path for change in older]) for side in (found, tree))
    moved = (change for change in older if below.get(change.path) == change.old != present.get(change.path))
    return {change.path: change.new for change in moved if _is_kept(objects, change, present.get(change.path))}


def _is_kept(objects: Objects, change: Change, present: Entry | None) -> bool:
    """A rebase may drop a commit, or what a merge changed by hand. Then none of those lines is left in the file."""
    lines, now = delta_in(objects, change), delta_in(objects, change._replace(new=present))
    return not lines or any(count * now.get(line, 0) > 0 for line, count in lines.items())


def lock_in(objects: Objects, commits: Sequence[str], slice_id: str) -> Lock | None:
    """The newest readable version of the lock among these commits."""
    path = lock_path(slice_id)
    # A version that cannot be read was refused in the commit that brought it.
    versions = (readable_record(path, objects.read(f"{commit}:{path}"), trust_checksum=False) for commit in commits)
    return max(filter(None, versions), key=lambda lock: lock["revision"], default=None)
