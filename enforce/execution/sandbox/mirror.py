"""Keeps a directory equal to the working tree, with no link that leads back to a writable original."""

import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from enforce.rules.wording import listed
from enforce.system.files import get_file_signature, remove_path
from enforce.system.links import is_link, link
from enforce.system.paths import relative_path

# Files above the first size, and files behind a link, are copied up to the second size in total.
_LARGE_FILE_BYTES = 10_000_000
MAX_LARGE_BYTES = 1_000_000_000
_MAX_SCRIPT_BYTES = 1_000_000
# A nested `.git` may point at the user's repository. The others are caches, and tddlock's temporary directories.
_SKIPPED_NAMES = re.compile(r"\.git|\.tox|\.nox|tddlock-[0-9a-f]{16}")


class Mirror:
    """`destination` stands in for `root`. With `is_confined`, nothing outside it can be written through a link."""

    def __init__(self, root: Path, destination: Path, is_confined: bool) -> None:
        self._root, self._destination, self._is_confined = root, destination, is_confined
        self._root_pattern = re.compile(re.escape(str(root)) + r"(?![\w.-])")
        # For each copy: the signatures that its original and it had when it was made.
        self._signatures: dict[Path, tuple[object, object]] = {}
        self._remaining_bytes = MAX_LARGE_BYTES
        self._is_included: Callable[[Path], bool] = lambda path: True
        # The files that were too large to copy, and that could not safely be linked.
        self.omitted: list[Path] = []

    def synchronize(self, is_included: Callable[[Path], bool] = lambda path: True, prunes: bool = True) -> None:
        """Copy what differs from the original. With `prunes`, remove from `destination` what `root` lacks."""
        self._remaining_bytes, self._is_included, self.omitted = MAX_LARGE_BYTES, is_included, []
        self._copy_directory(self._root, self._destination, prunes, ())

    def describe_missing_files(self) -> str:
        """Return what a test cannot read from the copy, or "" if it can read everything."""
        if self._is_confined:
            return ""
        note = "The `copy` sandbox lacks the directories beside the project"
        if self.omitted:
            names = (relative_path(file, self._root) for file in self.omitted)
            note += f", and these files, which were too large to copy: {listed(names)}"
        return f"{note}."

    def relocate(self, text: str) -> str:
        """Return `text` with the path of the copy in place of the working tree's."""
        return self._root_pattern.sub(lambda match: str(self._destination), text)

    def _copy_directory(self, source: Path, copy: Path, prunes: bool, followed_links: tuple[Path, ...]) -> None:
        if is_link(copy) or not copy.is_dir():
            remove_path(copy)
            copy.mkdir()
        copy.chmod(stat.S_IMODE(source.stat().st_mode) | stat.S_IRWXU)
        entries = {entry.name: entry for entry in source.iterdir() if not self._is_skipped(entry)}
        for name in set(os.listdir(copy)) - entries.keys() if prunes else ():
            remove_path(copy / name)
        for name, entry in sorted(entries.items()):
            # The file may be unreadable, or deleted by now.
            with suppress(PermissionError, FileNotFoundError):
                self._copy_entry(entry, copy / name, prunes, followed_links)

    def _is_skipped(self, entry: Path) -> bool:
        if _SKIPPED_NAMES.fullmatch(entry.name) or entry == self._root / ".tdd/local" or not self._is_included(entry):
            return True
        if entry.name == "__pycache__":
            return "site-packages" not in entry.parts
        if not entry.info.is_dir(follow_symlinks=False):
            return False
        return os.path.exists(entry / "CACHEDIR.TAG") and not os.path.exists(entry / "pyvenv.cfg")

    def _copy_entry(self, source: Path, copy: Path, prunes: bool, followed_links: tuple[Path, ...]) -> None:
        if is_link(source):
            self.copy_link(source, os.readlink(source), copy, followed_links)
        elif source.is_dir():
            self._copy_directory(source, copy, prunes, followed_links)
        elif source.is_file():
            self._copy_file(source, copy, bool(followed_links))
        else:
            remove_path(copy)

    def copy_link(self, source: Path, text: str, copy: Path, followed_links: tuple[Path, ...] = ()) -> None:
        """Create `copy` to stand in for a link at `source` whose content is `text`."""
        target = Path(os.path.normpath(source.parent / text))
        resolved = Path(os.path.realpath(source.parent / text))
        is_interpreter = source.name.startswith(("python", "pypy")) and (source.parent.parent / "pyvenv.cfg").exists()
        if target.is_relative_to(self._root) and not os.path.isabs(text) and not followed_links:
            new_text = text
        elif resolved.is_relative_to(self._root):
            new_text = self.relocate(str(resolved))
        elif self._is_confined or is_interpreter:
            new_text = str(target)
        else:
            self.copy_target(resolved, copy, followed_links)
            return
        remove_path(copy)
        link(new_text, copy)

    def copy_target(self, target: Path, copy: Path, followed_links: tuple[Path, ...] = ()) -> None:
        """Make `copy` a copy of a link's resolved `target`, or remove it if that is missing or would never end."""
        is_ancestor = self._root.is_relative_to(target) or self._destination.is_relative_to(target)
        if target in followed_links or is_ancestor or not target.exists():
            remove_path(copy)
        else:
            self._copy_entry(target, copy, True, (*followed_links, target))

    def _copy_file(self, source: Path, copy: Path, is_behind_link: bool) -> None:
        size = source.stat().st_size
        if size > _LARGE_FILE_BYTES or is_behind_link:
            if size > self._remaining_bytes:
                remove_path(copy)
                if self._is_confined:
                    link(source, copy)
                else:
                    self.omitted.append(source)
                return
            self._remaining_bytes -= size
        source_signature = get_file_signature(source)
        if self._signatures.get(copy) == (source_signature, get_file_signature(copy)):
            return
        remove_path(copy)
        # This makes a reflink where the file system has them.
        source.copy(copy, preserve_metadata=True)
        if size <= _MAX_SCRIPT_BYTES and _may_name_project(source):
            self._relocate_file(copy)
        self._signatures[copy] = source_signature, get_file_signature(copy)

    def _relocate_file(self, copy: Path) -> None:
        text = copy.read_bytes().decode(errors="surrogateescape")
        if "\0" not in text and (relocated := self.relocate(text)) != text:
            copy.write_bytes(relocated.encode(errors="surrogateescape"))


def _may_name_project(file: Path) -> bool:
    """Whether `file` is where an installer records absolute paths: a script, or the hook of an editable install."""
    return file.parent.name in ("site-packages", ".bin") or (file.parent.parent / "pyvenv.cfg").exists()
