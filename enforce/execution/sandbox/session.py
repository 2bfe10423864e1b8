"""Calls functions on a `SuiteExecutor` inside a sandbox's worker."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from enforce.execution.executor import ExecutionContext, SuiteExecutor
from enforce.execution.sandbox.provider import TreeSandbox
from enforce.runners.node.copied_packages import find_copied_packages
from enforce.runners.protocol import SandboxState
from enforce.system.worker import send_progress


def call_with_executor[Result](
    opened: TreeSandbox, context: ExecutionContext, function: Callable[[SuiteExecutor], Result], is_editable: bool
) -> Result:
    """Return the result of `function`, which must be picklable. `context` is the working tree's.

    `is_editable` says that `function` may edit the checkout between jobs.
    """
    sandbox = opened.sandbox
    changes_source = any(context.kinds.of(path) == "source" for path in opened.changed_paths)
    state = SandboxState(
        is_overlay=sandbox.status.kind == "overlay",
        confines_writes=sandbox.status.confines_writes,
        changed_paths=opened.changed_paths,
        is_editable=is_editable,
        differs_from_home=is_editable or changes_source or context.checkout != context.home,
        copied_packages=find_copied_packages(context.checkout, {*context.paths, *opened.changed_paths}),
    )
    context = context._replace(
        checkout=sandbox.checkout,
        environ=sandbox.environ,
        on_progress=send_progress,
        sandbox=sandbox.status,
        sandbox_state=state,
    )
    return sandbox.worker.call(partial(_call_in_worker, context, opened.scratch_directory, function))


def _call_in_worker[Result](
    context: ExecutionContext, scratch_directory: Path, function: Callable[[SuiteExecutor], Result]
) -> Result:
    # The working directory still refers to the original, and the system's temporary directory may be read-only.
    os.chdir(scratch_directory)
    tempfile.tempdir = str(scratch_directory)
    return function(SuiteExecutor(context, needs_setup=True))
