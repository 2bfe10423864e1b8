"""Puts a goal and items on the board, and changes them on the record. Each function takes the board's mutex."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import Any, cast

from enforce.rules.lock import Stamp
from enforce.rules.refusal import BadInput, Refusal, Refused, require_reason
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted, listed, quoted
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.board import (
    GOAL_PATH,
    Draft,
    Item,
    Override,
    get_planner_commands,
    open_question,
    read_items,
    write_entries,
    write_items,
    writing,
)
from enforce.store.local import Local
from enforce.team.board.goal import read_goal
from enforce.team.board.item_form import item_refusals
from enforce.team.board.plan import read_plan
from enforce.team.board.show import HOW_TO_FILL, bound_of
from enforce.team.board.splits import taking_over
from enforce.team.board.state import goal_of, item_named, progress
from enforce.team.review.show import reviewed_slice

_NEXT = "Run `tdd board next`."


def set_goal(
    local: Local, actor: Actor, document: str, force: bool = False, reason: str | None = None
) -> CommandResult:
    reason = require_reason(reason) if force else reason
    actor.permit("board goal --force" if force else "board goal")
    text = read_goal(document, datetime.now(UTC))
    with writing(local):
        goal = goal_of(local)
        is_same = goal and (goal["title"], goal["sections"]) == (text["title"], text["sections"])
        if goal and not is_same and not force:
            hint = 'A person replaces it with `tdd board goal FILE --force --reason "..."`.'
            raise Refused(Refusal("goal-exists", f"the board already has a goal: {goal['title']}", hint))
        if goal is None or force:
            entry: dict[str, object] = {**text, **actor.stamped(Stamp)}
            if goal:
                was = {key: value for key, value in goal.items() if key in ("title", "sections")}
                entry["overrides"] = [*goal.get("overrides", []), actor.stamped(Override, reason=reason, was=was)]
            write_entries(local, {GOAL_PATH: entry})
        goal = goal_of(local)
    assert goal
    return CommandResult(f"GOAL: {goal['title']}", [f"bound: {bound_of(goal)}"], {"goal": goal}, HOW_TO_FILL)


def add_items(worktree: Worktree, actor: Actor, drafts: Sequence[Draft]) -> CommandResult:
    """All of them, or none."""
    actor.permit("board add")
    return _add(worktree, actor, lambda items: drafts)


def import_plan(
    worktree: Worktree, actor: Actor, document: str, only_new: bool = False, planners_file: str = ""
) -> CommandResult:
    """With `only_new`, an entry whose id and title the board has, or has had, is skipped."""
    actor.permit("board import")

    def choose(items: list[Item]) -> list[Draft]:
        drafts = read_plan(document, [item["id"] for item in items])
        return new_among(drafts, items) if only_new else drafts

    return _add(worktree, actor, choose, {"plan": planners_file} if planners_file else {})


def new_among(drafts: Sequence[Draft], items: Sequence[Item]) -> list[Draft]:
    known: set[tuple[str, object]] = {(item["id"], item["title"]) for item in items}
    known |= {(i["id"], o["was"]["title"]) for i in items for o in i.get("overrides", []) if "title" in o["was"]}
    return [draft for draft in drafts if (draft["id"], draft["title"]) not in known]


def import_candidates(worktree: Worktree, actor: Actor, slice_id: str | None = None) -> CommandResult:
    """Makes an item of each candidate test that a slice's reviewers named, and that is not yet on the board."""
    actor.permit("board import")
    reviews = reviewed_slice(worktree, slice_id).get("reviews", [])
    verdicts = [verdict for review in reviews for verdict in review["verdicts"]]
    titles = dict.fromkeys(test.strip() for verdict in verdicts for test in verdict.get("candidate_tests", []))

    def fresh(items: list[Item]) -> list[Draft]:
        taken = {item["id"].upper() for item in items}
        ids = (name for number in count(1) if (name := f"R-{number}") not in taken)
        return [{"id": next(ids), "title": title} for title in titles if all(title != i["title"] for i in items)]

    return _add(worktree, actor, fresh)


def _add(
    worktree: Worktree,
    actor: Actor,
    choose: Callable[[list[Item]], Sequence[Draft]],
    origin: Mapping[str, str] = frozendict(),
) -> CommandResult:
    with writing(local := worktree.local):
        items = read_items(local)
        drafts = as_added(worktree, items, choose(items))
        first = max((item["position"] for item in items), default=0) + 1
        added = {"added": actor.stamped(Stamp), "attempts": [], **origin}
        write_items(local, [cast(Item, {**d, "position": n, **added}) for n, d in enumerate(drafts, first)])
    notes = [_described(draft) for draft in drafts]
    return CommandResult(f"ADDED: {counted(len(drafts), 'item')}", notes, {"added": list(drafts)}, _NEXT)


