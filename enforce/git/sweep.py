"""Deletes the old objects of ours that nothing needs."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress

from enforce.git.objects import Objects
from enforce.system.files import names_in, remove


def sweep(objects: Objects, before: float, head: str | None, is_named: Callable[[str], bool]) -> None:
    """What a named object holds, and `head` lacks, moves into one new pack before any file is deleted."""
    if not _files_from(objects.directory, before):
        return
    pack = _pack_named(objects, head, is_named)
    for file in _files_from(objects.directory, before):
        with suppress(OSError):
            if not (pack and pack in file):
                remove(file)
                os.rmdir(os.path.dirname(file))


def _files_from(directory: str, before: float) -> list[str]:
    """git sets a file's time anew whenever it would have written an object that the file has."""
    found = []
    for name in (name for name in names_in(directory) if len(name) == 2 or name == "pack"):
        for file in (os.path.join(directory, name, below) for below in names_in(os.path.join(directory, name))):
            # It does that for a pack, but not for the pack's index.
            dated_by = file.removesuffix(".idx").removesuffix(".rev")
            pack = f"{dated_by}.pack"
            with suppress(OSError):
                if os.path.getmtime(pack if dated_by != file and os.path.exists(pack) else file) < before:
                    found.append(file)
    return found


def _pack_named(objects: Objects, head: str | None, is_named: Callable[[str], bool]) -> str:
    """Gives the name of the pack, which is empty if there was nothing to keep."""
    git, environ = objects.git, objects.environ
    listing = ("cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    ours = set(git.text(*listing, env=environ | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": ""}).split())
    named = set(filter(is_named, ours))
    walk = ("rev-list", "--objects", "--no-walk", "--missing=allow-any", "--stdin")
    held = git.text(*walk, stdin=_lines([*named, f"^{objects.tree_of(head)}"]), env=environ)
    needed = named | ours.intersection(line.partition(" ")[0] for line in held.split("\n"))
    return objects.pack(_lines(sorted(needed)))


def _lines(words: Collection[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
