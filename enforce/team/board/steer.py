"""`next`, `guard` and `converged`: what to do now, whether to go on, and whether it is over."""

from enforce.execution.service import TestRunService
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted, listed
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.board import DEFAULT_CAP, Item, open_question
from enforce.team.board.needs import need_of
from enforce.team.board.progress import ItemStatus, Progress, needs_more_than_check
from enforce.team.board.show import HOW_TO_FILL, board_fields, goal_notes, item_fields
from enforce.team.board.state import item_named, progress
from enforce.team.board.work import check_splits, run_checks


def next_item(worktree: Worktree) -> CommandResult:
    """`fields["item"]` is None if nothing can be begun."""
    board = progress(worktree)
    fields = {"item": None, "ready": [item["id"] for item in board.ready]}
    if board.ready:
        item = board.ready[0]
        notes = [*item.get("detail", "").splitlines(), *([f"note: {board.overrun}"] if board.overrun else [])]
        following = f"Run `tdd board guard {item['id']}`." if board.overrun else _how_to_begin(item)
        shown = {**fields, "item": item_fields(board, item)}
        return CommandResult(f"NEXT: {item['id']}  {item['title']}", notes, shown, following)
    stalled: tuple[ItemStatus, ...] = ("active", "stuck", "parked", "split", "blocked")
    groups = {status: [item["id"] for item in board.with_status(status)] for status in stalled}
    notes = [f"{status}: {listed(names, 20)}" for status, names in groups.items() if names]
    following = "Finish the open slice: `tdd status`." if groups["active"] else "Run `tdd board converged`."
    return CommandResult("NONE: no item is ready", notes, fields, following if board.items else HOW_TO_FILL)


def _how_to_begin(item: Item) -> str:
    if item.get("invariant"):
        return "Run `tdd board converged`, which runs the invariants."
    if "check" in item and not needs_more_than_check(item):
        return f"Do the work, then run `tdd board check {item['id']}`."
    return f"Run `tdd open --item {item['id']}`."


def guard(worktree: Worktree, name: str) -> CommandResult:
    board = progress(worktree)
    item = item_named(list(board.items.values()), name)
    reason = board.escalation(item)
    fields = {"answer": "ESCALATE" if reason else "CONTINUE", "reason": reason, "item": item_fields(board, item)}
    if reason:
        return CommandResult(f"ESCALATE: {reason}", goal_notes(board), fields, _way_on(board, [item]), exit_code=1)
    used = f"has used {board.failures(item)} of {counted(item.get('cap', DEFAULT_CAP), 'attempt')}"
    return CommandResult(f"CONTINUE: {item['id']} {'is done' if item['id'] in board.done else used}", [], fields)


def _way_on(board: Progress, items: list[Item]) -> str:
    held = [item for item in items if board.status(item) in ("stuck", "parked")]
    if held and (held[0]["id"] in board.parked or open_question(held[0]) or board.replacements(held[0])):
        return f"Stop, and ask a person for this: {need_of(board, held[0])['next']}"
    if held:
        command = f"tdd board edit {held[0]['id']} --cap {board.failures(held[0]) + DEFAULT_CAP}"
    else:
        command = "tdd board goal FILE --force"
    return f'Stop, and ask a person. They can allow more with `{command} --reason "..."`.'


def converged(worktree: Worktree, actor: Actor, suites: TestRunService) -> CommandResult:
    """Once all else is done, the invariants are run again, and so is any check that no run has seen."""
    failures = check_splits(worktree, actor, suites)
    board = progress(worktree)
    due = [item for item in board.items.values() if item.get("invariant")]
    is_whole = all(name in board.done for name, item in board.items.items() if item not in due)
    due += [item for item in board.items.values() if "check" in item and not board.last_check(item) and item not in due]
    if is_whole and due:
        failures |= run_checks(worktree, actor, suites, due, skip_repeats=True)
        board = progress(worktree)
    answer, reason = board.convergence
    notes = goal_notes(board)
    for name, failure in failures.items():
        if failure:
            notes += [failure.message, *(f"| {line}" for line in failure.detail.splitlines())]
        else:
            notes.append(f"invariant {name} holds" if board.items[name].get("invariant") else f"{name}'s check passes")
    notes += [f"removed by an override: {listed(item['id'] for item in board.removed)}"] if board.removed else []
    following = {"DONE": "", "OPEN": "Run `tdd board next`." if board.items else HOW_TO_FILL}.get(answer)
    if answer == "OPEN" and any(failures.values()):
        following = "Mend the work, then run `tdd board converged`."
    following = _way_on(board, list(board.items.values())) if following is None else following
    return CommandResult(f"{answer}: {reason}", notes, board_fields(board), following, exit_code=int(answer != "DONE"))
