"""Every change of phase. No other module sets a lock's phase, its pause or its outcome."""

from typing import Literal

from enforce.git.objects import blob_of
from enforce.rules.conversations import proving_conversations
from enforce.rules.lock import Lock, Outcome, Phase, RunRecord, provers_of
from enforce.slices.view import SliceView

# The phases that each one can lead to. A pause can also go back to where it began, and any phase can end the slice.
MOVES: dict[Phase, tuple[Phase, ...]] = {
    "open": ("red", "refactor"),
    "red": ("red", "green", "amending", "disputed"),
    "refactor": ("green", "amending", "disputed"),
    "green": ("green", "amending", "disputed"),
    "amending": ("amending", "red", "refactor"),
    "disputed": ("amending",),
}


def _move(lock: Lock, phase: Phase) -> None:
    # Each step has refused a wrong phase by now, so this could only be a fault of ours.
    assert phase in MOVES[lock["phase"]], f"no move leads from {lock['phase']} to {phase}"
    lock["phase"] = phase


def _add_prover(lock: Lock, run: RunRecord) -> None:
    """A proof that is given again must not wipe out who gave it first: none of them may review the slice."""
    if len(provers := {*provers_of(lock), run["by"]}) > 1:
        lock["provers"] = sorted(provers)
    if earlier := proving_conversations(lock) - {run.get("conversation")}:
        lock["conversations"] = sorted({*lock.get("conversations", []), *earlier})


def to_frozen(lock: Lock, run: RunRecord) -> None:
    """To red, or to refactor for a refactoring. That ends an amendment, and outdates any GREEN."""
    _add_prover(lock, run)
    _move(lock, "refactor" if lock.get("refactor") else "red")
    lock["red"] = run
    lock.pop("pause", None)
    lock.pop("green", None)


def to_green(lock: Lock, run: RunRecord) -> None:
    _add_prover(lock, run)
    _move(lock, "green")
    lock["green"] = run


def pause(lock: Lock, phase: Literal["amending", "disputed"], view: SliceView) -> None:
    if lock["phase"] == "disputed":
        lock["pause"] = {"phase": "disputed", "source": lock["pause"]["source"], "disputed_in": lock["pause"]["phase"]}
    elif lock["phase"] != "amending":
        lock["pause"] = {"phase": lock["phase"], "source": {c.path: blob_of(c.new) for c in view.source_edits}}
    _move(lock, phase)


def go_back(lock: Lock) -> None:
    """Ends a pause with nothing changed."""
    ended = lock.pop("pause")
    lock["phase"] = ended["phase"]
    if "disputed_in" in ended:
        lock["pause"] = {"phase": ended["disputed_in"], "source": ended["source"]}


def end(lock: Lock, outcome: Outcome) -> None:
    lock["outcome"] = outcome


def reopen(lock: Lock) -> None:
    del lock["outcome"]
    if lock["phase"] == "open":
        lock["hashes"] = {}
