"""A commit may carry only those board files that tdd wrote."""

from collections.abc import Iterable

from enforce.git.objects import Change, Objects
from enforce.rules.lock import BOARD
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.roles import Caller
from enforce.rules.wording import quoted
lazy from enforce.store.board import parse_entry


def board_refusals(objects: Objects, changes: Iterable[Change], caller: Caller) -> list[Refusal]:
    """A person may clear a board away. For a role, deleting an item would be a way to finish it."""
    refusals: list[Refusal] = []
    for path, _, new in (change for change in changes if change.path.startswith(BOARD)):
        try:
            if new and path.endswith(".json"):
                parse_entry(path, objects.read(new.id) or b"")
        except Refused as refused:
            refusals += refused.refusals
        if not new and caller.roles:
            hint = f"Put it back: `git checkout HEAD -- {quoted(path)}`. A person can run `tdd board remove`."
            refusals.append(Refusal("board-tampered", f"{path} is deleted by the {caller.name}", hint, path=path))
    return refusals
