"""`tdd log`: past slices, from their receipts, and this worktree's recent refusals."""

from collections import Counter

from enforce.rules.lock import HISTORY, Lock, outcome_of, receipt_path
from enforce.rules.policy import Policy
from enforce.rules.result import CommandResult
from enforce.rules.roles import overrides_in
from enforce.rules.wording import counted
from enforce.store import journal
from enforce.store.local import Local
from enforce.store.records import parse_record, record_bytes, record_ids


def log(local: Local, limit: int) -> CommandResult:
    ids = record_ids(local, HISTORY)
    # An id starts with its date, so only the last days' receipts need reading.
    receipts, notes = _receipts(local, [slice_id for slice_id in ids if slice_id[:10] >= ids[-limit:][0][:10]])
    receipts = sorted(receipts, key=lambda receipt: receipt["outcome"]["at"])[-limit:]
    refused = [entry for entry in journal.entries(local) if entry["refusals"]][-limit:]
    lines = [(receipt["outcome"]["at"], _slice_line(receipt)) for receipt in receipts]
    lines += [(entry["at"], _refusal_line(entry["command"], entry["refusals"], "warned" in entry)) for entry in refused]
    notes += [f"{at[:10]} {at[11:16]}  {line}" for at, line in sorted(lines)]
    slices = [{**r["outcome"], **_counts(r), "id": r["id"], "title": r["title"]} for r in receipts]
    message = counted(len(ids), "past slice") + (" (times are UTC)" if lines else "")
    return CommandResult(message, notes, {"slices": slices, "refused": refused})


def stats(local: Local, policy: Policy) -> CommandResult:
    """`--stats`: what the tool costs, and what it catches."""
    receipts, _ = _receipts(local, record_ids(local, HISTORY))
    tallies: dict[str, Counter[str]] = {
        "slices": Counter(map(outcome_of, receipts)),
        "amendments": Counter(amendment["kind"] for receipt in receipts for amendment in receipt["amendments"]),
        "overrides": Counter(command for receipt in receipts for command in overrides_in(policy, receipt)),
    }
    entries = journal.entries(local)
    # One command that is refused for fifty files is one catch.
    codes = Counter(code for entry in entries for code in {refusal["code"] for refusal in entry["refusals"]})
    runs, seconds = (sum(entry.get(name, 0) for entry in entries) for name in ("runs", "seconds"))
    since = f"in this worktree since {entries[0]['at'][:10]}" if entries else "in this worktree"
    notes = [f"{name}: {_shown(tally)}" for name, tally in tallies.items()]
    notes += [f"{since}: {counted(runs, 'test run')} in {seconds:.1f} s", f"refusals: {_shown(codes)}"]
    fields = {**tallies, "refusal_codes": codes, "test_runs": runs, "seconds_in_runs": round(seconds, 2)}
    return CommandResult(counted(len(receipts), "past slice"), notes, fields)


def _receipts(local: Local, ids: list[str]) -> tuple[list[Lock], list[str]]:
    """Those that can be read, and a note for each that cannot."""
    receipts, notes = [], []
    for path in map(receipt_path, ids):
        try:
            receipts.append(parse_record(path, record_bytes(local, path) or b""))
        except ValueError as error:
            notes.append(f"{path} cannot be read: {error}")
    return receipts, notes


def _shown(tally: Counter[str]) -> str:
    ordered = sorted(tally.items(), key=lambda item: (-item[1], item[0]))
    return ", ".join(f"{number} {name}" for name, number in ordered) or "none"


def _counts(receipt: Lock) -> dict[str, int]:
    tests = sum(test.get("cases", 1) for test in receipt["tests"])
    return {"tests": tests, "amendments": len(receipt["amendments"]), "disputes": len(receipt.get("disputes", []))}


def _slice_line(receipt: Lock) -> str:
    outcome = receipt["outcome"]
    facts = [counted(number, name.removesuffix("s")) for name, number in _counts(receipt).items() if number]
    facts += [f"forced: {outcome.get('reason')}"] if outcome.get("forced") else []
    result = "refactored" if outcome_of(receipt) == "refactor" else outcome["result"]
    return f"{result:<10}  {receipt['title']}" + (f" ({', '.join(facts)})" if facts else "")


def _refusal_line(command: str, refusals: list[dict[str, str]], warned: bool) -> str:
    more = f", and {len(refusals) - 1} more" if len(refusals) > 1 else ""
    return f"{'warned' if warned else 'refused':<10}  {command}: {refusals[0]['message']} [{refusals[0]['code']}]{more}"
