"""What the two kinds of sandbox have in common."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from enforce.system.environment import writable_cache
from enforce.system.worker import WorkerProcess

type SandboxKind = Literal["overlay", "copy"]

# The parts of tddlock's own cache that a sandbox may write. They hold nothing of the user's.
_SHARED_CACHES = ("bytecode", "cargo", "go-build", "turns")


class SandboxRequest(NamedTuple):
    # The top of the working tree.
    root: Path
    # The checkout in which the project's dependencies are installed.
    home: Path
    # The worktree's git directory, and the one that all worktrees share.
    git_directories: tuple[Path, ...]
    environ: Mapping[str, str]
    # Both of these are writable from inside and outside. The scratch directory is deleted with the sandbox.
    log_directory: Path
    scratch_directory: Path
    isolates_network: bool
    on_progress: Callable[[str], None]


class SandboxStatus(NamedTuple):
    kind: SandboxKind
    # Why this kind is in use.
    reason: str
    # Whether a write outside the sandbox is certain to fail or to be discarded.
    confines_writes: bool
    isolates_network: bool = False


class Sandbox(NamedTuple):
    """A private view of the working tree at `checkout`, which only `worker` and its children may use."""

    status: SandboxStatus
    checkout: Path
    environ: Mapping[str, str]
    worker: WorkerProcess


def create_shared_caches() -> dict[str, str]:
    """Return each shared cache's directory by its name."""
    return {name: os.path.realpath(writable_cache(name)) for name in _SHARED_CACHES}
