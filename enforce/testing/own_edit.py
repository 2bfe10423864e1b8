"""Works out what an amendment to a slice's own tests takes, by running the locked version on the slice's code."""

from collections.abc import Mapping, Sequence

from enforce.execution.service import TestRunService
from enforce.git.objects import Change, Entry, Objects
from enforce.rules.edits import OwnTestRuns, kind_needed
from enforce.rules.lock import AMENDMENT_STRENGTH, AmendmentKind, Lock, NamedTest, named_files
from enforce.rules.policy import Policy
from enforce.rules.red import (
    named_in,
)
from enforce.rules.refusal import Refusal, SupportNotLoaded
from enforce.rules.renaming import is_renamed_alike
from enforce.rules.report import FAILED, PASSED, Report, Result, file_of
from enforce.rules.roles import command_of, is_override
from enforce.rules.wording import listed, quoted
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.testing.mixed_trees import MixedTree


def run_locked(trees: TestRunService, view: SliceView, edits: Sequence[Change], files: Sequence[str]) -> Report:
    """These files, with each edit taken back. A locked version that is lost, or cannot load, counts as failing."""
    failing = Report(dict.fromkeys(files, Result(FAILED)))
    if any(change.old and not view.objects.resolve(change.old.id) for change in edits):
        return failing
    try:
        return MixedTree(trees, view.kinds, view.tree, {change.path: change.old for change in edits}).run(files).report
    except SupportNotLoaded:
        return failing


def compare_runs(
    entries: Sequence[NamedTest], locked: Report, named: Sequence[str], now: Report, unproved: Sequence[str]
) -> OwnTestRuns:
    """`entries` are the locked tests, and `named` the edited ones. The `unproved` pass on the code before."""
    old = set(named_in(entries, locked))
    has_failed = bool(old & locked.with_status(FAILED)) or any(not named_in([entry], locked) for entry in entries)
    passes_now = now.with_status(FAILED).isdisjoint(named)
    newly_passing = now.with_status(PASSED).intersection(named) - locked.with_status(PASSED)
    lost, fresh = (old & locked.with_status(PASSED)) - now.with_status(PASSED), set(named) - locked.results.keys()
    is_eased = has_failed and (passes_now or bool(newly_passing))
    return OwnTestRuns(is_eased, bool(unproved) or (passes_now and len(lost) > len(fresh)), passes_now)


def is_rename(objects: Objects, edits: Sequence[Change], source: Sequence[Change]) -> bool:
    """Whether the edits only swap names, each of which these changes to the source swapped too."""

    def texts(sides: Mapping[str, Entry | None]) -> dict[str, str]:
        return {path: (objects.read(side.id) or b"").decode(errors="replace") for path, side in sides.items() if side}

    old_tests, old_source = (texts({change.path: change.old for change in changes}) for changes in (edits, source))
    new_tests, new_source = (texts({change.path: change.new for change in changes}) for changes in (edits, source))
    return is_renamed_alike(old_tests, new_tests, old_source, new_source)


def strength_refusals(
    policy: Policy,
    runs: OwnTestRuns,
    was_green: bool,
    given: AmendmentKind,
    tests: Sequence[str],
    files: Sequence[str],
    in_slice: bool = False,
) -> list[Refusal]:
    needed = kind_needed(runs, was_green, is_override(policy, command_of("reason")))
    if given in AMENDMENT_STRENGTH[AMENDMENT_STRENGTH.index(needed) :] or needed == "plain":
        return []
    if runs.is_eased:
        why = "the locked version fails on the code written so far, and the edited one passes"
    elif runs.proves_less:
        why = "the edited version no longer shows that the slice's code is needed"
    else:
        why = "it passes, and this policy asks a reason for every change to a test that does"
    if runs.is_rename and needed == "reason":
        why = "it follows a rename in the source, so the locked version no longer passes"
    test, path = next(iter(tests), None), next(iter(files), None) or file_of(tests[0])
    what, command = f"changing {listed(tests or files)}", "tdd amend" if in_slice else f"tdd amend {quoted(*files)}"
    if needed == "force":
        hint = f'Mend the code, or the test. Otherwise a person can run `{command} --force --reason "..."`.'
        return [Refusal("needs-force", f"{what} after GREEN takes --force: {why}", hint, path, test)]
    return [Refusal("needs-reason", f"{what} needs a reason: {why}", f'Run `{command} --reason "..."`.', path, test)]


def was_green(lock: Lock) -> bool:
    return (lock["pause"]["phase"] if "pause" in lock else lock["phase"]) in ("green", "disputed")


def judge_with_the_code(
    current: Slice,
    suites: TestRunService,
    kind: AmendmentKind,
    edits: list[Change],
    entries: list[NamedTest],
    now: Report,
    refusals: list[Refusal],
) -> tuple[list[Refusal], list[str]]:
    """Once there is code, the locked version runs on it. Gives the refusals, and the tests that prove nothing now."""
    view, named = current.view(), named_in(entries, now)
    passing = [test for test in named if test in now.with_status(PASSED)]
    if not passing or not edits:
        return refusals, []
    locked = run_locked(suites, view, edits, named_files(view.lock))
    has_passed = locked.with_status(FAILED).isdisjoint(named_in(view.lock["tests"], locked))
    unproved = [r.test for r in refusals if r.code == "red-passes" and r.test and has_passed]
    runs = compare_runs(view.lock["tests"], locked, named, now, unproved)
    if green := current.snapshot("green"):
        source = [change for change in view.changed_since(green) if view.kinds.of(change.path) == "source"]
        runs = runs._replace(is_rename=is_rename(view.objects, edits, source))
    refusals = [refusal for refusal in refusals if refusal.test not in unproved]
    files, passing = [change.path for change in edits], passing if runs.is_eased else unproved
    return refusals or strength_refusals(view.policy, runs, was_green(view.lock), kind, passing, files, True), unproved
