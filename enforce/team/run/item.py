"""Takes one item to done. The lock says what comes next, so a run can begin again at any point."""

from functools import partial

from enforce.rules.lock import Lock, lock_path, named_files
from enforce.rules.phases import WORKING
from enforce.rules.policy import Policy
from enforce.rules.refusal import CommandError, Refused, refuse_any
from enforce.rules.result import CommandResult
from enforce.rules.tally import standing
from enforce.rules.wording import listed
from enforce.slices.review_gate import demand_on, unmet_review, unreviewed_notes
from enforce.slices.slice import Slice
from enforce.steps.amend import amend
from enforce.steps.close import close
from enforce.steps.green import green
from enforce.steps.open import Opening
from enforce.steps.red import red
from enforce.store.board import Draft, Item, needs_test, read_items
from enforce.store.records import readable_record
from enforce.team.board.state import item_named, progress
from enforce.team.board.work import open_item
from enforce.team.run.agents import IMPLEMENTER, TEST_AUTHOR
from enforce.team.run.attempts import NeedsAPerson, concern_line, insist, require_attempts, setback
from enforce.team.run.briefs import spec_path
from enforce.team.run.checks import (
    new_since,
    require_checks,
    try_planners_check,
)
from enforce.team.run.context import RunContext
from enforce.team.run.fitting import get_probe_notices, send_back_if_fitted
from enforce.team.run.parking import forget_parked, park, take_back_parked
from enforce.team.run.reviewing import failed_findings, hold_round, objections
from enforce.team.run.widening import widen
from enforce.team.run.without_slice import do_without_slice


def needs_slice(policy: Policy, item: Draft) -> bool:
    is_demanded = "review" in item or "rubric" in item or policy["review"]["required"] or policy["require_slice"]
    # Only a slice can be reviewed, and what an item will touch is not known beforehand.
    may_need_review = any(rule.get("required") for rule in policy["review"]["promote"])
    return not item.get("invariant") and (needs_test(item) or is_demanded or may_need_review)


def work_on(context: RunContext, name: str) -> None:
    """Ends with the item done or parked. Only a slice that cannot be moved aside stays open."""
    context.take_up(name)
    try:
        if context.notes["parking"]:
            raise NeedsAPerson
        try:
            _begin(context, name)
            while not _advance(context, item_named(read_items(context.worktree.local), name)):
                pass
        except CommandError as error:
            # A step that follows no agent's turn has nobody to go back to.
            setback(context, error)
            raise NeedsAPerson from error
    except NeedsAPerson:
        return park(context, item_named(read_items(context.worktree.local), name))
    forget_parked(context.worktree.git, item_named(read_items(context.worktree.local), name))
    return context.take_up("")


def _begin(context: RunContext, name: str) -> None:
    if not context.worktree.lock():
        take_back_parked(context, name)
    board = progress(context.worktree)
    item = board.items[name]
    if not (item["attempts"] or item.get("questions") or board.slices(item) or context.notes["paths"]):
        # The items before it may have done what its check asks for.
        try_planners_check(context, name)


def _advance(context: RunContext, item: Item) -> bool:
    """Gives whether the item is done."""
    worktree = context.worktree
    lock = worktree.lock()
    if lock is None:
        receipt = worktree.uncommitted_receipt()
        if receipt and receipt.get("item") == item["id"]:
            _commit(context, "close", receipt)
            return receipt["outcome"]["result"] == "green"
        if not needs_slice(worktree.policy, item):
            return do_without_slice(context, item)
        _open(context, item)
    elif lock["phase"] == "disputed":
        raise NeedsAPerson
    elif lock["phase"] in WORKING and not _is_committed(context, lock):
        _commit(context, lock["phase"], lock)
    elif lock["phase"] in ("open", "amending"):
        _write_tests(context, item, lock)
    elif "test-author" in standing(lock).routes and lock["tests"]:
        _reopen_tests(context, lock)
    elif lock["phase"] != "green" or standing(lock).result == "failed" or not Slice(worktree, lock).is_proved():
        _write_code(context, item, lock)
    elif unmet_review(Slice(worktree, lock)):
        hold_round(context, item, lock)
    else:
        notices = [*unreviewed_notes(Slice(worktree, lock)), *get_probe_notices(context)]
        if standing(lock).result != "passed":
            notices += [concern_line(concern["by"], concern["text"]) for concern in lock.get("concerns", [])]
        context.step("close", lambda call: close(*call.parts), commit=True)
        context.give_notice(notices)
        return True
    return False


