"""Sets a repository up, and undoes that."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from enforce.execution.service import TestRunService
from enforce.execution.working_tree import suites_in
from enforce.harnesses.table import is_agent_shell
from enforce.rules.lock import HISTORY, LOCKS
from enforce.rules.phases import FROZEN, next_step, phase_of
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.text import json_object
from enforce.rules.wording import listed
from enforce.setup.agents import install_agents, planned_settings, uninstall_agents
from enforce.setup.ci import install_workflow, uninstall_ci
from enforce.setup.git_hooks import install_git_hooks, uninstall_git_hooks
from enforce.setup.proposals import proposal_notes, proposed_settings
from enforce.setup.runner_places import runner_places
from enforce.slices.actor import Actor
from enforce.slices.tool_settings import add_tool_settings, remove_tool_settings
from enforce.slices.worktree import Worktree
from enforce.store.policy.compile import CONFIG_VERSION, read_config
from enforce.store.policy.files import read_on_disk, write_config
from enforce.store.policy.strict import made_strict
from enforce.store.records import record_ids
from enforce.system.files import remove, write_bytes

# A close moves a record from one directory to the other, and its revert moves it back. Were either left empty,
# git would take the whole directory for renamed, and move other slices' records too.
_KEEP_FILES = (f"{LOCKS}.keep", f"{HISTORY}.keep")


def init(
    worktree: Worktree, actor: Actor, suites: TestRunService, strict: bool, agents: Sequence[str] = (), ci: bool = False
) -> CommandResult:
    actor.permit("init")
    lock = worktree.lock()
    frozen = phase_of(lock) in FROZEN
    planned = planned_settings(Path(worktree.root), agents, in_slice=lock is not None)
    had_config = read_on_disk(worktree.local) is not None
    notes = [_write_config(worktree, strict, frozen)]
    workflow_notes = install_workflow(worktree, in_slice=lock is not None) if ci else []
    if (added := _add_keep_files(worktree)) and had_config:
        notes.append(f"added {listed(added)}, which git needs to merge slices; commit what was added")
    # In a teammate's clone they would lie untracked, in the way of the pull that brings them.
    if not had_config:
        add_tool_settings(worktree.git, worktree.local)
    found, missing = _suite_notes(worktree, suites)
    notes += [f"suite {name}: {how}" for name, how in found.items()] or ["no tests were found yet"]
    wiring = install_git_hooks(worktree, may_edit_tracked=not frozen)
    root = Path(worktree.root)
    notes += [*wiring.notes, *install_agents(root, planned), *workflow_notes]
    if wiring.by_hand:
        notes += ["to finish, add these lines yourself", *wiring.by_hand]
    fields = {"config": CONFIG_PATH, "suites": found, "hooks_installed": not wiring.by_hand}
    if proposed := proposed_settings(root, worktree.policy, suites_in(worktree)):
        notes, fields = [*notes, *proposal_notes(proposed)], fields | {"proposed": proposed}
    heading, to_do = _readiness(found, missing, bool(wiring.by_hand))
    if planned and not worktree.policy["require_slice"]:
        notes.append("with no slice open, a main agent may still write source; `tdd init --strict` ends that")
    if planned:
        following = f"{to_do} Commit these files, then run `tdd doctor`.".strip()
        return CommandResult(heading, notes, fields | {"agents": list(planned)}, following)
    return CommandResult(heading, notes, fields, to_do or next_step(lock))


def _readiness(found: dict[str, str], missing: dict[str, Refusal], lacks_hooks: bool) -> tuple[str, str]:
    """The heading, and what is left to do before the first slice."""
    if missing:
        hint = next(iter(missing.values())).hint
        return f"NOT READY: tddlock is set up, but cannot run {listed(missing)}", f"{hint} Then run `tdd doctor`."
    if lacks_hooks:
        return "NOT READY: tddlock is set up, but for the git hooks", "Add the lines above, then run `tdd doctor`."
    if not found:
        hint = f'Write a test and run `tdd red`. If your tests were missed, list them under "suites" in {CONFIG_PATH}.'
        return "SET UP: tddlock is installed, but it found no tests and so no runner", hint
    return "READY: tddlock is set up", ""


def _suite_notes(worktree: Worktree, suites: TestRunService) -> tuple[dict[str, str], dict[str, Refusal]]:
    """What to say of each suite, and why some cannot run."""
    places, held_back = runner_places(worktree, suites)
    notes = {n: f"runs from {at}" if isinstance(at, str) else f"{at.message}. {at.hint}" for n, at in places.items()}
    for name, risk in held_back.items():
        notes[name] = f"its runner was not looked for, since {risk}. `tdd doctor --trust` looks for it."
    return notes, {name: place for name, place in places.items() if isinstance(place, Refusal)}


def _write_config(worktree: Worktree, strict: bool, frozen: bool) -> str:
    present = read_on_disk(worktree.local)
    config = {"version": CONFIG_VERSION, "policy": "default"} if present is None else read_config(present)
    if present is not None and (not strict or config.get("policy") == "strict"):
        return f"{CONFIG_PATH} is kept as it is"
    if frozen and not strict:
        return f"{CONFIG_PATH} was not written, because a slice has frozen it"
    if frozen:
        message = f"{CONFIG_PATH} is frozen until the slice closes"
        raise Refused(Refusal("frozen-path", message, "Close the slice, then run this again.", path=CONFIG_PATH))
    config = made_strict(config) if strict else config
    write_config(worktree.local, (json.dumps(config, indent=2, ensure_ascii=False) + "\n").encode())
    worktree.refresh()
    return f"wrote {CONFIG_PATH} ({config['policy']} policy)"


def _add_keep_files(worktree: Worktree) -> list[str]:
    missing = [path for path in _KEEP_FILES if not os.path.lexists(os.path.join(worktree.root, path))]
    for path in missing:
        write_bytes(os.path.join(worktree.root, path), b"", worktree.local.make())
    worktree.refresh("tree")
    return missing


def _remove_keep_files(worktree: Worktree) -> None:
    for file in (os.path.join(worktree.root, path) for path in _KEEP_FILES):
        remove(file)
        # The directory stays if it holds a record.
        with suppress(OSError):
            os.rmdir(os.path.dirname(file))


def uninstall(worktree: Worktree, actor: Actor) -> CommandResult:
    """This must work whatever state the config and the lock are in."""
    is_open = worktree.current.id is not None
    if worktree.environ.get("TDD_ROLE") or is_agent_shell(worktree.environ):
        actor.permit("uninstall")
        if is_open:
            hint = "Close the slice first, or ask a person to run it in their own terminal, outside the editor."
            raise Refused(Refusal("frozen-path", "the hooks may not change while a slice is open", hint))
    notes = [*uninstall_git_hooks(worktree), *uninstall_agents(Path(worktree.root)), *uninstall_ci(Path(worktree.root))]
    untouched = [{"version": CONFIG_VERSION, "policy": policy} for policy in ("default", "strict")]
    untouched.append(made_strict(untouched[0]))
    if not is_open and json_object(read_on_disk(worktree.local)) in untouched:
        write_config(worktree.local, None)
        notes.append(f"removed {CONFIG_PATH}")
    if not is_open:
        _remove_keep_files(worktree)
        if not record_ids(worktree.local, HISTORY):
            remove_tool_settings(worktree.root)
    if worktree.local.in_use and (is_open or not worktree.local.discard()):
        notes.append("kept .tdd/, which holds your own config, slices or saved files; delete it if they can go")
    outcome = "tddlock is out of this repository" if notes else "nothing was installed"
    return CommandResult(f"UNINSTALLED: {outcome}", notes)
