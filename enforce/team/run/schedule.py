"""Takes up each item that is ready, in this worktree or with `--jobs` in one of its own, until none is left."""

from enforce.rules.commit_messages import Occasion
from enforce.store.board import Item
from enforce.team.board.state import progress
from enforce.team.board.work import check_splits
from enforce.team.run.agents import IMPLEMENTER
from enforce.team.run.attempts import setback
from enforce.team.run.checks import discard_check_output
from enforce.team.run.context import RunContext
from enforce.team.run.item import work_on
from enforce.team.run.memory import MEMORY
from enforce.team.run.parking import drop_parked, taken_back
from enforce.team.run.workers import Workers


def work_through(context: RunContext, jobs: int) -> set[str]:
    """Gives the items that were taken up. Each is taken up once, and once more if its merge fails."""
    tried: set[str] = set()
    lock = context.worktree.lock()
    if (unfinished := lock["item"] if lock else context.notes["item"]) and _is_unfinished(context, unfinished):
        tried.add(unfinished)
        work_on(context, unfinished)
    else:
        context.take_up("")
    for name in taken_back(context.worktree).values():
        if not context.notes["item"]:
            tried.add(name)
            work_on(context, name)
    with Workers(context, jobs) as workers:
        redone, checked = set[str](), set[str]()
        # A slice that could not be parked keeps the worktree.
        while not context.notes["item"]:
            finished = tried - (workers.clashes.keys() - redone)
            ready = [item for item in _ready(context, checked) if item["id"] not in finished]
            apart = [item for item in ready if workers.suits(item)]
            if item := next(filter(workers.has_room_for, apart), None):
                if workers.start(item):
                    tried.add(item["id"])
            elif workers.running:
                workers.land_next()
            elif ready:
                name = ready[0]["id"]
                tried.add(name)
                context.take_up(name)
                if name in workers.clashes:
                    redone.add(name)
                    setback(context, workers.clashes[name], IMPLEMENTER)
                work_on(context, name)
            else:
                break
    return tried


def _is_unfinished(context: RunContext, name: str) -> bool:
    """A run may have been killed just after its last commit, or a person may have ended the item since."""
    board = progress(context.worktree)
    records = (c for c in context.uncommitted() if c.path.startswith(".tdd/") and not c.path.startswith(MEMORY))
    return name in board.items and (name not in board.done or bool(context.worktree.lock() or any(records)))


def _ready(context: RunContext, checked: set[str]) -> list[Item]:
    """First it finishes the split items that others may be waiting for, and commits what the agents remembered."""
    board = progress(context.worktree)
    if any(board.is_rebuilt(item) for name, item in board.items.items() if name not in board.done | checked):
        split_items = [item for item in board.items.values() if board.replacements(item)]
        with discard_check_output(context, context.worktree, split_items):
            failures = check_splits(context.worktree, context.actor, context.suites)
        checked |= {name for name, item in board.items.items() if board.is_rebuilt(item)}
        for name, failure in failures.items():
            context.say(
                f"{name}  "
                + (f"REFUSED: {failure.message}" if failure else "CHECKED: its replacements are done, and it passes")
            )
        context.commit(Occasion("board", "a split item was checked"))
        board = progress(context.worktree)
    for item in (board.items[name] for name in board.parked if name in board.done):
        if board.replacements(item):
            drop_parked(context, item)
    context.commit(Occasion("board", "what the agents remember"))
    return [] if board.overrun else board.ready
