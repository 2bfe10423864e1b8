"""At GREEN, judges the older tests that the slice changed before its RED, as `verify` will."""

from enforce.execution.service import TestRunService
from enforce.git.objects import FILE_MODE, Entry, blob_of
from enforce.rules.edits import Edit, is_refused, message_of
from enforce.rules.lock import HISTORY, Lock, id_in
from enforce.rules.reasons import reason_for
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import Report
from enforce.rules.wording import quoted
from enforce.slices.inline_tests import with_tests
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView, outside_records
from enforce.store.records import readable_record
from enforce.testing.changed_tests import ChangedTests
from enforce.testing.older_tests import judge_older_tests


def require_sound_edits(current: Slice, suites: TestRunService, report: Report) -> list[str]:
    """Refuses a loosened test, and gives a note for each edit that a reviewer will be asked to read."""
    view = current.view()
    if not view.lock["hashes"]:
        return []
    receipts = _receipts_since_base(current, view)
    changed = ChangedTests(view.objects, view.kinds, _tree_before(view, receipts), view.tree)
    amendments = [made for r in [view.lock, *receipts] for made in r["amendments"] if r is view.lock or "amends" in r]
    found = judge_older_tests(suites, changed, report)
    edits = [edit._replace(reason=reason_for(amendments, edit)) for edit in found]
    refuse_any([_refusal(e) for e in edits if is_refused(e.kind, e.reason, view.policy["fail_on"])])
    return [message_of(edit) for edit in edits if edit.kind != "test-rewritten"]


def tree_before(current: Slice) -> str:
    """With neither the slice's code nor its tests."""
    view = current.view()
    return _tree_before(view, _receipts_since_base(current, view))


def _receipts_since_base(current: Slice, view: SliceView) -> list[Lock]:
    """This worktree's slices that ended before this one but are not in its base, and amendments outside slices."""
    objects, owned = view.objects, current.worktree.slices.owned
    folders = (objects.resolve(f"{tree}:{HISTORY}") or objects.empty_tree for tree in (view.base.tree, view.tree))
    added = [(HISTORY + c.path, c.new.id) for c in objects.diff(*folders) if c.new and not c.old]
    records = filter(None, (readable_record(path, objects.read(blob)) for path, blob in added if id_in(HISTORY, path)))
    own = (r for r in records if "amends" in r or (r["id"] in owned and r["outcome"]["result"] != "abandoned"))
    return sorted(own, key=lambda record: record["opened"])


def _tree_before(view: SliceView, receipts: list[Lock]) -> str:
    """Where the older tests last had to pass: the base, or the GREEN of a slice that the base does not have yet."""
    earlier = [receipt for receipt in receipts if "amends" not in receipt]
    if not earlier:
        return view.base.tree
    changes = outside_records(view.objects.diff(view.base.tree, view.tree))
    tests = {change.path: change.old for change in changes if view.comparer.changes_tests(change)}
    locked = {path: (receipt, blob) for receipt in earlier for path, blob in receipt["hashes"].items() if path in tests}
    for path, (receipt, blob) in locked.items():
        # The base has a later version if a rebase or a merge has changed the file since.
        is_latest = receipt.get("before", {}).get(path) == blob_of(tests[path])
        if is_latest and (blob is None or view.objects.resolve(blob)):
            tests[path] = Entry(receipt.get("modes", {}).get(path, FILE_MODE), blob) if blob else None
    return with_tests(view.objects, view.kinds, view.older_tree(), tests)


def _refusal(edit: Edit) -> Refusal:
    on_record = f'run `tdd amend {quoted(edit.files[0])} --reason "..."` and then `tdd green`'
    hint = f"Mend the code, so that the old version passes. If the change is meant, {on_record}."
    if edit.kind != "test-loosened":
        hint = f"The config's `fail_on` asks for a reason: {on_record}."
    return Refusal(edit.kind, message_of(edit), hint, edit.files[0], edit.tests[0], edit.diff + edit.output)
