"""The worktree's journal of steps and refusals: one JSON object a line, in two files of bounded size."""

import time
from collections.abc import Iterable
from typing import Any

from enforce.rules.refusal import Refusal
from enforce.store.local import Local
from enforce.system.files import read_lines

MOST_BYTES = 1_000_000
_NAME = "journal.jsonl"
_OLDER = "journal.1.jsonl"


def now() -> str:
    seconds, nanoseconds = divmod(time.time_ns(), 1_000_000_000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{nanoseconds // 1_000_000:03}Z"


def record(local: Local, command: str, refusals: Iterable[Refusal] = (), **facts: object) -> None:
    brief = [{"code": r.code, "message": r.message[:300]} for r in list(refusals)[:20]]
    local.log(_NAME, _OLDER, {"at": now(), "command": command, "refusals": brief, **facts}, MOST_BYTES)


def entries(local: Local) -> list[dict[str, Any]]:
    lines = read_lines(local.path(_OLDER), local.path(_NAME))
    return [entry for entry in lines if isinstance(entry, dict) and {"at", "command", "refusals"} <= entry.keys()]
