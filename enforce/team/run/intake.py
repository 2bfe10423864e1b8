"""What a run starts from: a tree that is clean, a plan or the board, and an agent for each part."""

import os
from datetime import UTC, datetime
from typing import NamedTuple

from enforce.rules.demand import Demand
from enforce.rules.lock import BOARD, HISTORY, LOCKS
from enforce.rules.phases import being_amended, next_step
from enforce.rules.policy import Policy
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.tally import MODES
from enforce.rules.wording import listed, quoted
from enforce.slices.slice import Slice
from enforce.slices.test_output import known_test_output
from enforce.slices.tool_settings import TOOL_SETTINGS
from enforce.slices.worktree import Worktree
from enforce.store.board import GOAL_PATH, Draft, Item, Terms, needs_test, read_items
from enforce.store.local import Local
from enforce.system.paths import with_slashes
from enforce.team.board.edit import as_added, new_among
from enforce.team.board.goal import GoalText, read_goal, sections_in
from enforce.team.board.plan import read_plan
from enforce.team.board.state import goal_of, item_of
from enforce.team.given import given_text
from enforce.team.run.agents import IMPLEMENTER, PLANNER, TEST_AUTHOR, Part
from enforce.team.run.context import RunContext
from enforce.team.run.item import needs_slice
from enforce.team.run.memory import MEMORY
from enforce.team.run.parking import taken_back
from enforce.team.run.plan_reply import is_none
from enforce.team.run.reviewing import is_agent, reviewers_for

_CLEAR = "To start from this plan alone, run `git rm -rq .tdd/board && git commit -m 'chore: clear the board'`."
_DROP = 'To drop it instead, run `tdd abandon --force --reason "..."`, and commit.'


class Options(NamedTuple):
    """`plan` is set under `--audit` too."""

    plan: bool
    audit: bool
    pause: bool
    replan: int
    max_turns: int | None
    jobs: int


class Request(NamedTuple):
    """`path` is where an agent at the repository's top can read the text; it is empty for standard input."""

    text: str
    path: str

    @property
    def is_document(self) -> bool:
        return self.path != GOAL_PATH

    @property
    def goal(self) -> GoalText | None:
        """A document with any three of a goal's five sections means to be one, and is held to the rest."""
        return (
            read_goal(self.text, datetime.now(UTC)) if self.is_document and len(sections_in(self.text)) >= 3 else None
        )


def request_in(worktree: Worktree, typed: str) -> Request:
    path = os.path.realpath(os.path.join(worktree.directory, typed)).removeprefix(worktree.root + os.sep)
    return Request(given_text(worktree.directory, typed), "" if typed == "-" else with_slashes(path))


def subject_of_planning(local: Local, request: Request | None) -> Request:
    if request and request.path:
        return request
    if request is None and (goal := goal_of(local)):
        return Request(repr([goal["title"], goal["sections"]]), GOAL_PATH)
    hint = "Name a file that says what you want: `tdd run --plan REQUEST.md`, or the same with --audit."
    raise BadInput(Refusal("usage", "the planner needs a request in a file, or a goal on the board", hint))


def require_clean(context: RunContext) -> None:
    """The records that tdd wrote may be uncommitted, and so may the work that an interrupted run had accepted."""
    worktree = context.worktree
    if len(worktree.parents) != 1:
        why = "a merge is under way" if worktree.parents else "the repository has no commit"
        raise Refused(Refusal("dirty-tree", why, "Commit, then run this again."))
    if worktree.pair:
        hint = "Let it end with `tdd pair finish`, then run this again."
        raise Refused(Refusal("pair-exists", "a pair is at work in this repository", hint))
    if len(back := taken_back(worktree)) > 1:
        hint = 'Undo the later `git merge`, or end a slice with `tdd abandon ID --force --reason "..."`, and commit.'
        raise Refused(Refusal("slice-open", f"parked work comes back one slice at a time, not {listed(back)}", hint))
    lock = worktree.lock()
    if lock and (not (item := item_of(worktree.local, lock)) or item.get("removed")):
        message = f'"{lock["title"]}" is still open, and is for no item on the board'
        raise Refused(Refusal("slice-open", message, f"{next_step(lock)} {_DROP}"))
    known = {*context.notes["paths"], *known_test_output(worktree.local)}
    known |= set(context.notes["parking"]["paths"]) if context.notes["parking"] else set()
    if lock:
        known |= lock["hashes"].keys() - {change.path for change in Slice(worktree, lock).view().frozen_changes}
    own = (BOARD, MEMORY, *TOOL_SETTINGS, *([LOCKS, HISTORY] if lock or context.notes["item"] else []))
    if dirty := [c.path for c in context.uncommitted() if c.path not in known and not c.path.startswith(own)]:
        way_out = "Commit that, or set it aside with `git stash -u`."
        hint = f"{next_step(lock) if lock and being_amended(lock, dirty[0]) else way_out} Then run this again."
        raise Refused(Refusal("dirty-tree", f"the tree has uncommitted changes: {listed(dirty)}", hint, path=dirty[0]))
    worktree.git.run("var", "GIT_COMMITTER_IDENT")