def as_added(worktree: Worktree, items: Sequence[Item], drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts with the terms that they would have on the board. Raises if they cannot join it."""
    require_sound(items, drafts)
    return taking_over(progress(worktree), drafts) if any("replaces" in draft for draft in drafts) else list(drafts)


def require_sound(others: Sequence[Item], drafts: Sequence[Draft]) -> None:
    """A removed item keeps its id, because receipts may name it, but nothing can come after it."""
    removed = [item["id"] for item in others if item.get("removed")]
    if refusals := item_refusals([item for item in others if not item.get("removed")], drafts, removed):
        raise BadInput(*refusals)


def _described(draft: Draft) -> str:
    terms = {key: value for key, value in draft.items() if key not in ("id", "title", "detail")}
    shown = [
        key if value is True else f"{key}: {listed(value, 20) if isinstance(value, list | dict) else value}"
        for key, value in terms.items()
        if value
    ]
    return f"{draft['id']}  {draft['title']}" + (f" ({'; '.join(shown)})" if shown else "")


def edit_item(local: Local, actor: Actor, name: str, changes: Mapping[str, Any], reason: str | None) -> CommandResult:
    """A value of None drops the field. Setting a command of the planner's to the same value approves it."""
    actor.permit("board edit")
    reason = require_reason(reason)
    with writing(local):
        items = read_items(local)
        item = item_named(items, name)
        planner_keys = get_planner_commands(item).keys()
        was = {key: item.get(key) for key, value in changes.items() if item.get(key) != value or key in planner_keys}
        if not was:
            raise BadInput(Refusal("usage", f"that changes nothing in {item['id']}", "See `tdd board edit --help`."))
        edited = cast(Item, {key: value for key, value in {**item, **changes}.items() if value is not None})
        require_sound([other for other in items if other is not item], [edited])
        _override(local, actor, edited, reason, was)
    fields = {"item": item["id"], "was": was}
    return CommandResult(f"EDITED: {item['id']}", [f"changed: {listed(was, 20)}"], fields, _NEXT)


def remove_item(local: Local, actor: Actor, name: str, reason: str | None) -> CommandResult:
    """Its file stays, as the record of that."""
    actor.permit("board remove")
    reason = require_reason(reason)
    with writing(local):
        items = read_items(local)
        item = item_named(items, name)
        if later := [i["id"] for i in items if item["id"] in i.get("after", []) and not i.get("removed")]:
            hint = f'Remove those first, or run `tdd board edit {later[0]} --drop after --reason "..."`.'
            raise Refused(Refusal("item-needed", f"{item['id']} is a dependency of {listed(later)}", hint))
        if heirs := [i["id"] for i in items if i.get("replaces") == item["id"] and not i.get("removed")]:
            hint = f'Remove those first, or run `tdd board edit {heirs[0]} --drop replaces --reason "..."`.'
            raise Refused(Refusal("item-needed", f"{item['id']} is replaced by {listed(heirs)}", hint))
        item["removed"] = True
        _override(local, actor, item, reason, {"removed": False})
    return CommandResult(f"REMOVED: {item['id']}", [], {"item": item["id"]}, _NEXT)


def answer_item(local: Local, actor: Actor, name: str, answer: str) -> CommandResult:
    """This is no override, since it changes an item only where a builder has asked."""
    actor.permit("board answer")
    if not (answer := answer.strip()):
        hint = f'Give it in quotes: `tdd board answer {quoted(name)} "..."`.'
        raise BadInput(Refusal("usage", "the answer is empty", hint))
    with writing(local):
        item = item_named(read_items(local), name)
        if not (question := open_question(item)):
            hint = "`tdd board show` has those that there are."
            raise BadInput(Refusal("usage", f"{item['id']} has no open question", hint))
        question["answer"] = answer
        item["detail"] = f"{item.get('detail', '')}\nAsked: {question['text']}\nAnswered: {answer}".lstrip()
        write_items(local, [item])
    fields = {"item": item["id"], "question": question["text"], "detail": item["detail"]}
    return CommandResult(f"ANSWERED: {item['id']}", [f"asked: {question['text']}"], fields, "Run `tdd run`.")


def _override(local: Local, actor: Actor, item: Item, reason: str, was: Mapping[str, object]) -> None:
    item.setdefault("overrides", []).append(actor.stamped(Override, reason=reason, was=dict(was)))
    write_items(local, [item])
