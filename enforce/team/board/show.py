"""`tdd board show` and `report`: the board at a glance, and as a page of Markdown."""

from enforce.rules.result import CommandResult
from enforce.rules.tally import standing
from enforce.rules.wording import counted, listed
from enforce.slices.worktree import Worktree
from enforce.store.board import DEFAULT_CAP, Item, open_question
from enforce.team.board.progress import Goal, Progress
from enforce.team.board.state import progress
from enforce.team.pages import fenced, inline

HOW_TO_FILL = 'Add items with `tdd board import FILE` or `tdd board add ID "TITLE"`.'


def bound_of(goal: Goal) -> str:
    cap = counted(goal["cycles"], "cycle") if "cycles" in goal else None
    return ", or ".join(filter(None, [cap, goal.get("deadline")]))


def goal_notes(board: Progress) -> list[str]:
    if not board.goal:
        return ["no goal is recorded"]
    return [f"goal: {board.goal['title']}", f"bound: {bound_of(board.goal)}; {counted(board.cycles, 'cycle')} spent"]


def item_fields(board: Progress, item: Item) -> dict[str, object]:
    return {
        **{key: value for key, value in item.items() if key not in ("seal", "version")},
        "cap": item.get("cap", DEFAULT_CAP),
        "status": board.status(item),
        "evidence": board.evidence(item),
        "failures": board.failures(item),
        "waits_for": board.waits_for(item),
        "slices": [record["id"] for record in board.slices(item)],
    }


def board_fields(board: Progress) -> dict[str, object]:
    answer, reason = board.convergence
    fields = {"answer": answer, "reason": reason, "goal": board.goal, "cycles": board.cycles}
    items = [item_fields(board, item) for item in board.items.values()]
    splits = {name: _ids(board.replacements(item)) for name, item in board.items.items() if board.replacements(item)}
    return {**fields, "items": items, "splits": splits, "removed": [item["id"] for item in board.removed]}


def _remarks(board: Progress, item: Item) -> list[str]:
    status = board.status(item)
    remarks = ["invariant"] if item.get("invariant") else []
    remarks += [f"after {listed(board.waits_for(item))}"] if status == "blocked" else []
    remarks += [f"split into {listed(_ids(board.replacements(item)))}"] if board.replacements(item) else []
    remarks += ["disputed"] if status != "done" and board.dispute(item) else []
    if status == "parked" and (question := open_question(item)):
        remarks.append(f"the {question['by']} asks: {question['text']}")
    if status != "done" and board.failures(item):
        remarks.append(f"{board.failures(item)} of {counted(item.get('cap', DEFAULT_CAP), 'attempt')} used")
    return remarks


def _ids(items: list[Item]) -> list[str]:
    return [item["id"] for item in items]


def show(worktree: Worktree) -> CommandResult:
    board = progress(worktree)
    notes = goal_notes(board)
    width = max(map(len, board.items), default=0)
    for name, item in board.items.items():
        remarks = "; ".join(_remarks(board, item))
        line = f"{board.status(item):<7}  {name:<{width}}  {item['title']}"
        notes.append(f"{line} ({remarks})" if remarks else line)
    message = f"BOARD: {len(board.done)} of {counted(len(board.items), 'item')} done"
    following = "Run `tdd board next`." if board.ready else "Run `tdd board converged`."
    return CommandResult(message, notes, board_fields(board), following if board.items else HOW_TO_FILL)


def report(worktree: Worktree) -> CommandResult:
    return report_of(progress(worktree))


def report_of(board: Progress, verdict: tuple[str, str] | None = None) -> CommandResult:
    """`verdict` is an answer and its reason, from a caller who knows more than the board."""
    answer, reason = verdict or board.convergence
    parts = [f"# {inline(board.goal['title']) if board.goal else 'Board'}", f"**{answer}**: {inline(reason)}"]
    if board.goal:
        lines = [f"- **{name.capitalize()}**: {inline(text)}" for name, text in board.goal["sections"].items()]
        parts.append("\n".join([*lines, f"- **Cycles spent**: {board.cycles}"]))
    rows = [
        f"| {inline(name)} | {inline(item['title'])} | {board.status(item)} | {inline(_account(board, item))} |"
        for name, item in board.items.items()
    ]
    parts += ["\n".join(["| Item | Title | Status | Evidence |", "|---|---|---|---|", *rows])] if rows else []
    for title, lines in _loose_ends(board).items():
        parts += [f"## {title}", fenced("\n".join(lines))] if lines else []
    if overrides := _overrides(board):
        parts += ["## Overrides", "\n".join(overrides)]
    page = "\n\n".join(parts) + "\n"
    fields = {**board_fields(board), "answer": answer, "reason": reason, "report": page}
    return CommandResult(f"{answer}: {reason}", [], fields, page=page)


def _account(board: Progress, item: Item) -> str:
    facts = [board.evidence(item), *_remarks(board, item)]
    if item["id"] not in board.done and item["attempts"] and not item["attempts"][-1]["passed"]:
        facts.append(item["attempts"][-1]["said"])
    for record in (record for record in board.slices(item)[-1:] if record.get("reviews")):
        facts.append(f"{record['reviews'][-1]['mode']} review {standing(record).result}")
    return "; ".join(filter(None, facts))


def _loose_ends(board: Progress) -> dict[str, list[str]]:
    """What whoever plans the next items must know."""
    refused, asked, candidates = list[str](), list[str](), dict[str, str]()
    for name, item in board.items.items():
        rounds = [review for record in board.slices(item) for review in record.get("reviews", [])]
        verdicts = [verdict for review in rounds for verdict in review["verdicts"]]
        candidates |= {test.strip(): name for verdict in verdicts for test in verdict.get("candidate_tests", [])}
        for question in item.get("questions", []):
            asked.append(f"{name}: {question['text']} Answer: {question.get('answer', 'none yet')}")
        if name not in board.done:
            refused += [f"{name}: {attempt['said']}" for attempt in item["attempts"] if not attempt["passed"]]
            findings = (finding for verdict in verdicts for finding in verdict.get("axes", {}).items())
            refused += [
                f"{name}: {axis} fail: {found['evidence']}" for axis, found in findings if found["verdict"] == "fail"
            ]
    titles = {item["title"] for item in board.items.values()}
    tests = [f"{name}: {test}" for test, name in candidates.items() if test not in titles]
    return {"Refusals": list(dict.fromkeys(refused)), "Asked by builders": asked, "Candidate tests": tests}


def _overrides(board: Progress) -> list[str]:
    found = [("the goal", override) for override in (board.goal.get("overrides", []) if board.goal else [])]
    items = [*board.items.values(), *board.removed]
    found += [(item["id"], override) for item in items for override in item.get("overrides", [])]
    lines = []
    for subject, override in sorted(found, key=lambda pair: pair[1]["at"]):
        earlier = {key: "not set" if old is None else old for key, old in override["was"].items() if key != "sections"}
        was = [f"{key} was {old}" for key, old in earlier.items()]
        what = f"removed {subject}" if "removed" in override["was"] else f"changed {subject} ({'; '.join(was)})"
        lines.append(f"- {override['at'][:10]}: " + inline(f"{override['by']} {what}: {override['reason']}"))
    return lines
