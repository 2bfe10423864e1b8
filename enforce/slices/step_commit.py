"""`--commit`: commits a step's own files through the user's hooks, or takes the step back."""

import os
from collections.abc import Callable
from functools import partial

from enforce.git.checkout import ignored_among
from enforce.git.objects import Change
from enforce.rules.commit_messages import Occasion, as_text
from enforce.rules.lock import (
    BOARD,
    HISTORY,
    LOCKS,
    OUTER_HISTORY,
    OUTER_LOCKS,
    Lock,
    id_in,
    lock_path,
    named_files,
    receipt_path,
    record_path,
)
from enforce.rules.phases import FROZEN, next_step, phase_of
from enforce.rules.refusal import Refusal, Refused, refuse_any
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed, short
from enforce.slices.actor import Actor
from enforce.slices.hooked_commit import (
    MOST_TRIES,
    FilesRewritten,
    MessageRejected,
    commit_paths,
    messages_for,
    setting_for,
)
from enforce.slices.missing_commit import missing_commit
from enforce.slices.slice import Slice
from enforce.slices.test_output import present_test_output
from enforce.slices.undo import step_undoer
from enforce.slices.view import SliceView, outside_records
from enforce.slices.worktree import Worktree
from enforce.store.records import readable_record
from enforce.system.files import remove

_BUILD_FILES = ("Cargo.toml", "Cargo.lock", "go.mod", "go.sum", "go.work")
_TEST_OUTPUT = "not committed, since it appeared while the tests ran: {}. Commit what is yours, and ignore the rest"
_EARLIER_SOURCE = "not committed, since it changed before the slice opened: {}. Commit it if the slice needs it"


def with_commit(worktree: Worktree, name: str, step: Callable[[], CommandResult], given: str = "") -> CommandResult:
    """Runs the step, then commits with the `given` message, or with one of tdd's.

    If a hook changes what the step has proved, the step is run again on that.
    """
    rewrites: list[Refusal] = []
    while True:
        try:
            result = _step_then_commit(worktree, name, step, given)
        except FilesRewritten as rewritten:
            rewrites += rewritten.refusals
            if len(rewrites) == MOST_TRIES:
                hint = f"The hook changes that at every try. Mend the hook, or run `tdd {name}` without --commit."
                raise Refused(rewrites[-1]._replace(hint=hint)) from rewritten
        except Refused as refused:
            if not rewrites or refused.refusals[0].code == "commit-failed":
                raise
            cause = rewrites[-1]._replace(hint=refused.refusals[0].hint)
            raise Refused(cause, *refused.refusals) from refused
        else:
            again = [f"{rewrite.message} and run again" for rewrite in rewrites[-1:]]
            return result._replace(notes=[*again, *result.notes])


def _step_then_commit(worktree: Worktree, name: str, step: Callable[[], CommandResult], given: str) -> CommandResult:
    """Only exit 0 changes the phase, so a commit that fails undoes the step."""
    before, undo = worktree.current.id, step_undoer(worktree)
    with worktree.committing(name):
        earlier = _done_already(worktree, name)
        result = earlier or step()
    worktree.refresh("tree")  # The step has written records since the tree was read.
    current = Slice(worktree, lock := _record_of(worktree, str(result.fields["id"])))
    if lock["phase"] == "amending":
        return result._replace(notes=[*result.notes, "nothing to commit yet; pass --commit when you finish"])
    occasion = Occasion(name, lock["title"], lock["id"], _work_in(worktree, name, lock))
    messages = [as_text(given)] if given else messages_for(worktree, occasion)
    view, parent = current.view(), worktree.head
    output, paths, matters = present_test_output(view), _own_files(current, name), partial(_changes_the_proof, view)
    try:
        message = commit_paths(worktree, paths, messages, matters)
    except Refused as failure:
        if lock["id"] != before and not earlier:
            remove(os.path.join(worktree.root, record_path(lock)))
        undo()
        raise _taken_back(worktree, occasion, failure) from failure
    if lock["id"] in worktree.slices.owned:
        worktree.slices.note_committed(lock["id"])
    notes = [*result.notes, f"committed {short(worktree.head)}: {message.splitlines()[0]}"]
    if changed := [c.path for c in worktree.objects.diff(view.tree, worktree.tree) if c.path in paths and matters(c)]:
        notes.append(f"a hook changed {listed(changed)} after the tests ran, and the commit holds that change")
    notes += _notes_on_files(worktree, name, lock, parent, output)
    following = next_step(worktree.lock()) if "outcome" in lock else result.next
    return CommandResult(result.message, notes, {**result.fields, "commit": worktree.head}, following)


