"""Reads tree objects, so that listing or comparing trees costs no start of git."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from enforce.system.paths import decoded

FILE_MODE = "100644"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"
TREE_MODE = "040000"
_PROGRAM_MODE = "100755"


class Entry(NamedTuple):
    mode: str
    id: str


class Change(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None


# One entry as git stores it: the mode in octal, the name, and the bytes of the id.
Row = tuple[bytes, bytes, bytes]
# Gives the rows of the tree with this name.
type ReadTree = Callable[[str], list[Row]]


def rows_in(tree: str, content: bytes) -> list[Row]:
    """`tree` is the id, whose length is that of every id in the repository."""
    return re.findall(rb"(?s)([0-7]+) ([^\0]+)\0(.{%d})" % (len(tree) // 2), content)


def entry_in(row: Row) -> Entry:
    """Early versions of git stored other modes, such as 100664, and git reads those as the nearest of its own."""
    mode = int(row[0], 8)
    if mode >> 12 == 0o10:
        return Entry(_PROGRAM_MODE if mode & 0o100 else FILE_MODE, row[2].hex())
    return Entry({0o04: TREE_MODE, 0o12: LINK_MODE}.get(mode >> 12, SUBMODULE_MODE), row[2].hex())


def _is_directory(mode: bytes) -> bool:
    return mode.startswith((b"4", b"04"))


def paths_in(read: ReadTree, tree: str, above: bytes = b"") -> Iterator[bytes]:
    for mode, name, object_id in read(tree):
        if _is_directory(mode):
            yield from paths_in(read, object_id.hex(), above + name + b"/")
        else:
            yield above + name


def changes_between(read: ReadTree, old: str | None, new: str | None, above: bytes = b"") -> Iterator[Change]:
    """In git's order, and with no renames: a moved test is a deletion and an addition."""
    olds, news = (set(read(tree) if tree else ()) for tree in (old, new))
    # git sorts a directory as if its name ended in a slash. That also keeps it apart from a file of the same name.
    before, after = (
        {row[1] + b"/" * _is_directory(row[0]): entry_in(row) for row in rows} for rows in (olds - news, news - olds)
    )
    for name in sorted(before.keys() | after.keys()):
        was, now = before.get(name), after.get(name)
        if name.endswith(b"/"):
            yield from changes_between(read, was.id if was else None, now.id if now else None, above + name)
        elif was != now:
            yield Change(decoded(above + name), was, now)
