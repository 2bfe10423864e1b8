"""A hardening is about the source as it was when it was proposed. This holds it against the source of today."""

import os

from enforce.rules.digest import digest
from enforce.rules.kinds import Kinds
from enforce.rules.pair import HARDENING, Pair
from enforce.slices.tool_settings import TOOL_SETTINGS
from enforce.slices.worktree import Worktree
from enforce.team.pair.checkouts import Checkout, checkout_at


def only_source(worktree: Worktree, pair: Pair, paths: list[str], paper: str = "") -> list[str]:
    """The pair's papers are no source, whatever their names. `paper` is one that is about to be proposed."""
    kinds, papers = Kinds(worktree.policy), {paper, *(move.get("path") for move in pair.log)}
    found = (path for path in paths if path not in papers and path not in TOOL_SETTINGS)
    return [path for path in found if kinds.of(path) == "source" and not kinds.is_test_output(path)]


def source_digest(worktree: Worktree, pair: Pair, checkout: Checkout, paper: str = "") -> str:
    return digest(checkout.versions(only_source(worktree, pair, checkout.files(), paper)))


def check_hardening(worktree: Worktree, pair: Pair) -> None:
    """Marks it as outdated if source has changed. A worktree that has yet to merge the hardened commit is no change."""
    if (proposal := pair.proposals.get(HARDENING)) is None or pair.is_finished:
        return
    # Whoever finishes may clear the papers away, and that takes nothing from a hardening that was agreed.
    if len(proposal.backers) == 2 and not os.path.exists(proposal.file):
        pair.changed = pair.changed - {HARDENING}
    for place in dict.fromkeys(seat.worktree for seat in pair.seats.values()):
        checkout = checkout_at(place, worktree.git)
        if checkout and (place == pair.seats[proposal.backers[0]].worktree or checkout.has(proposal.head)):
            pair.is_hardening_outdated |= source_digest(worktree, pair, checkout) != proposal.source