def _record_of(worktree: Worktree, record_id: str) -> Lock:
    """A slice's, an outer test's, or the receipt of an amendment outside any slice."""
    if owned := worktree.slices.owned.get(record_id):
        return owned.get("receipt", owned["lock"])
    path = receipt_path(record_id)
    others = [*worktree.outer, readable_record(path, worktree.objects.read(f"{worktree.tree}:{path}"))]
    return next(record for record in others if record and record["id"] == record_id)


def _changes_the_proof(view: SliceView, change: Change) -> bool:
    return view.comparer.kind_of(change) not in ("control", "free") and view.comparer.is_real(change)


def _notes_on_files(worktree: Worktree, name: str, lock: Lock, parent: str | None, output: list[str]) -> list[str]:
    """What the user may not expect the new commit to hold, or to lack."""
    objects, commit, notes = worktree.objects, worktree.head, []
    changes = outside_records(objects.diff(objects.tree_of(parent), objects.tree_of(commit)))
    if new := [change.path for change in changes if change.old is None and change.path not in named_files(lock)]:
        notes.append(f"new in that commit: {listed(new, 10)}")
    if left_out := [path for path in output if not objects.resolve(f"{commit}:{path}")]:
        notes.append(_TEST_OUTPUT.format(listed(left_out, 10)))
    if ignored := ignored_among(worktree.git, list(lock["hashes"])):
        notes.append(f"not committed, since git ignores it: {listed(sorted(ignored), 10)}")
    if name != "red" and (earlier := _still_uncommitted(worktree, lock)):
        notes.append(_EARLIER_SOURCE.format(listed(earlier, 10)))
    return notes


def _work_in(worktree: Worktree, name: str, lock: Lock) -> str:
    """A changelog should list a slice once: at its GREEN, or at the first commit after a GREEN that had none."""
    path = lock_path(lock["id"])
    is_listed = "green" in (readable_record(path, worktree.committed(path)) or {})
    follows_green = name == "close" or (name == "amend" and lock["phase"] == "green" and "outcome" not in lock)
    if name != "green" and (is_listed or not follows_green):
        return ""
    return "refactor" if lock.get("refactor") else "feat" if lock["tests"] else "test"


def _taken_back(worktree: Worktree, occasion: Occasion, failure: Refused) -> Refused:
    (refusal,), name = failure.refusals, occasion.step
    hint = f"{refusal.hint} To commit by hand instead, run `tdd {name}` without --commit."
    if name == "red":
        hint = f"{refusal.hint} A type checker will object to a test of code that is not written yet. "
        hint += "If that is the cause, run `tdd red` without --commit, and commit at GREEN."
    if isinstance(failure, MessageRejected):
        when = ", once this slice is closed" if phase_of(worktree.current.lock) in FROZEN else ""
        hint = 'Run this again with `--commit -m "..."`, giving a message that the hook accepts. '
        hint += f"To change it for every slice, {setting_for(occasion)}{when}."
    return type(failure)(refusal._replace(message=f"{refusal.message}, so `tdd {name}` was taken back", hint=hint))


def _done_already(worktree: Worktree, name: str) -> CommandResult | None:
    """A close or an amendment that was killed in its commit cannot be made again, so only the commit remains."""
    missing = missing_commit(worktree) if name in ("close", "amend") else None
    if not missing or missing.step != name:
        return None
    Actor(worktree).permit(name)
    return (_amended_already if name == "amend" else _closed_already)(Slice(worktree, missing.record))


