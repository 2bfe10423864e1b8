"""Lists the files whose times show that Node, or a package in node_modules, was installed anew."""

import os
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from enforce.runners.node.env import upwards, with_project_programs
from enforce.runners.node.project import package_in
from enforce.runners.protocol import Job
from enforce.system.links import is_link
from enforce.system.programs import find_program

# A version manager's `node` stays the same file, and reads one of the first three.
_BESIDE_MODULES = (".nvmrc", ".node-version", ".tool-versions", ".pnp.cjs", ".yarn/install-state.gz")
# Any other hidden entry may be a cache that a run writes.
_HIDDEN = (".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".pnpm/lock.yaml", ".bin")
_LOADED = (".js", ".cjs", ".mjs", ".node", ".wasm")
_MOST_ENTRIES_OF_A_PACKAGE = 200


def installed_files(job: Job) -> Iterator[Path]:
    programs = ["node", *job.suite.settings.get("command", [])[:1]]
    environ = with_project_programs(job)
    yield from (Path(found) for program in programs if (found := find_program(program, environ)))
    home, seen = job.home.resolve(), set[Path]()
    for directory in upwards(job):
        yield from (directory / name for name in _BESIDE_MODULES)
        yield from _of_modules(directory / "node_modules", home, seen)
        package = package_in(directory)
        for name in sorted(package.dependencies if package else ()):
            places = (above / "node_modules" / name for above in (directory, *directory.parents))
            found_at = next(filter(Path.is_dir, places), None)
            if found_at and not _is_in_workspace(found_at, home):
                yield from _first_code(found_at)


def _of_modules(modules: Path, home: Path, seen: set[Path]) -> Iterator[Path]:
    """The directory itself is left out, since a run adds its caches to it."""
    if not os.path.isdir(modules) or (real := modules.resolve()) in seen:
        return
    seen.add(real)
    yield from (modules / name for name in _HIDDEN)
    yield from _first_code(modules / ".prisma")
    for package in _packages_in(modules):
        if not (is_link(package) and _is_in_workspace(package, home)):
            yield from (package, package / "package.json")
        yield from _of_modules(package / "node_modules", home, seen)
    # pnpm keeps each package in a directory of its own, beside links to those that it needs.
    for place in _entries(modules / ".pnpm"):
        for package in _packages_in(Path(place.path, "node_modules")):
            if not is_link(package):
                yield from (package, package / "package.json")


def _is_in_workspace(package: Path, home: Path) -> bool:
    """Such a package is the project's own source, and its directory changes with every new test."""
    real = package.resolve()
    return real.is_relative_to(home) and "node_modules" not in real.relative_to(home).parts


def _packages_in(modules: Path) -> Iterator[Path]:
    for entry in _entries(modules):
        yield from (Path(one.path) for one in (_entries(entry.path) if entry.name.startswith("@") else [entry]))


def _entries(directory: Path | str) -> list[os.DirEntry[str]]:
    try:
        return sorted((entry for entry in os.scandir(directory) if entry.name[0] != "."), key=lambda entry: entry.name)
    except OSError:
        return []


def _first_code(package: Path) -> Iterator[Path]:
    """An edit in place changes no directory's time. To look at every file would take too long."""
    entries = islice(_top_down(package), _MOST_ENTRIES_OF_A_PACKAGE)
    return (Path(entry.path) for entry in entries if entry.name.endswith(_LOADED))


def _top_down(directory: Path) -> Iterator[os.DirEntry[str]]:
    waiting = deque([str(directory)])
    while waiting:
        for entry in _entries(waiting.popleft()):
            if entry.name != "node_modules" and entry.is_dir(follow_symlinks=False):
                waiting.append(entry.path)
            else:
                yield entry
