"""Lets one step at a time change a worktree's slice."""

from collections.abc import Iterator
from contextlib import contextmanager
lazy from hashlib import sha256

lazy from filelock import FileLock, Timeout

from enforce.rules.refusal import NoVerdict, Refusal
lazy from enforce.system.environment import writable_cache

WAIT_SECONDS = 60
_BRIEF_SECONDS = 3


@contextmanager
def exclusive(file: str, holder: str = "", place: str = "") -> Iterator[None]:
    """`holder` names a command that keeps this mutex, in `place`, for too long to wait for."""
    mutex = FileLock(file)
    try:
        mutex.acquire(timeout=_BRIEF_SECONDS if holder else WAIT_SECONDS)
    except Timeout as error:
        message = f"another tdd command has been running in this worktree for {WAIT_SECONDS} seconds"
        message = f"another {holder} is at work in {place}" if holder else message
        raise NoVerdict(Refusal("busy", message, "Wait for it to end, then run this again.")) from error
    try:
        yield
    finally:
        mutex.release()


def is_held(file: str) -> bool:
    try:
        with FileLock(file, timeout=0):
            return False
    except OSError as error:
        return isinstance(error, Timeout)


@contextmanager
def in_turn(name: str) -> Iterator[None]:
    """Waits, however long, until no other thread or command of this user's is using what the name stands for."""
    with FileLock(writable_cache("turns") / sha256(name.encode(errors="replace")).hexdigest()[:16]):
        yield
