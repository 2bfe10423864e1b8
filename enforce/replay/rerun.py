"""Runs one group's RED and GREEN again."""

from collections.abc import Callable, Sequence
from functools import partial

from enforce.execution.selection import (
    ALL_SUITES,
    TestSelection,
    TestTree,
    select_affected_suites,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.replay.findings import Fault, Findings, Notice, Replayed, Row, status_of, unjudged
from enforce.replay.groups import Group, ReplayedSlice
from enforce.replay.inconclusive import find_environment_failures, reclassify_faults, report_flaky_tests
from enforce.replay.judge import (
    failing_rightly,
    is_left_out_as_before,
    red_refusals,
    regressions,
    surviving,
    unexplained,
)
from enforce.replay.own_verdicts import by_running
from enforce.replay.quick import QuickGreens
from enforce.replay.repair_hints import mend_code, redo
from enforce.replay.superseded import superseded_notices
from enforce.rules.codes import NoticeKind
from enforce.rules.green import named_refusals, skipped_subtests
from enforce.rules.lock import Lock, NamedTest, is_green, outcome_of, unproved_tests
from enforce.rules.red import named_in
from enforce.rules.refusal import CommandError, Refusal, SupportNotLoaded
from enforce.rules.report import FAILED, PASSED, Report, file_of, merged
from enforce.rules.wording import listed, short
from enforce.slices.locked_parts import get_locked_parts, outline_at
from enforce.testing.retries import find_flaky_tests
from enforce.testing.unfrozen_inputs import changed_inputs


def row_of(record: Lock, commit: str, red: Replayed = "none", green: Replayed = "none") -> Row:
    tests = [entry["id"] for entry in record["tests"]]
    return Row(record["id"], record["title"], commit, outcome_of(record), tests, red, green)


def has_red(record: Lock) -> bool:
    return bool(record["tests"]) and record["phase"] in ("red", "green") and outcome_of(record) != "abandoned"


class Rerun:
    """`base` gives the report for the range's base. With `quick`, a GREEN before the tip runs only some files."""

    def __init__(
        self, trees: TestRunService, group: Group, base: Callable[[], Report], tip_tree: str, quick: QuickGreens | None
    ) -> None:
        self._trees, self._group, self._base, self._tip_tree = trees, group, base, tip_tree
        self._quick = quick if quick and not quick.is_whole(group) else None
        self._entries = {one.record["id"]: one.record["tests"] for one in group.slices}
        self._notices: list[Notice] = []
        self._shared: set[str] = set()
        self._unloadable = False
        self._environment_failures: set[str] = set()

    def findings(self) -> Findings:
        slices = self._group.slices
        for one in slices:
            if one.commit != slices[-1].commit:
                where = short(slices[-1].commit)
                self._notice("joined", one, f"no commit has its GREEN alone, so it replays at {where}")
        green = self._guarded(self._green) if is_green(slices[-1].record) else []
        green += self._guarded(self._edits)
        red = self._guarded(self._red) if any(has_red(one.record) for one in slices) else []
        rows = []
        for one in slices:
            slice_id = one.record["id"]
            # In a group, a fault that is filed under the last slice may be any member's.
            ids = (slice_id, slices[-1].record["id"])
            red_status, green_status = (status_of([f for f in faults if f.slice in ids]) for faults in (red, green))
            red_status = "shared" if red_status == "proved" and slice_id in self._shared else red_status
            red_status = red_status if has_red(one.record) else "none"
            # Only the whole suite proves the GREEN of a refactoring, which names no tests.
            if self._quick and green_status == "proved" and not one.record["tests"]:
                green_status = "none"
            rows.append(row_of(one.record, one.commit, red_status, green_status if is_green(one.record) else "none"))
        return Findings([*red, *green], self._notices, rows)

    def _guarded(self, judge: Callable[[], list[Fault]]) -> list[Fault]:
        try:
            faults = judge()
        except CommandError as error:
            last = self._group.slices[-1]
            return unjudged(error, last.commit, last.record["id"])
        if not faults:
            return []
        sandbox = self._trees.get_sandbox_status(self._group.kinds.policy)
        return reclassify_faults(faults, sandbox, self._environment_failures)

    def _run(self, tree: str, targets: Sequence[str]) -> Report:
        return self._trees.run(TestTree(tree, self._group.kinds), select_files(targets))

    def _run_older(self, tree: str, targets: Sequence[str]) -> Report:
        """Test support may import code that the group has yet to write, and then no test passed."""
        try:
            return self._run(tree, targets)
        except SupportNotLoaded:
            self._unloadable = True
            return Report({})

    def _run_named(self, tree: str, entries: Sequence[NamedTest]) -> Report:
        """Run the files of `entries`, which other judges may share. A test that this leaves out is run by its id."""
        report = self._run_older(tree, sorted({file_of(entry["id"]) for entry in entries}))
        executed = report.with_status(PASSED) | report.with_status(FAILED)
        if self._unloadable or all(executed.intersection(named_in([entry], report)) for entry in entries):
            return report
        return self._run_older(tree, [entry["id"] for entry in entries])

    def _all_entries(self) -> list[NamedTest]:
        return [entry for entries in self._entries.values() for entry in entries]

    def _green(self) -> list[Fault]:
        group, last = self._group, self._group.slices[-1]
        if self._quick:
            report, selection = self._quick.run(group)
        else:
            selection = select_affected_suites(group.changed)
            report = self._trees.run(TestTree(group.after, group.kinds), selection)
        left_out = {file_of(entry["id"]) for entry in self._all_entries()} - set(map(file_of, report.results))
        report = merged([report, self._run(group.after, sorted(left_out))])
        expected = set(named_in(group.unfinished["tests"], report)) if group.unfinished else set()
        self._tell_of_inputs(report)
        faults = []
        for one in group.slices:
            entries = surviving(one.record["tests"], partial(self._is_rewritten, one), report)
            if hidden := [entry for entry in entries if expected & set(named_in([entry], report))]:
                self._notice("green-hidden", one, f"the next slice's RED hides {listed(e['id'] for e in hidden)}")
            if off := skipped_subtests(entries, report):
                self._notice("test-skipped", one, f"skipped inside a named test: {listed(off)}")
            self._entries[one.record["id"]] = entries
            refusals = named_refusals([e for e in entries if e not in hidden], report, self._skipped_before(one))
            at_green = [refusal._replace(message=f"at its GREEN, {refusal.message}") for refusal in refusals]
            faults += self._faults(one, at_green, mend_code(last.commit))
        failing = report.with_status(FAILED).intersection(fault.refusal.test for fault in faults)
        self._environment_failures = find_environment_failures(
            self._trees, TestTree(group.before, group.kinds), report, failing, bool(report.with_status(PASSED))
        )
        others = unexplained(report, {*expected, *named_in(self._all_entries(), report)}, group.kinds.policy["flaky"])
        return faults + self._judge_other_tests(others, report, selection)

    def _judge_other_tests(self, tests: Sequence[str], report: Report, selection: TestSelection) -> list[Fault]:
        """`tests` did not pass in `report`, which is the run of `selection` at the GREEN."""
        group, last = self._group, self._group.slices[-1]
        if any(map(report.leaves_out, tests)):
            # This spares a run for each slice in a suite that skips some tests.
            base_report = self._base()
            tests = [test for test in tests if not is_left_out_as_before(test, base_report, report)]
        broken = regressions(tests, self._run_older(group.before, tests), report, [one.record for one in group.slices])
        retried = set(report.with_status(FAILED).intersection(refusal.test for refusal in broken))
        if self._quick:
            retried = {test for test in retried if not self._quick.fails_at_tip(test)}
        elif retried and len(set(map(self._trees.objects.content_digest, (group.after, self._tip_tree)))) == 1:
            # The tip's retry then serves for both.
            selection = ALL_SUITES
        tree = TestTree(group.after, group.kinds)
        flaky_tests = find_flaky_tests(self._trees, tree, selection, report, retried, group.base)
        flaky_findings = report_flaky_tests(flaky_tests, last.commit, last.record["id"])
        self._notices += flaky_findings.notices
        passing = {flaky.test for flaky in flaky_tests}
        broken = [refusal for refusal in broken if refusal.test not in passing]
        return [*self._faults(last, broken, mend_code(last.commit)), *flaky_findings.faults]

    def _tell_of_inputs(self, report: Report) -> None:
        group, last, objects = self._group, self._group.slices[-1], self._trees.objects
        changes, named = (
            objects.diff(group.before_free, group.after),
            sorted({file_of(e["id"]) for e in self._all_entries()}),
        )
        for kind, path, message, diff in changed_inputs(objects, group.kinds, changes, group.after, named, report):
            titled = f'"{last.record["title"]}": {message}'
            self._notices.append(Notice(kind, titled, last.commit, last.record["id"], path, diff=diff))

    def _is_rewritten(self, one: ReplayedSlice, test: str) -> bool:
        """A change elsewhere in its file is no excuse for a test that no longer runs."""
        file = file_of(test)
        if file not in one.rewritten:
            return False
        locked = get_locked_parts(self._trees.objects, one.record, file, self._group.after) or {}
        now = outline_at(self._trees.objects, self._group.after, file)
        key = now.key_of(test)
        if file in one.edits.amended or not locked or (test != file and key not in locked):
            return True
        return any(now.shape_at(part) != locked.get(part) for part in (now.reach(key) if key else locked))

    def _edits(self) -> list[Fault]:
        group, faults = self._group, list[Fault]()
        for one in group.slices:
            # The last slice has a tree of its own, from which its tests are followed as older tests.
            if one is not group.slices[-1]:
                self._notices += superseded_notices(self._trees, group, one)
            if one.edits.to_run:
                found = by_running(self._trees, group.kinds, one, group.after)
                faults += found.faults
                self._notices += found.notices
        return faults

    def _skipped_before(self, one: ReplayedSlice) -> Callable[[str], bool]:
        """Another slice of the group may have brought a skipped test, but not one that this slice wrote."""
        group = self._group

        def is_own(test: str) -> bool:
            key = outline_at(self._trees.objects, group.after, file_of(test)).key_of(test)
            return key in one.record.get("parts", {}).get(file_of(test), {})

        return lambda test: (
            (len(group.slices) > 1 and not is_own(test)) or self._run(group.base, [file_of(test)]).leaves_out(test)
        )

    def _red(self) -> list[Fault]:
        group = self._group
        slices = [one for one in group.slices if has_red(one.record)]
        entries = self._all_entries()
        self._unloadable = False
        report = self._run_named(group.before, entries)
        if red_refusals(entries, report) and not self._unloadable and group.before_free != group.before:
            without_free = self._run_named(group.before_free, entries)
            if not red_refusals(entries, without_free):
                report = without_free
                self._notice("red-unsure", slices[-1], "the RED rests on a change to free files, not to source")
        refusals = red_refusals(entries, report)
        if refusals and (doubt := self._doubt(refusals)):
            self._shared = set(self._entries)
            self._notice("red-unsure", slices[-1], doubt)
            return []
        if refusals:
            return self._faults(slices[-1], refusals, redo(group.slices[0].start))
        return [fault for one in slices for fault in self._own_red(one, report)]

    def _doubt(self, refusals: list[Refusal]) -> str | None:
        """Why a RED that did not replay may yet be honest: history lacks the source that it ran on."""
        group = self._group
        if group.is_blurred:
            return "the RED cannot be replayed until the slice closes: its first commit holds the last slice's code"
        if any(unproved_tests(one.record) or one.edits.amended for one in group.slices):
            return "since an amendment, no named test fails on the source before"
        first, *others = group.slices
        lacks_code = bool(others or first.record.get("uncommitted"))
        if self._unloadable and (lacks_code or not first.has_own_commit):
            return "the test support does not load on the source before, so no single test was seen to fail"
        if not lacks_code:
            return None
        wrong = next((refusal for refusal in refusals if refusal.code == "wrong-reason"), None)
        return wrong and f"on the source before, which lacks code that the RED had, {wrong.message}"

    def _own_red(self, one: ReplayedSlice, report: Report) -> list[Fault]:
        entries = self._entries[one.record["id"]]
        named = named_in(entries, report)
        if failing_rightly(named, report):
            passing = [test for test in named if report.results[test].status == PASSED]
            if edited := [test for test in passing if test.startswith(tuple(one.edits.edited_tests))]:
                return self._faults(one, red_refusals([{"id": t, "kind": ""} for t in edited], report), redo(one.start))
            if passing:
                self._notice("red-partial", one, f"some named tests pass on the source before: {listed(passing)}")
            return []
        is_first = one is self._group.slices[0]
        if is_first and one.has_own_commit and not one.rewritten and not unproved_tests(one.record):
            return self._faults(one, red_refusals(entries, report), redo(one.start))
        self._shared.add(one.record["id"])
        self._notice("red-shared", one, "no test of its own fails on the source before the slices that it replays with")
        return []

    def _faults(self, one: ReplayedSlice, refusals: list[Refusal], hint: str) -> list[Fault]:
        titled = (r._replace(message=f'"{one.record["title"]}": {r.message}', hint=hint) for r in refusals)
        return [Fault(refusal, one.commit, one.record["id"]) for refusal in titled]

    def _notice(self, kind: NoticeKind, one: ReplayedSlice, message: str) -> None:
        self._notices.append(Notice(kind, f'"{one.record["title"]}": {message}', one.commit, one.record["id"]))
