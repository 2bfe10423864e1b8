"""One slice in a worktree: the lock that a step is working on, and the snapshots that its steps kept."""

from contextlib import suppress

from enforce.rules.lock import Lock, Phase
from enforce.rules.phases import FROZEN, phase_of, require_phase
from enforce.rules.policy import Policy
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.slices.moves import moved_by_upstream, with_moves
from enforce.slices.test_output import known_test_output
from enforce.slices.tool_settings import add_tool_settings
from enforce.slices.view import SliceView, outside_records
from enforce.slices.worktree import Worktree
from enforce.store.owned_slices import Moment, StepSnapshot


class Slice:
    """`lock` is a draft. Nothing is stored until `save`."""

    def __init__(self, worktree: Worktree, lock: Lock) -> None:
        self.worktree, self.lock = worktree, lock

    def view(self, tree: str | None = None, policy: Policy | None = None) -> SliceView:
        """The slice against the working tree as it is now, or against another tree of this worktree."""
        worktree, lock = self.worktree, self.lock
        seen = lock.copy()
        unlocked = known_test_output(worktree.local).keys() - lock["hashes"].keys()
        seen["leftovers"] = sorted({*lock.get("leftovers", []), *unlocked})
        owned = worktree.slices.owned.get(lock["id"])
        if owned and (hidden := owned.get("hidden")):
            seen["revealed"] = [*lock.get("revealed", []), *hidden["revealed"]]
            seen["ignored"] = {**dict.fromkeys(hidden["ignored"]), **lock.get("ignored", {})}
        policy, base = policy or worktree.policy, worktree.base_of(lock, tree)
        return SliceView(worktree.objects, policy, seen, tree or worktree.tree, worktree.parents, base, not tree)

    def snapshot(self, moment: Moment) -> StepSnapshot | None:
        """The snapshot that a step kept, if this worktree still has it."""
        owned = self.worktree.slices.owned.get(self.lock["id"])
        kept = owned["marks"].get(moment) if owned else None
        return kept if self.worktree.has_snapshot(kept) else None

    def keep_snapshot(self, moment: Moment, tree: str | None = None) -> None:
        worktree, tree = self.worktree, tree or self.worktree.tree
        worktree.objects.keep(tree, worktree.head)
        worktree.slices.own(self.lock)["marks"][moment] = {"tree": tree, "ground": worktree.base_of(self.lock).tree}

    def is_proved(self) -> bool:
        """Whether the recorded GREEN is for the working tree as it is now."""
        view = self.view()
        if self.lock["phase"] != "green" or view.frozen_changes:
            return False
        if view.objects.content_digest(view.tree) == self.lock["green"]["tree"]:
            return True
        green = self.snapshot("green")
        since = outside_records(view.objects.diff(green["tree"], view.tree)) if green else []
        return bool(green) and all(view.kinds.is_test_output(c.path) or not view.comparer.is_real(c) for c in since)

    def save(self) -> None:
        worktree, lock = self.worktree, self.lock
        if worktree.current.lock and worktree.current.id == lock["id"]:
            worktree.slices.own(worktree.current.lock)
        if worktree.pair and "outcome" not in lock:
            lock.setdefault("needs_review", "solo")
        worktree.slices.own(lock)
        worktree.slices.forget_old(worktree.committed)
        worktree.slices.save(lock)
        # The attributes wait for the receipt, since an untracked file is in the way of a pull that brings the same.
        add_tool_settings(worktree.git, worktree.local, with_attributes="outcome" in lock)
        worktree.refresh("current")
        if phase_of(lock) in FROZEN:
            with suppress(BadInput):  # The next command reports a config that is wrong.
                worktree.load_policy()  # This leaves the guard its copy of the frozen policy.


def current_slice(worktree: Worktree, command: str, *phases: Phase) -> Slice:
    """The open slice, if `command` can be run in its phase."""
    lock = require_phase(worktree.lock() or _taken_back(worktree), command, *phases)
    moves = moved_by_upstream(worktree.objects, lock, worktree.base_of(lock).tree, worktree.tree, worktree.parents)
    return Slice(worktree, with_moves(lock, moves))


def _taken_back(worktree: Worktree) -> Lock | None:
    """A step that needs a slice goes on with one whose tests are all here, whatever a stash still holds."""
    slices = worktree.slices
    for lock in reversed(slices.stashed):
        if not slices.tests_remain(slices.owned[lock["id"]]):
            hint = "Bring it back with `git stash pop`, and run this again."
            raise Refused(Refusal("slice-parked", f'"{lock["title"]}" is parked, since its tests are in a stash', hint))
        slices.take_back(lock["id"])
        worktree.refresh("current", "tree", "policy")
        return worktree.lock()
    return None


def last_ended(worktree: Worktree) -> Slice | None:
    last = worktree.slices.last_receipt()
    return Slice(worktree, last["receipt"]) if last else None
