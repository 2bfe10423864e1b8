"""The `copy` sandbox: a copy of the working tree in a temporary directory, with writes confined where that works."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from enforce.execution.sandbox.mirror import Mirror
from enforce.execution.sandbox.private_home import create_private_home, link_entries
from enforce.execution.sandbox.protocol import Sandbox, SandboxRequest, SandboxStatus, create_shared_caches
from enforce.system.files import remove_path
from enforce.system.namespaces import enter_namespaces
from enforce.system.network_confinement import build_network_rules, confine_network, open_network_canary
from enforce.system.temporary import temporary_directory
from enforce.system.worker import WorkerProcess
from enforce.system.write_confinement import DEVICE_DIRECTORY, build_confining_wrapper, confine_writes


class CopyPool:
    """One copy for each run in progress. A later run reuses it, and copies again only what differs.

    The copies are deleted when `resources` closes.
    """

    def __init__(self, resources: ExitStack) -> None:
        self._resources = resources
        self._idle_directories: list[Path] = []
        self._mirrors: dict[tuple[Path, bool], Mirror] = {}

    @contextmanager
    def open_copy(self, request: SandboxRequest, reason: str) -> Iterator[tuple[Sandbox, Mirror]]:
        """Yield a sandbox whose checkout is filled by `Mirror.synchronize`."""
        try:
            directory = self._idle_directories.pop()
        except IndexError:
            directory = Path(self._resources.enter_context(temporary_directory())).resolve()
        try:
            with self._open_in_directory(request, reason, directory) as opened:
                yield opened
        finally:
            self._idle_directories.append(directory)

    @contextmanager
    def _open_in_directory(
        self, request: SandboxRequest, reason: str, directory: Path
    ) -> Iterator[tuple[Sandbox, Mirror]]:
        # Under the same name, for tests that look at it.
        checkout = directory / (request.root.name or "checkout")
        directory.mkdir(mode=0o700, exist_ok=True)
        for name in set(os.listdir(directory)) - {checkout.name}:
            remove_path(directory / name)
        caches = create_shared_caches()
        writable = [str(directory), str(request.log_directory), str(request.scratch_directory), *caches.values()]
        with ExitStack() as stack:
            canary_port = stack.enter_context(open_network_canary()) if request.isolates_network else None
            wrapper = build_confining_wrapper(writable, build_network_rules(canary_port) if canary_port else "")
            worker = stack.enter_context(closing(WorkerProcess(request.on_progress, wrapper)))
            with temporary_directory() as canary_directory:
                (canary := Path(canary_directory, "canary")).touch()
                is_confined, has_no_network = worker.call(
                    partial(_confine_worker, writable, str(canary), request.isolates_network, canary_port)
                )
            # Shared memory stays writable, and so would a project that lies there.
            is_confined = is_confined and not request.root.is_relative_to(DEVICE_DIRECTORY)
            mirror = self._mirrors.setdefault((checkout, is_confined), Mirror(request.root, checkout, is_confined))
            if is_confined:
                link_entries(request.root.parent, directory, excluded=[checkout.name])
            environ = {name: mirror.relocate(value) for name, value in request.environ.items()}
            environ |= create_private_home(request.scratch_directory / "home", request.environ, is_confined)
            (temporary := request.scratch_directory / "tmp").mkdir()
            environ |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))
            environ["GOCACHE"] = caches["go-build"]
            # `uv run` would point an environment outside the copy at the copy.
            if not (checkout / environ.get("UV_PROJECT_ENVIRONMENT", "")).is_relative_to(checkout):
                environ["UV_NO_SYNC"] = "1"
            yield Sandbox(SandboxStatus("copy", reason, is_confined, has_no_network), checkout, environ, worker), mirror


def _confine_worker(
    writable: Sequence[str], canary_file: str, isolates_network: bool, canary_port: int | None
) -> tuple[bool, bool]:
    """Runs in the worker. Return whether its writes are confined, and whether it has no network but loopback."""
    has_no_network = False
    if isolates_network:
        with suppress(OSError):
            enter_namespaces(isolates_network=True)
            has_no_network = True
    is_confined = confine_writes(writable, canary_file)
    if isolates_network and not has_no_network:
        has_no_network = confine_network(canary_port)
    return is_confined, has_no_network
