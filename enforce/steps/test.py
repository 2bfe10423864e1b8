"""`tdd test`: runs the named tests alone, or others that it is given. It proves nothing."""

from collections.abc import Sequence

from enforce.execution.selection import (
    TestSelection,
    TestTree,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.execution.working_tree import suites_in
from enforce.rules.green import named_refusals
from enforce.rules.kinds import Kinds
from enforce.rules.lock import NamedTest
from enforce.rules.phases import FROZEN, next_step
from enforce.rules.red import named_in, tests_named_by
from enforce.rules.refusal import Refusal, Refused, refuse_any
from enforce.rules.report import FAILED, PASSED, Report, file_of
from enforce.rules.result import CommandResult
from enforce.rules.snapshots import lacks_snapshot
from enforce.rules.wording import counted
from enforce.runners.table import RUNNERS
from enforce.slices.arguments import test_targets
from enforce.slices.opening import new_slice
from enforce.slices.slice import Slice, current_slice
from enforce.slices.worktree import Worktree
from enforce.system.process import run_on_terminal
from enforce.testing.named_tests import run_named_tests


def test(worktree: Worktree, suites: TestRunService, again: str = "run `tdd test` again") -> CommandResult:
    current = current_slice(worktree, "test", *FROZEN)
    lock = current.lock
    if not lock["tests"]:
        raise Refused(Refusal("no-tests", "a refactoring names no tests", "Run `tdd green` for the whole suite."))
    report = run_named_tests(current, suites)
    _require_passing(lock["tests"], report, again)
    tests = named_in(lock["tests"], report)
    following = "Run `tdd green` to prove it." if lock["phase"] == "red" else next_step(lock)
    message = f"PASS: {counted(len(tests), 'named test')}"
    return CommandResult(message, suites.notes(report), {"tests": tests}, following)


def _require_passing(entries: Sequence[NamedTest], report: Report, again: str) -> None:
    refusals = named_refusals(entries, report, lambda test: True)
    unwritten = {test for test, result in report.results.items() if lacks_snapshot(result)}
    refuse_any([r if r.test in unwritten else r._replace(hint=f"Change the code, then {again}.") for r in refusals])


def test_given(worktree: Worktree, suites: TestRunService, typed: Sequence[str]) -> CommandResult:
    """It needs no slice."""
    targets, lock = test_targets(worktree, typed), worktree.lock()
    report = suites.run(
        get_slice_tree(Slice(worktree, lock) if lock else new_slice(worktree)),
        TestSelection(targets, only_targets=True),
    )
    tests = [test for test in tests_named_by(report, targets) if not report.leaves_out(test)]
    if not report.results.keys() & tests:
        raise Refused(Refusal("no-tests", f"no test ran in {targets[0]}", "Name a test that the runner collects."))
    failing = [test for test in tests if test in report.with_status(FAILED)]
    _require_passing([{"id": test, "kind": ""} for test in failing], report, "run this again")
    passed = [test for test in tests if test in report.with_status(PASSED)]
    return CommandResult(f"PASS: {counted(len(passed), 'test')}", suites.notes(report), {"tests": passed})


def test_by_hand(
    worktree: Worktree, suites: TestRunService, typed: Sequence[str], arguments: Sequence[str], keeps_stdout: bool
) -> CommandResult:
    """The runner gets the terminal. With no target and no named test, it runs every suite."""
    lock, found, codes = worktree.lock(), suites_in(worktree), []
    named = [t for entry in lock["tests"] for t in entry.get("targets", [entry["id"]])] if lock else []
    targets = test_targets(worktree, typed) or named
    owners = {target: found.require_owner(file_of(target)) for target in targets}
    executor = suites.create_executor(TestTree(worktree.tree, Kinds(worktree.policy, lock)))
    for suite in found.all():
        own = [target for target in targets if owners[target] == suite]
        if own or not targets:
            with executor.create_job(suite) as job:
                job = job._replace(targets=own, whole_suite=not own, targets_only=True)
                codes += [
                    run_on_terminal(*start, keeps_stdout) for start in RUNNERS[suite.runner].by_hand(job, arguments)
                ]
    if not codes:
        raise Refused(Refusal("no-tests", "no tests were found", next_step(lock)))
    code = next(filter(None, codes), 0)
    message = f"{'FAIL' if code else 'PASS'}: the runner ended with exit code {code}"
    return CommandResult(message, [], {"runner_exit_code": code}, exit_code=1 if code else 0)
