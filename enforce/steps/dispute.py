"""`tdd dispute` and its answer, `tdd resolve`: the way out for an implementer who thinks that a test is wrong."""

from enforce.rules.phases import WORKING, next_step
from enforce.rules.refusal import require_reason
from enforce.rules.result import CommandResult
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.disputes import record_dispute
from enforce.slices.slice import current_slice
from enforce.slices.worktree import Worktree


def dispute(worktree: Worktree, actor: Actor, typed: str, reason: str) -> CommandResult:
    actor.permit("dispute")
    reason = require_reason(reason)
    current = current_slice(worktree, "dispute", *WORKING)
    test = record_dispute(current, actor, typed, reason)
    following = f"Stop here, and report the dispute. {next_step(current.lock)}"
    return CommandResult(f"DISPUTED: {test}", [reason], {"id": current.lock["id"], "test": test}, following)


def resolve(worktree: Worktree, actor: Actor, reason: str) -> CommandResult:
    actor.permit("resolve")
    reason = require_reason(reason)
    current = current_slice(worktree, "resolve", "disputed")
    lock, upheld = current.lock, current.lock["disputes"][-1]
    phase_changes.go_back(lock)
    upheld.update({"settled": "upheld", "answer": reason, "settled_by": actor.name})
    current.save()
    message = f"{lock['phase'].upper()}: {upheld['test']} is upheld"
    return CommandResult(message, [reason], {"id": lock["id"]}, next_step(lock))
