"""Keeps the ids that passed before the code was written, and takes them again when they no longer apply."""

from collections.abc import Collection
from typing import NamedTuple

from enforce.execution.selection import (
    get_slice_tree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.rules.green import Baseline
from enforce.rules.lock import unproved_tests
from enforce.rules.red import is_flaky, named_in
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.report import FAILED, PASSED, file_of
from enforce.slices.slice import Slice
from enforce.slices.view import outside_records
from enforce.store.baselines import BASELINE_VERSION, StoredBaseline, read_baseline
from enforce.store.local import baseline_file


class Stored(NamedTuple):
    baseline: Baseline
    suites: frozenset[str]


def store_baseline(current: Slice, baseline: Baseline, names: Collection[str]) -> Stored:
    lock, known = current.lock, baseline.known_failures
    passing = frozenset(test for test in baseline.passing if file_of(test) in lock.get("only", [file_of(test)]))
    base = current.worktree.base_of(lock).tree
    stored = StoredBaseline(
        version=BASELINE_VERSION, ground=base, suites=sorted(names), passing=sorted(passing), known=sorted(known)
    )
    stored["reused"] = baseline.is_reused
    stored["unconfirmed"] = sorted(baseline.unconfirmed_failures)
    current.worktree.local.write(baseline_file(lock["id"]), stored)
    return Stored(baseline._replace(passing=passing), frozenset(names))


def stored_baseline(current: Slice) -> Stored | None:
    """None if there is none, or if a rebase, a merge or a pull has changed tests or code under it."""
    view, stored = current.view(), read_baseline(current.worktree.local, current.lock)
    if not stored or not view.objects.is_whole(stored["ground"], view.base.tree):
        return None
    moved = outside_records(view.objects.diff(stored["ground"], view.base.tree))
    if any(view.comparer.kind_of(change) in ("test", "source") for change in moved):
        return None
    unconfirmed = frozenset(stored.get("unconfirmed", stored["known"]))
    baseline = Baseline(
        frozenset(stored["passing"]), frozenset(stored["known"]), stored.get("reused", False), unconfirmed
    )
    return Stored(baseline, frozenset(stored["suites"]))


def baseline_for(current: Slice, suites: TestRunService, names: set[str], notes: list[str]) -> Stored:
    """The baseline for at least these suites. What is missing is taken on the code as the slice found it."""
    stored = stored_baseline(current)
    return stored if stored and names <= stored.suites else take_baseline(current, suites, names, notes, stored)


def take_baseline(
    current: Slice, suites: TestRunService, names: set[str], notes: list[str], stored: Stored | None = None
) -> Stored:
    """Run those of the suites `names` that `stored` lacks, on the code as the slice found it."""
    lock, view = current.lock, current.view()
    (passing, known, is_reused, unconfirmed), taken = stored or (Baseline(frozenset(), frozenset()), frozenset())
    targets = [] if stored else [test["id"] for test in lock["tests"]]
    tree = get_slice_tree(current, view.older_tree(current.snapshot("red")))
    report = suites.run(tree, select_files(targets, names - taken))
    named = named_in(lock["tests"], report)
    if targets and named and not unproved_tests(lock) and report.with_status(PASSED).issuperset(named):
        raise Refused(red_lost(named[0]))
    retired = {test for amendment in lock["amendments"] if (ids := amendment.get("retired")) for test in ids["ids"]}
    passing |= report.with_status(PASSED).difference(named, retired)
    failing = {
        test for test in report.with_status(FAILED).difference(named) if not is_flaky(view.policy["flaky"], test)
    }
    if not tree.is_working_tree:
        unconfirmed |= failing - known
    if not stored:
        notes.append("took the baseline again, on the code without this slice's changes")
    return store_baseline(current, Baseline(passing, known | failing, is_reused, unconfirmed), names | taken)


def red_lost(test: str) -> Refusal:
    message = f"{test} passes even without this slice's code, so its RED no longer holds"
    hint = 'If upstream did the work, end the slice with `tdd abandon --force --reason "..."`. '
    return Refusal("red-lost", message, f"{hint}Otherwise strengthen the test with `tdd amend`.", test=test)
