"""An item that needs a person can be split: others take over its work, on terms that are no easier."""

from collections.abc import Sequence

from enforce.rules.patterns import compile_pattern, first_match
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.tally import MODES
from enforce.store.board import Draft, Item
from enforce.team.board.progress import Progress


def taking_over(board: Progress, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts, with what each inherits from the item that it replaces. They must be sound as items already."""
    names = dict.fromkeys(draft["replaces"] for draft in drafts if "replaces" in draft)
    if refusals := list(filter(None, (_refusal(board, name) for name in names))):
        raise BadInput(*refusals)
    return [inheriting(draft, board.items[draft["replaces"]]) if "replaces" in draft else draft for draft in drafts]


def _refusal(board: Progress, name: str) -> Refusal | None:
    item = board.items.get(name)
    if item and board.dispute(item):
        return Refusal(
            "invalid-item", f"{name} cannot be replaced while its test is disputed", "A person settles that."
        )
    if item and board.open_here(item):
        return Refusal(
            "invalid-item",
            f"{name} cannot be replaced while its slice is open here",
            'End that first, with `tdd abandon --force --reason "..."`.',
        )
    status = board.status(item) if item else "new"
    if status not in ("parked", "stuck", "split"):
        message = f"{name} is {status}, and only an item that is parked or stuck can be replaced"
        return Refusal("invalid-item", message, "Leave `replaces` out.")
    return None


def inheriting(draft: Draft, old: Item) -> Draft:
    """A replacement may narrow the scope, ask for more review and choose its tier. It can loosen no term."""
    heir = draft.copy()
    if "tier" in old:
        heir.setdefault("tier", old["tier"])
    if "review" in old:
        heir["review"] = max(old["review"], draft.get("review", MODES[0]), key=MODES.index)
    if "rubric" in old:
        heir["rubric"] = draft.get("rubric", {}) | old["rubric"]
    if old.get("scope"):
        bounds = list(map(compile_pattern, old["scope"]))
        within = [pattern for pattern in draft.get("scope", []) if first_match(bounds, pattern.lstrip("/"))]
        heir["scope"] = within or old["scope"]
    return heir
