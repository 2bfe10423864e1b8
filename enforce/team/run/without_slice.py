"""Takes an item to done on its check alone, in one commit."""

from enforce.rules.commit_messages import Occasion
from enforce.rules.demand import Demand
from enforce.rules.kinds import Kinds
from enforce.rules.refusal import Refusal, refuse_any
from enforce.store.board import Item, read_items
from enforce.team.board.state import item_named
from enforce.team.board.work import changing, check_item
from enforce.team.run.agents import IMPLEMENTER
from enforce.team.run.attempts import concern_line, insist
from enforce.team.run.checks import (
    discard_check_output,
    require_green_suites,
    unproved_changes,
)
from enforce.team.run.context import RunContext
from enforce.team.run.fitting import get_probe_notices, send_back_if_fitted


def do_without_slice(context: RunContext, item: Item) -> bool:
    worktree = context.worktree

    def accept() -> None:
        send_back_if_fitted(context)
        concerns = [concern_line(by, text) for by, text in dict.fromkeys(map(tuple, context.notes["concerns"]))]
        notices = [*_unreviewed(context, item), *get_probe_notices(context), *concerns]
        require_green_suites(
            worktree, context.suites, context.notes["paths"], "changed source is handed back green", context.base
        )
        attempt_count = len(item_named(read_items(worktree.local), item["id"])["attempts"])
        fallbacks = context.notes["fallbacks"]
        stand_ins = [f"{f['by']} stood in for {f['instead_of']}, which was {f['reason']}." for f in fallbacks]
        try:
            with discard_check_output(context, worktree, [item]):
                context.step("board check", lambda call: check_item(*call.parts, item["id"]), IMPLEMENTER)
            paths = context.notes["paths"]
            context.commit(
                Occasion("done", item["title"], item["id"], "feat" if paths else ""), paths, [*stand_ins, *concerns]
            )
        except BaseException:
            # A pass counts only once it is committed, and a failure is counted by the caller.
            with changing(worktree.local, item["id"]) as stored:
                del stored["attempts"][attempt_count:]
            raise
        context.give_notice(notices)

    if item.get("invariant") and not context.notes["gaps"]:
        context.note(returned=IMPLEMENTER.name)  # It may hold as things are.
    insist(context, context.briefs.for_implementer(item, []), accept)
    return True


def _unreviewed(context: RunContext, item: Item) -> list[str]:
    """For work with no slice, which cannot be reviewed."""
    policy, changed = context.worktree.policy, [change.path for change in unproved_changes(context)]
    demand = Demand(policy, None, changed)
    source = [path for path in changed if demand.is_general and Kinds(policy).of(path) == "source"]
    # A person may exempt work from a general review by calling it an invariant, and the planner may not.
    refused = dict.fromkeys([*demand.required_by, *(source if "plan" in item else [])])
    hint = "Undo that change. It needs an item of its own."
    refuse_any(
        [Refusal("review-required", f"{path} needs a review, and an invariant can have none", hint) for path in refused]
    )
    modes = dict.fromkeys(source, demand.mode) | {path: rule["mode"] for path, rule in demand.promoted}
    return [f"{path} was changed without the {mode} review that the policy asks for" for path, mode in modes.items()]
