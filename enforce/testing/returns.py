"""The one check of what an agent hands back, for `tdd validate`, the stop gate and `tdd run`."""

from collections.abc import Collection, Iterable, Sequence

from enforce.execution.selection import (
    TestSelection,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import suites_in
from enforce.git.objects import Change
from enforce.rules.lock import Lock
from enforce.rules.phases import next_step, write_refusal
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import Report
from enforce.rules.roles import Caller, role_refusal
from enforce.slices.opening import new_slice
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.owned_slices import Moment, StepSnapshot

# The snapshots at which each kind of turn can have begun, latest first.
_HAND_OFFS: dict[str | None, tuple[Moment, ...]] = {
    "red": ("amending", "open"),
    "green": ("amended", "red"),
    None: ("green", "amended", "red", "open"),
}


def return_refusals(
    view: SliceView, role: str, changes: Sequence[Change], throughout: Sequence[Lock | None] = ()
) -> list[Refusal]:
    """What is wrong with the changes that a role made in its turn.

    An agent's own steps move the phase, so as a rule the lock's hashes and the role are all that can be asked.
    Where those steps are taken back, `throughout` has the lock that then held for the whole turn, and that is asked.
    """
    caller, paths = Caller((role,)), {change.path for change in changes}
    tampered = [] if throughout else [change for change in view.violations if change.path in paths]
    refusals = view.refusals(tampered)
    for change in (change for change in changes if change.path not in {frozen.path for frozen in tampered}):
        path, kinds = change.path, view.comparer.kinds_of(change)
        by_phase = [write_refusal(view.policy, lock, caller, path, kind) for lock in throughout for kind in kinds]
        by_role = [role_refusal(view.policy, caller, path, kind) for kind in kinds]
        if refusal := next(filter(None, [*by_phase, *by_role]), None):
            refusals.append(refusal._replace(hint="Undo that change, and tell the lead what is needed there."))
    return refusals


def check_return(
    current: Slice, role: str, start: StepSnapshot | None = None, not_theirs: Collection[str] = ()
) -> list[Change]:
    """Gives the role's changes to a slice, or refuses them. `not_theirs` is what other agents wrote since `start`."""
    lock, view = current.lock, current.view()
    owes = view.policy["roles"][role]["returns"]
    start = start or next(filter(None, map(current.snapshot, _HAND_OFFS[owes])), None)
    if start:
        changes = view.changed_since(start)
    else:
        # With no snapshot in this worktree, the lock still tells what became of the source.
        is_as_proved = "green" in lock and view.has_source(lock["green"]["source"])
        changes = [] if owes is None and is_as_proved else view.source_changes
    changes = [change for change in changes if change.path not in not_theirs]
    refusals = return_refusals(view, role, [*changes, *view.violations])
    if owes and lock["phase"] != owes:
        message = f"the {role} hands back phase {owes}, and the slice is in phase {lock['phase']}"
        refusals.append(Refusal("wrong-phase", message, next_step(lock)))
    refuse_any(refusals)
    return changes


def run_affected_suites(worktree: Worktree, suites: TestRunService, changed: Iterable[str]) -> Report:
    """Run the suites that the paths `changed` affect, for work that no slice covers."""
    found = suites_in(worktree)
    names = {suite.name for path in changed for suite in found.affected_by([], [path])}
    return suites.run(get_slice_tree(new_slice(worktree)), TestSelection(suite_names=names))
