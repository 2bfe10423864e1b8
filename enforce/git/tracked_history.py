"""Tells the files that a repository once tracked from those that only a build makes."""

from collections.abc import Collection, Mapping
from pathlib import Path

from enforce.git.command import batches, joined_paths, split_paths, start


def filter_ever_tracked(checkout: Path, environ: Mapping[str, str], paths: Collection[str]) -> set[str]:
    """Return those `paths` that git does not ignore, and that some commit in `checkout` added."""
    if not paths:
        return set()
    # Asked first, since the search for a path that is in no commit reads the whole history.
    ignored = start(["check-ignore", "-z", "--stdin"], str(checkout), environ, joined_paths(paths))
    unignored_paths = set(paths).difference(split_paths(ignored.stdout))
    search = [
        "--literal-pathspecs",
        "log",
        "--all",
        "--no-renames",
        "--diff-filter=A",
        "--name-only",
        "--format=",
        "-z",
    ]
    tracked_paths = set()
    for batch in batches(sorted(unignored_paths)):
        tracked_paths.update(split_paths(start([*search, "--", *batch], str(checkout), environ).stdout))
    return tracked_paths & unignored_paths
