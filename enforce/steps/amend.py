"""`tdd amend`: puts a change to frozen files on the record, after the edit or around it."""

import os
from collections.abc import Sequence

from enforce.execution.service import TestRunService
from enforce.execution.working_tree import suites_in
from enforce.rules.lock import AMENDMENT_STRENGTH, AmendmentKind, Pause, Phase
from enforce.rules.patterns import covers, typed_pattern
from enforce.rules.phases import FROZEN, next_step, phase_of, require_phase
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import BadInput, Refusal, Refused, refuse_any, require_reason
from enforce.rules.report import file_of
from enforce.rules.result import CommandResult
from enforce.rules.roles import Caller, command_of, role_refusal
from enforce.rules.wording import listed, quoted
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.amendments import record_amendment
from enforce.slices.arguments import missing_path, repository_path
from enforce.slices.put_back import put_back, saving_notes
from enforce.slices.slice import Slice, current_slice
from enforce.slices.worktree import Worktree
from enforce.store.saved import new_saving_place
from enforce.testing.amend_outside import amend_outside, edited_tests
from enforce.testing.finish_amendment import finish_amendment
from enforce.testing.outer_tests import amend_outer_tests
from enforce.testing.plain_amendments import require_plain

type Why = tuple[AmendmentKind, str | None]
NO_REASON: Why = ("plain", None)


def kind_asked(reason: str | None, force: bool) -> Why:
    return ("force" if force else "reason", require_reason(reason)) if force or reason is not None else NO_REASON


def amend(
    worktree: Worktree, actor: Actor, suites: TestRunService, typed: Sequence[str] = (), why: Why = NO_REASON
) -> CommandResult:
    kind, reason = why
    actor.permit(command_of(kind))
    files, lock = [repository_path(worktree, file_of(path)) for path in typed], worktree.lock()
    of_outer = amend_outer_tests(worktree, actor, suites, kind, reason)
    if of_outer and not (phase_of(lock) in FROZEN and current_slice(worktree, "amend", *FROZEN).view().frozen_changes):
        return of_outer
    if phase_of(lock) not in FROZEN and (files := files or (edited_tests(worktree) if reason else [])):
        return amend_outside(worktree, actor, suites, files, kind, reason)
    current = current_slice(worktree, "amend", *FROZEN)
    if current.lock["phase"] != "amending":
        return _begin(current, actor, files, why) if files else _in_one_step(current, actor, suites, why)
    pause = current.lock["pause"]
    if more := [file for file in files if not covers(pause["files"], file)]:
        # A person's --force covers the files that they named, and no others.
        kind = kind if pause["kind"] == "force" else max(kind, pause["kind"], key=AMENDMENT_STRENGTH.index)
        return _begin(current, actor, more, (kind, reason))
    _strengthen(pause, kind, reason)
    return finish_amendment(current, actor, suites)


def _in_one_step(current: Slice, actor: Actor, suites: TestRunService, why: Why) -> CommandResult:
    """Takes what is already edited. Nothing is stored unless the amendment stands."""
    edited = [change.path for change in current.view().frozen_changes]
    # A reason may also be for the older tests that the slice changed before its RED.
    files = edited or (current.lock.get("changed_tests", []) if why[1] else [])
    if not files:
        hint = "Edit the file and run this again. If a hook stops the edit, run `tdd amend FILE` first."
        raise BadInput(Refusal("usage", "no frozen file has been edited, so there is nothing to amend", hint))
    _pause(current, actor, files, why)
    return finish_amendment(current, actor, suites, is_one_step=True)


def _strengthen(pause: Pause, kind: AmendmentKind, reason: str | None) -> None:
    pause["kind"] = max(kind, pause.get("kind", "plain"), key=AMENDMENT_STRENGTH.index)
    if reason and reason not in pause.get("reason", ""):
        pause["reason"] = "; ".join(filter(None, [pause.get("reason"), reason]))


def _begin(current: Slice, actor: Actor, files: list[str], why: Why) -> CommandResult:
    _pause(current, actor, files, why)
    current.save()
    lock, files = current.lock, current.lock["pause"]["files"]
    fields = {"id": lock["id"], "files": files}
    return CommandResult(f"AMENDING: {listed(files)} can be edited", [], fields, next_step(lock))


