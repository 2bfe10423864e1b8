"""How to mend a branch. A refusal's usual hint is for work in progress; here the commit is already made."""

from enforce.rules.frozen import FROZEN_CODES
from enforce.rules.refusal import Refusal
from enforce.rules.wording import quoted, short

_GO_ON = "`git commit --amend --no-edit --allow-empty` and `git rebase --continue`"


def _edit(commit: str) -> str:
    return f"`git rebase -i --rebase-merges {short(commit)}^`, mark {short(commit)} `edit`"


def redo(start: str | None) -> str:
    """For a slice whose proof cannot be patched. `start` is the commit before its first."""
    if start is None:
        return "Make the work again on a new branch, with `tdd red` and `tdd green`."
    return (
        f"To prove it afresh, run `git switch -c redo {short(start)}`, bring the tests over "
        "(`git checkout BRANCH -- FILE`) for `tdd red`, and then the code for `tdd green`."
    )


def in_history(refusal: Refusal, commit: str, start: str | None, can_undo: bool) -> Refusal:
    """A refusal of the commit check, with the way to mend the commit that earned it.

    `can_undo` says whether the commit before has a version of the file that would do.
    """
    restore = f"`git restore --source={short(commit)}^ --staged --worktree -- {quoted(refusal.path or '')}`"
    undo = f"Run {_edit(commit)}, then run {restore}, {_GO_ON}."
    if refusal.code in ("lock-tampered", "receipt-mismatch"):
        hint = f"Only `tdd` writes a record, and only for the files that it saw. {redo(start)}"
    elif refusal.code.startswith("review-"):
        hint = (
            f"Run {_edit(commit)}, then `git reset HEAD^`, `tdd resume`, `tdd green` and `tdd review request`. "
            "Once the review has passed, run `tdd close --commit` and `git rebase --continue`."
        )
    elif refusal.code == "board-tampered":
        hint = f"Only `tdd board` writes there. {undo}"
    elif not can_undo:
        hint = f"`git log {short(commit)} -- {quoted(refusal.path or '')}` shows where it changed. {redo(start)}"
    elif refusal.code in FROZEN_CODES.values():
        hint = f"{undo} If the change is meant, make it there with `tdd amend`, or after the slice has closed."
    elif refusal.code == "lock-missing":
        hint = (
            f"{undo} Then run `tdd resume`, and end the slice with `tdd close --commit` "
            'or `tdd abandon --force --reason "..."`.'
        )
    elif refusal.code == "lock-not-staged":
        hint = f"Run {_edit(commit)}, remove that slice's lock from .tdd/locks/ with `git rm`, then run {_GO_ON}."
    else:
        hint = (
            f"{undo} Then make the change, which `git show {short(commit)}` still has, "
            "between `tdd red` (or `tdd open --refactor`) and `tdd green`."
        )
    return refusal._replace(hint=hint)


def give_up(commit: str, path: str, slice_id: str) -> str:
    """For a lock that went in one commit with its tests, as in a revert."""
    return (
        f"Put its end on record: run `git checkout {short(commit)}^ -- {quoted(path)}`, "
        f'`tdd abandon {quoted(slice_id)} --force --reason "..."` and `git add -A .tdd`, and commit.'
    )


def mend_code(commit: str) -> str:
    return (
        f"Run {_edit(commit)}, mend the code, then run `git add -A` and `git rebase --continue`. "
        'If that commit needs other dependencies or a build, give a "setup" command in .tdd/config.json.'
    )
