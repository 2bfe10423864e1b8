"""Learns which files the tests write, so that those never count as somebody's change."""

from enforce.git.objects import blob_of
from enforce.git.snapshot import untracked_since
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Hashes, Lock
from enforce.rules.policy import Policy
from enforce.rules.syntax.languages import is_code
from enforce.slices.view import SliceView
from enforce.store.local import TEST_OUTPUT, Local

_MOST_KNOWN = 100


def known_test_output(local: Local) -> Hashes:
    return local.read(TEST_OUTPUT) or {}


def could_be_test_output(kinds: Kinds, path: str) -> bool:
    is_support = kinds.default_pattern("test_support", path) or "__snapshots__/" in path
    # A person may well save code while the tests run, and it can decide a pass.
    return kinds.of(path) in ("test", "source") and not is_code(path) and not is_support


def note_test_output(local: Local, before: SliceView, tree: str, started_ns: int) -> None:
    """`tree` is the one after the run. A file counts as output until something other than a run changes it."""
    kinds = Kinds(before.policy)
    new = {c.path: blob_of(c.new) for c in before.objects.diff(before.base.tree, tree) if c.new and not c.old}
    candidates = [path for path in new if could_be_test_output(kinds, path) and path not in before.lock["hashes"]]
    known = known_test_output(local)
    found = {path: blob for path, blob in known.items() if new.get(path, blob) == blob}
    found |= {path: new[path] for path in untracked_since(before.objects, candidates, started_ns)}
    if found != known:
        local.write(TEST_OUTPUT, dict(list(found.items())[-_MOST_KNOWN:]))


def present_test_output(view: SliceView) -> list[str]:
    return [path for path in view.lock.get("leftovers", []) if path in view.changes]


def credible(policy: Policy, record: Lock) -> Lock:
    """The record without the claims that `tdd` would never have written, and that would unfreeze a file."""
    believed = record.copy()
    if not record.get("refactor"):
        believed.pop("only", None)
    if "leftovers" in record:
        believed["leftovers"] = [path for path in record["leftovers"] if could_be_test_output(Kinds(policy), path)]
    return believed
