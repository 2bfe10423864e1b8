"""Works on an item: opens its slice, runs its check, and records an attempt."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from enforce.execution.service import TestRunService
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.steps.open import Opening, open_slice
from enforce.store.board import Attempt, Item, check_digest, read_items, write_items, writing
from enforce.store.local import Local
from enforce.system.process import NOT_STARTED
from enforce.team.board.commands import build_approval_command, get_sandboxed_commands, run_item_command
from enforce.team.board.item_form import GATE
from enforce.team.board.progress import needs_more_than_check, wants_review
from enforce.team.board.state import item_named, progress, tree_digest


def open_item(worktree: Worktree, actor: Actor, suites: TestRunService, name: str, opening: Opening) -> CommandResult:
    """The slice takes the item's title, its scope and its demand for a review."""
    board = progress(worktree)
    item = item_named(list(board.items.values()), name)
    if item.get("invariant"):
        message = f"{item['id']} is an invariant, which no slice can finish"
        raise BadInput(Refusal("usage", message, f"Run `tdd board check {item['id']}`."))
    if waiting := board.waits_for(item):
        message = f"{item['id']} comes after {listed(waiting)}, which must be done first"
        raise Refused(Refusal("item-blocked", message, "Run `tdd board next`."))
    review = item.get("review", "solo") if wants_review(item) else None
    opening = opening._replace(title=opening.title or item["title"], scope=[*item.get("scope", []), *opening.scope])
    result = open_slice(worktree, actor, suites, opening, item=item["id"], needs_review=review)
    return result._replace(fields={**result.fields, "item": item["id"]})


def check_item(worktree: Worktree, actor: Actor, suites: TestRunService, name: str) -> CommandResult:
    """Raises Refused if the check fails, after recording the attempt. No mutex is held while it runs."""
    actor.permit("board check")
    item = item_named(read_items(worktree.local), name)
    if "check" not in item:
        hint = f"It is done when its slice closes green: `tdd open --item {item['id']}`."
        raise BadInput(Refusal("no-check", f"{item['id']} has no check", hint))
    if failure := run_checks(worktree, actor, suites, [item])[item["id"]]:
        raise Refused(failure)
    board = progress(worktree)
    status = board.status(board.items.get(item["id"], item))
    notes = [] if "negative" in item else ["it has no negative case, so nothing shows that it can fail"]
    following = "Run `tdd board next`."
    if needs_more_than_check(item) and status not in ("done", "split"):
        kind = "that passes review" if wants_review(item) else "with a test, since this check passed before any work"
        following = f"It also needs a slice {kind}: `tdd open --item {item['id']}`."
    message = f"CHECKED: {item['id']} passes" + (", and its negative case fails" if "negative" in item else "")
    return CommandResult(message, notes, {"item": item["id"], "status": status}, following)


def run_checks(
    worktree: Worktree, actor: Actor, suites: TestRunService, items: Sequence[Item], skip_repeats: bool = False
) -> dict[str, Refusal | None]:
    """Gives each one's failure, if any. With `skip_repeats`, the same result on the same tree is recorded once."""
    failures = {item["id"]: check_failure(worktree, suites, item) for item in items}
    # Taken after them all, so that a file which a check leaves behind does not undo a result.
    tree = tree_digest(worktree)
    for item, failure in zip(items, failures.values(), strict=True):
        said = failure.message if failure else "passed"
        seen = {"passed": not failure, "said": said, "check": check_digest(item), "tree": tree}
        if not (skip_repeats and item["attempts"] and seen.items() <= item["attempts"][-1].items()):
            _record(worktree.local, item["id"], actor.stamped(Attempt, **seen))
    return failures


def check_splits(worktree: Worktree, actor: Actor, suites: TestRunService) -> dict[str, Refusal | None]:
    """Runs the check of each split item whose replacements are done. One that passes may finish another's."""
    failures: dict[str, Refusal | None] = {}
    while True:
        board = progress(worktree)
        left = (item for name, item in board.items.items() if name not in board.done and name not in failures)
        if not (due := [item for item in left if board.is_rebuilt(item) and not item.get("invariant")]):
            return failures
        failures |= run_checks(worktree, actor, suites, due, skip_repeats=True)


def record_failure(local: Local, actor: Actor, name: str, what: str) -> None:
    """Counts an attempt that left no other trace, such as an agent's return that was discarded."""
    _record(local, name, actor.stamped(Attempt, passed=False, said=what))


def _record(local: Local, name: str, attempt: Attempt) -> None:
    with changing(local, name) as item:
        item["attempts"].append(attempt)


@contextmanager
def changing(local: Local, name: str) -> Iterator[Item]:
    """For what was seen of an item. A change of its terms is an override, and goes through `edit_item`."""
    with writing(local):
        item = item_named(read_items(local), name)
        yield item
        write_items(local, [item])


def check_failure(worktree: Worktree, suites: TestRunService, item: Item) -> Refusal | None:
    """Runs the check and its negative case, and records nothing."""
    name = item["id"]
    gate = GATE.fullmatch(item.get("gate", "pass^1"))
    assert gate
    needs_all, runs = gate[1] == "^", int(gate[2])
    hint = f"Mend the work, then run `tdd board check {name}`. `tdd board guard {name}` says whether to go on."
    if "check" in get_sandboxed_commands(suites, item):
        hint += " The planner's check runs in a sandbox with no network. To run it in the working tree, a person runs"
        hint += f" `{build_approval_command(item, 'check')}`."
    for run in range(1, runs + 1):
        code, output = run_item_command(worktree, suites, item, "check")
        if code == 0 and not needs_all:
            break
        if code != 0 and (needs_all or run == runs):
            where = f" in run {run} of {item['gate']}" if runs > 1 else ""
            return Refusal("check-failed", f"the check of {name} {_ending(code)}{where}", hint, detail=output)
    if "negative" not in item:
        return None
    code, output = run_item_command(worktree, suites, item, "negative")
    hint = f'Mend the work. If the case is wrong, a person runs `tdd board edit {name} --negative CMD --reason "..."`.'
    if code == 0:
        return Refusal("negative-passed", f"the negative case of {name} passes, and must fail", hint, detail=output)
    if code is None or code in NOT_STARTED:
        message = f"the negative case of {name} {_ending(code)}, which shows nothing"
        return Refusal("negative-broken", message, hint, detail=output)
    return None


def _ending(code: int | None) -> str:
    if code is None:
        return "timed out"
    return f"could not be started (exit {code})" if code in NOT_STARTED else f"failed with exit {code}"
