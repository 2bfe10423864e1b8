"""The commit gate: judges the tree that git is about to commit. It runs no tests and changes nothing."""

from functools import cached_property, partial

from enforce.git.history import is_rebasing
from enforce.git.objects import FILE_MODE, Entry
from enforce.git.snapshot import staged_tree
from enforce.rules.frozen import FROZEN_CODES
from enforce.rules.lock import Lock, lock_path, named_files, receipt_path, record_path
from enforce.rules.refusal import Refusal
from enforce.rules.wording import quoted
from enforce.slices.actor import Actor
from enforce.slices.commit_check import CommitCheck
from enforce.slices.outer import outer_locks_in, outer_refusals
from enforce.slices.slice import Slice
from enforce.slices.view import outside_records
from enforce.slices.worktree import Worktree
lazy from enforce.git.checkout import is_ignored
lazy from enforce.slices.review_gate import late_refusals
lazy from enforce.store.records import record_text
lazy from enforce.store.stashed import untracked_files


class StagedWorktree(Worktree):
    """The worktree as the next commit would record it. Its tree is empty while a conflict is unresolved."""

    @cached_property
    def tree(self) -> str:
        return staged_tree(self.objects) or ""


def judge_commit(worktree: Worktree) -> list[Refusal]:
    if not (tree := worktree.tree):
        return []  # git itself refuses to commit a conflict.
    own = worktree.current.lock or worktree.uncommitted_receipt()
    check = _check(worktree, tree, own)
    refusals = _slice_refusals(worktree, check, own) or _review_refusals(worktree, check, own)
    if any(owned.get("unwritten") for owned in worktree.slices.owned.values()):
        hint = "A step was killed as it wrote its record. Run `tdd restore`, then `git add -A .tdd`, and commit again."
        refusals = [refusal._replace(hint=hint) for refusal in refusals]
    refusals = refusals and (_parked_refusals(worktree, check) or refusals)
    refusals = [*_pair_refusals(worktree, check), *refusals, *_outer_refusals(worktree, check)]
    return [refusal._replace(hint=Actor(worktree).fitted(refusal.hint)) for refusal in refusals]


def _parked_refusals(worktree: Worktree, check: CommitCheck) -> list[Refusal]:
    """`git add -A` also stages what a plain `git stash` left of a slice."""
    if not (staged := [record for record in worktree.in_stash if record_path(record) in check.changes]):
        return []
    paths = sorted({path for record in staged for path in untracked_files(record) if path in check.changes})
    message = f'this commit has files of "{staged[-1]["title"]}", the rest of which is in a stash'
    return [Refusal("slice-parked", message, f"Run `git reset -q -- {quoted(*paths)}`, and commit again.", paths[0])]


def _outer_refusals(worktree: Worktree, check: CommitCheck) -> list[Refusal]:
    locks = outer_locks_in(worktree.objects, worktree.tree)
    newest = {outer["id"]: outer for outer in worktree.outer}
    refusals = []
    for outer in locks:
        for refusal in outer_refusals(worktree.objects, [outer], worktree.tree):
            if refusal.path in check.changes or record_path(outer) in check.changes:
                is_unstaged = newest.get(outer["id"]) != outer or refusal.path not in check.changes
                hint = f"Run `git add -A .tdd {quoted(refusal.path or '')}`, and commit again."
                refusals.append(refusal._replace(hint=hint) if is_unstaged else refusal)
    return refusals


def _review_refusals(worktree: Worktree, check: CommitCheck, own: Lock | None) -> list[Refusal]:
    if own is None or own not in check.receipts or len(worktree.parents) > 1:
        return []
    if "reviews" not in own and not any(rule.get("required") for rule in worktree.policy["review"]["promote"]):
        return []
    return late_refusals(check, own)


def _pair_refusals(worktree: Worktree, check: CommitCheck) -> list[Refusal]:
    if (rights := Actor(worktree).rights()) is None:
        return []
    kinds, is_merge = check.comparer().kinds, len(worktree.parents) > 1
    # Whoever merges has to settle the conflicts, in whichever files they are.
    return rights.commit_refusals({path: kinds.of(path) for path in check.manual_changes.edits}, is_merge)


