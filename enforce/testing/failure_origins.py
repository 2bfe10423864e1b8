"""Makes the runs that show whether a failure in the working tree predates the change."""

from collections.abc import Mapping
from typing import NamedTuple

from enforce.execution.selection import TestTree, select_affected_suites, select_files
from enforce.execution.service import TestRunService
from enforce.rules.environment_failures import filter_dependency_files
from enforce.rules.failure_origin import FailureOrigin, classify_failure, find_result, is_explained_by
from enforce.rules.refusal import Refusal, SupportNotLoaded
from enforce.rules.report import Report, Result, file_of
from enforce.rules.wording import listed


class FailureOrigins(NamedTuple):
    """The tests whose failure predates the change, and the reason for each on which the sandbox gives no verdict."""

    preexisting: frozenset[str]
    inconclusive: list[Refusal]


def trace_failures(
    test_runs: TestRunService, tree: TestTree, base_tree: str, failures: Mapping[str, Result], hint: str
) -> FailureOrigins:
    """`failures` were seen in the working tree, whose content is `tree`. `hint` goes into each refusal."""
    origins = _classify_in_sandbox(test_runs, tree, base_tree, failures)
    dependency_files = filter_dependency_files(change.path for change in test_runs.objects.diff(base_tree, tree.id))
    preexisting, inconclusive = set(), []
    for test, origin in origins.items():
        output = failures[test].output
        if origin == "unreproduced":
            message = describe_unreproduced(test_runs, tree, test)
            inconclusive.append(Refusal("sandbox-differs", message, hint, test=test, detail=output))
        elif origin == "preexisting" and dependency_files:
            message = f"{test} fails without the change too, but {listed(dependency_files)} changed, "
            message += "and both runs used the packages that are installed now"
            inconclusive.append(Refusal("fails-at-base", message, hint, test=test, detail=output))
        elif origin == "preexisting":
            preexisting.add(test)
    return FailureOrigins(frozenset(preexisting), inconclusive)


def describe_unreproduced(test_runs: TestRunService, tree: TestTree, subject: str) -> str:
    kind = test_runs.get_sandbox_status(tree.kinds.policy).kind
    return f"{subject} fails, and the {kind} sandbox does not reproduce that, so it may not predate the change"


def _classify_in_sandbox(
    test_runs: TestRunService, tree: TestTree, base_tree: str, failures: Mapping[str, Result]
) -> dict[str, FailureOrigin]:
    """Run the files of `failures`, and their whole suites if that does not reproduce a failure."""
    origins: dict[str, FailureOrigin] = {}
    sandboxed_tree, pending = tree._replace(is_working_tree=False), list(failures)
    for create_selection in (select_files, select_affected_suites):
        if not pending:
            break
        selection = create_selection(sorted(set(map(file_of, pending))))
        reproduction = test_runs.run(sandboxed_tree, selection)
        try:
            base = test_runs.run(sandboxed_tree._replace(id=base_tree), selection)
        except SupportNotLoaded:
            base = Report({})
        unreproduced = []
        for test in pending:
            reproduced = find_result(reproduction.results, test)
            origins[test] = classify_failure(failures[test], reproduced, find_result(base.results, test))
            if reproduced is None or not is_explained_by(failures[test], reproduced):
                unreproduced.append(test)
        pending = unreproduced
    return origins
