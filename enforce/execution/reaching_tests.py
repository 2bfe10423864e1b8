"""Finds out, inside a sandbox, which test files may execute a change."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial

from enforce.execution.executor import ExecutionContext, SuiteExecutor
from enforce.execution.reuse.selection import Selection
from enforce.git.objects import Change
from enforce.rules.report import Report
from enforce.rules.syntax.languages import is_code
from enforce.runners.protocol import Doubt
from enforce.runners.table import PYTHON_RUNNERS
from enforce.store.local import Local


def filter_reaching_files(
    test_files: Collection[str], changes: Sequence[Change], report: Report, executor: SuiteExecutor
) -> set[str]:
    """Return those of `test_files` that are not shown to be independent of `changes`.

    `report` is a run of them on the executor's tree that recorded what each file uses.
    """
    reaching_files = set(test_files)
    search_code = partial(_search_checkout, executor.context)
    for suite in executor.suites.all():
        owned_files = {file for file in test_files if executor.suites.owner_of_test(file) == suite}
        if not owned_files:
            continue
        # Only a Python runner records uses, so those in `report` say nothing about another suite.
        suite_report = report if suite.runner in PYTHON_RUNNERS else report._replace(uses=frozenset())
        with suppress(Doubt), executor.create_job(suite) as job:
            local = Local(str(job.temporary))
            selection = Selection(executor.context.kinds, search_code, local, job, suite_report, changes)
            reaching_files -= owned_files - selection.affected()
    return reaching_files


def _search_checkout(context: ExecutionContext, words: Sequence[str]) -> set[str]:
    """Return the code files that contain one of `words`."""
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)")
    files = (path for path in context.paths if is_code(path) and (context.checkout / path).is_file())
    return {path for path in files if pattern.search((context.checkout / path).read_text("utf-8", "replace"))}
