"""For work judged by taste: an agent widens the request into a spec and a rubric, before anything is built."""

import os
import re

from enforce.rules.refusal import Refusal, Refused
from enforce.rules.roles import command_refusal
from enforce.rules.tally import among
from enforce.store.board import Item
from enforce.system.files import write_bytes
from enforce.team.board.edit import edit_item
from enforce.team.board.rubric import read_rubric
from enforce.team.run.briefs import spec_path
from enforce.team.run.context import RunContext
from enforce.team.run.panel import sit


def widen(context: RunContext, item: Item) -> None:
    """A spec that is already there stands, whoever wrote it."""
    if not os.path.exists(os.path.join(context.worktree.root, spec_path(item))):
        (reply,) = sit(
            context, f"widen {item['id']} {item['added']['at']}", [context.briefs.for_widening(item)], _criteria_in
        )
        _accept(context, item, reply)


def _criteria_in(reply: str) -> dict[str, str]:
    *spec, criteria = re.split(r"(?im)^#+ *rubric *$", reply)
    if not "".join(spec).strip():
        hint = "Reply with the spec, then the heading `## Rubric`, then the list."
        raise Refused(Refusal("invalid-rubric", "the reply lacks a spec, or a rubric after it", hint))
    return read_rubric(criteria)


def _accept(context: RunContext, item: Item, reply: str) -> None:
    # The criteria that the user gave are never dropped or reworded.
    added = {name: meaning for name, meaning in _criteria_in(reply).items() if not among(name, item["rubric"])}
    if added and command_refusal(context.worktree.policy, context.starter.actor.caller, "board edit"):
        context.tell("the rubric stays as it was given, since whoever started this run may not use `tdd board edit`")
    elif added:
        changes = {"rubric": item["rubric"] | added}
        why = "the planner widened the request"
        context.step("board edit", lambda c: edit_item(c.worktree.local, c.actor, item["id"], changes, why), None)
    context.note(paths=[*context.notes["paths"], spec_path(item)])
    worktree = context.worktree
    write_bytes(os.path.join(worktree.root, spec_path(item)), f"{reply}\n".encode(), worktree.local.make())
    context.worktree.refresh()
