"""A new slice, and the source that was already changed when it opened."""

import os
import re
from datetime import datetime

from enforce.git.objects import Change, blob_of
from enforce.rules.lock import HISTORY, VERSION, Lock, id_in, with_short_ids
from enforce.rules.refusal import Refusal
from enforce.rules.text import json_object
from enforce.rules.wording import listed, quoted
from enforce.slices.freeze import record_origins, set_or_drop
from enforce.slices.inline_tests import with_code
from enforce.slices.old_snapshots import forget_old_snapshots
from enforce.slices.slice import Slice, last_ended
from enforce.slices.worktree import Worktree
from enforce.store import journal


def new_slice(worktree: Worktree, title: str = "") -> Slice:
    """One that is never saved serves to look at the tree outside any slice."""
    now = journal.now()
    slug = "-".join(re.findall("[a-z0-9]+", title.lower()))[:40].strip("-") or "slice"
    forget_old_snapshots(worktree, datetime.fromisoformat(now))
    lock: Lock = {
        "version": VERSION,
        "id": f"{now[:10]}-{slug}-{os.urandom(3).hex()}",
        "title": title,
        "phase": "open",
        "base": worktree.head,
        "opened": now,
        "updated": now,
        "revision": 0,
        "tests": [],
        "hashes": {},
        "amendments": [],
    }
    return Slice(worktree, lock)


def record_uncommitted(current: Slice, tree: str | None = None) -> None:
    """Source that is already changed, in that tree or else on disk, is not this slice's doing."""
    current.lock.pop("uncommitted", None)
    found = current.view(tree).source_changes
    set_or_drop(current.lock, uncommitted=with_short_ids({change.path: blob_of(change.new) for change in found}))
    record_origins(current.lock, found)


def set_code_apart(current: Slice, earlier: Slice | None) -> list[Change]:
    """For `--code-first`: makes all uncommitted source the slice's own, but for that of the slice before."""
    worktree, receipt = current.worktree, current.worktree.uncommitted_receipt()
    last = earlier or (Slice(worktree, receipt) if receipt else None)
    proved = last and last.snapshot("green" if earlier else "end")
    view = last.view() if last and proved else current.view()
    changes = view.changed_since(proved) if proved else view.changes.values()
    code = [change for change in changes if change.old != change.new and view.comparer.changes_code(change)]
    record_uncommitted(current, with_code(view.objects, view.kinds, worktree.tree, {c.path: c.old for c in code}))
    set_or_drop(current.lock, code_first=bool(current.view().source_changes))
    return current.view().source_changes


def uncovered_source(current: Slice) -> list[Change]:
    """The uncommitted source that no slice which ended here accounts for."""
    view = current.view()
    changes = [view.changes[path] for path in view.lock.get("uncommitted", {}) if view.kinds.of(path) == "source"]
    last = last_ended(current.worktree) if changes else None
    if last and (end := last.snapshot("end")):
        since = {change.path for change in view.changed_since(end) if view.comparer.changes_code(change)}
        return [change for change in changes if change.path in since]
    # With no snapshot to compare, a receipt that is not yet committed gets the benefit of the doubt.
    records = view.objects.diff(view.base.tree, view.tree) if changes else []
    receipts = (json_object(view.objects.read(c.new.id)) for c in records if id_in(HISTORY, c.path) and c.new)
    return [] if any("amends" not in (receipt or {}) for receipt in receipts) else changes


def uncovered_refusals(current: Slice) -> list[Refusal]:
    if not current.worktree.policy["require_slice"]:
        return []
    paths = [change.path for change in uncovered_source(current)]
    hint = f"Set it aside with `git stash -u -- {quoted(*paths[:20])}`, prove RED, then run `git stash pop`. "
    hint += "If it is the code for the new test, you can instead run `tdd red --code-first`."
    if current.worktree.head is None:
        hint = "Make the repository's first commit, then run this again."
    return [Refusal("slice-required", f"{p} is source that changed outside any slice", hint, path=p) for p in paths]


def uncommitted_notes(lock: Lock) -> list[str]:
    found = lock.get("uncommitted")
    return [f"not part of this slice, since it changed before the slice opened: {listed(found)}"] if found else []