def parts_for(policy: Policy, item: Draft) -> list[Part]:
    """In the order in which they are first sent."""
    parts = [*([PLANNER] if "rubric" in item else []), *([TEST_AUTHOR] if needs_test(item) else []), IMPLEMENTER]
    if needs_slice(policy, item) and ("review" in item or "rubric" in item or policy["review"]["required"]):
        mode = max(item.get("review", MODES[0]), policy["review"]["mode"], key=MODES.index)
        names = reviewers_for(policy, Demand(policy, None, []), mode, item)[: 1 if mode == "rotate" else None]
        parts += [Part(name) for name in names if is_agent(policy, name, item)]
    return [part.on(item) for part in parts]


def new_drafts(worktree: Worktree, plan: Request, is_reply: bool = False) -> list[Draft]:
    """With `is_reply`, what is wrong is told to the planner, who can only reply again."""
    items = read_items(worktree.local)
    ids, is_planners = [item["id"] for item in items], plan.path.startswith(BOARD)
    # A person who wants none of the planner's further items may write NONE in their place.
    if is_planners and items and is_none(plan.text, ids):
        return []
    try:
        drafts = new_among(read_plan(plan.text, ids), items)
        if reused := [draft["id"] for draft in drafts if draft["id"].lower() in map(str.lower, ids)]:
            hint = "Choose other ids." + ("" if is_reply or is_planners else f" {_CLEAR}")
            raise BadInput(Refusal("duplicate-item", f"the board has {listed(reused)} under another title", hint))
        return as_added(worktree, items, drafts)
    except BadInput as error:
        raise BadInput(*(_with_its_file(refusal, plan) for refusal in error.refusals)) from error


def _with_its_file(refusal: Refusal, plan: Request) -> Refusal:
    if plan.path.startswith(BOARD):
        hint = f"{refusal.hint} That is in the planner's {plan.path}: edit it, or delete it to be rid of its items."
        return refusal._replace(hint=hint, path=plan.path)
    if plan.path and refusal.code == "invalid-plan":
        return refusal._replace(
            hint=f"{refusal.hint} If this is a request in prose, run `tdd run --plan {quoted(plan.path)}`."
        )
    return refusal


def require_items(local: Local) -> None:
    if all(item.get("removed") for item in read_items(local)):
        hint = "Give a plan with `tdd run PLAN.md`, or a request in prose with `tdd run --plan REQUEST.md`."
        raise BadInput(Refusal("usage", "the board has no items", hint))


def unheeded_edits(local: Local, request: Request) -> list[str]:
    """A line for each entry that was edited in the plan after it went on the board."""
    items = {item["id"]: item for item in read_items(local) if not item.get("removed")}
    entries = [] if is_none(request.text, items) else read_plan(request.text, items)
    edits = {entry["id"]: _edited_terms(entry, items[entry["id"]]) for entry in entries if entry["id"] in items}
    warning = "WARNING: the plan has changed the {} of {}, and the board's stands; see `tdd board edit`"
    return [warning.format(listed(terms), name) for name, terms in edits.items() if terms]


def _edited_terms(entry: Draft, item: Item) -> list[str]:
    overridden = {term for override in item.get("overrides", []) for term in override["was"]}
    # An answer adds to the detail, and a replacement inherits terms.
    overridden |= {"detail"} if item.get("questions") else set()
    overridden |= {"scope", "review", "tier", "rubric"} if "replaces" in item else set()
    return [term for term in Terms.__annotations__ if term not in overridden and entry.get(term) != item.get(term)]
