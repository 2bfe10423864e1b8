"""Why `tdd red` cannot start or has nothing to lock, apart from what the named tests did."""

from enforce.rules.kinds import MANIFEST
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.report import DOCTEST, Report, file_of
from enforce.rules.wording import listed, quoted
from enforce.runners.suites import Suites
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree

IF_CODE_FIRST = "If the code for the new test is already written, run `tdd red --code-first`."


def require_only_tests_since_green(current: Slice, code_first: bool) -> None:
    view = current.view()
    refusals = view.refusals(c for c in view.frozen_changes if not _is_of_tests(view, c.path))
    if not view.has_source(current.lock["green"]["source"]) and not (code_first and current.snapshot("green")):
        since = view.changed_since(green) if (green := current.snapshot("green")) else view.source_changes
        hint = "Run `tdd green` first."
        if view.frozen_changes:
            hint = "Run `tdd restore` (it says how to get the new tests back), then `tdd green`, then `tdd red`."
            hint += f" {IF_CODE_FIRST}"
        for path in (change.path for change in since if view.comparer.changes_code(change)):
            message = f"{path} changed since GREEN, so the last slice cannot close on that proof"
            refusals.append(Refusal("source-since-green", message, hint, path=path))
    refuse_any(refusals)


def _is_of_tests(view: SliceView, path: str) -> bool:
    return view.kinds.holds_tests(path) or view.kinds.of(path) == MANIFEST


def nothing_to_prove(worktree: Worktree) -> Refusal:
    hint = "Write a failing test and run `tdd red` again, or give it a test that already fails."
    if outer := [test["id"] for record in worktree.outer for test in record["tests"]]:
        hint += f" To work on the outer test itself, run `tdd red {quoted(outer[0])}`."
    return Refusal("no-tests", "no test file has changed", hint)


def nothing_fails(current: Slice, found: Suites, tests: list[str], report: Report) -> Refusal:
    """`tests` are the changed files that hold tests or their support."""
    view, outer = current.view(), {path for record in current.worktree.outer for path in record["hashes"]}
    if not tests:
        return nothing_to_prove(current.worktree)
    if outer.issuperset(tests):
        return nothing_to_prove(current.worktree)._replace(message="nothing fails but the outer test")
    # Nothing can fail in a file that nobody ran.
    for path in tests:
        if view.kinds.default_pattern("test_files", path):
            found.require_owner(path)
    ran = {file_of(test) for test in report.results if not report.leaves_out(test)}
    for path in (path for path in tests if found.is_test_file(path) and path not in ran and path not in outer):
        hint = "Write a test there that the runner collects and does not skip, then run `tdd red`."
        return Refusal("no-tests", f"no test in {path} ran", hint, path=path, detail="\n".join(report.notes))
    hint = 'Write a test that fails. To keep tests of existing behaviour, run `tdd open "TITLE"` and `tdd close`.'
    return Refusal("red-passes", f"nothing fails in {listed(tests)}", hint, path=tests[0])


def doctest_refusals(view: SliceView, named: list[str]) -> list[Refusal]:
    hint = "Write the test in a test file. Doctests in source join the baseline."
    in_source = [test for test in named if view.kinds.of(file_of(test)) == "source"]
    tests = [test for test in in_source if DOCTEST in test or not view.kinds.has_inline_tests(file_of(test))]
    return [Refusal("test-in-source", f"{t} lives in source, which cannot be locked", hint, test=t) for t in tests]


def source_refusals(view: SliceView) -> list[Refusal]:
    # A slice with no title opens with this command, so only the run itself can have changed its source.
    paths = [c.path for c in view.source_changes] if view.lock["title"] and "code_first" not in view.lock else []
    hint = "Run `tdd restore --source`, which sets the code aside and says how to get it back, then `tdd red`. "
    hint += "To leave the code where it is, run `tdd red --code-first`."
    return [Refusal("source-before-red", f"{p} is source, and changed before RED", hint, path=p) for p in paths]
