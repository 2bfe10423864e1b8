"""Recognises the failures that the sandbox or the installed packages may have caused."""

import re
from collections.abc import Iterable

from enforce.rules.failure_origin import is_explained_by
from enforce.rules.refusal import Refusal
from enforce.rules.report import FAILED, PASSED, Report, Result

# As Python, Node, Go, Rust and the shell print these errors. A bare "Permission denied" may be a test's own string.
_READ_ONLY_ERROR = re.compile(r"\bEROFS\b|(?i:read-only file ?system)")
_ACCESS_ERROR = re.compile(
    r"\bE(?:ACCES|PERM)\b|\[Errno (?:13|1)\]|\(os error (?:13|1)\)|kind: PermissionDenied"
    r"|/\S*: (?i:permission denied|operation not permitted)"
)
_DEPENDENCY_FILE = re.compile(
    r"(?:requirements|constraints)[^.]*\.(?:txt|in)$|(?:^|/)(?:[^/]*\.lockb?|[^/]*-lock\.\w+|npm-shrinkwrap\.json"
    r"|pylock[^/]*\.toml|pyproject\.toml|setup\.(?:py|cfg)|Pipfile|package\.json|go\.(?:mod|sum)|Cargo\.toml)$"
)
# These say that the project's code lacks a definition, which no environment causes.
_MISSING_DEFINITION_KINDS = ("missing-name", "missing-parameter")


def shows_denied_write(output: str, *, denies_access: bool) -> bool:
    """`denies_access` is whether the sandbox answers a write with EACCES or EPERM, as a confined copy does."""
    return bool(_READ_ONLY_ERROR.search(output) or (denies_access and _ACCESS_ERROR.search(output)))


def may_be_environment_failure(failure: Result, before: Result | None, *, is_copy: bool, has_passes: bool) -> bool:
    """Return whether `failure` may be the environment's, given the same test's result on the source `before`.

    In a copy, a test that fails at both ends was never seen to be able to pass. An overlay reproduces the project,
    so it is in doubt only if no test passes in it, which `has_passes` tells.
    """
    if before is None or before.status != FAILED or failure.kind in _MISSING_DEFINITION_KINDS:
        return False
    if is_copy:
        return True
    is_own_failure = failure.kind in ("assertion", "not-raised", "missing-module")
    return not has_passes and not is_own_failure and is_explained_by(failure, before)


def filter_dependency_files(paths: Iterable[str]) -> list[str]:
    return [path for path in paths if _DEPENDENCY_FILE.search(path)]


def check_some_test_passes(report: Report, location: str) -> list[Refusal]:
    """Return the reason why `report` gives no verdict if no test passes in it. `location` says where it ran."""
    if report.with_status(PASSED):
        return []
    hint = "Provide the variables, services and packages that the tests need, or add a test that passes. Then run "
    hint += "this again."
    detail = next((result.output or result.message for result in report.results.values()), "")
    return [Refusal("no-test-passes", f"no test passes {location}, so the run proves nothing", hint, detail=detail)]
