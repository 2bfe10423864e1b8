"""A worktree as it was handed to an agent, and the way back to that. So a return is checked with no hook."""

from contextlib import suppress
from typing import TypedDict

from enforce.git.branches import checked_out
from enforce.git.objects import Change, Objects, blob_of
from enforce.git.snapshot import snapshot
from enforce.rules.lock import Lock, lock_path
from enforce.rules.patterns import typed_pattern
from enforce.rules.phases import source_refusal
from enforce.rules.refusal import CommandError, Refusal, refuse_any
from enforce.slices.opening import new_slice
from enforce.slices.slice import Slice
from enforce.slices.tool_settings import TOOL_SETTINGS
from enforce.store.board import item_path, parse_entry
from enforce.store.local import Local
from enforce.store.owned_slices import local_files_of
from enforce.store.records import genuine_record
from enforce.system.files import read_bytes, remove, write_bytes
from enforce.team.run.briefs import Order
from enforce.team.run.context import RunContext
from enforce.team.run.discard import discard_changes, reset_head, revert_steps
from enforce.testing.returns import return_refusals

_HINT = "All of that work was discarded. Do it again, and leave this alone."


class Handover(TypedDict):
    """`local` has the text of each local file that a step would change."""

    ref: str | None
    head: str
    tree: str
    local: dict[str, str | None]


def hand_over(objects: Objects, local: Local, slice_id: str | None) -> Handover:
    head, tree = objects.git.text("rev-parse", "HEAD"), snapshot(objects)
    objects.keep(tree, head)
    names = local_files_of(slice_id)
    contents = {name: read_bytes(local.path(name)) for name in names}
    texts = {name: None if content is None else content.decode("latin-1") for name, content in contents.items()}
    return {"ref": checked_out(objects.git), "head": head, "tree": tree, "local": texts}


def has_moved(objects: Objects, before: Handover) -> bool:
    return (checked_out(objects.git), objects.git.ask("rev-parse", "HEAD")) != (before["ref"], before["head"])


def take_back(context: RunContext, before: Handover) -> None:
    """Puts HEAD, the index and the local state back, and leaves the files."""
    local = context.worktree.local
    reset_head(context, before["ref"], before["head"], before["head"])
    for name, text in before["local"].items():
        if text is None:
            remove(local.path(name))
        else:
            write_bytes(local.path(name), text.encode("latin-1"), local.make())


def accept_return(
    context: RunContext, order: Order, before: Handover, lock: Lock | None
) -> tuple[list[str], Lock | None]:
    """Gives the paths that changed, and the lock as the agent's own steps left it. Those steps are taken back.

    The worktree must still have the policy, and `lock` be the lock, from before the agent ran.
    """
    worktree, item = context.worktree, context.notes["item"]
    policy, refusals = worktree.policy, []
    if has_moved(worktree.objects, before):
        refusals.append(Refusal("head-moved", "HEAD moved, and only `tdd run` commits or switches branches", _HINT))
    take_back(context, before)
    worktree.refresh()
    view = (Slice(worktree, lock) if lock else new_slice(worktree)).view(snapshot(worktree.objects), policy)
    changes, harmless, left = list[Change](), list[Change](), lock
    for change in worktree.objects.diff(before["tree"], view.tree):
        if lock and change.path == lock_path(lock["id"]) and (stepped := _genuine_lock(worktree.objects, change)):
            harmless, left = [*harmless, change], stepped
        elif (change.path == item_path(item) and _is_genuine_entry(worktree.objects, change)) or (
            change.path in TOOL_SETTINGS and change.old is None
        ):
            harmless.append(change)
        elif change.path.startswith(".tdd/") or not view.kinds.is_test_output(change.path):
            changes.append(change)
    found = return_refusals(view, order.part.role, changes, [lock])
    if lock is None:
        # The item's scope then binds as a slice's would.
        scoped = view.lock | {"phase": "refactor", "scope": list(map(typed_pattern, order.scope))}
        refused_already = {refusal.path for refusal in found}
        source = (c.path for c in changes if view.comparer.changes_code(c) and c.path not in refused_already)
        found += list(filter(None, (source_refusal(policy, scoped, path) for path in source)))
    refused = {refusal.path: refusal._replace(hint=_HINT) for refusal in found}
    refuse_any(refusals + [refused[c.path] for c in changes if c.path in refused and view.comparer.is_real(c)])
    undone = harmless + [change for change in changes if change.path in refused]
    records = [change for change in harmless if change.path.startswith(".tdd/")]
    revert_steps(context, records)
    discard_changes(context, worktree.objects, [change for change in undone if change not in records], "changes to")
    worktree.refresh()
    return [change.path for change in changes if change.path not in refused], left


def _genuine_lock(objects: Objects, change: Change) -> Lock | None:
    with suppress(CommandError):
        return genuine_record(change.path, objects.read(blob_of(change.new)))
    return None


def _is_genuine_entry(objects: Objects, change: Change) -> bool:
    with suppress(CommandError):
        return bool(parse_entry(change.path, objects.read(blob_of(change.new)) or b""))
    return False
