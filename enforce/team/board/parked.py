"""The branches on which `tdd run` has set the work of items aside."""

from enforce.git import branches
from enforce.git.command import Git
from enforce.git.objects import Objects
from enforce.rules.digest import digest
from enforce.rules.lock import LOCKS, Lock, id_in
from enforce.store.board import Item
from enforce.store.records import parse_record

PARKED = "tdd/parked/"


def branch_of(item: Item, prefix: str = PARKED) -> str:
    """Another board in the same repository may have an item with this id."""
    return f"{prefix}{item['id'].replace('.', '-')}-{digest(item['added'])[:6]}"


def parked_branches(git: Git) -> list[str]:
    """Merging one takes its item up again."""
    # A branch that has no commit yet cannot be compared with.
    return branches.branches_below(git, PARKED) and branches.branches_below(git, PARKED, "--no-merged=HEAD")


def parked_lock(objects: Objects, item: Item, prefix: str = PARKED) -> Lock | None:
    entries = objects.entries(f"refs/heads/{branch_of(item, prefix)}", [LOCKS])
    locks = (parse_record(path, objects.read(entry.id) or b"") for path, entry in entries.items() if id_in(LOCKS, path))
    return next((lock for lock in locks if lock.get("item") == item["id"]), None)
