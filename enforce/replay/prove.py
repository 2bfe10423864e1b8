"""`tdd prove`: shows that a change's own tests fail without its source and pass with it. It needs no lock."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from enforce.execution.selection import (
    TestSelection,
    TestTree,
    select_affected_suites,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.git.command import Git
from enforce.git.history import parents_of
from enforce.git.objects import Objects
from enforce.git.ranges import CommitRange, range_of
from enforce.replay.findings import Fault, unjudged
from enforce.replay.inconclusive import create_base_failure_refusal, find_environment_failures, reclassify_faults
from enforce.replay.judge import failing_rightly, red_refusals
from enforce.replay.repository import create_run_service, repository_for
from enforce.rules.environment_failures import check_some_test_passes, filter_dependency_files
from enforce.rules.failure_origin import classify_sandboxed_failure, fails_at_base
from enforce.rules.kinds import Kinds
from enforce.rules.red import is_flaky
from enforce.rules.refusal import CommandError, Refusal, SupportNotLoaded
from enforce.rules.report import FAILED, PASSED, Report, Result, file_of
from enforce.rules.wording import listed
from enforce.slices.compare import ContentComparer
from enforce.slices.inline_tests import with_code
from enforce.slices.view import outside_records
from enforce.testing.test_files import test_files_in

_ADD_A_TEST = (
    "Commit a test that fails without the change. A refactoring cannot have one: "
    "prove that with `tdd open --refactor` and `tdd verify`."
)


class ProveResult(NamedTuple):
    """`tests` fail without the change to `source`, and pass with it. `known_failures` fail at the base too."""

    commit: str
    source: list[str]
    tests: Sequence[str] = ()
    faults: Sequence[Fault] = ()
    known_failures: Sequence[str] = ()


class SourceChange(NamedTuple):
    """`before` is `new` with the source of `old`."""

    commit: str
    old: str
    before: str
    new: str
    source: list[str]
    test_files: list[str]
    support: list[str]


def prove(
    git: Git, typed: str | None, each: bool, jobs: int, allow_failing: bool
) -> tuple[CommitRange, list[ProveResult]]:
    commit_range = range_of(git, typed)
    with repository_for(git, commit_range) as repository:
        objects, kinds, trees = repository.objects, Kinds(repository.policy), create_run_service(repository)
        whole = (commit_range.base, commit_range.tip)
        changes = _by_commit(objects, kinds, commit_range) if each else [change_between(objects, kinds, *whole)]
        return commit_range, trees.run_in_parallel(
            [partial(proof_of, trees, kinds, change, lambda test: allow_failing) for change in changes], jobs
        )


def _by_commit(objects: Objects, kinds: Kinds, commit_range: CommitRange) -> list[SourceChange]:
    """Tests that were committed ahead of their code count with it. A merge brings no change of its own to prove."""
    changes = []
    ahead_since: dict[str | None, str | None] = {}
    for commit in commit_range.commits:
        if len(parents := parents_of(objects, commit)) < 2:
            parent = next(iter(parents), None)
            older = ahead_since.get(parent, parent)
            changes.append(change_between(objects, kinds, older, commit))
            if not changes[-1].source:
                ahead_since[commit] = older
    return changes


def change_between(objects: Objects, kinds: Kinds, older: str | None, commit: str) -> SourceChange:
    comparer = ContentComparer(objects, kinds)
    old, new = objects.tree_of(older), objects.tree_of(commit)
    changes = [change for change in outside_records(objects.diff(old, new)) if comparer.is_real(change)]
    source = [change for change in changes if comparer.kind_of(change) == "source"]
    tests = [change for change in changes if comparer.changes_tests(change)]
    test_files = test_files_in(objects, kinds, [old, new], [change.path for change in tests])
    files = [change.path for change in tests if change.new and change.path in test_files]
    before = with_code(objects, kinds, new, {change.path: change.old for change in source})
    support = [change.path for change in tests if change.path not in test_files]
    return SourceChange(commit, old, before, new, [change.path for change in source], files, support)


def proof_of(
    trees: TestRunService,
    kinds: Kinds,
    change: SourceChange,
    is_accepted: Callable[[str], bool],
    is_taken: Callable[[str], bool] = lambda test: False,
) -> ProveResult:
    """`is_accepted` tells the tests that may fail at both ends, and `is_taken` those that prove something else."""
    if not change.source:
        return ProveResult(change.commit, [])
    # A changed fixture or snapshot shows in tests that did not change.
    selections = [select_files(change.test_files), *([_select_suites(change)] if change.support else [])]
    try:
        for selection in selections:
            after = trees.run(TestTree(change.new, kinds), selection)
            proving, wrong_reasons = _find_proving_tests(trees, kinds, change, selection, after)
            tests = [test for test in proving if not is_taken(test)]
            faults, known_failures = _judge_failures(trees, kinds, change, after, is_accepted)
            if tests or any(fault.is_verdict for fault in faults):
                break
    except CommandError as error:
        return ProveResult(change.commit, change.source, [], unjudged(error, change.commit))
    if not tests and not faults and known_failures:
        faults = [Fault(r, change.commit, is_verdict=False) for r in check_some_test_passes(after, "with the change")]
    if not tests and not faults:
        why = "no changed test fails without that" if change.test_files or change.support else "no test did"
        message = f"{listed(change.source)} changed, and {why}"
        faults = [Fault(Refusal("unproved", message, _ADD_A_TEST, path=change.source[0]), change.commit)]
    if any(fault.is_verdict for fault in faults):
        faults += [Fault(refusal, change.commit) for refusal in wrong_reasons]
    return ProveResult(change.commit, change.source, tests, faults, known_failures)


def _select_suites(change: SourceChange) -> TestSelection:
    return select_affected_suites([*change.source, *change.support, *change.test_files])


def _judge_failures(
    trees: TestRunService, kinds: Kinds, change: SourceChange, after: Report, is_accepted: Callable[[str], bool]
) -> tuple[list[Fault], list[str]]:
    """Return a fault for each test that fails in `after`, and the accepted tests, which have none."""
    failing = [test for test in sorted(after.with_status(FAILED)) if not is_flaky(kinds.policy["flaky"], test)]
    if not failing:
        return [], []
    base = trees.run(TestTree(change.old, kinds), select_files(sorted(set(map(file_of, failing)))))
    sandbox = trees.get_sandbox_status(kinds.policy)
    dependency_files = filter_dependency_files(c.path for c in trees.objects.diff(change.old, change.new))
    has_passes = bool(after.with_status(PASSED))
    faults, accepted, new_tests = [], [], []
    for test in failing:
        origin, output = classify_sandboxed_failure(test, after, base), after.results[test].output
        if not fails_at_base(origin):
            message, hint = f"{test} fails with the change", "Make it pass, and commit."
            faults.append(Fault(Refusal("test-fails", message, hint, test=test, detail=output), change.commit))
        elif is_accepted(test):
            accepted.append(test)
        else:
            refusal = create_base_failure_refusal(
                test, output, sandbox, dependency_files, test=test, has_passes=has_passes
            )
            faults.append(Fault(refusal, change.commit, is_verdict=False))
        if origin == "new":
            new_tests.append(test)
    before = TestTree(change.before, kinds)
    suspects = find_environment_failures(trees, before, after, new_tests, has_passes)
    # Only the whole suite shows whether no test at all can pass here.
    if suspects and not has_passes and _has_passing_test(trees, kinds, change):
        suspects = find_environment_failures(trees, before, after, new_tests, has_passes=True)
    return reclassify_faults(faults, sandbox, suspects), accepted


def _has_passing_test(trees: TestRunService, kinds: Kinds, change: SourceChange) -> bool:
    return bool(trees.run(TestTree(change.new, kinds), _select_suites(change)).with_status(PASSED))


def _find_proving_tests(
    trees: TestRunService, kinds: Kinds, change: SourceChange, selection: TestSelection, after: Report
) -> tuple[list[str], list[Refusal]]:
    """Return the tests that pass in `after` and fail without the change, or else why a failure does not count."""
    passing = [t for t in after.results if after.results[t].status == PASSED and not is_flaky(kinds.policy["flaky"], t)]
    try:
        before = trees.run(TestTree(change.before, kinds), selection) if passing else Report({})
    except SupportNotLoaded:
        # The test support imports the new code, so no file loads without it.
        before = Report(dict.fromkeys(map(file_of, passing), Result(FAILED, "unknown")))
    proving = failing_rightly(passing, before)
    unloaded = failing_rightly({file_of(test) for test in passing}, before)
    # Of a file that cannot load without the change, the tests that it already had are the weakest witnesses.
    old = trees.run(TestTree(change.old, kinds), select_files(unloaded))
    carried = [test for test in passing if file_of(test) in unloaded]
    proving += [test for test in carried if test not in old.with_status(PASSED)] or carried
    refusals = []
    if not proving:
        wrong = [test for test in before.with_status(FAILED) if test in passing or test in map(file_of, passing)]
        found = red_refusals([{"id": test, "kind": ""} for test in sorted(wrong)], before) if wrong else []
        refusals += [refusal._replace(hint=_ADD_A_TEST) for refusal in found]
    return list(dict.fromkeys(proving)), refusals
