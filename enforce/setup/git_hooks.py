"""Decides where the git hooks go, given who owns this repository's hooks."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from enforce.gates.git_hook import GIT_HOOKS
from enforce.git.locate import common_directory
from enforce.setup import native_hooks, tracked_hooks
from enforce.setup.hook_managers import Owner, owner_of_hooks, stages_under_pre_commit
from enforce.slices.worktree import Worktree
from enforce.system.programs import find_program


class Wiring(NamedTuple):
    """`by_hand` holds the exact lines to add, where the hooks could not be installed."""

    notes: list[str]
    by_hand: list[str]


def install_git_hooks(worktree: Worktree, may_edit_tracked: bool) -> Wiring:
    root = Path(worktree.root)
    directory = Path(worktree.git.path("hooks")).resolve()
    if owner := owner_of_hooks(root, directory):
        return _for_owner(owner, directory)
    if directory.is_relative_to(Path(common_directory(worktree.root)).resolve()):
        notes = [note for name in GIT_HOOKS for note in native_hooks.install(directory, name)]
        shown = directory.relative_to(root) if directory.is_relative_to(root) else directory
        if (root / ".husky").is_dir():
            notes.append("husky is not active here; once it is, run `tdd init` again")
        return Wiring([f"git hooks in {shown.as_posix()}/: {', '.join(GIT_HOOKS)}", *notes], [])
    if not directory.is_relative_to(root):
        why = f"core.hooksPath is {directory}, which other repositories may share, so it was left alone"
        return Wiring([why], _lines_for(directory, GIT_HOOKS))
    scripts = _shared_scripts(directory)
    left = tuple(name for name in GIT_HOOKS if not (may_edit_tracked and tracked_hooks.install(scripts / name, name)))
    done = [name for name in GIT_HOOKS if name not in left]
    notes = [f"git hooks in {scripts.relative_to(root).as_posix()}/: {', '.join(done)}"] if done else []
    if scripts != directory and not directory.is_dir():
        notes.append("husky has not been run in this worktree, so git runs no hook here; run `npx husky`")
    if not find_program("tdd", worktree.environ):
        notes.append("those hooks are shared, so they need `tdd` on PATH, and it is not there now")
    return Wiring(notes, _lines_for(scripts.relative_to(root), left))


def _shared_scripts(directory: Path) -> Path:
    # husky writes `.husky/_` afresh each time, and runs the scripts one level up.
    return directory.parent if directory.name == "_" else directory


def _lines_for(directory: Path, names: Iterable[str]) -> list[str]:
    return [line for name in names for line in (f"in {directory / name}:", f"  {tracked_hooks.line_for(name)}")]


def _for_owner(owner: Owner, directory: Path) -> Wiring:
    if owner.lines:
        gaps = [f"its {name} entry {gap}, so replace that entry" for name, gap in owner.skipped.items()]
        where = f"in {owner.config}, then run `{owner.command}`:"
        return Wiring([f"{owner.name} owns the hooks", *gaps], [where, *(f"  {line}" for line in owner.lines)])
    notes = [f"git hooks: {owner.name} runs them, from {owner.config}"]
    if not all(owner.has_written(directory / name) for name in GIT_HOOKS):
        notes.append(f"it has not written them all in this clone, so run `{owner.command}`")
    return Wiring(notes, [])


def uninstall_git_hooks(worktree: Worktree) -> list[str]:
    root = Path(worktree.root)
    directory = Path(worktree.git.path("hooks")).resolve()
    removed = native_hooks.uninstall(Path(common_directory(worktree.root), "hooks"), GIT_HOOKS)
    removed += native_hooks.uninstall(directory, GIT_HOOKS)
    if directory.is_relative_to(root):
        removed += [name for name in GIT_HOOKS if tracked_hooks.uninstall(_shared_scripts(directory) / name)]
    notes = [f"removed the git hooks: {', '.join(dict.fromkeys(removed))}"] if removed else []
    owner, (config, stages) = owner_of_hooks(root, directory), stages_under_pre_commit(root)
    configs = [*([owner.config] if owner and owner.calling else []), *([config] if stages else [])]
    return [*notes, *(f"{name} still runs tdd; remove those lines yourself" for name in configs)]
