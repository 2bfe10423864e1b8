"""Finds the files that a write really reaches, each in the worktree that holds it."""

import os
from collections.abc import Callable, Iterator
lazy from glob import iglob

from enforce.git.locate import find_root
from enforce.harnesses.effects import UNKNOWN, WRITE, Write
from enforce.system.paths import with_slashes
from enforce.system.windows_paths import is_spelled_plainly, plain_spelling

# Beyond this many files for one operand, the rest counts as unknown.
_MOST_FILES = 2000


def place_of(file: str) -> tuple[str, str] | None:
    """The worktree, and the path from its top. `file` has no link among its directories."""
    root = find_root(os.path.dirname(file))
    return (root, with_slashes(file[len(root) :]).lstrip("/")) if root else None


def files_reached(write: Write, from_shell: bool, matters: Callable[[str], bool]) -> Iterator[str]:
    """`matters` says whether a directory is worth looking into."""
    for path in _matching(write.path, write.directory, from_shell):
        reached = _copies(write, path, matters) if write.sources else _below(path, path, matters)
        for _, file in zip(range(_MOST_FILES), reached, strict=False):
            yield from dict.fromkeys([file, os.path.realpath(file)] if write.how == WRITE else [file])


def _matching(word: str, directory: str, from_shell: bool) -> list[str]:
    path = os.path.join(directory, word)
    if UNKNOWN in path:
        return []
    if not is_spelled_plainly(path):
        plain = plain_spelling(word)
        directory = directory if is_spelled_plainly(directory) else plain_spelling(directory)
        path = os.path.join(directory, plain if from_shell else os.path.expanduser(plain))
        if from_shell and any(wildcard in word for wildcard in "*?["):
            found = zip(range(_MOST_FILES), iglob(word, root_dir=directory, recursive=True), strict=False)
            matches = [_settled(os.path.join(directory, match)) for _, match in found]
            if matches or "[" not in word:
                return sorted(matches)
    return [_settled(path)]


def _settled(path: str) -> str:
    """With its directories resolved. The last name stays, because a link is a file of its own to git."""
    directory, name = os.path.split(path)
    return os.path.realpath(path) if name in ("", ".", "..") else os.path.join(os.path.realpath(directory), name)


def _copies(write: Write, target: str, matters: Callable[[str], bool]) -> Iterator[str]:
    into = os.path.isdir(target) or write.path.endswith("/") or len(write.sources) > 1
    for word in write.sources:
        sources = _matching(word, write.directory, True)
        if not sources and not into:
            yield target
        elif UNKNOWN in word and UNKNOWN not in os.path.basename(word):
            yield _settled(os.path.join(target, os.path.basename(word)))
        for source in sources:
            name = "" if word.endswith("/.") or word == "." else os.path.basename(source)
            yield from _below(source, _settled(os.path.join(target, name)) if into else target, matters)


def _below(model: str, path: str, matters: Callable[[str], bool]) -> Iterator[str]:
    """`path` itself or, where `model` is a directory, what would lie at `path` for each file in that."""
    if not os.path.isdir(model) or os.path.islink(model):
        yield path
    elif matters(path):
        try:
            names = sorted(os.listdir(model), key=lambda name: (name.startswith("."), name))
        except OSError:
            return
        for name in names:
            yield from _below(os.path.join(model, name), os.path.join(path, name), matters)
