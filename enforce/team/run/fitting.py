"""Tells an implementer of code that is shaped to the tests, before a reviewer's turn is spent on it."""

from enforce.rules.kinds import Kinds
from enforce.rules.probe.findings import HOW_TO_ACCEPT, REMEDIES, describe_omissions
from enforce.slices.slice import Slice
from enforce.team.run.attempts import SentBack
from enforce.team.run.checks import unproved_changes
from enforce.team.run.context import RunContext
from enforce.testing.probe.changed_source import changed_source, find_fitted_code
from enforce.testing.probe.probe import source_of_slice


def get_probe_notices(context: RunContext) -> list[str]:
    """Return a line for each fitted finding in the item's source, and for each part that could not be analysed."""
    fitted_lines, omitted_lines = _check_item_source(context)
    return [*fitted_lines, *omitted_lines]


def _check_item_source(context: RunContext) -> tuple[list[str], list[str]]:
    """Return the lines about findings that no comment accepts, and the lines about omissions."""
    worktree = context.worktree
    objects, lock = worktree.objects, worktree.lock()
    if lock:
        view = Slice(worktree, lock).view()
        kinds, source = view.kinds, source_of_slice(view)
    else:
        kinds = Kinds(worktree.policy)
        source = changed_source(objects, kinds, objects.tree_of(context.base), worktree.tree, unproved_changes(context))
    findings, omissions = find_fitted_code(objects, kinds, source)
    fitted_lines = [f"{finding.sentence} [fitted]" for finding in findings if not finding.reason]
    return fitted_lines, [f"not probed: {sentence} [not-probed]" for sentence in describe_omissions(omissions)]


def send_back_if_fitted(context: RunContext) -> None:
    """Only once, since the finding may be wrong. A reviewer gets it if it stays."""
    if not context.notes["is_warned"] and (lines := _check_item_source(context)[0]):
        context.tell(f"sent back, at no cost in attempts: {lines[0]}")
        raise SentBack("\n".join([*lines, f"{REMEDIES['fitted']} {HOW_TO_ACCEPT}"]))
