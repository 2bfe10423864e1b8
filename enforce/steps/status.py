"""`tdd status`: where the slice stands, and what may be written."""

from enforce.rules.kinds import Kind
from enforce.rules.lock import Lock
from enforce.rules.phases import next_step
from enforce.rules.result import CommandResult
from enforce.rules.review import PROVE_AND_REQUEST
from enforce.rules.tally import standing
from enforce.rules.wording import counted, listed
from enforce.slices.actor import Actor
from enforce.slices.missing_commit import MissingCommit, after_unlocking, missing_commit
from enforce.slices.outer import outer_refusals
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.slices.write_access import WriteAccess
lazy from enforce.slices.review_gate import demand_on, unmet_review


def status(worktree: Worktree, actor: Actor) -> CommandResult:
    lock, caller = worktree.lock(), actor.caller
    writable = _writable(worktree, actor, lock)
    parked = worktree.slices.parked()
    own = [record["id"] for record in filter(None, [lock, *parked])]
    inert = [slice_id for slice_id in worktree.slices.lock_ids() if slice_id not in own]
    view = Slice(worktree, lock).view() if lock else None
    violations = view.refusals(view.violations) if view else []
    violations += outer_refusals(worktree.objects, worktree.outer, worktree.tree) if worktree.outer else []
    missing = missing_commit(worktree)
    # A step that is still running has yet to make its commit.
    missing = None if missing and worktree.local.is_busy else missing
    notes = _slice_notes(lock) if lock else []
    notes += [f"outer test, locked until it passes: {test['id']}" for one in worktree.outer for test in one["tests"]]
    notes.append(f"writable{f' for the {caller.name}' if caller.roles else ''}: {', '.join(writable) or 'nothing'}")
    notes += [f"problem: {violation.message}" for violation in violations[:20]]
    if missing:
        cause = f"`tdd {missing.step} --commit` was cut short"
        notes.append(f'problem: {cause}, so its commit of "{missing.record["title"]}" is missing')
    notes += [
        f"a slice from another worktree, which you can take over with `tdd resume {slice_id}`" for slice_id in inert
    ]
    notes += [f"parked on another branch or in a stash: {other['title']} ({other['id']})" for other in parked]
    notes += ["mode: warn, so hooks only report"] if worktree.policy["mode"] == "warn" else []
    fields = {
        "id": lock["id"] if lock else None,
        "title": lock["title"] if lock else None,
        "tests": lock["tests"] if lock else [],
        "role": caller.name,
        "writable": writable,
        "violations": [violation.as_json() for violation in violations],
        "inert": inert,
        "parked": [other["id"] for other in parked],
        "outer": [one["id"] for one in worktree.outer],
        "missing_commit": missing.step if missing else None,
    }
    message = f"phase {lock['phase']}: {lock['title']}" if lock else "phase none: no slice is open"
    if violations:
        return CommandResult(message, notes, fields, violations[0].hint)
    return CommandResult(message, notes, fields, _to_commit(worktree, missing) if missing else _next(worktree, lock))


def _writable(worktree: Worktree, actor: Actor, lock: Lock | None) -> list[str]:
    policy, pair = worktree.policy, worktree.pair
    access = WriteAccess(worktree.local, policy, lock, actor.caller, actor.conversations)
    # A person may write the wiring before RED, but it is no part of a slice's work.
    kinds: list[Kind] = ["test", "spec", "source", "free"] if lock else ["test", "spec", "wiring", "free", "source"]
    patterns = [pattern[0] for role in actor.caller.roles[:1] for pattern in policy["roles"][role]["patterns"]]
    if pair and (lane := pair.lanes.get(actor.name)):
        patterns.append(lane.shown)
    amended = lock["pause"]["files"] if lock and lock["phase"] == "amending" else []
    by_pattern = [f"{listed(patterns)} (as the phase allows)"] if patterns else []
    return [*amended, *filter(access.allows_kind, kinds), *by_pattern]


def _to_commit(worktree: Worktree, missing: MissingCommit) -> str:
    hint = f"Run `tdd {missing.step} --commit` again, which makes that commit."
    if missing.step == "red" and Slice(worktree, missing.record).view().source_changes:
        # A RED commit must not hold the code, so the slice goes on without one.
        hint = "Finish the code, then run `tdd green --commit`, which commits the tests with it."
    return after_unlocking(worktree, hint)


def _next(worktree: Worktree, lock: Lock | None) -> str:
    if lock is None or lock["phase"] != "green":
        return next_step(lock)
    if not demand_on(current := Slice(worktree, lock)).is_required:
        return next_step(lock)
    if not current.is_proved():
        return PROVE_AND_REQUEST
    return next((refusal.hint for refusal in unmet_review(current)), next_step(lock))


def _slice_notes(lock: Lock) -> list[str]:
    tests = [f"test: {test['id']}" + (f" ({test['cases']} cases)" if "cases" in test else "") for test in lock["tests"]]
    notes = [f"slice: {lock['id']}", *tests[:10], *([f"and {len(tests) - 10} more"] if tests[10:] else [])]
    notes += [f"spec: {listed(lock['spec'])}"] if "spec" in lock else []
    notes += [f"scope: {listed(pattern[0] for pattern in lock['scope'])}"] if "scope" in lock else []
    notes += [f"recorded: {counted(len(lock['amendments']), 'amendment')}"] if lock["amendments"] else []
    notes += [f"review at the last GREEN: {standing(lock).result}"] if lock.get("reviews") else []
    open_disputes = [dispute for dispute in lock.get("disputes", []) if "settled" not in dispute]
    return notes + [f"disputed by {d['by']}: {d['test']}: {d['reason']}" for d in open_disputes]