def _slice_refusals(worktree: Worktree, check: CommitCheck, own: Lock | None) -> list[Refusal]:
    refusals = check.refusals(Actor(worktree).caller)
    # A rebase passes through older versions of the lock, and each commit answers to its own.
    if (own is None or own in [*check.locks, *check.receipts]) and not worktree.current.damage:
        return _with_staging_hints(worktree, check, refusals)
    if is_rebasing(worktree.objects):
        return refusals
    if worktree.current.damage or own is None:
        return [*filter(None, [worktree.current.damage])]
    return _judge_without_newest(worktree, own, check, refusals)


def _check(worktree: Worktree, tree: str, own: Lock | None) -> CommitCheck:
    bound, base = [own["id"]] if own else [], partial(worktree.base_of, tree=tree)
    return CommitCheck(worktree.objects, worktree.policy, tree, worktree.parents, bound, base)


def _judge_without_newest(worktree: Worktree, own: Lock, check: CommitCheck, refusals: list[Refusal]) -> list[Refusal]:
    """The commit lacks the newest version of the slice's record. That matters only if it has the slice's files."""
    newest = Entry(FILE_MODE, worktree.objects.write(record_text(own)))
    records = {lock_path(own["id"]): None, receipt_path(own["id"]): None, record_path(own): newest}
    with_record = _check(worktree, worktree.objects.overlay(worktree.tree, records), own)
    if real := [refusal for refusal in with_record.refusals(Actor(worktree).caller) if refusal.path in check.changes]:
        return real
    is_carried = any(record["id"] == own["id"] for record in check.locks)
    if not refusals and (is_carried or not _has_slice_files(with_record, own, bool(check.receipts))):
        return []
    path = record_path(own)
    command = f"git add -f {quoted(path)}" if is_ignored(worktree.git, path) else "git add -A .tdd"
    if (end := Slice(worktree, own).snapshot("end")) and not is_ignored(worktree.git, path):
        # The receipt must not go in ahead of new files that its GREEN had.
        left_out = outside_records(c for c in worktree.objects.diff(worktree.tree, end["tree"]) if c.old is None)
        kinds, lying_about = with_record.view(own).kinds, own.get("uncommitted", {})
        new = [c.path for c in left_out if kinds.of(c.path) == "source" and c.path not in lying_about]
        command = f"{command} {quoted(*new)}".strip()
    message = f'this commit has files of "{own["title"]}", but not the current {path}'
    return [Refusal("lock-not-staged", message, f"Run `{command}`, and commit again.", path=path)]


def _has_slice_files(check: CommitCheck, own: Lock, with_earlier_slice: bool) -> bool:
    view = check.view(own)
    theirs = set(named_files(own)) | {change.path for change in view.source_changes}
    if not with_earlier_slice:
        theirs |= {path for path in view.changes if view.kinds.of(path) in ("test", "spec")}
    return not theirs.isdisjoint(check.changes)


def _with_staging_hints(worktree: Worktree, check: CommitCheck, refusals: list[Refusal]) -> list[Refusal]:
    """A locked file that is right on disk and merely left out of the commit needs `git add`, not a restore."""
    left_out = [r for r in refusals if r.code in FROZEN_CODES.values() and r.path not in check.changes]
    if not left_out:
        return refusals
    with Worktree(worktree.root, worktree.environ) as on_disk:
        wrong = {change.path for record in check.governing for change in Slice(on_disk, record).view().violations}
    unstaged = [refusal.path for refusal in left_out if refusal.path and refusal.path not in wrong]
    hint = f"Run `git add {quoted(*unstaged)}`, and commit again."
    lacking = {p: Refusal("test-not-staged", f"the commit lacks the locked version of {p}", hint, p) for p in unstaged}
    return [lacking.get(refusal.path or "", refusal) for refusal in refusals]
