"""Turns a sandbox's view of the working tree into the tree under test.

Only the files that differ are written, so the others keep their times, and build caches stay valid for them.
"""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from enforce.git.command import joined_paths
from enforce.git.objects import INDEX_SETTINGS, SUBMODULE_MODE, Change, Objects
from enforce.git.private_repository import check_out_submodule, export_submodule, has_submodule_commit, point_repository
from enforce.system.files import remove_path
from enforce.system.links import is_link


class TreeSwitch(NamedTuple):
    removed_paths: Collection[str]
    # These are waiting in `staging_directory`, as git checks them out.
    staged_paths: Collection[str]
    staging_directory: Path
    submodule_commits: Mapping[str, str]
    index_file: Path
    # The commit for HEAD, or None to leave HEAD as it is.
    commit: str | None
    object_directory: str


def stage_tree_switch(
    objects: Objects,
    tree: str,
    changes: Collection[Change],
    extra_paths: Collection[str],
    removed_files: Collection[str],
    commit: str | None,
    directory: Path,
) -> TreeSwitch:
    """Check out into `directory` the paths of `tree` that are in `changes` or `extra_paths`.

    `changes` lead from the working tree to `tree`. `removed_files` are ignored files to leave out.
    """
    staging_directory, index_file = directory / "staged", directory / "index"
    staging_directory.mkdir()
    submodules = {}
    for path, _, new in changes:
        if new and new.mode == SUBMODULE_MODE and has_submodule_commit(objects.git, path, new.id):
            submodules[path] = new.id
    written = {*extra_paths, *(change.path for change in changes if change.new)}
    environ = objects.environ | {"GIT_INDEX_FILE": str(index_file)}
    settings = (*INDEX_SETTINGS, "-c", "core.sparseCheckout=false", f"--work-tree={staging_directory}")
    objects.git.run(*settings, "read-tree", tree, env=environ)
    if written:
        objects.git.run(*settings, "checkout-index", "-f", "-z", "--stdin", stdin=joined_paths(written), env=environ)
    removed = [*removed_files, *(change.path for change in changes if not change.new)]
    return TreeSwitch(removed, written, staging_directory, submodules, index_file, commit, objects.directory)


def stage_submodules(objects: Objects, switch: TreeSwitch) -> TreeSwitch:
    """For a sandbox without the submodules' repositories: stage their files, in place of a checkout there."""
    for path, commit in switch.submodule_commits.items():
        index_file = switch.index_file.with_name("submodule-index")
        export_submodule(objects.git, path, commit, switch.staging_directory / path, index_file)
    return switch._replace(submodule_commits={})


def apply_tree_switch(
    switch: TreeSwitch, checkout: Path, git_directories: tuple[Path, Path], environ: Mapping[str, str]
) -> None:
    """Runs in the sandbox's worker."""
    for path in switch.removed_paths:
        _remove_file(checkout, path)
    for path in sorted(switch.staged_paths):
        staged, destination = switch.staging_directory / path, checkout / path
        _create_parents(checkout, path)
        # git checks out a submodule as an empty directory.
        if staged.is_dir() and not is_link(staged) and destination.is_dir() and not any(staged.iterdir()):
            continue
        _remove_bytecode(destination)
        remove_path(destination)
        if os.path.lexists(staged):
            staged.move(destination)
    point_repository(checkout, git_directories, environ, switch.object_directory, switch.index_file, switch.commit)
    for path, commit in switch.submodule_commits.items():
        check_out_submodule(checkout / path, environ, commit)


def _create_parents(checkout: Path, path: str) -> None:
    for parent in reversed(Path(path).parents[:-1]):
        directory = checkout / parent
        if is_link(directory) or not directory.is_dir():
            remove_path(directory)
            directory.mkdir()


def _remove_file(checkout: Path, path: str) -> None:
    """Empty directories go too, since Python would import one as a namespace package."""
    _remove_bytecode(checkout / path)
    remove_path(checkout / path)
    for parent in Path(path).parents[:-1]:
        with suppress(OSError):
            if os.listdir(checkout / parent) == ["__pycache__"]:
                remove_path(checkout / parent / "__pycache__")
            os.rmdir(checkout / parent)


def _remove_bytecode(file: Path) -> None:
    """Python would accept it for another version of `file` with the same size and the same second."""
    cache_directory = file.parent / "__pycache__"
    if file.suffix == ".py" and cache_directory.is_dir():
        for compiled in cache_directory.iterdir():
            if compiled.name.startswith(f"{file.stem}."):
                remove_path(compiled)
