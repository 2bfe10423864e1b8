"""Finds how git reaches each of our hooks, and fires it."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from enforce.gates.git_hook import COMMIT_HOOKS, GIT_HOOKS
from enforce.git.locate import common_directory
from enforce.rules.refusal import Refusal
from enforce.setup.doctor.decoy import failure_of, push_line
from enforce.setup.doctor.findings import Finding, NotRun
from enforce.setup.hook_managers import Owner, owner_of_hooks, stages_under_pre_commit
from enforce.setup.native_hooks import differences, manager_of
from enforce.setup.tracked_hooks import calls
from enforce.slices.worktree import Worktree
from enforce.store import journal
from enforce.system.files import text_of
from enforce.system.paths import decoded, relative_path

_RUN_INIT = "Run `tdd init`, and do what it says."


def check_git_hooks(worktree: Worktree, decoy: Path, trust: bool) -> Iterator[Finding]:
    directory = Path(worktree.git.path("hooks"))
    owner = owner_of_hooks(Path(worktree.root), directory)
    refused = {entry["command"]: entry["at"] for entry in journal.entries(worktree.local) if entry["refusals"]}
    for name in GIT_HOOKS:
        hook = directory / name
        command = _our_part(Path(worktree.root), hook, decoy, owner)
        if command and name not in COMMIT_HOOKS:
            command = f"echo {push_line(worktree.git, decoy)} | {command} origin"
        if command is None:
            yield Refusal("hook-off", f"git's {name} hook does not run tdd", _RUN_INIT)
        elif owner and (gap := _gap_under(owner, hook)):
            yield Refusal("hook-off", f"{owner.name} {gap}", _RUN_INIT)
        elif not os.access(hook, os.X_OK):
            yield Refusal(
                "hook-off", f"git skips {name}, which is not executable", f"Run `chmod +x {shlex.quote(str(hook))}`."
            )
        elif not command:
            yield f"git {name}: pre-commit runs it, so it was not tried here"
        elif not trust and (edits := _edits_to(worktree, hook)):
            yield NotRun(f"git {name}", edits)
        elif failure := failure_of(f"git's {name} hook", command, decoy, worktree.git.environ_for_tests):
            yield failure
        else:
            last = (
                f"; it last stopped something at {refused[name][:16].replace('T', ' ')} UTC" if name in refused else ""
            )
            yield f"git {name}: works{last}"


def _gap_under(owner: Owner, hook: Path) -> str | None:
    """Why a hook that works now cannot be relied on."""
    if _our_script(hook) and hook.name not in (*owner.calling, *owner.leaving):
        return f"will remove tdd's {hook.name} hook the next time that it installs its own"
    return owner.skipped.get(hook.name) if owner.has_written(hook) else None


def _our_script(hook: Path) -> Path | None:
    """The script that claims to be the one that `tdd init` installs."""
    scripts = (hook, *([hook.with_name(f"{hook.name}.legacy")] if manager_of(hook) else []))
    return next((script for script in scripts if "-m enforce hook" in text_of(script)), None)


def _edits_to(worktree: Worktree, hook: Path) -> str | None:
    """Only such a script is run as it is. For a line in any other hook, tdd's own command stands in."""
    if (script := _our_script(hook)) is None:
        return None
    # A clone brings nothing into the git directory, but in a tracked script the Python could be any program.
    is_local = script.resolve().is_relative_to(Path(common_directory(worktree.root)).resolve())
    lines = differences(decoded(script.read_bytes()), hook.name, from_any_install=is_local)
    shown = ", ".join(f"`{line}`" for line in lines)
    return f"{relative_path(script, worktree.root)} is not as tdd writes it: {shown}" if lines else None


def _our_part(root: Path, hook: Path, decoy: Path, owner: Owner | None) -> str | None:
    """The command for our share of the hook, since the user's own hooks must not run in the decoy.

    It is empty where pre-commit runs us from an environment of its own.
    """
    name = hook.name
    if script := _our_script(hook):
        return f"sh {shlex.quote(str(shutil.copy(script, decoy / '.git' / name)))}"
    callers = [hook, *([hook.parent.parent / name] if hook.parent.name == "_" and hook.exists() else [])]
    is_configured = owner and name in owner.calling and owner.has_written(hook)
    if is_configured or any(calls(text_of(caller), name) for caller in callers):
        return f"tdd hook {name}"
    return "" if manager_of(hook) and name in stages_under_pre_commit(root)[1] else None
