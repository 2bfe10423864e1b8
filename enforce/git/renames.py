"""Follows files across what git takes for a move."""

from typing import NamedTuple

from enforce.git.command import split_paths
from enforce.git.objects import Objects

_MOST_VERSIONS = 100


class Version(NamedTuple):
    commit: str
    path: str
    # The blob that the commit replaced. Where it added the file, no object has this id.
    old: str


def renames(objects: Objects, old: str, new: str) -> dict[str, str]:
    """From each old path to its new one."""
    flags = ("-r", "-z", "-M", "--diff-filter=R", "--name-status")
    fields = split_paths(objects.git.run("diff-tree", *flags, old, new, env=objects.environ))
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def versions_of(objects: Objects, commit: str, path: str) -> list[Version]:
    """The last commits that changed a file, the newest first, under whichever name it had."""
    flags = (f"-{_MOST_VERSIONS}", "-z", "--format=%x01%H", "--raw", "--no-abbrev", "--follow", "--no-show-signature")
    entries = (objects.git.ask("log", *flags, commit, "--", path) or "").split("\x01")[1:]
    fields = (list(filter(None, entry.split("\0"))) for entry in entries)
    return [Version(made[0], made[-1], made[1].split()[2]) for made in fields if len(made) > 2]
