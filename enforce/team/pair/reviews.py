"""The slices in a pair's worktrees, and where their reviews stand."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from enforce.rules.lock import Lock, receipt_path
from enforce.rules.pair import Pair
from enforce.rules.pair_moves import OpenSlice
from enforce.rules.refusal import CommandError
from enforce.rules.review import has_partners_verdict
from enforce.rules.tally import standing
from enforce.slices.worktree import Worktree
from enforce.store.board import records_with
from enforce.store.crash_log import expected_errors
from enforce.store.local import Local
from enforce.store.owned_slices import OwnedSlices
from enforce.store.records import has_record
from enforce.team.review.show import present_standing


def open_locks(pair: Pair) -> dict[str, Lock]:
    """By worktree. A merge copies a lock, so each slice is taken where it is newest, or else where it was written."""
    homes = [Local(worktree) for worktree in dict.fromkeys(seat.worktree for seat in pair.seats.values())]
    copies = []
    for home in homes:
        slices = OwnedSlices(home)
        lock = slices.current().lock
        if lock and not any(has_record(other, receipt_path(lock["id"])) for other in homes):
            copies.append((lock["revision"], lock["id"] in slices.owned, home.root, lock))
    newest = {lock["id"]: (root, lock) for _, _, root, lock in sorted(copies, key=lambda copy: copy[:2])}
    return dict(newest.values())


def open_slices(pair: Pair, environ: Mapping[str, str]) -> list[OpenSlice]:
    found = []
    for worktree, lock in open_locks(pair).items():
        review = standing(lock)
        if review.result in ("waiting", "passed"):
            # An edit since the request ends the round, which the lock cannot show. That worktree may be read-only.
            with suppress(CommandError), expected_errors(None), Worktree(worktree, environ) as theirs:
                review = present_standing(theirs, lock)
        found.append(OpenSlice(worktree, lock, review))
    return found


def unreviewed(pair: Pair, here: Local) -> Iterator[str]:
    """Follow-ups for the pair's slices that ended without the partner's word."""
    for receipt in records_with(here, "needs_review"):
        if "outcome" not in receipt or receipt["outcome"]["at"] < pair.log[0]["at"]:
            continue
        if receipt["outcome"]["result"] == "abandoned":
            yield f'"{receipt["title"]}" was abandoned: check what is left of it'
        elif receipt["outcome"]["result"] == "green" and not has_partners_verdict(pair, receipt):
            yield f'"{receipt["title"]}" was reviewed by neither of the pair: `tdd review show {receipt["id"]}`'
