"""What an item that cannot go on needs from a person, and the commands that give it."""

from typing import TypedDict

from enforce.rules.phases import next_step
from enforce.rules.review import next_in_review
from enforce.rules.tally import Standing, among, standing
from enforce.rules.wording import listed
from enforce.store.board import DEFAULT_CAP, Item, open_question
from enforce.team.board.parked import branch_of
from enforce.team.board.progress import Progress


class Need(TypedDict):
    item: str
    state: str
    question: str
    branch: str | None
    next: str


def need_of(board: Progress, item: Item) -> Need:
    name = item["id"]
    branch = branch_of(item) if name in board.parked else None
    state, question = _asked(board, item)
    steps = _steps(board, item, branch)
    steps.append("Then run `tdd run`." if steps else "Mend that, then run `tdd run`.")
    steps += [afresh(name, branch)] if branch and not board.replacements(item) and not open_question(item) else []
    return {"item": name, "state": state, "question": question, "branch": branch, "next": " ".join(steps)}


def afresh(name: str, branch: str | None) -> str:
    return f"To start {name} afresh instead, drop the work with `git branch -D {branch}`."


def _asked(board: Progress, item: Item) -> tuple[str, str]:
    aim = f'the goal "{board.goal["title"]}"' if board.goal else f'"{item["title"]}"'
    if disputed := board.dispute(item):
        dispute = disputed["disputes"][-1]
        return f"{dispute['test']} is disputed: {dispute['reason']}", f"Does {aim} need what that test asks for?"
    if question := open_question(item):
        return f"the {question['by']} asks: {question['text']}", question["text"]
    if review := _awaited_review(board, item):
        return f"its review waits for {listed(review.waiting)}", f"Does the work on {item['id']} pass their review?"
    state = "; ".join(filter(None, [board.escalation(item), _last_failure(board, item)]))
    return state, f"Is {item['id']} worth more attempts for {aim}, or should it change?"


def _steps(board: Progress, item: Item, branch: str | None) -> list[str]:
    name, disputed, steps = item["id"], board.dispute(item), []
    if board.replacements(item):
        return [f"Add an item for what is missing, with `tdd board add ID TITLE --replaces {name}`."]
    if open_question(item):
        steps.append(f'Answer with `tdd board answer {name} "..."`.')
    if branch and (disputed or not open_question(item)):
        resume = f" && tdd resume {disputed['id']}" if disputed else ""
        steps.append(f"Take the work back with `git merge {branch}{resume}`.")
    if disputed:
        steps.append(next_step(disputed))
    elif not branch and (review := _awaited_review(board, item)):
        steps.append(next_in_review(review))
    if board.failures(item) >= item.get("cap", DEFAULT_CAP):
        cap = board.failures(item) + DEFAULT_CAP
        steps.append(f'Allow more with `tdd board edit {name} --cap {cap} --reason "..."`.')
    if board.overrun:
        steps.append('Give the goal a new bound with `tdd board goal FILE --force --reason "..."`.')
    return steps


def _awaited_review(board: Progress, item: Item) -> Standing | None:
    """A round that waits for someone whose verdict is not in, and for whom `tdd run` has no agent."""
    for lock in (record for record in board.slices(item) if "outcome" not in record and board.status(item) != "stuck"):
        if (review := standing(lock)).result == "waiting":
            sealed = lock["reviews"][-1].get("sealed", {})
            return review._replace(waiting=[name for name in review.waiting if not among(name, sealed)])
    return None


def _last_failure(board: Progress, item: Item) -> str:
    failures = [(attempt["at"], attempt["said"]) for attempt in item["attempts"] if not attempt["passed"]]
    for lock in board.slices(item):
        if (review := standing(lock)).result == "failed":
            failures.append((lock["reviews"][-1]["at"], f"its review failed on {listed(review.failed)}"))
    return f"last: {max(failures)[1]}" if failures else ""