def _pause(current: Slice, actor: Actor, files: list[str], why: Why) -> None:
    lock, view, (kind, reason) = current.lock, current.view(), why
    actor.permit(command_of(kind))
    refuse_any([refusal for path in files if (refusal := _path_refusal(current, actor.caller, path, kind))])
    if kind != "force":
        _require_kind(current, lock["pause"]["phase"] if lock["phase"] == "amending" else lock["phase"], files, kind)
    if lock["phase"] != "amending":
        # Whoever amends takes over here, and is not to blame for the code written so far.
        current.keep_snapshot("amending")
    phase_changes.pause(lock, "amending", view)
    lock["pause"]["files"] = [*lock["pause"].get("files", []), *files]
    _strengthen(lock["pause"], kind, reason)


def _path_refusal(current: Slice, caller: Caller, path: str, kind: AmendmentKind) -> Refusal | None:
    view, file = current.view(), os.path.join(current.worktree.root, path)
    probe = path + "/" if os.path.isdir(file) else path
    placed, is_frozen = view.kinds.of(probe), view.is_frozen(probe)
    if path == "." or (placed == "control" and path != CONFIG_PATH):
        raise BadInput(Refusal("usage", f"{path} cannot be amended", "Name the frozen files to change.", path=path))
    if not is_frozen and not os.path.lexists(file) and path not in view.changes:
        raise BadInput(missing_path(current.worktree, path, "file"))
    # With a reason it may be source that holds a doctest to retire, or a test that only a run reveals.
    if not is_frozen and kind == "plain":
        raise BadInput(Refusal("not-frozen", f"{path} is {placed}, which is not frozen", "Just edit it.", path=path))
    if path == CONFIG_PATH and caller.roles:
        hint = "Stop, and ask a person to change it."
        return Refusal("control-path", f"{path} is written only by a person", hint, path=path)
    return (
        role_refusal(view.policy, caller, path, "test" if view.kinds.holds_tests(probe) else placed)
        if is_frozen
        else None
    )


def _require_kind(current: Slice, phase: Phase, files: list[str], kind: AmendmentKind) -> None:
    """Refuses what is too light whatever the edit will be. For the slice's own tests, the runs decide."""
    view = current.view()
    is_edited = view.lock["phase"] != "amending" and set(files) == {change.path for change in view.frozen_changes}
    command = "tdd amend" if is_edited else f"tdd amend {quoted(*files)}"
    if phase == "disputed":
        hint = f'A person can run `{command} --force --reason "..."`.'
        message = "changing {} takes --force, because it is in dispute"
        raise Refused(*(Refusal("needs-force", message.format(path), hint, path=path) for path in files))
    if kind == "plain" and view.lock.get("refactor"):
        hint = f'Run `{command} --reason "..."`.'
        message = "changing {} in phase {} needs a reason"
        raise Refused(*(Refusal("needs-reason", message.format(path, phase), hint, path=path) for path in files))
    if kind == "plain":
        root, found = current.worktree.root, suites_in(current.worktree)
        unwritten = [p for p in files if not os.path.lexists(os.path.join(root, p)) and p not in view.changes]
        require_plain(current, files, list(filter(found.is_test_file, unwritten)))


def cancel_amendment(worktree: Worktree, actor: Actor, kind: AmendmentKind) -> CommandResult:
    actor.permit(command_of(kind))
    current, place = current_slice(worktree, "amend", *FROZEN), new_saving_place(worktree.local)
    lock = require_phase(current.lock, "amend --cancel", "amending")
    edits = [change for change in current.view().frozen_changes if covers(lock["pause"]["files"], change.path)]
    restored = put_back(current, edits, place)
    phase_changes.go_back(lock)
    current.save()
    notes, fields = saving_notes(worktree, place, restored), {"id": lock["id"], "restored": restored}
    return CommandResult(f"{lock['phase'].upper()}: the amendment is cancelled", notes, fields, next_step(lock))


def widen_scope(worktree: Worktree, actor: Actor, patterns: Sequence[str], reason: str | None) -> CommandResult:
    reason = require_reason(reason)
    actor.permit(command_of("scope"))
    current = current_slice(worktree, "amend --scope", "open", *FROZEN)
    lock = current.lock
    if "scope" not in lock:
        raise BadInput(Refusal("usage", "the slice has no scope, so all source is in it", next_step(lock)))
    lock["scope"] += map(typed_pattern, patterns)
    lock["amendments"].append(record_amendment(current.view(), actor, "scope", [], reason) | {"scope": list(patterns)})
    current.save()
    scope = [pattern[0] for pattern in lock["scope"]]
    message = f"{lock['phase'].upper()}: the scope is now {listed(scope, 20)}"
    return CommandResult(message, [], {"id": lock["id"], "scope": scope}, next_step(lock))
