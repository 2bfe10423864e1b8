"""The `overlay` sandbox: a copy-on-write view of the project at its own path, in a Linux mount namespace."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import gettempdir

from enforce.execution.sandbox.protocol import Sandbox, SandboxRequest, SandboxStatus, create_shared_caches
from enforce.system.namespaces import enter_namespaces
from enforce.system.overlay_mounts import KERNEL_DIRECTORIES, TEMPORARY_DIRECTORIES, Mount, mount_overlays
from enforce.system.temporary import temporary_directory
from enforce.system.worker import WorkerProcess


class OverlayUnavailableError(Exception):
    """The message says what the system denied."""


@contextmanager
def open_overlay(request: SandboxRequest, reason: str) -> Iterator[Sandbox]:
    """Raise OverlayUnavailableError if this system cannot provide one."""
    caches = create_shared_caches()
    mounts = [Mount(path, "copy-on-write") for path in _list_private_directories(request)]
    mounts += [Mount(str(path), "shared") for path in (request.log_directory, request.scratch_directory)]
    mounts += [Mount(path, "shared") for path in caches.values()]
    mounts += _create_bytecode_mounts(Path(caches["bytecode"]), request.root)
    required = [request.root, *request.git_directories]
    with temporary_directory() as layer_directory, closing(WorkerProcess(request.on_progress)) as worker:
        enter = partial(_enter_overlay, mounts, layer_directory, required, request.isolates_network)
        if problem := worker.call(enter):
            raise OverlayUnavailableError(problem)
        status = SandboxStatus("overlay", reason, True, request.isolates_network)
        yield Sandbox(status, request.root, {**request.environ, "GOCACHE": caches["go-build"]}, worker)


def _list_private_directories(request: SandboxRequest) -> list[str]:
    """Return the directories that a run can be expected to write, without those that lie in another.

    A variable such as HOME, XDG_CACHE_HOME, VIRTUAL_ENV or CARGO_TARGET_DIR names most of them.
    """
    named = [value for value in request.environ.values() if os.path.isabs(value)]
    linked = [entry.path for entry in os.scandir(request.root) if entry.is_symlink()]
    resolved = {os.path.realpath(path) for path in (*named, *linked) if os.path.isdir(path)}
    paths = {path for path in resolved if path != "/" and not f"{path}/".startswith(KERNEL_DIRECTORIES)}
    fixed = [*map(str, (request.root, request.home, *request.git_directories)), gettempdir(), *TEMPORARY_DIRECTORIES]
    paths |= {os.path.realpath(path) for path in fixed if os.path.isdir(path)}
    writable = [path for path in paths if os.access(path, os.W_OK)]
    outermost = [path for path in writable if not any(path.startswith(f"{other}/") for other in writable)]
    # The project has a mount of its own, so that it is private even if the directory around it cannot be overlaid.
    return list(dict.fromkeys([*outermost, str(request.root)]))


def _create_bytecode_mounts(bytecode_cache: Path, root: Path) -> list[Mount]:
    """Every tree has the same path, so the bytecode of its files is private. That of installed packages is shared."""
    project_cache = bytecode_cache / root.relative_to(root.anchor)
    mounts = [Mount(str(project_cache), "copy-on-write")]
    for marker in root.glob("*/pyvenv.cfg"):
        mounts.append(Mount(str(project_cache / marker.parent.name), "shared"))
    for mount in mounts:
        os.makedirs(mount.path, exist_ok=True)
    return mounts


def _enter_overlay(
    mounts: Sequence[Mount], layer_directory: str, required: Sequence[Path], isolates_network: bool
) -> str | None:
    """Runs in the worker. Return what prevents an overlay in which the `required` directories are writable."""
    try:
        is_in_user_namespace = enter_namespaces(isolates_network)
    except OSError as error:
        return f"the system denies a user namespace ({error.strerror or error})"
    try:
        mount_overlays(mounts, layer_directory, is_in_user_namespace, shares_sockets=not isolates_network)
    except OSError as error:
        return f"the system denies an overlay mount ({error.strerror})"
    for directory in required:
        if not os.access(directory, os.W_OK):
            return f"{directory} cannot be overlaid"
    return None
