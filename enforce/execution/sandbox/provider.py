"""Chooses the kind of sandbox, and opens one for a tree."""

import os
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from enforce.execution.sandbox.overlay import OverlayUnavailableError, open_overlay
from enforce.execution.sandbox.protocol import Sandbox, SandboxRequest, SandboxStatus
from enforce.execution.sandbox.tree_switch import apply_tree_switch, stage_submodules, stage_tree_switch
from enforce.git.objects import Objects
from enforce.git.private_repository import create_borrowing_repository
from enforce.git.snapshot import snapshot
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.rules.refusal import BadInput, NoVerdict, Refusal
from enforce.system.files import get_file_signature, remove_path
from enforce.system.temporary import temporary_directory
from enforce.system.worker import WorkerProcess
lazy from enforce.execution.sandbox.copies import CopyPool
lazy from enforce.execution.sandbox.mirror import Mirror

_SETTINGS = ("auto", "overlay", "copy")
_MAX_SEARCHED_COMMITS = 2000


class TreeSandbox(NamedTuple):
    """A sandbox that holds the tree under test."""

    sandbox: Sandbox
    scratch_directory: Path
    # The paths at which that tree differs from the working tree.
    changed_paths: Sequence[str]
    # Whether the user has since changed a file that the sandbox took from the working tree.
    is_stale: Callable[[], bool]
    # What the sandbox lacks that could make a test fail, as a sentence. Empty if it lacks nothing.
    missing_files_note: str


