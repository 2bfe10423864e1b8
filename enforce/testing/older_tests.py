"""Judges the edits to older tests, for `green` and `verify`, by running each version on the other one's code."""

import re

from enforce.execution.selection import (
    TestTree,
    select_files,
)
from enforce.execution.service import TestRunService
from enforce.rules.edits import MISSING, Edit, EditKind, NewVersion, is_deprecation, judge_older_test, shows_a_change
from enforce.rules.lines import MOST_DIFF
from enforce.rules.red import is_flaky
from enforce.rules.refusal import NoVerdict
from enforce.rules.report import DOCTEST, FAILED, PASSED, Report, Result, file_of, function_of
from enforce.rules.wording import cut_short
from enforce.testing.changed_tests import ChangedTests, Place
from enforce.testing.edit_diffs import described, file_diff, merged_edits, rewritten, texts_of
from enforce.testing.mixed_trees import MixedTree


def judge_older_tests(trees: TestRunService, changed: ChangedTests, final: Report | None = None) -> list[Edit]:
    """`final` is a run of the later tree, if there has been one. Where no test was edited, nothing runs."""
    files = changed.files_to_run() if changed.code_changes else []
    try:
        edits = _by_running(trees, changed, files, final) if files != [] else []
    except NoVerdict as error:
        paths = files or changed.edited_support
        diff = "".join(file_diff(changed, path) for path in paths)
        return [Edit("edit-unjudged", paths, [], paths, cut_short(diff, MOST_DIFF), error.refusals[0].message)]
    return [*edits, *rewritten(changed, edits)]


def _by_running(
    trees: TestRunService, changed: ChangedTests, files: list[str] | None, final: Report | None
) -> list[Edit]:
    kinds, changes = changed.kinds, changed.changes
    old = MixedTree(trees, kinds, changed.now, {path: c.old for path, c in changes.items()}, changed.moves)
    old.run(files or [], None if files else list(changes))
    failing = {file_of(test) for test in old.report.with_status(FAILED)} | old.mended
    # The same files on their own code, since only a test that passed there has anything to say.
    control = trees.run(
        TestTree(changed.then, kinds), select_files(sorted(file for file in failing if kinds.holds_tests(file)))
    )
    broken = {
        test: result
        for test in sorted(control.with_status(PASSED))
        if (result := old.result_of(test)) and result.status == FAILED
        if DOCTEST not in test and changed.counts(changed.place_of(test)) and not is_flaky(kinds.policy["flaky"], test)
    }
    places = {test: changed.successor(changed.place_of(test)) for test in broken}
    new_files = sorted({place.path for place in places.values() if place})
    final = final or trees.run(TestTree(changed.now, kinds), select_files(new_files))
    successors = {test: _ids_now(changed, test, place, control, final) for test, place in places.items()}
    suspects = [test for test in broken if _is_suspect(changed, test, successors[test], final)]

    origins = {new: old for old, new in changed.moves.items()}
    new = MixedTree(trees, kinds, changed.then, {path: c.new for path, c in changes.items()}, origins)
    new.run(sorted({file_of(one) for test in suspects for one in successors[test] if not final.leaves_out(one)}))
    edits = []
    for test in suspects:
        version = _new_version(test, successors[test], final, new)
        kind = _kind(changed, test, broken[test], version, has_run=test in old.report.results)
        edits.append(described(changed, kind, test, successors[test], broken[test].output))
    return merged_edits(edit for edit in edits if edit.kind != "test-rewritten")


def _ids_now(changed: ChangedTests, test: str, place: Place | None, control: Report, final: Report) -> list[str]:
    if place is None:
        return []
    in_file = [other for other in final.results if file_of(other) == place.path]
    same = [t for t in in_file if function_of(t) == place.path + function_of(test).removeprefix(file_of(test))]
    keyed = [t for t in in_file if changed.new(place.path).key_of(t) == place.key]
    if place.key is None:
        return same or [t for t in keyed if file_of(test) + t.removeprefix(place.path) not in control.results]
    return keyed


def _is_suspect(changed: ChangedTests, test: str, successors: list[str], final: Report) -> bool:
    """A test that is as it was, and still runs, has failed by chance, or is for the final run to report."""
    is_off = not successors or any(final.leaves_out(one) for one in successors)
    return is_off or changed.is_edited(changed.place_of(test))


def _new_version(test: str, successors: list[str], final: Report, new: MixedTree) -> NewVersion:
    running = [one for one in successors if not final.leaves_out(one)]
    if not successors:
        return "gone"
    if not running or final.leaves_out(test):
        return "skipped"
    if any(file_of(one) in new.report.unloaded for one in running):
        return "unknown"
    results = [new.result_of(one) for one in running]
    return "fails" if any(result is None or result.status == FAILED for result in results) else "passes"


def _kind(changed: ChangedTests, test: str, result: Result, new: NewVersion, has_run: bool) -> EditKind:
    place = changed.place_of(test)
    old_text, new_text = texts_of(changed, place)
    words = set(re.findall(r"\w+", old_text)) if place.key or result.weak else set()
    is_missing = (result.kind in MISSING and not result.in_source) or not words.isdisjoint(changed.names_removed)
    if not shows_a_change(result) or (is_missing and not has_run and new == "passes"):
        return "edit-unjudged"
    if is_deprecation(result) and new in ("passes", "gone"):
        return "test-rewritten"
    if not place.key and not changed.old(place.path).is_opaque:
        old_text = new_text = ""
    return judge_older_test(is_missing, new, old_text, new_text)
