"""Reads the board."""

from collections.abc import Sequence
from functools import cache
from typing import cast

from enforce.rules.lock import Lock
from enforce.rules.refusal import BadInput
from enforce.slices.worktree import Worktree
from enforce.store import journal
from enforce.store.board import GOAL_PATH, Item, item_path, read_entry, read_items, records_with
from enforce.store.local import Local
from enforce.team.board.item_form import ID, unknown_item
from enforce.team.board.parked import branch_of, parked_branches, parked_lock
from enforce.team.board.progress import Goal, Progress


def goal_of(local: Local) -> Goal | None:
    return cast(Goal | None, read_entry(local, GOAL_PATH))


def item_of(local: Local, lock: Lock) -> Item | None:
    name = lock.get("item", "")
    return cast(Item | None, read_entry(local, item_path(name))) if ID.fullmatch(name) else None


def tree_digest(worktree: Worktree) -> str:
    worktree.refresh("tree")
    return worktree.objects.content_digest(worktree.tree)


def progress(worktree: Worktree) -> Progress:
    """The board as it is on disk now, with the work that is parked on branches."""
    items = read_items(worktree.local)
    added = {item["id"]: item["added"]["at"] for item in items}
    # A board that was cleared leaves its receipts behind, and the next may use the same ids.
    found = records_with(worktree.local, "item") if items else []
    records = [record for record in found if record["opened"] >= added.get(record["item"], "")]
    branches = parked_branches(worktree.git) if items else []
    parked = {item["id"]: parked_lock(worktree.objects, item) for item in items if branch_of(item) in branches}
    tree = cache(lambda: tree_digest(worktree))
    return Progress(items, records, goal_of(worktree.local), journal.now(), tree, parked)


def item_named(items: Sequence[Item], name: str) -> Item:
    present = {item["id"].lower(): item for item in items if not item.get("removed")}
    if name.lower() not in present:
        raise BadInput(unknown_item(name, [item["id"] for item in present.values()]))
    return present[name.lower()]
