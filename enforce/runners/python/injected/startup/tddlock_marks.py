"""What the marks in a probed file call. It notes which test reaches each, and says whether that mutant is on."""

from __future__ import annotations

import json
import os
from types import SimpleNamespace

# In an object, since pyfakefs replaces a module's globals. A process that a test starts gets both from its environment.
STATE = SimpleNamespace(
    test=os.environ.get("TDD_PROBE_TEST", ""),
    mutant=int(os.environ.get("TDD_PROBE_MUTANT", "-1")),
    seen=set(),
    file=open(os.environ["TDD_PROBE_HITS"], "ab", buffering=0) if "TDD_PROBE_HITS" in os.environ else None,  # noqa: SIM115
    encode=json.JSONEncoder().encode,
)


def hit(number: int) -> bool:
    if number not in STATE.seen:
        STATE.seen.add(number)
        if STATE.file:
            STATE.file.write(f"\n{STATE.encode([number, STATE.test])}".encode())
    return bool(number == STATE.mutant)


def now_in(test: str) -> None:
    """With no test, what runs is for many of them, as an import or a shared fixture is."""
    STATE.test, STATE.seen = test, set()
    os.environ["TDD_PROBE_TEST"] = test
