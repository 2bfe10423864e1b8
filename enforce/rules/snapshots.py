"""Snapshots: which files hold them, when a change only adds some, and what to say of a test that fails on one."""

import re

from enforce.rules.report import Result, file_of
from enforce.rules.wording import quoted

WRITE_SNAPSHOTS = "green --write-snapshots"

# Where each snapshot begins, in the files of Jest and Vitest and in those of syrupy.
_ENTRY = re.compile(rb"(?m)^(?=exports\[|# name: )")


def is_snapshot_file(path: str) -> bool:
    return path.endswith((".snap", ".ambr")) or "__snapshots__/" in path


def only_gained_snapshots(old: bytes, new: bytes) -> bool:
    """A snapshot file gains one entry for each new test, which leaves the older tests as they were."""
    return _entries(old) <= _entries(new)


def _entries(content: bytes) -> set[bytes]:
    # A runner rewrites the heading, which holds only its version and a link.
    heading, *entries = _ENTRY.split(content.replace(b"\r\n", b"\n"))
    return {entry.strip() for entry in entries or [heading]}


def lacks_snapshot(result: Result) -> bool:
    return result.kind == "unwritten-snapshot"


def update_command(test: str, result: Result) -> str:
    """Has the runner write every snapshot of the test's file."""
    for_python = "--inline-snapshot=create" if "--inline-snapshot" in result.message else "--snapshot-update"
    return f"tdd test {quoted(file_of(test))} -- {for_python if file_of(test).endswith('.py') else '-u'}"


def snapshot_hint(test: str, result: Result, again: str, is_named: bool) -> str | None:
    """None if the test did not fail on a snapshot. `again` is the command to repeat after a mend."""
    if is_named and lacks_snapshot(result):
        return f"Its snapshot is not written yet. Once the code is right, run `tdd {WRITE_SNAPSHOTS}`."
    if not result.snapshot:
        return None
    return (
        f"Mend the code and run `{again}`. If the snapshot in {result.snapshot} is what must change, "
        f'run `{update_command(test, result)}` and then `tdd amend --reason "..."`.'
    )
