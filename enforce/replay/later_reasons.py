"""Finds the reason for an edit to a slice's own test, where another record than the slice's holds it."""

from collections.abc import Iterator, Sequence
from typing import get_args

from enforce.replay.commit_checks import CheckedCommit
from enforce.replay.findings import Findings, Notice
from enforce.rules.edits import EditKind
from enforce.rules.lock import Amendment
from enforce.rules.patterns import covers


def with_later_reasons(findings: Findings, steps: Sequence[CheckedCommit]) -> Findings:
    return findings._replace(notices=[_with_reason(notice, steps) for notice in findings.notices])


def _with_reason(notice: Notice, steps: Sequence[CheckedCommit]) -> Notice:
    if notice.reason or not notice.slice or not notice.path or notice.kind not in get_args(EditKind):
        return notice
    about = (made for made in _amendments_since(notice, steps) if covers(made["files"], notice.path))
    reason = "; ".join(dict.fromkeys(made["reason"] for made in about if "reason" in made))
    return notice._replace(reason=reason, message=f"{notice.message}; reason: {reason}") if reason else notice


def _amendments_since(notice: Notice, steps: Sequence[CheckedCommit]) -> Iterator[Amendment]:
    """The slice's own reasons, and those of the slices before it, were given for other edits."""
    place = next(number for number, step in enumerate(steps) if step.commit == notice.commit)
    together = [*steps[place].records, *steps[place].check.amendment_receipts]
    opened = next((record["opened"] for record in together if record["id"] == notice.slice), "")
    yield from (made for record in together if record["opened"] > opened for made in record["amendments"])
    yield from (made for step in steps[place + 1 :] for made in step.amendments)
