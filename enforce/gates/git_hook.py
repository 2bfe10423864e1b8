"""`tdd hook pre-commit` and its kin: what git, or a hook manager, runs."""

import os
import sys

from enforce.git.locate import find_root
from enforce.rules.refusal import CommandError, Refusal
from enforce.rules.wording import refusal_text
from enforce.store import journal
from enforce.store.local import Local
lazy from enforce.gates.commit import StagedWorktree, judge_commit
lazy from enforce.gates.push import judge_push, read_push
lazy from enforce.slices.worktree import Worktree
lazy from enforce.store.crash_log import expected_errors

COMMIT_HOOKS = ("pre-commit", "commit-msg", "pre-merge-commit")
GIT_HOOKS = {**dict.fromkeys(COMMIT_HOOKS, "commit"), "pre-push": "push"}  # With what each one stops.


def run_git_hook(name: str, arguments: list[str]) -> int:
    root = find_root(os.getcwd())
    if root is None or not (local := Local(root)).in_use:
        return 0
    try:
        with expected_errors(local):
            if name in COMMIT_HOOKS:
                worktree: Worktree = StagedWorktree(root, os.environ)
                refusals = judge_commit(worktree)
            else:
                worktree = Worktree(root, os.environ)
                refusals = judge_push(worktree, read_push(arguments, os.environ, sys.stdin))
            if refusals and worktree.policy["mode"] == "warn":
                _warn(local, name, refusals)
                return 0
            if refusals:
                raise CommandError(*refusals)
    except CommandError as error:
        journal.record(local, name, error.refusals)
        print(refusal_text(f"the {GIT_HOOKS[name]} is stopped.", error.heading, error.refusals), file=sys.stderr)
        return error.exit_code
    return 0


def _warn(local: Local, name: str, refusals: list[Refusal]) -> None:
    # commit-msg sees the same commit as the hook before it, and once is enough.
    said = [refusal.message for refusal in refusals]
    if name == "commit-msg" and local.read("warned.json") == {"said": said}:
        return
    local.write("warned.json", {"said": said if name != "commit-msg" else []})
    journal.record(local, name, refusals, warned=True)
    print(refusal_text(f"in warn mode, so the {GIT_HOOKS[name]} goes ahead.", "WARNING", refusals), file=sys.stderr)
