"""`verify --quick`: the test files that stand in for the whole suite at a slice's GREEN.

A test that passes at the tip, and whose older version passes there too, is not broken any more. So a GREEN can do
without it, and needs only the slice's own files and those that the tip leaves in doubt.
"""

from collections.abc import Collection, Sequence
from typing import get_args

from enforce.execution.selection import (
    TestSelection,
    TestTree,
    select_affected_suites,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.git.ranges import CommitRange
from enforce.replay.groups import Group
from enforce.replay.judge import is_left_out_as_before, unexplained
from enforce.replay.tip import JudgedTip
from enforce.rules.edits import EditKind
from enforce.rules.failure_origin import classify_sandboxed_failure, fails_at_base
from enforce.rules.lock import NamedTest, is_green, named_files
from enforce.rules.red import named_in
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.testing.changed_tests import ChangedTests, Place
from enforce.testing.test_files import test_files_in

# The notices which say that a test, as it once was, may not pass on the code of the tip.
_DOUBTING = {*get_args(EditKind), "reverted", "test-gone", "embedded-test-changed"} - {"test-rewritten"}


class QuickGreens:
    """`base` is the report for the range's base. It can be used from any thread."""

    def __init__(
        self, trees: TestRunService, commit_range: CommitRange, groups: Sequence[Group], base: Report, tip: JudgedTip
    ) -> None:
        self._trees, self._objects = trees, trees.objects
        self._base_tree, self._tip_tree = map(self._objects.tree_of, (commit_range.base, commit_range.tip))
        self._base, self._tip, self._has_tip = base, tip.report or Report({}), tip.report is not None
        self._greens = [group for group in groups if is_green(group.slices[-1].record)]
        named = [entry for group in self._greens for one in group.slices for entry in one.record["tests"]]
        self._lapsed = self._lapsed_tests(named) if self._greens else []
        gone = [entry["id"] for entry in named if self._has_tip and not named_in([entry], self._tip)]
        told = {notice.path for notice in tip.findings.notices if notice.kind in _DOUBTING and notice.path}
        self._doubted = {*map(file_of, [*self._lapsed, *gone]), *told}

    def is_whole(self, group: Group) -> bool:
        """Whether the GREEN is at the tip, whose run it then shares."""
        digest = self._objects.content_digest
        return self._has_tip and digest(group.after) == digest(self._tip_tree)

    def fails_at_tip(self, test: str) -> bool:
        return test in self._tip.results and self._tip.results[test].status == FAILED

    def run(self, group: Group) -> tuple[Report, TestSelection]:
        """Return the results at the GREEN of `group`, and the selection that ran."""
        tree, selection = TestTree(group.after, group.kinds), select_files(self._files(group))
        report = self._trees.run(tree, selection)
        if self._needs_other_files(group, report):
            selection = select_affected_suites(group.changed)
            return self._trees.run(tree, selection), selection
        results = report.results | (self._spoiled(group, report) if group is self._greens[-1] else Report({})).results
        return report._replace(results=results, suppliers=report.suppliers | self._tip.suppliers), selection

    def _needs_other_files(self, group: Group, report: Report) -> bool:
        """Whether a failure is one that the tip shows too when that file runs apart, but not in the whole suite."""
        failing = report.with_status(FAILED) - self._tip.with_status(FAILED)
        alone = self._trees.run(TestTree(self._tip_tree, group.kinds), select_files(sorted(set(map(file_of, failing)))))
        return not failing.isdisjoint(alone.with_status(FAILED))

    def _lapsed_tests(self, named: Sequence[NamedTest]) -> list[str]:
        """Those that do not pass at the tip. One that was no better at the base counts only if a slice named it."""
        base, tip, proved = self._base, self._tip, set(named_in(named, self._tip))

        def is_as_at_base(test: str) -> bool:
            if tip.leaves_out(test):
                return is_left_out_as_before(test, base, tip)
            return fails_at_base(classify_sandboxed_failure(test, tip, base))

        others = unexplained(tip, (), self._greens[0].kinds.policy["flaky"])
        return [test for test in others if test in proved or not is_as_at_base(test)]

    def _files(self, group: Group) -> list[str]:
        doubted = self._doubted | self._other_paths(group) if self._doubted else set()
        wanted = {*group.changed, *doubted}
        # A source file with doctests is not named like a test, but a run shows that it has some.
        ran = {file_of(test) for report in (self._base, self._tip) for test in report.results}
        files = {*test_files_in(self._objects, group.kinds, [group.after], sorted(wanted)), *(wanted & ran)}
        # A runner takes a file that it is given, even one that the project keeps out of its suite.
        kept_out = _never_loaded(self._tip) | (_never_loaded(self._base) - ran)
        return sorted({*(files - kept_out), *(file for one in group.slices for file in named_files(one.record))})

    def _other_paths(self, group: Group) -> set[str]:
        """Where this GREEN has the doubted tests that moved before or after it."""
        earlier = ChangedTests(self._objects, group.kinds, self._base_tree, group.after)
        later = ChangedTests(self._objects, group.kinds, group.after, self._tip_tree)
        paths = {new for old in self._doubted & earlier.changes.keys() for new in _destinations(earlier, old)}
        return paths | {old for old in later.changes if not self._doubted.isdisjoint(_destinations(later, old))}

    def _spoiled(self, group: Group, report: Report) -> Report:
        """The tip's results for the tests that pass only apart from the suite, of which a run of files says nothing."""
        passing = report.with_status(PASSED).intersection(self._lapsed)
        alone = self._trees.run(TestTree(self._tip_tree, group.kinds), select_files(sorted(set(map(file_of, passing)))))
        return Report({test: self._tip.results[test] for test in sorted(passing & alone.with_status(PASSED))})


def _never_loaded(report: Report) -> frozenset[str]:
    return report.left_out - set(map(file_of, report.results))


def _destinations(changed: ChangedTests, path: str) -> Collection[str]:
    places = [Place(path, key) for key in changed.old(path).tests] or [Place(path, None)]
    return {place.path for place in map(changed.successor, places) if place}
