"""Judges a record by what it says, before any test runs. What a policy demands of a receipt belongs here."""

from enforce.rules.lock import Lock, named_files, outcome_of, record_path
from enforce.rules.phases import FROZEN
from enforce.rules.policy import Policy
from enforce.rules.refusal import Refusal


def receipt_refusals(policy: Policy, receipt: Lock) -> list[Refusal]:
    """Replay calls this once for each receipt that a range adds, and gives each refusal its hint."""
    result = receipt["outcome"]["result"]
    if result == "abandoned":
        return []
    if result == "green" and (receipt["phase"] != "green" or "green" not in receipt):
        flaw = "it says green, and records no GREEN"
    elif result == "tests-only" and (receipt["phase"] != "open" or receipt["tests"]):
        flaw = "it says tests-only, and records a RED"
    else:
        flaw = _flaw(receipt)
    path = record_path(receipt)
    return [Refusal("receipt-mismatch", f"the receipt {path} proves nothing: {flaw}", "", path=path)] if flaw else []


def lock_refusals(lock: Lock, earlier: Lock | None) -> list[Refusal]:
    """`earlier` is the version in the commit before."""
    is_thawed = earlier is not None and earlier["phase"] in FROZEN and lock["phase"] == "open"
    if is_thawed and outcome_of(lock) != "abandoned":
        flaw = "it goes back to phase open"
    else:
        flaw = "" if "outcome" in lock else _flaw(lock)
    path = record_path(lock)
    return [Refusal("lock-tampered", f"{path} is not a record that tdd wrote: {flaw}", "", path=path)] if flaw else []


def _flaw(record: Lock) -> str:
    if record["phase"] in FROZEN and not record["tests"] and not record.get("refactor"):
        return "it names no test"
    locked = {*record["hashes"], *record.get("ignored", {})}
    unlocked = [file for file in named_files(record) if file not in locked]
    return f"it names a test in {unlocked[0]}, and has no hash of it" if unlocked else ""
