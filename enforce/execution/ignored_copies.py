"""Copies the ignored files that tests may need into a new worktree, with no link that leads back to an original."""

import os
from collections.abc import Iterator
from pathlib import Path

from enforce.execution.sandbox.mirror import MAX_LARGE_BYTES, Mirror
from enforce.git.command import Git, split_paths
from enforce.system.links import is_link

_LIST_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


class IgnoredCopies:
    """`git` is that of the original worktree, and `destination` is the top of the new one."""

    def __init__(self, git: Git, destination: Path) -> None:
        self._root, self._destination = Path(git.root), destination
        self._destination_git = Git(str(destination), git.environ_for_tests)
        self._mirror = Mirror(self._root, destination, is_confined=False)
        names = split_paths(git.run(*_LIST_UNTRACKED, "--ignored", "--directory", "--exclude=node_modules"))
        self._ignored = {self._root / name for name in names if not name.startswith(".tdd/")}
        self._ancestors = {*path.parents for path in self._ignored}
        # The paths in `destination` at which a copy has replaced a link.
        self._replaced_links: set[Path] = set()
        self._is_copied = False

    def copy_files(self) -> None:
        """Virtual environments are left out, since a run uses those of the main checkout."""
        self._mirror.synchronize(self._is_included, prunes=False)
        self._is_copied = True
        self.replace_outside_links()

    def _is_included(self, path: Path) -> bool:
        is_behind_link = self._is_copied or not path.is_relative_to(self._root)
        if is_behind_link or path in self._ancestors:
            return True
        is_ignored = path in self._ignored or not self._ignored.isdisjoint(path.parents)
        return is_ignored and not os.path.exists(path / "pyvenv.cfg")

    def replace_outside_links(self) -> None:
        """Replace each untracked link that leaves the worktree, such as one made by `setup`, with a copy."""
        tracked = {self._destination / name for name in split_paths(self._destination_git.run("ls-files", "-z"))}
        for link in list(_find_links(self._destination)):
            target = Path(os.path.realpath(link))
            if link not in tracked and not target.is_relative_to(self._destination):
                self._mirror.copy_target(target, link)
                self._replaced_links.add(link)

    def describe_problem(self) -> str | None:
        if self._mirror.omitted:
            return f"the ignored files exceed {MAX_LARGE_BYTES // 1_000_000} MB at {self._mirror.omitted[0]}"
        for name in split_paths(self._destination_git.run(*_LIST_UNTRACKED)):
            path = self._destination / name
            if is_link(path) or not self._replaced_links.isdisjoint([path, *path.parents]):
                return f"git would not ignore {name} in a new worktree, where it is a link or was copied through one"
        return None


def _find_links(directory: Path) -> Iterator[Path]:
    """A virtual environment is skipped, since it must link to its interpreter."""
    for entry in directory.iterdir():
        if entry.info.is_symlink() or entry.is_junction():
            yield entry
        elif entry.info.is_dir() and not os.path.exists(entry / "pyvenv.cfg"):
            yield from _find_links(entry)
