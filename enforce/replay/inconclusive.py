"""The faults of a replay that give no verdict, because a failure may not be the change's."""

from collections.abc import Collection, Iterable, Sequence

from enforce.execution.sandbox.protocol import SandboxStatus
from enforce.execution.selection import TestTree, select_files
from enforce.execution.service import TestRunService
from enforce.replay.findings import Fault, Findings, Notice
from enforce.rules.environment_failures import may_be_environment_failure, shows_denied_write
from enforce.rules.failure_origin import find_result
from enforce.rules.refusal import CommandError, Refusal
from enforce.rules.report import Report, file_of
from enforce.rules.wording import listed
from enforce.testing.retries import FlakyTest

# The refusals that rest on a failure in a sandbox.
_FAILURE_CODES = (
    "tip-fails",
    "named-fails",
    "test-fails",
    "regression",
    "known-failure-passed",
    "wrong-reason",
    "check-failed",
    "build-failed",
)
_DENIED_WRITE_CAUSE = "the sandbox denied a write outside the project, HOME and the temporary directory"
_COPY_CAUSE = "it is broken, or it needs something that a copy lacks, such as the project's own path"
_ENVIRONMENT_CAUSE = "a variable, a service or a package is missing, since no test passes"
_FLAKY_HINT = (
    "Find out why its result varies, and fix the code if that is the cause. If it was flaky before, list it under "
    '"flaky" in the config of the default branch, and merge that in.'
)


def find_environment_failures(
    test_runs: TestRunService, before: TestTree, report: Report, tests: Collection[str], has_passes: bool
) -> set[str]:
    """Return those of the failing `tests` that the environment may fail. `before` has them on the older source.

    `has_passes` is whether any test of the project passes on the tree of `report`.
    """
    if not tests:
        return set()
    is_copy = test_runs.get_sandbox_status(before.kinds.policy).kind == "copy"
    if has_passes and not is_copy:
        return set()
    try:
        before_results = test_runs.run(before, select_files(sorted(set(map(file_of, tests))))).results
    except CommandError:
        return set()
    return {
        test
        for test in tests
        if may_be_environment_failure(
            report.results[test], find_result(before_results, test), is_copy=is_copy, has_passes=has_passes
        )
    }


def reclassify_faults(
    faults: Iterable[Fault], sandbox: SandboxStatus, environment_failures: Collection[str] = ()
) -> list[Fault]:
    """Return `faults`. One that shows a denied write, or whose test is in `environment_failures`, is no verdict."""
    reclassified = []
    for fault in faults:
        refusal = fault.refusal
        is_denied = _is_denied_write(sandbox, refusal.detail)
        if refusal.code not in _FAILURE_CODES or not (is_denied or refusal.test in environment_failures):
            reclassified.append(fault)
            continue
        if is_denied:
            cause = _DENIED_WRITE_CAUSE
            hint = "Make it write under the project or the temporary directory, and commit."
        elif sandbox.kind == "copy":
            cause = f"{_COPY_CAUSE}; it fails without the change too"
            hint = "If it passes in your working tree, run this where `tdd doctor` reports the overlay sandbox. "
            hint += "Otherwise make it pass, and commit."
        else:
            cause = _ENVIRONMENT_CAUSE
            hint = "Provide what the tests need, and run this again."
        subject = f"{refusal.test} fails" if refusal.test else refusal.message
        message = f"{subject} in the {sandbox.kind} sandbox. Likely cause: {cause}"
        refusal = refusal._replace(code="sandbox-differs", message=message, hint=hint)
        reclassified.append(fault._replace(refusal=refusal, is_verdict=False))
    return reclassified


def create_base_failure_refusal(
    subject: str,
    output: str,
    sandbox: SandboxStatus,
    dependency_files: Sequence[str],
    *,
    test: str | None = None,
    has_passes: bool = True,
) -> Refusal:
    """Say that `subject` fails at both ends, and why it may. `dependency_files` are those that the range changes."""
    hint = "Make it pass, and commit. To accept that it shows nothing about this change, pass `--allow-failing`."
    if _is_denied_write(sandbox, output):
        cause = _DENIED_WRITE_CAUSE
    elif dependency_files:
        cause = f"the change to {listed(dependency_files)}, since the base ran on the packages that are installed now"
    elif not has_passes:
        cause = _ENVIRONMENT_CAUSE
    elif sandbox.kind == "copy":
        cause = _COPY_CAUSE
    else:
        cause = "it was broken before, or it needs a variable or a service that is missing"
    if not has_passes:
        hint = "Provide what the tests need, or make them pass. No option accepts a run in which no test passes."
    message = f"{subject} fails with the change and at the base, in the {sandbox.kind} sandbox. Likely cause: {cause}"
    return Refusal("fails-at-base", message, hint, test=test, detail=output)


def report_flaky_tests(flaky_tests: Sequence[FlakyTest], commit: str, slice_id: str | None = None) -> Findings:
    faults, notices = [], []
    for flaky in flaky_tests:
        notices.append(Notice("flaky-test", flaky.message, commit, slice_id, test=flaky.test, output=flaky.output))
        if flaky.executes_changed_code:
            faults.append(Fault(flaky.create_refusal(_FLAKY_HINT), commit, slice_id, is_verdict=False))
    return Findings(faults, notices)


def _is_denied_write(sandbox: SandboxStatus, output: str) -> bool:
    return shows_denied_write(output, denies_access=sandbox.kind == "copy" and sandbox.confines_writes)
