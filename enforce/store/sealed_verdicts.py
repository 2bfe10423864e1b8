"""Verdicts that wait for the others. They lie in local state, and the tracked lock has only their digests."""

from enforce.rules.digest import digest
from enforce.rules.lock import Lock, Review, ReviewVerdict
from enforce.store.local import Local, sealed_file
from enforce.system.files import remove


def _stored(local: Local, lock: Lock) -> list[ReviewVerdict]:
    return list((local.read(sealed_file(lock["id"])) or {}).get("verdicts", []))


def held(local: Local, lock: Lock, review: Review) -> list[ReviewVerdict]:
    """Those of this round that the worktree has, unchanged."""
    return [verdict for verdict in _stored(local, lock) if digest(verdict) in review.get("sealed", {}).values()]


def hold(local: Local, lock: Lock, verdict: ReviewVerdict) -> None:
    local.write(sealed_file(lock["id"]), {"verdicts": [*_stored(local, lock), verdict]})


def release(local: Local, lock: Lock) -> None:
    remove(local.path(sealed_file(lock["id"])))
