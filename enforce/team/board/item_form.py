"""What may go on the board: well-formed items, each once, whose dependencies exist and form no cycle."""

import re
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from enforce.rules.patterns import compile_pattern
from enforce.rules.refusal import Refusal
from enforce.rules.tally import MODES
from enforce.rules.wording import did_you_mean
from enforce.store.board import Draft

# An id is a file's name too.
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
GATE = re.compile(r"pass([@^])([1-9]\d?)")


def unknown_item(name: str, known: Iterable[str], context: str = "") -> Refusal:
    ids = list(known)
    hint = did_you_mean(name, ids) if ids else 'Add it first: `tdd board add ID "TITLE"`.'
    return Refusal("unknown-item", f"there is no item `{name}`{context}", hint)


def item_refusals(present: Sequence[Draft], drafts: Sequence[Draft], retired: Iterable[str] = ()) -> list[Refusal]:
    """Why these drafts cannot join the items that are present. A `retired` id cannot be used again."""
    items = {item["id"]: item for item in [*present, *drafts]}
    # Two ids that differ in case alone would share a file on some systems.
    taken = {name.lower() for name in [*retired, *(item["id"] for item in present)]}
    refusals = []
    for draft in drafts:
        name = draft["id"]
        refusals += [Refusal("invalid-item", f"`{name}`: {flaw}", hint) for flaw, hint in _flaws(draft)]
        if name.lower() in taken:
            hint = "Choose another id. `tdd board import --new FILE` skips what was imported before."
            refusals.append(Refusal("duplicate-item", f"the id {name} is taken", hint))
        taken.add(name.lower())
        for other in draft.get("after", []):
            if other not in items:
                refusals.append(unknown_item(other, items.keys() - {name}, f", which {name} comes after"))
        if "replaces" in draft and draft["replaces"] not in items:
            refusals.append(unknown_item(draft["replaces"], items.keys() - {name}, f", which {name} replaces"))
    for item in items.values():
        for other in item.get("after", []):
            if other in items and items[other].get("invariant") and not item.get("invariant"):
                message = f"`{item['id']}`: it comes after {other}, an invariant, which waits for all the rest"
                refusals.append(Refusal("invalid-item", message, "Drop that dependency."))
    order = TopologicalSorter({name: item.get("after", []) for name, item in items.items()})
    for item in (item for item in items.values() if "replaces" in item):
        order.add(item["replaces"], item["id"])
    try:
        order.prepare()
    except CycleError as error:
        message = f"the dependencies form a cycle: {' after '.join(reversed(error.args[1]))}"
        hint = "Drop one of those dependencies."
        if any("replaces" in items.get(name, {}) for name in error.args[1]):
            hint += " An item comes after those that replace it."
        refusals.append(Refusal("dependency-cycle", message, hint))
    return refusals


def _flaws(draft: Draft) -> Iterator[tuple[str, str]]:
    if not ID.fullmatch(draft["id"]):
        yield "the id cannot be used", "Use up to 64 letters, digits, dots, dashes and underscores, as in B-1."
    if not draft["title"].strip():
        yield "the title is empty", "Say what the item is for."
    if any(not command.strip() for command in (draft.get("check"), draft.get("negative")) if command is not None):
        yield "a command is empty", "Give a shell command."
    if "check" not in draft and (needy := [key for key in ("negative", "gate", "invariant") if draft.get(key)]):
        yield f"`{needy[0]}` needs a check", "Give it a check too."
    if "gate" in draft and not GATE.fullmatch(draft["gate"]):
        hint = "Write pass@3 for one pass in 3 runs, or pass^3 for all 3; at most 99."
        yield f"`{draft['gate']}` is not a gate", hint
    if draft.get("cap", 1) < 1:
        yield "the cap is below 1", "Allow at least one attempt."
    if draft.get("review", MODES[0]) not in MODES:
        yield f"`{draft['review']}` is not a mode of review", did_you_mean(draft["review"], MODES)
    if draft.get("invariant") and ("review" in draft or "rubric" in draft):
        yield "an invariant is judged by its check alone", "Leave the review out."
    if draft.get("invariant") and "replaces" in draft:
        yield "an invariant waits for all the rest, and so can replace nothing", "Leave one of the two out."
    if "tier" in draft and not ID.fullmatch(draft["tier"]):
        yield f"`{draft['tier']}` is not a tier", 'Give one word, as in the agent "implementer@deep".'
    for pattern in draft.get("scope", []):
        try:
            compile_pattern(pattern)
        except ValueError as error:
            yield f"the scope `{pattern}` cannot be used: {error}", "Write it as a line of .gitignore."