class SandboxProvider:
    """`tips` are the commits in whose history the trees under test may be found. Any thread may call `open_tree`."""

    def __init__(
        self,
        objects: Objects,
        home: Path,
        environ: Mapping[str, str],
        resources: ExitStack,
        tips: Sequence[str],
        on_progress: Callable[[str], None],
    ) -> None:
        self._objects, self._home, self._environ, self._resources = objects, home, environ, resources
        self._tips, self._on_progress = tips, on_progress
        self._root = Path(objects.git.root)
        self._workers: set[WorkerProcess] = set()
        self._is_interrupted = False
        # Why `auto` does not use an overlay.
        self._overlay_problem: str | None = None
        # That of the sandbox that was opened last.
        self.last_status: SandboxStatus | None = None

    @cached_property
    def _copies(self) -> CopyPool:
        return CopyPool(self._resources)

    @cached_property
    def _git_directories(self) -> tuple[Path, Path]:
        git = self._objects.git
        own, common = (Path(git.path(name)).parent.resolve() for name in ("MERGE_HEAD", "config"))
        return own, common

    def avoid_overlay(self, policy: Policy, problem: str) -> bool:
        """Use `copy` from now on because of `problem`. Return False if the setting demands an overlay."""
        if self._get_setting(policy)[0] != "auto":
            return False
        self._overlay_problem = problem
        return True

    def interrupt(self) -> None:
        """Stop the runs of every thread, and refuse to open another sandbox."""
        self._is_interrupted = True
        for worker in list(self._workers):
            worker.interrupt()

    def detect_status(self, policy: Policy, log_directory: Path, isolates_network: bool) -> SandboxStatus:
        with ExitStack() as stack:
            return self._open_view(stack, policy, log_directory, isolates_network)[0].status

    @contextmanager
    def open_tree(
        self,
        tree: str,
        policy: Policy,
        log_directory: Path,
        ignored_output: Collection[str],
        writes_every_file: bool = False,
        isolates_network: bool = False,
    ) -> Iterator[TreeSandbox]:
        """Yield a sandbox with `tree`. Unless that is the working tree's content, it lacks `ignored_output`.

        With `writes_every_file` all of `tree` comes from git's objects, so that the user's edits cannot reach it.
        """
        objects, paths = self._objects, self._objects.paths(tree)
        # Read before the snapshot, so that no edit can fall between the two.
        signatures = {} if writes_every_file else self._read_signatures(paths)
        changes = objects.diff(snapshot(objects), tree)
        changed_paths = [change.path for change in changes if not change.path.startswith(".tdd/")]
        for change in changes:
            signatures.pop(change.path, None)
        with ExitStack() as stack:
            sandbox, mirror, scratch_directory = self._open_view(stack, policy, log_directory, isolates_network)
            git_directories = self._git_directories
            if mirror:
                self._on_progress("copying the working tree")
                mirror.synchronize()
                create_borrowing_repository(objects, sandbox.checkout)
                git_directories = (sandbox.checkout / ".git",) * 2
            # A sparse checkout lacks some files, and a copy lacks those inside caches.
            extra_paths = [
                path for path in paths if writes_every_file or not os.path.lexists(f"{sandbox.checkout}/{path}")
            ]
            if changes or extra_paths or mirror:
                commit = self._find_commit(tree) if changed_paths else None
                removed = ignored_output if changed_paths else ()
                switch = stage_tree_switch(objects, tree, changes, extra_paths, removed, commit, scratch_directory)
                if mirror:
                    switch = stage_submodules(objects, switch)
                    self._relocate_links(mirror, switch.staging_directory)
                sandbox.worker.call(
                    partial(apply_tree_switch, switch, sandbox.checkout, git_directories, sandbox.environ)
                )
            note = mirror.describe_missing_files() if mirror else ""
            yield TreeSandbox(sandbox, scratch_directory, changed_paths, partial(self._has_changed, signatures), note)

    def _open_view(
        self, stack: ExitStack, policy: Policy, log_directory: Path, isolates_network: bool
    ) -> tuple[Sandbox, Mirror | None, Path]:
        """Return a sandbox that lasts until `stack` closes, its mirror if it is a copy, and its scratch directory."""
        setting, reason = self._get_setting(policy)
        scratch_directory = Path(stack.enter_context(temporary_directory())).resolve()
        request = SandboxRequest(
            root=self._root,
            home=self._home,
            git_directories=self._git_directories,
            environ=self._environ,
            log_directory=log_directory.resolve(),
            scratch_directory=scratch_directory,
            isolates_network=isolates_network,
            on_progress=self._on_progress,
        )
        sandbox, mirror = None, None
        if setting != "copy" and not self._overlay_problem:
            try:
                sandbox = stack.enter_context(open_overlay(request, reason))
            except OverlayUnavailableError as error:
                if setting == "overlay":
                    hint = f'Unset TDD_SANDBOX, and remove "sandbox" from {CONFIG_PATH}, to let tdd use a copy.'
                    raise NoVerdict(Refusal("sandbox-unavailable", f"{reason}, but {error}", hint)) from error
                self._overlay_problem = str(error)
        if sandbox is None:
            sandbox, mirror = stack.enter_context(self._copies.open_copy(request, self._overlay_problem or reason))
        self.last_status = sandbox.status
        self._workers.add(sandbox.worker)
        stack.callback(self._workers.discard, sandbox.worker)
        if self._is_interrupted:
            raise KeyboardInterrupt
        return sandbox, mirror, scratch_directory

    def _get_setting(self, policy: Policy) -> tuple[str, str]:
        """Return the setting, and why it applies."""
        if setting := self._environ.get("TDD_SANDBOX", "").strip().lower():
            if setting not in _SETTINGS:
                message = f"TDD_SANDBOX is `{self._environ['TDD_SANDBOX']}`"
                raise BadInput(Refusal("usage", message, "Set it to auto, overlay or copy, or unset it."))
            reason = f"TDD_SANDBOX is {setting}"
        else:
            setting, reason = policy["sandbox"], f'"sandbox" is {policy["sandbox"]} in the config'
        return setting, "this system supports it" if setting == "auto" else reason

    def _read_signatures(self, paths: Sequence[str]) -> dict[str, object]:
        """Those of the directories are included, since they show a new file."""
        watched = (path for path in {*paths, *map(posixpath.dirname, paths)} if not path.startswith(".tdd"))
        return {path: get_file_signature(f"{self._root}/{path}") for path in watched}

    def _has_changed(self, signatures: Mapping[str, object]) -> bool:
        return any(get_file_signature(f"{self._root}/{path}") != signature for path, signature in signatures.items())

    def _relocate_links(self, mirror: Mirror, staging_directory: Path) -> None:
        for staged in list(staging_directory.rglob("*")):
            if staged.is_symlink():
                text = os.readlink(staged)
                remove_path(staged)
                mirror.copy_link(self._root / staged.relative_to(staging_directory), text, staged)

    @cached_property
    def _commits_by_tree(self) -> dict[str, str]:
        """The newest commit of each tree."""
        arguments = ("rev-list", "--format=%T %H", f"--max-count={_MAX_SEARCHED_COMMITS}", *self._tips, "--")
        lines = (self._objects.git.ask(*arguments) or "").splitlines()
        return dict(line.split() for line in reversed(lines) if not line.startswith("commit "))

    def _find_commit(self, tree: str) -> str:
        """Return a commit of `tree`. One that is in no history becomes a child of the first tip."""
        if commit := self._commits_by_tree.get(tree):
            return commit
        parent = self._objects.resolve(self._tips[0])
        return self._objects.commit(tree, *([parent] if parent else []))
