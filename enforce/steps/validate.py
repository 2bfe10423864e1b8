"""`tdd validate`: checks what a role hands back against the tree that it was handed."""

from enforce.execution.service import TestRunService
from enforce.rules.phases import FROZEN, next_step
from enforce.rules.result import CommandResult
from enforce.rules.roles import role_named
from enforce.slices.actor import Actor
from enforce.slices.slice import current_slice
from enforce.slices.worktree import Worktree
from enforce.testing.prove_green import prove_green
from enforce.testing.returns import check_return


def validate(worktree: Worktree, actor: Actor, suites: TestRunService, typed: str) -> CommandResult:
    role = role_named(worktree.policy, typed)
    current = current_slice(worktree, f"validate {role}", "open", *FROZEN)
    changes, notes = check_return(current, role), []
    if worktree.policy["roles"][role]["returns"] == "green":
        result = prove_green(current, actor, suites)  # Not saved, because a check changes nothing.
        notes = [result.message, *result.notes]
    fields = {"id": current.lock["id"], "role": role, "changed": [change.path for change in changes]}
    return CommandResult(f"VALID: the {role}'s return keeps the rules", notes, fields, next_step(current.lock))
