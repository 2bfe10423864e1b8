"""The directory where Cargo builds a tree that is not at the project's own path, or that has tests set aside.

Cargo knows a changed file only by its time, and names a build without regard to the directory that it came from.
Two trees that shared the user's `target/` could therefore run each other's code. So each such tree is copied to one
directory in the cache, where only the files that differ are written, and its builds are kept beside it.
An overlay needs none of this, since its `target/` is private and each switched file has a new time.
"""

import filecmp
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from enforce.runners.cargo.installation import list_crates_outside
from enforce.runners.protocol import Job
from enforce.system.environment import writable_cache
from enforce.system.files import changed_at_ns, read_bytes, remove, remove_path, remove_tree, text_of
from enforce.system.links import is_link, link
from enforce.system.mutex import in_turn

_LINKED = ("node_modules", ".venv", "venv")
_HOME = "home"


@contextmanager
def place_for(job: Job) -> Iterator[Path]:
    """Holds `tree` and `target`. One run at a time has it."""
    place = writable_cache("cargo") / sha256(os.fsencode(job.home)).hexdigest()[:16]
    with in_turn(str(place)):
        if not place.exists():
            _drop_those_of_lost_projects(place.parent)
            place.mkdir()
            (place / _HOME).write_bytes(os.fsencode(job.home))
        yield place


def _drop_those_of_lost_projects(cache: Path) -> None:
    for place in cache.iterdir():
        if (home := text_of(place / _HOME)) and not os.path.isdir(home):
            remove_tree(place)


def copy_project(job: Job, directory: Path, versions: Mapping[Path, bytes | None]) -> Path:
    """Return a copy in `directory` of `job.checkout`, which has its repository and its `../` dependencies."""
    home, crates = job.home.resolve(), list_crates_outside(job)
    ancestor = Path(os.path.commonpath([home.parent, *(crate.parent for crate in crates)]))
    copy = directory / "tree" / home.relative_to(ancestor)
    _remove_links(directory / "tree", copy)
    copy_tree(job.checkout, copy, versions)
    if os.path.lexists(job.checkout / ".git"):
        link(job.checkout / ".git", copy / ".git")
    # The outermost directory of each, since a crate may inherit settings from a workspace around it.
    neighbours = {
        next(p for p in reversed((crate, *crate.parents)) if not home.is_relative_to(p))
        for crate in crates
        if not home.is_relative_to(crate)
    }
    for neighbour in neighbours:
        destination = directory / "tree" / neighbour.relative_to(ancestor)
        if job.sandbox and not job.sandbox.confines_writes:
            copy_tree(neighbour, destination, {})
        else:
            remove_path(destination)
            link(neighbour, destination)
    return copy


def _remove_links(top: Path, copy: Path) -> None:
    """Remove the links to neighbours that an earlier run left above `copy`, so that nothing is written through one."""
    for parent in reversed(copy.parents):
        if parent.is_relative_to(top):
            parent.mkdir(exist_ok=True)
            for entry in filter(is_link, parent.iterdir()):
                remove(entry)


def copy_tree(source: Path, copy: Path, versions: Mapping[Path, bytes | None]) -> None:
    """Makes the copy equal to the source, but for these versions of some files. None stands for an empty one."""
    copy.mkdir(parents=True, exist_ok=True)
    wanted = {entry.name: entry for entry in source.iterdir() if not _is_left_out(entry)}
    for entry in copy.iterdir():
        original = wanted.get(entry.name)
        is_stale = not original or is_link(entry) or _is_linked(original) or entry.is_dir() != original.is_dir()
        # Cargo would take a while to work out the lock file of a project that keeps none.
        if is_stale and entry.name != "Cargo.lock":
            remove_tree(entry) if entry.is_dir() and not is_link(entry) else remove(entry)
    for name, entry in wanted.items():
        place = copy / name
        if _is_linked(entry):
            remove(place)
            link(os.readlink(entry) if is_link(entry) else entry, place)
        elif entry.is_dir():
            copy_tree(entry, place, versions)
        elif entry in versions:
            if read_bytes(str(place)) != (versions[entry] or b""):
                place.write_bytes(versions[entry] or b"")
        elif entry.is_file() and not (place.exists() and filecmp.cmp(entry, place, shallow=False)):
            remove(place)
            shutil.copy(entry, place)


def _is_linked(entry: Path) -> bool:
    return is_link(entry) or entry.name in _LINKED


def _is_left_out(entry: Path) -> bool:
    return entry.name in (".git", ".tdd") or (entry / "CACHEDIR.TAG").exists()


def mark_moved_files(checkout: Path, files: list[str]) -> None:
    """A file that was moved or copied here may have kept an old time, and Cargo would run the code it replaced."""
    for file in files:
        status = os.stat(checkout / file)
        if changed_at_ns(status) - status.st_mtime_ns > 10_000_000:
            os.utime(checkout / file)
