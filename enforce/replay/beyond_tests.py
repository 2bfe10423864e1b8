"""What the tip must pass besides its tests, and what a reviewer should know that the run there did not cover."""

from collections.abc import Sequence

from enforce.execution.selection import (
    TestTree,
)
from enforce.execution.service import TestRunService
from enforce.git.ranges import CommitRange
from enforce.replay.findings import Fault, Findings, Notice, unjudged
from enforce.replay.inconclusive import create_base_failure_refusal, reclassify_faults
from enforce.replay.notices import patch_of
from enforce.rules.environment_failures import filter_dependency_files
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Lock
from enforce.rules.refusal import CommandError
from enforce.rules.report import Report
from enforce.rules.wording import counted, listed
from enforce.slices.outer import outer_locks_in
from enforce.testing.checks import changed_settings, judge_checks
from enforce.testing.unfrozen_inputs import changed_embedded_tests


def judge_beyond_tests(
    trees: TestRunService,
    kinds: Kinds,
    commit_range: CommitRange,
    records: Sequence[Lock],
    report: Report,
    allow_failing: bool,
) -> Findings:
    """`report` is of every suite at the tip."""
    objects, checks, tip = trees.objects, kinds.policy["checks"], commit_range.tip
    base, tree = objects.tree_of(commit_range.base), objects.tree_of(tip)
    changes, notices = objects.diff(base, tree), _not_run(report, tip)
    notices += [
        Notice(kind, said, tip, path=path, diff=diff)
        for kind, path, said, diff in changed_embedded_tests(objects, kinds, changes, report)
    ]
    notices += [
        Notice("check-config", said, tip, path=c.path, diff=patch_of(objects, [c]))
        for c, said in changed_settings(objects, checks, changes)
    ]
    try:
        hint = "Mend what it reports, in a new commit."
        verdict = judge_checks(trees, TestTree(tree, kinds), lambda: base, hint)
    except CommandError as error:
        return Findings(unjudged(error, tip), notices)
    sandbox, faults = trees.get_sandbox_status(kinds.policy), []
    has_outer_test = bool(outer_locks_in(objects, tip))
    dependency_files = filter_dependency_files(change.path for change in changes)
    for name, output in verdict.preexisting.items():
        if allow_failing or has_outer_test:
            notices.append(Notice("known-failure", f"the check `{name}` fails, as it did at the base", tip))
        else:
            refusal = create_base_failure_refusal(f"the check `{name}`", output, sandbox, dependency_files)
            faults.append(Fault(refusal, tip, is_verdict=False))
    refusals = [*verdict.refusals, *dict.fromkeys(report.failed_builds)]
    # A test whose code is yet to come may not compile. That the slice is open is refused or told by itself.
    if has_outer_test or any("outcome" not in r and r["phase"] != "green" for r in records):
        notices += [Notice("known-failure", f"{r.message}, in unfinished work", tip) for r in refusals]
    else:
        faults += reclassify_faults([Fault(refusal, tip) for refusal in refusals], sandbox)
    return Findings(faults, notices)


def _not_run(report: Report, tip: str) -> list[Notice]:
    notices = [Notice("not-run", f"not run: {step}", tip) for step in dict.fromkeys(report.not_run)]
    if files := sorted(report.left_out):
        message = f"no suite runs {counted(len(files), 'test file')}: {listed(files, 20)}"
        notices.append(Notice("not-run", message, tip, path=files[0]))
    return notices
