"""Judges an edit to a test by a pair of runs: the old version on the new code, and the new version on the old."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, get_args

from enforce.rules.codes import NoticeKind
from enforce.rules.lines import differs_only_in_names, keeps_its_checks
from enforce.rules.lock import AmendmentKind
from enforce.rules.probe.findings import FINDING_CODES
from enforce.rules.report import FAILED, WRONG_REASONS, Result
from enforce.rules.wording import listed

EditKind = Literal["test-rewritten", "expectation-changed", "feature-removed", "test-loosened", "edit-unjudged"]
# What the new version of a test does on the code before. It is `skipped` or `gone` if it no longer runs at all.
type NewVersion = Literal["passes", "fails", "skipped", "gone", "unknown"]
# The reasons for a failure that say that what the test calls is not there.
MISSING = ("missing-module", "missing-name", "missing-parameter")
_DEPRECATIONS = ("Deprecat", "Future", "RemovedIn")


class Edit(NamedTuple):
    """What became of some older tests of one file. A reason counts for it if it was given for one of `files`."""

    kind: EditKind
    tests: list[str]
    # The ids that they have now, where they still exist.
    successors: list[str]
    files: list[str]
    diff: str
    # How the old version fails on the new code.
    output: str = ""
    reason: str = ""
    # The old and the new shape of each test. Empty if the file's outline does not show them all.
    shapes: Sequence[tuple[str, str | None]] = ()
    # A clause for the message, if the file was not fully analysed.
    fallback: str = ""


def shows_a_change(old_on_new_code: Result) -> bool:
    """A test that cannot even be set up on the new code says nothing about what that code does."""
    kind = old_on_new_code.kind
    return old_on_new_code.status == FAILED and (kind not in WRONG_REASONS or kind == "crashed")


def is_deprecation(failure: Result) -> bool:
    """Where a project makes warnings errors, a test fails as soon as what it calls is deprecated. Nothing is broken."""
    return failure.exception.endswith("Warning") and any(word in failure.exception for word in _DEPRECATIONS)


def judge_older_test(calls_what_is_gone: bool, new: NewVersion, old_text: str, new_text: str) -> EditKind:
    """For a test whose old version passed on the code before, and fails on the final code."""
    if new == "gone":
        return "feature-removed" if calls_what_is_gone else "test-loosened"
    if new == "skipped":
        return "test-loosened"
    if calls_what_is_gone and old_text and differs_only_in_names(old_text, new_text):
        return "test-rewritten"
    if new == "passes":
        lost_only_that = calls_what_is_gone and old_text and keeps_its_checks(old_text, new_text)
        return "feature-removed" if lost_only_that else "test-loosened"
    return "expectation-changed" if new == "fails" else "edit-unjudged"


def message_of(edit: Edit, what: str = "") -> str:
    what = (
        what
        or {
            "test-rewritten": "was changed or removed, and no run shows that this hides a break",
            "expectation-changed": "expects something else now, and each version fails on the other one's code",
            "feature-removed": "lost its checks of something that the code no longer has",
            "test-loosened": "was loosened: the old version fails on the new code, and the new one "
            + ("is skipped or passes on the old code too" if edit.successors else "is gone"),
            "edit-unjudged": "was changed, and its two versions could not be run on each other's code",
        }[edit.kind]
    )
    others = f"; the same goes for {listed(edit.tests[1:])}" if edit.tests[1:] else ""
    return f"{edit.tests[0]} {what}{others}{edit.fallback}" + (f"; reason: {edit.reason}" if edit.reason else "")


def is_refused(kind: NoticeKind, reason: str, fail_on: Collection[str]) -> bool:
    """A reason on record answers a notice about an older test or a line of code, but not one about an amendment."""
    return kind in ("test-loosened", *fail_on) and not (reason and kind in (*get_args(EditKind), *FINDING_CODES))


class OwnTestRuns(NamedTuple):
    """What an amendment does to a slice's own tests."""

    # The locked version fails on the slice's code, and the edited one passes.
    is_eased: bool
    # The locked version passes, and the edited one passes without the slice's code too, or is gone.
    proves_less: bool
    # The edited version passes on the slice's code.
    passes: bool
    # The edit only renames what the source renamed alike.
    is_rename: bool = False


def kind_needed(runs: OwnTestRuns, was_green: bool, is_strict: bool) -> AmendmentKind:
    if not runs.is_eased and not runs.proves_less:
        return "reason" if is_strict and runs.passes else "plain"
    return "force" if was_green and (runs.proves_less or not runs.is_rename) else "reason"
