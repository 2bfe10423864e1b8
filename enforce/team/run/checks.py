"""The proofs that need no slice: an item's check, and a green suite."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from enforce.execution.selection import (
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.git.objects import Change
from enforce.git.snapshot import snapshot
from enforce.rules.environment_failures import check_some_test_passes
from enforce.rules.green import failure_refusals
from enforce.rules.kinds import Kinds
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import Refusal, refuse_any, require_verdict
from enforce.rules.report import FAILED, Report, Result
from enforce.slices.opening import new_slice
from enforce.slices.worktree import Worktree
from enforce.store.board import COMMAND_KEYS, Item, has_planners_check, needs_test, read_items
from enforce.team.board.commands import get_sandboxed_commands
from enforce.team.board.state import item_named
from enforce.team.board.work import changing, check_failure
from enforce.team.run.context import RunContext
from enforce.team.run.discard import discard_since
from enforce.testing.checks import judge_checks
from enforce.testing.failure_origins import trace_failures
from enforce.testing.returns import run_affected_suites


@contextmanager
def discard_check_output(context: RunContext, worktree: Worktree, items: Sequence[Item]) -> Iterator[None]:
    """What the checks of `items` write must not be committed as an agent's work. A sandboxed check writes nothing."""
    if all(get_sandboxed_commands(context.suites, item).keys() == item.keys() & COMMAND_KEYS for item in items):
        yield
        return
    before = snapshot(worktree.objects)
    try:
        yield
    finally:
        subject = "what changed while a check ran, in"
        discard_since(context, worktree.objects, before, subject, lambda path: not path.startswith(".tdd/"))
        worktree.refresh()


def require_checks(context: RunContext, worktree: Worktree, suites: TestRunService, items: Sequence[Item]) -> None:
    """`worktree` is that of `context`, or the lane that holds a merge."""
    if checked := [item for item in items if "check" in item]:
        with discard_check_output(context, worktree, checked):
            failures = [check_failure(worktree, suites, item) for item in checked]
        refuse_any([failure._replace(hint="Mend the work.") for failure in failures if failure])


def require_green_suites(
    worktree: Worktree, suites: TestRunService, changed: Sequence[str], why: str, base: str = "HEAD"
) -> None:
    kinds = Kinds(worktree.policy)
    code = [path for path in changed if kinds.of(path) not in ("free", "control", "wiring")]
    report = run_affected_suites(worktree, suites, code)
    failures = failure_refusals(report, worktree.policy["flaky"], why, "Mend the code.")
    refuse_any(new_since(worktree, suites, base, failures, report))
    require_verdict(check_some_test_passes(report, "here") if report.results else [])
    if code and worktree.policy["checks"]:
        get_base_tree = partial(worktree.objects.tree_of, base)
        verdict = judge_checks(suites, get_slice_tree(new_slice(worktree)), get_base_tree, "Mend the code.")
        refuse_any(verdict.refusals)
        require_verdict(verdict.inconclusive)


def new_since(
    worktree: Worktree, suites: TestRunService, commit: str, failures: Sequence[Refusal], report: Report | None = None
) -> list[Refusal]:
    """Return those of `failures` that do not predate `commit`. An agent could only weaken one that does.

    `report` is the run that gave them. Raise NoVerdict if none is new, and the sandbox cannot tell for some.
    """
    if not failures:
        return []
    known_results = report.results if report else {}
    results = {f.test: known_results.get(f.test, Result(FAILED, output=f.detail)) for f in failures if f.test}
    hint = f'Make it pass, or list it under "flaky" in {CONFIG_PATH}. Then run this again.'
    tree, base_tree = get_slice_tree(new_slice(worktree)), worktree.objects.tree_of(commit)
    preexisting, inconclusive = trace_failures(suites, tree, base_tree, results, hint)
    not_new = {*preexisting, *(refusal.test for refusal in inconclusive)}
    new_failures = [failure for failure in failures if failure.test not in not_new]
    if not new_failures:
        require_verdict(inconclusive)
    return new_failures


def try_planners_check(context: RunContext, name: str) -> None:
    """Call this before any work on the item. A check that a model chose, and that already passes, shows nothing."""
    worktree = context.worktree
    item = item_named(read_items(worktree.local), name)
    if has_planners_check(item) and not needs_test(item):
        with discard_check_output(context, worktree, [item]):
            failure = check_failure(worktree, context.suites, item)
        if not failure:
            with changing(worktree.local, name) as item:
                item["passed_before"] = True
            worktree.refresh()
            context.say(f"{name}  the planner's check passes before any work, so the item gets a test too")


def unproved_changes(context: RunContext) -> list[Change]:
    """The work on an item that has no slice, with any that came back from its parked branch."""
    worktree = context.worktree
    worktree.refresh()
    changes = worktree.objects.diff(worktree.objects.tree_of(context.base), worktree.tree)
    return [change for change in changes if change.path in context.notes["paths"]]
