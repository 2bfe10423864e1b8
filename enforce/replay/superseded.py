"""Judges a slice's test that a later slice changed, where no commit lies between the two."""

from collections.abc import Sequence

from enforce.execution.service import TestRunService
from enforce.replay.findings import Notice
from enforce.replay.groups import Group, ReplayedSlice
from enforce.replay.notices import patch_of
from enforce.replay.own_verdicts import failing_as_locked
from enforce.rules.edits import MISSING, Edit, EditKind, message_of
from enforce.rules.lock import Lock
from enforce.rules.report import Report, file_of, function_of, names


def superseded_notices(trees: TestRunService, group: Group, one: ReplayedSlice) -> list[Notice]:
    """A locked version that still passes is followed from here as an older test.

    For one that fails, history lacks the code between the two slices. So it counts as a new expectation only where
    the later slice names the test as its RED.
    """
    notices, later = [], [other.record for other in group.slices[group.slices.index(one) + 1 :]]
    for change in one.edits.superseded:
        diff = patch_of(trees.objects, [change])
        if change.path in one.edits.unknown:
            message = f'a later slice in the same commit changed what "{one.record["title"]}" locked in {change.path}'
            notices.append(Notice("edit-unjudged", message, one.commit, one.record["id"], change.path, diff=diff))
            continue
        failing, report = failing_as_locked(trees, group.kinds, one, group.after, [change])
        by_kind: dict[EditKind, list[str]] = {}
        for test in (test for test in failing if file_of(test) == change.path):
            by_kind.setdefault(_kind(test, report, later), []).append(test)
        for kind, tests in by_kind.items():
            edit = Edit(kind, tests, tests, [change.path], diff)
            notices.append(Notice(kind, message_of(edit), one.commit, one.record["id"], change.path, tests[0], diff))
    return notices


def _kind(test: str, report: Report, later: Sequence[Lock]) -> EditKind:
    named = (entry["id"] for record in later for entry in record["tests"])
    if any(names(function_of(target), test) for target in named):
        return "expectation-changed"
    result = report.results.get(test)
    is_gone = result is None or (not result.in_source and (result.kind in MISSING or result.exception == "NameError"))
    return "feature-removed" if is_gone else "test-loosened"
