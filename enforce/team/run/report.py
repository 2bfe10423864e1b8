"""The end of a run: the board's report, and a question for each item that needs a person."""

from enforce.rules.result import CommandResult
from enforce.rules.wording import listed
from enforce.slices.worktree import Worktree
from enforce.store.board import needs_test
from enforce.team.board.needs import Need, afresh, need_of
from enforce.team.board.progress import Progress
from enforce.team.board.show import report_of
from enforce.team.board.state import progress
from enforce.team.pages import fenced, inline


def final_report(worktree: Worktree, given_up: set[str], alerts: list[str]) -> CommandResult:
    """`given_up` are the items that this run worked on for as long as it could."""
    worktree.refresh()
    board = progress(worktree)
    questions, alerts = _questions(worktree, board, given_up), [*alerts, *_splits_with_no_test(board)]
    needed = ("ESCALATE", f"a person is needed for {listed(question['item'] for question in questions)}")
    result = report_of(board, needed if questions else None)
    parts = [result.page, *(["## Alerts\n", fenced("\n".join(alerts)) + "\n"] if alerts else [])]
    page = "\n".join([*parts, *(["## Questions\n"] if questions else []), *map(_written, questions)])
    fields = {**result.fields, "report": page, "questions": questions, "alerts": alerts}
    following = questions[0]["next"] if questions else ""
    return CommandResult(result.message, [], fields, following, page, int(fields["answer"] != "DONE"))


def _questions(worktree: Worktree, board: Progress, given_up: set[str]) -> list[Need]:
    lock = worktree.lock()
    here = lock.get("item") if lock else None
    questions = []
    for name, item in board.items.items():
        status = board.status(item)
        if status in ("parked", "stuck") or (name in given_up and (name == here or status not in ("done", "split"))):
            questions.append(need_of(board, item))
    # Two slices that are open on one branch would each be charged with the other's work.
    with_slice = [q for q in questions if board.parked.get(q["item"]) and "git merge" in q["next"]]
    first = here or (with_slice.pop(0)["item"] if with_slice else None)
    for question in with_slice:
        question["next"] = (
            f"Settle {first} first: `tdd run` then asks again. {afresh(question['item'], question['branch'])}"
        )
    if (
        board.overrun
        and not questions
        and (left := [i for i in board.items.values() if board.status(i) not in ("done", "split")])
    ):
        questions.append(need_of(board, left[0]))
    return questions


def _splits_with_no_test(board: Progress) -> list[str]:
    """The planner may choose a check for any item, but a person should hear when that has taken a test's place."""
    split = (item for item in board.items.values() if board.replacements(item) and needs_test(item))
    untested = (item["id"] for item in split if not any(map(needs_test, board.replacements(item))))
    return [f"NOTICE: {name} was to have a test, and its replacements have only checks" for name in untested]


def _written(question: Need) -> str:
    asked = f"**{inline(question['item'])}**: {inline(question['question'])}"
    return f"{asked}\n\n- State: {inline(question['state'])}\n- Next: {question['next']}\n"
