"""Runs the project's checks, such as its type checker and its linter. One that fails is tried on the tree before."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from enforce.execution.selection import (
    TestTree,
    get_slice_tree,
)
from enforce.execution.service import TestRunService
from enforce.git.objects import Change, Objects, blob_of
from enforce.rules.check_settings import settings_in
from enforce.rules.failure_origin import classify_failure, create_check_result
from enforce.rules.failure_signatures import list_new_errors
from enforce.rules.policy import Check
from enforce.rules.refusal import Refusal, require_verdict
from enforce.rules.wording import listed, shorten_output
from enforce.slices.inline_tests import with_tests
from enforce.slices.slice import Slice
from enforce.testing.edits_before_red import tree_before
from enforce.testing.failure_origins import describe_unreproduced


class CheckVerdict(NamedTuple):
    refusals: list[Refusal]
    # The reasons why a failure may or may not predate the change.
    inconclusive: list[Refusal]
    passed: list[str]
    # The output of each check that has no error but those that it had before the change.
    preexisting: dict[str, str]


def judge_checks(
    test_runs: TestRunService, tree: TestTree, get_base_tree: Callable[[], str], hint: str
) -> CheckVerdict:
    """Run the config's checks on `tree`. Those that fail also run on the base. `hint` goes into each refusal."""
    checks = tree.kinds.policy["checks"]
    outputs = test_runs.run_checks(tree, checks)
    verdict = CheckVerdict([], [], [check["name"] for check in checks if check["name"] not in outputs], {})
    failing_checks = [check for check in checks if check["name"] in outputs]
    if not failing_checks:
        return verdict
    base_outputs = test_runs.run_checks(TestTree(get_base_tree(), tree.kinds), failing_checks)
    reproduced_outputs = outputs
    if tree.is_working_tree:
        doubtful_checks = [check for check in failing_checks if check["name"] in base_outputs]
        reproduced_outputs = test_runs.run_checks(TestTree(tree.id, tree.kinds), doubtful_checks)
    for name, output in outputs.items():
        reproduced, base = (create_check_result(found.get(name)) for found in (reproduced_outputs, base_outputs))
        origin = classify_failure(create_check_result(output), reproduced, base)
        subject, detail = f"the check `{name}`", shorten_output(output)
        if origin == "preexisting":
            verdict.preexisting[name] = detail
        elif origin == "unreproduced":
            message = describe_unreproduced(test_runs, tree, subject)
            verdict.inconclusive.append(Refusal("sandbox-differs", message, hint, detail=detail))
        elif origin == "different":
            detail = shorten_output("\n".join(list_new_errors(reproduced.output, base.output)))
            message = f"{subject} failed before the change too, but it reports something new"
            verdict.refusals.append(Refusal("check-failed", message, hint, detail=detail))
        else:
            verdict.refusals.append(Refusal("check-failed", f"{subject} fails", hint, detail=detail))
    return verdict


def check_slice(current: Slice, suites: TestRunService, again: str) -> tuple[list[Refusal], list[str]]:
    """Return the refusals, and the notes for when there are none. Raise NoVerdict if a failure is inconclusive."""
    view, checks = current.view(), current.worktree.policy["checks"]
    if not checks:
        return [], []

    def before() -> str:
        # An outer test may not even type-check until its last slice, so it counts as part of the tree before.
        outer = [path for record in current.worktree.outer for path in record["hashes"]]
        return with_tests(view.objects, view.kinds, tree_before(current), view.objects.entries(view.tree, outer))

    hint = f"Mend what it reports, then run `{again}`. If that is in a locked test, edit the test and run `tdd amend`."
    refusals, inconclusive, passed, preexisting = judge_checks(suites, get_slice_tree(current), before, hint)
    if not refusals:
        require_verdict(inconclusive)
    notes = [f"checks passed: {listed(passed, 10)}"] if passed else []
    for name, output in preexisting.items():
        notes.append(f"the check `{name}` fails, as it did before the slice: {output.splitlines()[0]}")
    return refusals, notes + [
        f"{message} [check-config]" for _, message in changed_settings(view.objects, checks, view.changes.values())
    ]


def changed_settings(objects: Objects, checks: Sequence[Check], changes: Iterable[Change]) -> list[tuple[Change, str]]:
    """Each change to what the checks demand, with a sentence about it."""

    def settings(path: str, blob: str | None) -> object:
        return settings_in(checks, path, (objects.read(blob) or b"").decode(errors="replace"))

    changed = (c for c in changes if checks and settings(c.path, blob_of(c.old)) != settings(c.path, blob_of(c.new)))
    return [(change, f"{change.path} changed, and it holds settings of the checks") for change in changed]
