"""Keeps a copy of whatever `tdd` is about to replace or discard."""

import os
import re
import time
from contextlib import suppress
lazy import shutil

from enforce.git.objects import Objects
from enforce.store.local import LOCAL, Local
from enforce.system.files import write_bytes

# JavaScript runners look into hidden directories, and would take such a copy for a test, a mock or a package.
_COLLECTED = re.compile(r"\.([cm]?[jt]sx?|snap|vue|svelte)$|(^|/)package\.json$")
# pytest looks there only if a project sets `norecursedirs`.
_NOT_FOR_PYTEST = b'collect_ignore_glob = ["*"]\n'


def copy_of(place: str, path: str) -> str:
    return f"{place}/{path}" + (".saved" if _COLLECTED.search(path) else "")


def new_saving_place(local: Local) -> str:
    """A directory, from the repository's top, for what is about to be replaced."""
    stamp = time.strftime("%Y%m%d-%H%M%S")
    names = (f"saved/{stamp}" + (f"-{number}" if number > 1 else "") for number in range(1, 10_000))
    return f"{LOCAL}/" + next(name for name in names if not os.path.exists(local.path(name)))


def save_copy(local: Local, place: str, path: str, content: bytes | None = None) -> bool:
    """Keeps the file as it is on disk, or else the given content. False if there is nothing to keep."""
    source, copy = os.path.join(local.root, path), os.path.join(local.root, copy_of(place, path))
    if content is None and not os.path.lexists(source):
        return False
    if path.endswith(".py"):
        write_bytes(local.path("saved/conftest.py"), _NOT_FOR_PYTEST)
    local.make()
    os.makedirs(os.path.dirname(copy), exist_ok=True)
    if content is not None:
        write_bytes(copy, content)
    elif os.path.isdir(source) and not os.path.islink(source):
        shutil.copytree(source, copy, symlinks=True, dirs_exist_ok=True)
    else:
        shutil.copy2(source, copy, follow_symlinks=False)
    return True


def _create_saving_directory(local: Local) -> str:
    """Items that run at once may each save a patch in the same second."""
    local.make("saved")
    while True:
        with suppress(FileExistsError):
            os.mkdir(directory := os.path.join(local.root, new_saving_place(local)))
            return directory


def save_patch(objects: Objects, old: str, new: str, keeper: Local, name: str = "discarded.patch") -> str:
    """Gives the file of a patch that `git apply` takes."""
    flags = ("-p", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
    file = os.path.join(_create_saving_directory(keeper), name)
    write_bytes(file, objects.git.run("diff-tree", *flags, old, new, env=objects.environ), keeper.make())
    return file
