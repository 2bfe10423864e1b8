"""What the suites gave before a slice's code was written. It grows with the suite, so it is not in the lock."""

from typing import NotRequired, TypedDict, cast

from enforce.rules.lock import Lock
from enforce.store.local import Local, baseline_file

BASELINE_VERSION = 2


class StoredBaseline(TypedDict):
    version: int  # Of the way in which tests are chosen and named.
    ground: str  # The slice's base when it was taken.
    suites: list[str]  # The suites that it covers.
    passing: list[str]  # The tests that passed.
    known: list[str]  # Those that failed, and may go on failing.
    unconfirmed: NotRequired[list[str]]  # Those of `known` that only a sandbox showed. If it is absent, all.
    reused: NotRequired[bool]  # Some of those that passed did so in an earlier run.


def read_baseline(local: Local, lock: Lock) -> StoredBaseline | None:
    """One of another version may hold tests that no run would give today, so it is taken again."""
    stored = local.read(baseline_file(lock["id"]))
    return cast(StoredBaseline, stored) if stored and stored.get("version") == BASELINE_VERSION else None