def _is_committed(context: RunContext, lock: Lock) -> bool:
    path = lock_path(lock["id"])
    committed = readable_record(path, context.worktree.committed(path))
    return committed is not None and _proofs(committed) == _proofs(lock)


def _proofs(lock: Lock) -> tuple[object, object]:
    return lock.get("red"), lock["green"]["tree"] if "green" in lock else None


def _commit(context: RunContext, name: str, lock: Lock) -> None:
    """For a step that a person took, or that a killed run had not yet committed."""
    context.step(
        name, lambda call: CommandResult("", fields={"id": call.worktree.slices.own(lock)["lock"]["id"]}), commit=True
    )


def _open(context: RunContext, item: Item) -> None:
    require_attempts(context)
    if "rubric" in item:
        widen(context, item)
    opening = Opening(specs=[spec_path(item)] if "rubric" in item else [])
    # An item with a check gets no new test, so the tests that there are must hold it.
    held = opening._replace(refactor=not needs_test(item), allow_failing=not needs_test(item))
    try:
        context.step("open", lambda call: open_item(*call.parts, item["id"], held))
    except Refused as refused:
        if [refusal.code for refusal in refused.refusals] != ["no-tests"]:
            raise
        context.step("open", lambda call: open_item(*call.parts, item["id"], opening))


def _write_tests(context: RunContext, item: Item, lock: Lock) -> None:
    order = context.briefs.for_test_author(item, lock["pause"]["files"] if "pause" in lock else [])
    if lock["phase"] == "open":
        return insist(context, order, partial(_prove_red, context))
    finish = partial(context.step, "amend", lambda call: amend(*call.parts), TEST_AUTHOR, commit=True)
    return insist(context, order, finish, lock["pause"].get("reason", ""))


def _prove_red(context: RunContext) -> None:
    try:
        context.step("red", lambda call: red(*call.parts), TEST_AUTHOR, commit=True)
    except Refused as refused:
        others = [refusal for refusal in refused.refusals if refusal.code == "other-failure"]
        refuse_any([refusal for refusal in refused.refusals if refusal not in others])
        broken = new_since(context.worktree, context.suites, context.base, others)
        refuse_any([refusal._replace(hint="It passed before you began.") for refusal in broken])
        context.tell(f"known failures, from before this item: {listed(str(refusal.test) for refusal in others)}")
        context.step("red", lambda call: red(*call.parts, allow_failing=True), TEST_AUTHOR, commit=True)


def _reopen_tests(context: RunContext, lock: Lock) -> None:
    """After GREEN this is an override, so it needs the rights of whoever started the run."""
    require_attempts(context)
    context.step("amend", lambda call: amend(*call.parts, named_files(lock), ("force", failed_findings(lock))), None)


def _write_code(context: RunContext, item: Item, lock: Lock) -> None:
    worktree = context.worktree
    upheld = [d for d in lock.get("disputes", [])[-1:] if d.get("settled") == "upheld"]
    gaps = [f"A person upheld {dispute['test']}: {dispute['answer']}" for dispute in upheld]
    has_failed = standing(lock).result == "failed"
    if lock.get("reviews"):
        gaps.append(objections(context))
    if lock["phase"] == "green" and not has_failed and IMPLEMENTER.name not in context.notes["gaps"]:
        context.note(returned=IMPLEMENTER.name)  # The tree has changed since GREEN, and may well be green still.

    def accept() -> None:
        send_back_if_fitted(context)
        require_checks(context, worktree, context.suites, [item])
        context.step("green", lambda call: green(*call.parts), IMPLEMENTER, commit=True)

    insist(context, context.briefs.for_implementer(item, named_files(lock)), accept, "\n".join(gaps))
    lock = worktree.lock() or lock
    if not Slice(worktree, lock).is_proved():
        context.step("green", lambda call: green(*call.parts), IMPLEMENTER)  # A hook reformatted the commit.
    if demand_on(Slice(worktree, lock := worktree.lock() or lock)).is_required:
        hold_round(context, item, lock)
