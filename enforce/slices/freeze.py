"""Records in the lock what the frozen files are, as they stand in the working tree."""

import os
from collections.abc import Iterable
from datetime import datetime

from enforce.git.objects import FILE_MODE, Change, Objects, blob_of
from enforce.git.snapshot import blob_on_disk
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Lock, RunRecord, named_files, with_short_ids
from enforce.rules.patterns import set_match
from enforce.rules.refusal import Refusal
from enforce.rules.report import PASSED, Report, file_of, function_of
from enforce.slices.actor import Actor
from enforce.slices.locked_parts import parts_to_lock, replaced_lines
from enforce.slices.slice import Slice
from enforce.slices.test_output import present_test_output
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.system.files import changed_at_ns


def set_or_drop(lock: Lock, **fields: object) -> None:
    """An empty field is left out, to keep a lock short for its reader."""
    for name, value in fields.items():
        lock.pop(name, None)  # type: ignore[misc]
        if value:
            lock[name] = value  # type: ignore[literal-required]


def _unknown_support(worktree: Worktree, kinds: Kinds, files: Iterable[str]) -> tuple[list[str], list[str]]:
    """Of the files that a run loaded: those that no pattern makes tests, and those that git does not see."""
    projects = kinds.policy["paths"].values()
    unplaced = {f for f in files if kinds.of(f) == "test" or not any(set_match(p, f) for p in projects)}
    ignored = unplaced - set(worktree.objects.paths(worktree.tree))
    return sorted(f for f in unplaced - ignored if kinds.of(f) in ("source", "free")), sorted(ignored)


def reveal(current: Slice, files: Iterable[str], named: Iterable[str] = ()) -> None:
    """`files` are what a run showed to be test code. The files of `named` tests are too, unless those are inline."""
    worktree, lock = current.worktree, current.lock
    known = [*lock.get("revealed", []), *lock.get("ignored", {})]
    known += [file for file in map(file_of, named) if not Kinds(worktree.policy).has_inline_tests(file)]
    revealed, ignored = _unknown_support(worktree, Kinds(worktree.policy), {*files, *known})
    hashes = {path: blob for path in ignored if (blob := blob_on_disk(worktree.objects, path))}
    set_or_drop(lock, revealed=revealed, ignored=hashes)
    if owned := worktree.slices.owned.get(lock["id"]):
        owned.pop("hidden", None)


def note_hidden_support(current: Slice, report: Report) -> None:
    """Tests and support that came after RED, under a name or a cover that hid them until a run loaded them.

    From now on this worktree sees them as frozen, so that they are refused, and can be restored or amended.
    """
    worktree, lock, view = current.worktree, current.lock, current.view()
    revealed, ignored = _unknown_support(worktree, view.kinds, report.support - view.lock.get("ignored", {}).keys())
    revealed = [path for path in revealed if path in view.changes and path not in lock.get("uncommitted", {})]
    proved = datetime.fromisoformat(lock["red"]["at"]).timestamp()
    # An older one is only new to us: its suite did not run at RED.
    files = {path: os.path.join(worktree.root, path) for path in ignored}
    ignored = [p for p, file in files.items() if os.path.exists(file) and changed_at_ns(os.stat(file)) / 1e9 > proved]
    if revealed or ignored:
        hidden = worktree.slices.own(lock).setdefault("hidden", {"revealed": [], "ignored": []})
        hidden["revealed"] += revealed
        hidden["ignored"] += ignored
        worktree.slices.store()


def changed_by_run(before: SliceView, after: SliceView) -> list[Refusal]:
    hint = 'Stop the tests from writing it, or list it under "paths": {"free": [...]} in .tdd/config.json.'
    return [
        Refusal("changed-by-run", f"{path} changed while the tests ran", hint, path=path)
        for path, old, new in after.objects.diff(before.tree, after.tree)
        if after.is_frozen(path) and not after.comparer.same(path, blob_of(old), blob_of(new))
    ]


def freeze(current: Slice, earlier: Lock | None = None) -> None:
    """`earlier` is the slice before, whose files may not be committed yet."""
    lock, view = current.lock, current.view()
    own, found = _own_frozen_files(view), _source_as_found(view)
    older = {change.path: blob_of(change.old) for change in own} | (earlier["hashes"] if earlier else {})
    tests = (change for change in own if older[change.path] and view.comparer.changes_tests(change))
    changed = {path for path, _, new in tests if not view.comparer.same(path, older[path], blob_of(new))}
    if not earlier and "red" in lock:
        changed.update(lock.get("changed_tests", []))
    lock["base"] = view.base.start
    lock["hashes"] = {change.path: blob_of(change.new) for change in own}
    record_origins(lock, [*own, *found])
    shapes = {path: view.comparer.shape(path, blob) for path, blob in lock["hashes"].items() if blob}
    set_or_drop(lock, shapes=shapes, uncommitted=with_short_ids({c.path: blob_of(c.new) for c in found}))
    set_or_drop(lock, leftovers=present_test_output(view), changed_tests=sorted(changed))
    set_or_drop(lock, parts=parts_to_lock(view, lock, older))
    if "red" not in lock:
        set_or_drop(lock, replaced=replaced_lines(view.objects, lock, older))
    owned = current.worktree.slices.own(lock)
    owned["new_names"] = _new_names(view.objects, lock)
    owned["plain_shapes"] = {f: view.comparer.plain_shape(f, lock["hashes"].get(f)) for f in named_files(lock)}


def _own_frozen_files(view: SliceView) -> list[Change]:
    kept = [*named_files(view.lock), *view.lock.get("spec", []), *view.lock.get("only", [])]
    own = {path: Change(path, e, e) for path, e in view.objects.entries(view.tree, kept).items() if path in kept}
    for path, change in view.changes.items():
        is_changed = change.old != change.new and view.is_frozen(path)
        if is_changed and (path in own or not {"free", "source"}.issuperset(view.comparer.kinds_of(change))):
            own[path] = change
    return [own[path] for path in sorted(own)]


def _source_as_found(view: SliceView) -> list[Change]:
    """From the base to the source that was uncommitted at the opening."""
    opening = {change.path: change.old for change in view.source_edits}
    source = (view.changes[path] for path in view.lock.get("uncommitted", {}) if view.kinds.of(path) == "source")
    return [Change(path, old, opening.get(path, new)) for path, old, new in source if old != opening.get(path, new)]


def record_origins(lock: Lock, changes: list[Change]) -> None:
    modes = {path: new.mode for path, _, new in changes if new and new.mode != FILE_MODE}
    set_or_drop(lock, before={path: old.id for path, old, _ in changes if old}, modes=modes)


def _new_names(objects: Objects, lock: Lock) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {file: [] for file in named_files(lock)}
    for named in (named for test in lock["tests"] for named in test.get("targets", [test["id"]])):
        file, _, name = function_of(named).partition("::")
        name = name.rpartition("::")[2].rpartition(" > ")[2]
        if name and name.encode(errors="replace") not in (objects.read(lock.get("before", {}).get(file)) or b""):
            names[file].append(name)
    return names


def run_record(view: SliceView, actor: Actor, report: Report, repeat: int = 1) -> RunRecord:
    tree, passed = view.objects.content_digest(view.tree), len(report.with_status(PASSED))
    repeats = {"repeat": repeat} if repeat > 1 else {}
    where = {"conversation": actor.conversation} if actor.conversation else {}
    return actor.stamped(RunRecord, tree=tree, source=view.source_digest(), passed=passed, **repeats, **where)
