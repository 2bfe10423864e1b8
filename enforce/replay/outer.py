"""Replays the outer tests of a range: each failed before its slices, stayed as locked, and passed where it ended."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from enforce.execution.selection import (
    TestTree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.git.objects import Objects
from enforce.git.ranges import CommitRange
from enforce.replay.commit_checks import CheckedCommit
from enforce.replay.findings import Fault, Findings, Notice, Replayed, Row, status_of, unjudged
from enforce.replay.inconclusive import reclassify_faults
from enforce.replay.judge import red_refusals
from enforce.replay.notices import amendment_notice, exit_notices
from enforce.replay.repair_hints import mend_code, redo
from enforce.replay.rerun import row_of
from enforce.rules.green import named_refusals
from enforce.rules.kinds import Kinds
from enforce.rules.lock import (
    OUTER_HISTORY,
    OUTER_LOCKS,
    Lock,
    checksum_matches,
    id_in,
    named_files,
    outcome_of,
    record_path,
)
from enforce.rules.refusal import CommandError, Refusal, SupportNotLoaded
from enforce.rules.report import PASSED
from enforce.rules.wording import quoted, short
from enforce.slices.inline_tests import with_code
from enforce.slices.outer import give_up, outer_locks_in, outer_refusals, own_results
from enforce.store.outer_records import outer_paths
from enforce.store.records import readable_record


class OuterTest(NamedTuple):
    """Each version of one record, the oldest first, with the commit that brought it. `inherited` is the base's."""

    versions: list[tuple[CheckedCommit, Lock]]
    inherited: Lock | None

    @property
    def record(self) -> Lock:
        return self.versions[-1][1]


def outer_tests_of(objects: Objects, commit_range: CommitRange, steps: Sequence[CheckedCommit]) -> list[OuterTest]:
    found: dict[str, list[tuple[CheckedCommit, Lock]]] = {}
    for step in steps:
        for path, old, new in step.check.changes.values():
            is_record = id_in(OUTER_LOCKS, path) or (id_in(OUTER_HISTORY, path) and not old)
            if is_record and new and (record := readable_record(path, objects.read(new.id), trust_checksum=False)):
                found.setdefault(record["id"], []).append((step, record))
    inherited = {outer["id"]: outer for outer in outer_locks_in(objects, objects.tree_of(commit_range.base))}
    return [OuterTest(versions, inherited.get(outer_id)) for outer_id, versions in found.items()]


def inherited_notices(objects: Objects, tip: str, own: Sequence[OuterTest]) -> Iterator[Notice]:
    for outer in outer_locks_in(objects, tip):
        if all(one.record["id"] != outer["id"] for one in own):
            yield Notice("open", f'the outer test "{outer["title"]}" comes from outside the range, and is open', tip)


def judge_outer(trees: TestRunService, kinds: Kinds, tip: str, outer: OuterTest, allow_open: bool) -> Findings:
    objects, record, step = trees.objects, outer.record, outer.versions[-1][0]
    notices = [*_amendment_notices(objects, kinds, outer), *exit_notices(step, record)]
    end, outer_id = step.commit if "outcome" in record else tip, record["id"]
    if outcome_of(record) == "abandoned":
        return Findings([], notices, [_row(record, end)])
    refusals = [*_unrecorded_changes(outer), *outer_refusals(objects, [record], end)]
    if "outcome" not in record:
        still_open = _open_refusal(objects, outer, tip)
        if still_open.code == "lock-missing":
            return Findings([Fault(still_open, tip, outer_id)], notices, [_row(record, end)])
        notices += [Notice("open", still_open.message, tip, outer_id)] if allow_open else []
        refusals += [] if allow_open else [still_open]
    faults = [Fault(refusal, end, outer_id) for refusal in refusals]
    try:
        red = [Fault(r, end, outer_id) for r in _red_refusals(trees, kinds, outer, end)]
        green = [Fault(r, end, outer_id) for r in _green_refusals(trees, kinds, record, end)]
    except CommandError as error:
        red = unjudged(error, end, outer_id)
        return Findings([*faults, *red], notices, [_row(record, end, "no-verdict", "no-verdict")])
    sandbox = trees.get_sandbox_status(kinds.policy)
    green = reclassify_faults(green, sandbox)
    row = _row(record, end, status_of(red), status_of(green) if "outcome" in record else "none")
    return Findings([*faults, *red, *green], notices, [row])


