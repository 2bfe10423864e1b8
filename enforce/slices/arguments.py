"""Turns what people type into the paths, tests and slices that they mean."""

import os
from collections.abc import Iterable

from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.wording import did_you_mean, listed, nearest, quoted
from enforce.slices.worktree import Worktree
from enforce.system.paths import relative_path


def repository_path(worktree: Worktree, typed: str) -> str:
    """From the current directory, or else from the top, which is how ids and hints spell a path."""
    spellings = dict.fromkeys([typed, typed.replace("\\", "/")])
    bases = (worktree.directory, worktree.root)
    candidates = [os.path.abspath(os.path.join(base, spelling)) for spelling in spellings for base in bases]
    found = next((path for path in candidates if os.path.lexists(path)), None) or _deleted(worktree, candidates)
    # The directory is resolved and the name is not, because a link is a file of its own to git.
    real = os.path.join(os.path.realpath(os.path.dirname(found)), os.path.basename(found))
    path = relative_path(real, worktree.root)
    if path.split("/")[0] == ".." or os.path.isabs(path):
        hint = "Give a path inside the repository."
        raise BadInput(Refusal("outside-repository", f"{typed} is outside {worktree.root}", hint, path=typed))
    return path


def _deleted(worktree: Worktree, candidates: list[str]) -> str:
    """For a path that does not exist: the reading whose directory does."""
    readings = candidates[-2:]
    inside = [path for path in readings if os.path.isdir(os.path.dirname(path)) and path.startswith(worktree.root)]
    return (inside or readings)[0]


def existing_path(worktree: Worktree, typed: str, what: str) -> str:
    path = repository_path(worktree, typed)
    if path == ".":
        message = f"the {what} cannot be the whole repository"
        raise BadInput(Refusal("no-such-path", message, "Name a file.", path=typed))
    if not os.path.lexists(os.path.join(worktree.root, path)):
        raise BadInput(missing_path(worktree, path, what))
    return path


def missing_path(worktree: Worktree, path: str, what: str) -> Refusal:
    name = path.rpartition("/")[2]
    known = [other for other in worktree.objects.paths(worktree.tree) if other.endswith(os.path.splitext(name)[1])]
    near = [other for other in known if other.rpartition("/")[2] == name] or nearest(path, known[:20_000], 1)
    hint = f"Did you mean `{quoted(near[0])}`?" if near else "Check the path, or create the file first."
    return Refusal("no-such-path", f"the {what} {path} does not exist", hint, path=path)


def test_targets(worktree: Worktree, typed: Iterable[str]) -> list[str]:
    targets = []
    for text in typed:
        file, separator, name = _from_label(worktree, text).partition("::")
        path = existing_path(worktree, file, "test file")
        if os.path.isdir(os.path.join(worktree.root, path)):
            hint = "Name a file or a test. With no target, `tdd red` takes what fails in the changed test files."
            raise BadInput(Refusal("no-such-test", f"{path} is a directory", hint, path=path))
        targets.append(path + separator + name if name else path)
    return list(dict.fromkeys(targets))


def _from_label(worktree: Worktree, text: str) -> str:
    """unittest and Django name a test with dots, as in `shop.tests.Cart.test_total`."""
    parts = text.split(".")
    if all(map(str.isidentifier, parts)) and not os.path.lexists(text) and parts[-1] != "py":
        for count in range(len(parts), 0, -1):
            file = "/".join(parts[:count]) + ".py"
            if any(os.path.isfile(os.path.join(base, file)) for base in (worktree.directory, worktree.root)):
                return "::".join([file, *parts[count:]])
    return text


def slice_id_among(typed: str, known: list[str]) -> str:
    """An id, or any part of one that is unique."""
    matches = [typed] if typed in known else [slice_id for slice_id in known if typed in slice_id]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise BadInput(Refusal("no-such-slice", f"`{typed}` fits several slices", f"Name one of: {listed(matches)}."))
    hint = did_you_mean(typed, known) if known else "`tdd log` lists past slices."
    raise BadInput(Refusal("no-such-slice", f"no open slice has the id `{typed}`", hint))
