"""Turns the working tree, or the index, into a tree object, without touching the user's index."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import accumulate
from stat import S_ISREG

from enforce.git.command import joined_paths, split_paths
from enforce.git.objects import INDEX_SETTINGS, Objects
from enforce.harnesses.table import HARNESSES
from enforce.rules.refusal import NoVerdict
from enforce.system.files import changed_at_ns, read_bytes
from enforce.system.paths import decoded
from enforce.system.shipped import shipped_text

# A harness rewrites these whenever its user grants a permission.
_PERSONAL = [file for harness in HARNESSES.values() for file in harness.personal_files]
_MOST_COMPARED_BYTES = 5_000_000


def snapshot(objects: Objects, also: Collection[str] = ()) -> str:
    """The tree that `git add -A` would give, whatever flags hide files from `git status`.

    Untracked caches are left out; paths in `also` are in even if ignored.
    """
    git, skipped = objects.git, json.loads(shipped_text("policies/paths.json"))["caches"]
    with objects.scratch_index() as env:
        index = _copy_index(objects, env)
        listed = _list_files(objects, skipped, env)
        if _clear_flags(objects, listed, env):
            listed = _list_files(objects, skipped, env)
        unmerged, modified, new = ([path for tag, path in listed if tag in tags] for tags in ("Mm", "Cc", "?"))
        environments = tuple(path.removesuffix("pyvenv.cfg") for path in new if path.endswith("/pyvenv.cfg"))
        new = [path for path in new if not path.startswith(environments)]
        linked = _linked_directories(git.root, [*modified, *new, *also])
        # A name that ends in a slash is a repository of its own.
        present = [path for path in (*new, *also) if not path.endswith("/") and _is_readable(git.root, path)]
        gone = [path for path in modified if os.path.dirname(path) in linked]
        paths = [p for p in dict.fromkeys([*unmerged, *modified, *present]) if os.path.dirname(p) not in linked]
        # A step looks again after the tests have run, and nearly always finds what it found before.
        stamps = _stamps_of(git.root, paths)
        inputs = index, gone, paths, stamps
        if stamps is not None and (last := objects.last_snapshot) and last[0] == inputs:
            return last[1]
        if gone:
            remove = ("update-index", "--force-remove", "-z", "--stdin")
            git.run(*INDEX_SETTINGS, *remove, stdin=joined_paths(gone), env=env)
        if paths:
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            git.run(*INDEX_SETTINGS, *update, stdin=joined_paths(paths), env=env)
        tree = git.text(*INDEX_SETTINGS, "write-tree", "--missing-ok", env=env)
    objects.last_snapshot = inputs, tree
    return tree


def _stamps_of(root: str, paths: Iterable[str]) -> list[object] | None:
    """With each file's content, since times can be too coarse to show an edit. None where only git can tell."""
    stamps, room = list[object](), _MOST_COMPARED_BYTES
    for file in (os.path.join(root, path) for path in paths):
        try:
            status = os.lstat(file)
            room -= status.st_size
            if room < 0 or not S_ISREG(status.st_mode):
                return None
            stamps.append((status.st_mode, changed_at_ns(status), read_bytes(file)))
        except FileNotFoundError:
            stamps.append(None)
        except OSError:
            return None
    return stamps


def staged_tree(objects: Objects) -> str | None:
    """The tree that a commit would record now, or None while a conflict is unresolved."""
    with objects.scratch_index() as env:
        _copy_index(objects, env)
        try:
            return objects.git.text(*INDEX_SETTINGS, "write-tree", "--missing-ok", env=env)
        except NoVerdict:
            if objects.git.run(*INDEX_SETTINGS, "ls-files", "--unmerged", env=env):
                return None
            raise


def _copy_index(objects: Objects, env: Mapping[str, str]) -> bytes:
    """Gives its content."""
    real = objects.git.path("index")
    if not os.path.exists(real):
        return b""
    status, content = os.stat(real), read_bytes(real) or b""
    with open(env["GIT_INDEX_FILE"], "wb") as copy:
        copy.write(content)
    # git reads a file again when it is as new as the index, so the copy must keep the index's time.
    os.utime(env["GIT_INDEX_FILE"], ns=(status.st_atime_ns, status.st_mtime_ns))
    return content


def _list_files(objects: Objects, skipped: Collection[str], env: Mapping[str, str]) -> list[tuple[str, str]]:
    """Every path that is not plainly unchanged, with the tag that `git ls-files -v` gives it."""
    excluded = [f"--exclude={pattern}" for pattern in (*skipped, *_PERSONAL, "/.tdd/local/")]
    flags = ("-z", "-v", "--cached", "--modified", "--others", "--exclude-standard")
    listing = b"\0" + objects.git.run(*INDEX_SETTINGS, "ls-files", *flags, *excluded, env=env)
    return [(tag.decode(), decoded(path)) for tag, path in re.findall(rb"\0([^H]) ([^\0]*)", listing)]


def _clear_flags(objects: Objects, listed: list[tuple[str, str]], env: Mapping[str, str]) -> bool:
    """Drops assume-unchanged and skip-worktree from our copy. False if there was none to drop."""
    git = objects.git
    assumed = [path for tag, path in listed if tag in "hs"]
    skipped = [path for tag, path in listed if tag in "Ss"]
    if skipped and git.ask("config", "--bool", "core.sparseCheckout") == "true":
        # Outside a sparse checkout, absent does not mean deleted.
        skipped = [path for path in skipped if os.path.lexists(os.path.join(git.root, path))]
    for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
        if paths:
            git.run(*INDEX_SETTINGS, "update-index", flag, "-z", "--stdin", stdin=joined_paths(paths), env=env)
    return bool(assumed or skipped)


def _is_readable(root: str, path: str) -> bool:
    file = os.path.join(root, path)
    return os.path.islink(file) or (os.path.isfile(file) and os.access(file, os.R_OK))


def _linked_directories(root: str, paths: Iterable[str]) -> set[str]:
    """git stores a link to a directory, and refuses any path that goes through one."""
    return {directory for directory in set(map(os.path.dirname, paths)) if _passes_a_link(root, directory)}


def _passes_a_link(root: str, path: str) -> bool:
    steps = accumulate(filter(None, path.split("/")), os.path.join)
    return any(os.path.islink(os.path.join(root, step)) for step in steps)


def blob_on_disk(objects: Objects, path: str) -> str | None:
    """For a file that git ignores, and that so has no line-ending rule to follow."""
    content = read_bytes(os.path.join(objects.git.root, path))
    return None if content is None else objects.write(content)


def untracked_since(objects: Objects, paths: Iterable[str], moment_ns: int) -> list[str]:
    """Those of the paths that git does not track and that were written after `moment_ns`."""
    root = objects.git.root
    written = []
    for path in paths:
        with suppress(OSError):
            if os.lstat(os.path.join(root, path)).st_mtime_ns >= moment_ns:
                written.append(path)
    tracked = set(split_paths(objects.git.run("ls-files", "-z"))) if written else set()
    return [path for path in written if path not in tracked]