def _row(record: Lock, commit: str, red: Replayed = "none", green: Replayed = "none") -> Row:
    return row_of(record, commit, red, green)._replace(title=f"outer test: {record['title']}")


def _with_earlier(outer: OuterTest) -> Iterator[tuple[Lock | None, CheckedCommit, Lock]]:
    earlier = outer.inherited
    for step, record in outer.versions:
        yield earlier, step, record
        earlier = record


def _amendment_notices(objects: Objects, kinds: Kinds, outer: OuterTest) -> Iterator[Notice]:
    for earlier, step, record in _with_earlier(outer):
        new = (made for made in record["amendments"] if not earlier or made not in earlier["amendments"])
        yield from (amendment_notice(objects, kinds.policy, step, record, made) for made in new)


def _unrecorded_changes(outer: OuterTest) -> Iterator[Refusal]:
    for earlier, step, record in _with_earlier(outer):
        locks = [
            [one.get(key) for key in ("tests", "hashes", "parts", "shapes")] for one in (earlier or record, record)
        ]
        is_unrecorded = earlier and locks[0] != locks[1] and earlier["amendments"] == record["amendments"]
        if is_unrecorded or not checksum_matches(record) or not set(named_files(record)) <= record["hashes"].keys():
            message = f'the record of the outer test "{record["title"]}" is not one that tdd wrote'
            yield Refusal("lock-tampered", message, redo(next(iter(step.parents), None)), path=record_path(record))


def _open_refusal(objects: Objects, outer: OuterTest, tip: str) -> Refusal:
    record, path = outer.record, outer_paths(outer.record["id"])[0]
    if objects.resolve(f"{tip}:{path}"):
        hint = f"Go on with slices until it passes. For a draft, pass `--allow-open`. {give_up(record)}"
        return Refusal("slice-open", f'the outer test "{record["title"]}" is still open', hint, path=path)
    hint = f"Put it back with `git checkout {short(outer.versions[-1][0].commit)} -- {quoted(path)}`. {give_up(record)}"
    return Refusal("lock-missing", f"the lock {path} is deleted with no receipt", hint, path=path)


def _red_refusals(trees: TestRunService, kinds: Kinds, outer: OuterTest, end: str) -> list[Refusal]:
    """Its last version runs on the source from before its first commit."""
    objects, record, start = trees.objects, outer.record, next(iter(outer.versions[0][0].parents), None)
    changes = objects.diff(objects.tree_of(start), objects.tree_of(end))
    source = {change.path: change.old for change in changes if kinds.of(change.path) == "source"}
    before = with_code(objects, kinds, objects.tree_of(end), source)
    try:
        report = own_results(record, trees.run(TestTree(before, kinds), select_files(named_files(record))))
    except SupportNotLoaded:
        return []  # The slices' test support needs their code, so no test passes without it.
    refusals = red_refusals(record["tests"], report)
    return [
        r._replace(hint=redo(start)) for r in refusals if r.test in report.with_status(PASSED) or not report.results
    ]


def _green_refusals(trees: TestRunService, kinds: Kinds, record: Lock, end: str) -> list[Refusal]:
    if "outcome" not in record:
        return []
    report = own_results(
        record, trees.run(TestTree(trees.objects.tree_of(end), kinds), select_files(named_files(record)))
    )
    return [r._replace(hint=mend_code(end)) for r in named_refusals(record["tests"], report, lambda test: False)]
