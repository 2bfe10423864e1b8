"""The ways in which `tdd run` undoes changes. Any of them may be the user's, so each is first saved as a patch."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
lazy import gzip

from enforce.git.branches import move_head
from enforce.git.checkout import ignored_among, put_files
from enforce.git.objects import Change, Objects
from enforce.git.snapshot import snapshot, staged_tree
from enforce.rules.lock import LOCKS, id_in
from enforce.rules.wording import listed
from enforce.store.saved import save_patch
from enforce.system.files import remove, write_bytes
from enforce.system.links import is_link
from enforce.team.run.context import RunContext

WITHHELD_SUFFIX = ".gz"


def save_changes(context: RunContext, objects: Objects, changes: Sequence[Change], subject: str) -> str | None:
    """Save `changes`, and return the patch's file. `subject` describes them, as in "the implementer's changes to"."""
    if not changes:
        return None
    paths = [change.path for change in changes]
    file = _write_patch(context, objects, changes)
    context.tell(f"discarded {subject} {listed(paths)}; patch: {context.shown(file)}")
    return file


def withhold_patch(file: str) -> str:
    """Remove the patch `file` and return its text. A compressed copy stays, in case the run is killed."""
    content = Path(file).read_bytes()
    write_bytes(file + WITHHELD_SUFFIX, gzip.compress(content))
    remove(file)
    return content.decode(errors="surrogateescape")


def _write_patch(
    context: RunContext, objects: Objects, changes: Sequence[Change], name: str = "discarded.patch"
) -> str:
    old_tree = objects.overlay(objects.empty_tree, {change.path: change.old for change in changes})
    new_tree = objects.overlay(objects.empty_tree, {change.path: change.new for change in changes})
    return save_patch(objects, old_tree, new_tree, context.keeper, name)


def revert_files(objects: Objects, changes: Sequence[Change]) -> None:
    """Call this only for `changes` that are saved, in a patch or on a branch."""
    put_files(objects, {change.path: change.old for change in changes})


def discard_changes(context: RunContext, objects: Objects, changes: Sequence[Change], subject: str) -> str | None:
    saved = save_changes(context, objects, changes, subject)
    revert_files(objects, changes)
    return saved


def revert_steps(context: RunContext, changes: Sequence[Change]) -> None:
    """Revert the records that `tdd` commands wrote during a turn. The run takes those steps again itself."""
    objects = context.worktree.objects
    if changes:
        file = _write_patch(context, objects, changes, "steps.patch")
        context.tell(f"undid the tdd commands of that turn; patch: {context.shown(file)}")
        revert_files(objects, changes)


def discard_since(
    context: RunContext,
    objects: Objects,
    tree: str,
    subject: str,
    is_included: Callable[[str], bool] = lambda path: True,
) -> str | None:
    """Restore the files to the snapshot `tree`."""
    current_tree = snapshot(objects)
    # Under other ignore rules, a file of the user's that git never saw would look new, and be deleted.
    rules = [c for c in objects.diff(tree, current_tree) if os.path.basename(c.path) == ".gitignore"]
    interim_patch = None
    if rules := [change for change in rules if is_included(change.path)]:
        interim_patch = _write_patch(context, objects, rules)
        revert_files(objects, rules)
        current_tree = objects.overlay(snapshot(objects), {change.path: change.new for change in rules})
    changes = [change for change in objects.diff(tree, current_tree) if is_included(change.path)]
    saved = discard_changes(context, objects, changes, subject)
    if interim_patch:
        remove(interim_patch)
    return saved


def reset_head(context: RunContext, ref: str | None, commit: str, kept_commit: str) -> None:
    """Move HEAD and the index to `commit`. Staged content that neither a file nor `kept_commit` has is saved."""
    objects = context.worktree.objects
    index_tree = staged_tree(objects)
    if index_tree and (staged := objects.diff(objects.tree_of(kept_commit), index_tree)):
        unstaged_paths = {change.path for change in objects.diff(index_tree, snapshot(objects))}
        index_only = [change for change in staged if change.new and change.path in unstaged_paths]
        # A staged lock is only an earlier revision of the one on disk.
        index_only = [change for change in index_only if not id_in(LOCKS, change.path)]
        save_changes(context, objects, index_only, "the staged version of")
    move_head(objects.git, ref, commit)


def save_ignored_before_merge(context: RunContext, commit: str) -> None:
    """git overwrites an ignored file without a warning if a merge adds its path."""
    objects = context.worktree.objects
    added_paths = [change.path for change in objects.diff("HEAD", commit) if change.new and not change.old]
    # A file or link is also replaced if the merge needs a directory there.
    parents = {parent.as_posix() for path in added_paths for parent in Path(path).parents}
    for parent in parents:
        if is_link(file := os.path.join(objects.git.root, parent)) or os.path.isfile(file):
            added_paths.append(parent)
    if ignored_paths := ignored_among(objects.git, added_paths):
        changes = objects.diff(snapshot(objects), snapshot(objects, ignored_paths))
        save_changes(context, objects, changes, "for a merge that adds the same path, the ignored")
