"""Records that a test is said to be wrong, from a command or from an agent's last message."""

import re
from collections.abc import Iterable

from enforce.rules.lock import Dispute, Lock
from enforce.rules.phases import WORKING
from enforce.rules.red import no_match
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.rules.report import file_of, names
from enforce.rules.result import CommandResult
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.arguments import repository_path
from enforce.slices.slice import Slice, current_slice
from enforce.slices.worktree import Worktree
from enforce.store.baselines import read_baseline


def record_dispute(current: Slice, actor: Actor, typed: str, reason: str) -> str:
    """Gives the test's id."""
    test = _disputed_test(current.worktree, current.lock, typed)
    phase_changes.pause(current.lock, "disputed", current.view())
    current.lock.setdefault("disputes", []).append(actor.stamped(Dispute, test=test, reason=reason))
    current.save()
    return test


def record_dispute_line(worktree: Worktree, actor: Actor, readings: Iterable[tuple[str, str]]) -> CommandResult:
    """Takes the first of the line's readings that names a test."""
    actor.permit("dispute")
    current, failures = current_slice(worktree, "dispute", *WORKING), list[Refusal]()
    for typed, reason in readings:
        try:
            test = record_dispute(current, actor, typed, reason.strip())
            return CommandResult(f"DISPUTED: {test}", fields={"id": current.lock["id"]})
        except BadInput as error:
            failures += error.refusals
    hint = "Write it as `DISPUTE: <file>: <test>: <why>`. `tdd status` lists the slice's tests."
    raise Refused(*failures[:1] or [Refusal("bad-dispute", "the DISPUTE line lacks a file, a test or a reason", hint)])


def _disputed_test(worktree: Worktree, lock: Lock, typed: str) -> str:
    """Any test may be disputed, an older one too. A bare name will do where it is the slice's own."""
    named = [test for entry in lock["tests"] for test in (entry["id"], *entry.get("targets", []))]
    if bare := [test for test in named if names(f"{file_of(test)}::{typed}", test) or test.endswith(f"::{typed}")]:
        return bare[0]
    file, separator, name = typed.partition("::")
    target = repository_path(worktree, file) + separator + name
    stored = read_baseline(worktree.local, lock)
    known = [*named, *(stored["passing"] if stored else [])]
    exists = bool(worktree.objects.entries(worktree.tree, [file_of(target)]))
    if any(names(target, test) or names(test, target) for test in known) or (exists and not (stored and name)):
        return target
    refusal = no_match(target, known)
    raise BadInput(refusal if exists else refusal._replace(hint="`tdd status` lists the slice's tests."))


def dispute_readings(message: str) -> list[tuple[str, str]] | None:
    """Each way to read `DISPUTE: <file>: <test>: <why>`, whose test and reason may hold colons. None without it."""
    lines = re.findall(r"(?m)^[ \t*`-]*DISPUTE[*]*:[*]*[ \t]*(.*?)[ \t\r]*$", message)
    lines = [line for line in lines if not line.startswith("<") and line.strip("*`. ").lower() not in ("", "none")]
    if not lines:
        return None
    file, *parts = lines[-1].split(": ")
    file = file.strip("`* ")
    readings = [(file, ": ".join(parts))] if "::" in file or len(parts) == 1 else []
    for length in range(1, len(parts)):
        test = ": ".join(parts[:length]).strip("`* ").removeprefix(f"{file}::")
        readings.append((f"{file}::{test}", ": ".join(parts[length:])))
    return [(test, reason) for test, reason in readings if reason.strip()]