def _amended_already(current: Slice) -> CommandResult | None:
    """None if a frozen file has been edited since, which takes a new amendment."""
    if current.view().frozen_changes:
        return None
    lock, notes = current.lock, ["it was amended already, and lacked its commit"]
    return CommandResult(f"AMENDED: {lock['title']}", notes, {"id": lock["id"]}, next_step(lock))


def _closed_already(closed: Slice) -> CommandResult:
    _require_source_as_closed(closed)
    receipt = closed.lock
    fields = {"id": receipt["id"], "outcome": receipt["outcome"]["result"], "receipt": receipt_path(receipt["id"])}
    return CommandResult(f"CLOSED: {receipt['title']}", ["it was closed already, and lacked its commit"], fields)


def _require_source_as_closed(closed: Slice) -> None:
    view, end = closed.view(), closed.snapshot("end")
    changed = [c.path for c in view.changed_since(end) if view.comparer.changes_code(c)] if end else []
    hint = "Undo that change and run this again, or commit all as it is: `git add -A && git commit`."
    message = "{} changed since the close, so no GREEN covers it"
    refuse_any([Refusal("source-since-green", message.format(path), hint, path=path) for path in changed])


def _still_uncommitted(worktree: Worktree, lock: Lock) -> list[str]:
    """Of the source that was changed before the slice. The tests ran with it, and a clone would lack it."""
    found = lock.get("uncommitted")
    return [change.path for change in worktree.uncommitted() if change.path in found] if found else []


def _own_files(current: Slice, name: str) -> list[str]:
    worktree, lock, view = current.worktree, current.lock, current.view()
    pending = worktree.uncommitted()
    # This worktree's earlier slices come along if they were never committed, since this one stands on them.
    records = [c.path for c in pending if (id_in(LOCKS, c.path) or id_in(HISTORY, c.path)) in worktree.slices.owned]
    records += [c.path for c in pending if c.path.startswith((BOARD, OUTER_LOCKS, OUTER_HISTORY))]
    own = {*records, *(path for record in [lock, *worktree.outer] for path in record["hashes"])}
    # Code that came first waits for the GREEN, as any other does.
    is_code_left = (name == "red" and "code_first" in lock) or "outer" in lock
    own |= set() if is_code_left else {c.path for c in view.source_edits}
    own |= {path for made in lock["amendments"] for path in made["files"]} if "amends" in lock else set()
    # Go and Cargo cannot build a new package without these, and they are often written before its first test.
    if any(file.endswith((".go", ".rs")) for file in named_files(lock)):
        own |= {change.path for change in pending if os.path.basename(change.path) in _BUILD_FILES}
    if opening := current.snapshot("open"):
        own |= {c.path for c in view.changed_since(opening) if view.comparer.kind_of(c) == "free"}
    if (opening or "outer" in lock) and any(id_in(HISTORY, path) not in (None, lock["id"]) for path in records):
        own |= _earlier_work(worktree, lock)
    changed = {change.path for change in outside_records(pending)} | set(records)
    return sorted({lock_path(lock["id"]), receipt_path(lock["id"]), *(own & changed)})


def _earlier_work(worktree: Worktree, lock: Lock) -> set[str]:
    """What the uncommitted slices before this one changed, without what was lying about before them."""
    paths: set[str] = set()
    for slice_id, owned in worktree.slices.owned.items():
        if slice_id == lock["id"] or "receipt" not in owned or worktree.committed(receipt_path(slice_id)):
            continue
        earlier = Slice(worktree, owned["lock"])
        first, last = earlier.snapshot("red"), earlier.snapshot("end") or earlier.snapshot("green")
        if first and last:
            changes, kinds = worktree.objects.diff(first["tree"], last["tree"]), earlier.view().kinds
            paths |= {change.path for change in changes if not kinds.is_test_output(change.path)}
    return paths
