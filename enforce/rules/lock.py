"""The lock of a slice, and the receipt that it becomes.

Both stay plain dictionaries, so that a field from a later release survives being read and written.
"""

from typing import Literal, NotRequired, TypedDict

from enforce.rules.digest import digest
from enforce.rules.patterns import Pattern

VERSION = 1
LOCKS = ".tdd/locks/"
HISTORY = ".tdd/history/"
BOARD = ".tdd/board/"
# The records of outer tests lie apart, since an outer test is no slice and binds no worktree.
OUTER_LOCKS = f"{LOCKS}outer/"
OUTER_HISTORY = f"{HISTORY}outer/"
# With more uncommitted files than this, a record holds only so many digits of each one's blob id.
MOST_LISTED = 200
SHORT_ID = 12

# A path's blob id, or None for a file that is absent.
type Hashes = dict[str, str | None]
# A digest of each part of a test file by its key, or None for a test that is absent.
type Parts = dict[str, str | None]


Phase = Literal["open", "red", "green", "refactor", "amending", "disputed"]
# `upstream` records what a merge or a rebase did to a locked file, `scope` a wider scope,
# and `snapshot` the missing snapshots that `green --write-snapshots` wrote.
type AmendmentKind = Literal["plain", "reason", "force", "upstream", "scope", "snapshot"]
# Each of these allows all that those before it do.
AMENDMENT_STRENGTH: tuple[AmendmentKind, ...] = ("plain", "reason", "force")
type Ending = Literal["green", "tests-only", "abandoned"]
# How a slice is listed: by its ending, unless it was a refactoring or has not ended.
type SliceOutcome = Literal[Ending, "refactor", "open"]
type ReviewMode = Literal["solo", "rotate", "consult", "panel"]
# A policy or an item cannot ask for `mutual`, in which the two of a pair judge a slice that both built.
type RoundMode = Literal[ReviewMode, "mutual"]
Verdict = Literal["pass", "fail"]


class NamedTest(TypedDict):
    id: str  # `path::name`, or a function or a file that stands for several tests.
    kind: str  # Why it failed at RED. A later release may know more reasons, so this is no closed set.
    exception: NotRequired[str]  # The type of what it raised.
    cases: NotRequired[int]  # How many tests the id stands for.
    alike: NotRequired[int]  # How many tests had this id but for its numbers, which may differ in another run.
    unloaded: NotRequired[bool]  # The id is a file that could not load.
    targets: NotRequired[list[str]]  # The tests that were named in that file.
    weak: NotRequired[bool]  # The runner told too little to rule out a wrong reason.


class IdList(TypedDict):
    count: int  # How many test ids there are.
    digest: str  # Of them all.
    ids: list[str]  # The first of them in order, so that a lock does not grow with the suite.


class Stamp(TypedDict):
    at: str  # When, in UTC.
    by: str  # The name that the actor gave.
    role: str  # The actor's role, or "person".


class RunRecord(Stamp):
    tree: str  # A digest of the tree outside `.tdd/`.
    source: str  # A digest of the slice's own changes to source.
    passed: int  # How many tests passed.
    conversation: NotRequired[str]  # Of the agent that made it. See `rules/conversations.py`.
    repeat: NotRequired[int]  # How many runs of the named tests agreed.
    ran: NotRequired[Literal["all", "affected"]]  # Of a GREEN: whether it left out tests that the change cannot reach.


class Amendment(Stamp):
    kind: AmendmentKind  # What it took to make it.
    reason: NotRequired[str]  # Why, for the reviewer.
    files: dict[str, list[str | None]]  # Each file's blob id before and after.
    diff: str  # Of those files, cut short if it is long.
    code_existed: bool  # The slice had already changed source.
    scope: NotRequired[list[str]]  # The patterns that it added to the scope.
    retired: NotRequired[IdList]  # The tests that no longer run after it.
    saw: NotRequired[dict[str, str]]  # With a reason: for each of its test files, a short digest of every test.
    unjudged: NotRequired[bool]  # The locked version was lost, so it could not be run.
    unproved: NotRequired[list[str]]  # The named tests that now pass without the slice's code.


class Pause(TypedDict):
    phase: Phase  # The phase to go back to.
    source: Hashes  # The slice's source when the pause began, which may not change until it ends.
    files: NotRequired[list[str]]  # What the amendment may change.
    disputed_in: NotRequired[Phase]  # For an amendment inside a dispute, the phase before the dispute.
    kind: NotRequired[AmendmentKind]  # The kind that the amendment will have.
    reason: NotRequired[str]  # The reasons given for it so far.


class Dispute(Stamp):
    test: str  # The test that is said to be wrong.
    reason: str  # Why it is.
    settled: NotRequired[Literal["upheld", "corrected"]]  # What became of the test.
    answer: NotRequired[str]  # The reason for that.
    settled_by: NotRequired[str]  # Who decided.


class Outcome(Stamp):
    result: Ending  # How the slice ended.
    forced: NotRequired[bool]  # It was abandoned with --force, and not as stale.
    reason: NotRequired[str]  # Why it was abandoned.


class Concern(Stamp):
    id: str  # C1, C2 and so on.
    text: str  # A builder's doubt, which each reviewer must answer.


class Finding(TypedDict, total=False):
    verdict: Verdict  # On an axis.
    score: float  # On a rubric's criterion, from 0 to 1.
    evidence: str  # What the reviewer saw.


class ReviewVerdict(Stamp, total=False):
    axes: dict[str, Finding]  # By axis.
    scores: dict[str, Finding]  # By criterion, under a rubric.
    concerns: dict[str, str]  # The answer to each concern, by its id.
    candidate_tests: list[str]  # Tests that the reviewer thinks worth writing.


class Decision(Stamp):
    verdict: Verdict  # The lead's, on a consult.
    reason: str  # Why.


class Review(Stamp):
    mode: RoundMode  # How the verdicts of this round are counted.
    tree: str  # The digest of the GREEN under review.
    saw: NotRequired[str]  # A short digest of each changed source file, to compare with the closing commit.
    concerns: int  # How many of the slice's concerns had been raised.
    reviewers: list[str]  # Who was asked. With none, anyone independent may answer.
    veto: NotRequired[list[str]]  # Those of them whose failure of an axis nobody can overrule.
    verdicts: list[ReviewVerdict]  # Empty until all are in.
    axes: NotRequired[list[str]]  # What each verdict must judge.
    advisory: NotRequired[list[str]]  # Further axes, which decide nothing.
    rubric: NotRequired[dict[str, str]]  # In place of axes: each criterion, and what earns a full score.
    bar: NotRequired[float]  # The mean score that passes.
    sealed: NotRequired[dict[str, str]]  # By reviewer, a digest of each verdict that waits for the rest.
    decision: NotRequired[Decision]  # What ends a consult.


class Fallback(Stamp):
    instead_of: str  # The program for which the agent in `by` stood in.
    reason: str  # Why that program could not work.


class Lock(TypedDict):
    """One slice's state, as stored in `.tdd/locks/ID.json`. With an outcome it is a receipt, in `.tdd/history/`."""

    version: int  # Of this format.
    id: str  # The date, the title and a random part.
    title: str  # What the slice is for.
    phase: Phase  # A receipt keeps the phase in which the slice ended.
    base: str | None  # The commit that it started from. A rebase outdates this, so it is only a hint.
    opened: str  # When, in UTC.
    updated: str  # When it was last saved.
    revision: int  # Counts the saves, so that the newest version can be told.
    seal: NotRequired[str]  # A checksum of all the other fields.

    # What was asked for.
    refactor: NotRequired[bool]  # It changes no behaviour, and so names no tests.
    outer: NotRequired[bool]  # It is no slice, but an outer test that stays locked while slices go round.
    spec: NotRequired[list[str]]  # Further paths to freeze.
    scope: NotRequired[list[Pattern]]  # The source that may change.
    only: NotRequired[list[str]]  # The only test files that a refactoring freezes.
    item: NotRequired[str]  # The board item that it is for.
    needs_review: NotRequired[ReviewMode]  # The weakest review on which it may close.

    # What is frozen.
    hashes: Hashes  # The named tests' files, and frozen files that the slice changed.
    before: NotRequired[Hashes]  # Those files and the uncommitted source, as the slice found them.
    shapes: NotRequired[dict[str, str]]  # For each of `hashes`, a digest that formatting leaves alone.
    parts: NotRequired[dict[str, Parts]]  # In those files: the tests that the slice wrote, and what they use.
    replaced: NotRequired[dict[str, list[list[str]]]]  # Where it edited older tests: each stretch, old and new.
    modes: NotRequired[dict[str, str]]  # File modes other than the usual one.
    uncommitted: NotRequired[Hashes]  # Source that was already changed at the opening.
    revealed: NotRequired[list[str]]  # Files that only a run showed to be tests.
    ignored: NotRequired[Hashes]  # Frozen files that git ignores.
    leftovers: NotRequired[list[str]]  # Files that the tests write, which are nobody's change.

    # What was proved.
    tests: list[NamedTest]  # The tests that failed at RED, and must pass at GREEN.
    code_first: NotRequired[bool]  # The code was written before the RED, which was proved without it.
    hangs_after: NotRequired[dict[str, float]]  # The tests that hung at RED, each with its time limit in seconds.
    finishes: NotRequired[list[str]]  # The ids of the outer tests' records that pass at its GREEN, and end with it.
    changed_tests: NotRequired[list[str]]  # Older test files that the slice changed or removed.
    known_failures: NotRequired[IdList]  # The other tests that failed before the slice, and may go on failing.
    allowed_failures: NotRequired[IdList]  # Those of them that `--allow-failing` recorded. If it is absent, all.
    retired: NotRequired[IdList]  # Tests of the slice before that were gone at this one's RED.
    red: NotRequired[RunRecord]  # The run of the RED, or of a refactoring's start.
    green: NotRequired[RunRecord]  # The run of the GREEN.
    provers: NotRequired[list[str]]  # All who proved either, if more than one did. None of them may review.
    conversations: NotRequired[list[str]]  # All in which either was proved, if a later proof was made elsewhere.

    # What else happened.
    amendments: list[Amendment]  # Each change to what was frozen.
    amends: NotRequired[list[str]]  # Marks a receipt that is only an amendment: the ended slices that it covers.
    pause: NotRequired[Pause]  # Present in the phases `amending` and `disputed`.
    disputes: NotRequired[list[Dispute]]  # Only the last can be unsettled.
    concerns: NotRequired[list[Concern]]  # Raised with `green --concern`.
    reviews: NotRequired[list[Review]]  # Each round. The last one counts.
    fallbacks: NotRequired[list[Fallback]]  # Each agent that stood in for another under `tdd run`.
    outcome: NotRequired[Outcome]  # How it ended.


def lock_path(slice_id: str) -> str:
    return f"{LOCKS}{slice_id}.json"


def receipt_path(slice_id: str) -> str:
    return f"{HISTORY}{slice_id}.json"


def record_path(lock: Lock) -> str:
    """Where this version belongs: among the receipts once it has an outcome."""
    if lock.get("outer"):
        return f"{OUTER_HISTORY if 'outcome' in lock else OUTER_LOCKS}{lock['id']}.json"
    return receipt_path(lock["id"]) if "outcome" in lock else lock_path(lock["id"])


def id_in(directory: str, path: str) -> str | None:
    """The slice id, if `path` is a record directly inside `directory`."""
    name = path.removeprefix(directory)
    is_record = name != path and name.endswith(".json") and "/" not in name
    return name.removesuffix(".json") if is_record else None


def checksum_of(lock: Lock) -> str:
    """A checksum over the parsed content. It shows an edit by hand, and survives a JSON formatter."""
    return digest({key: value for key, value in lock.items() if key != "seal"})


def checksum_matches(lock: Lock) -> bool:
    return lock.get("seal") == checksum_of(lock)


def id_list(ids: set[str] | frozenset[str], most: int = 20) -> IdList:
    ordered = sorted(ids)
    return {"count": len(ordered), "digest": digest(ordered), "ids": ordered[:most]}


def with_short_ids(found: Hashes) -> Hashes:
    """For `uncommitted`, which can list a whole project."""
    return found if len(found) <= MOST_LISTED else {path: blob and blob[:SHORT_ID] for path, blob in found.items()}


def is_id_of(recorded: str | None, blob: str | None) -> bool:
    """Whether an id in a record, which may be a short one, stands for this blob."""
    return bool(recorded and blob and blob.startswith(recorded))


def named_files(lock: Lock) -> list[str]:
    return sorted({test["id"].partition("::")[0] for test in lock["tests"]})


def unproved_tests(lock: Lock) -> list[str]:
    return [test for made in lock["amendments"] if "reason" in made for test in made.get("unproved", [])]


def provers_of(lock: Lock) -> set[str]:
    """Everyone who has proved the slice's RED or its GREEN."""
    return {*lock.get("provers", []), *(proof["by"] for proof in (lock.get("red"), lock.get("green")) if proof)}


def outcome_of(record: Lock) -> SliceOutcome:
    result: SliceOutcome = record["outcome"]["result"] if "outcome" in record else "open"
    return "refactor" if result == "green" and record.get("refactor") else result


def is_green(record: Lock) -> bool:
    """Whether the record says that its tests pass."""
    return outcome_of(record) != "abandoned" and ("outcome" in record or record["phase"] == "green")
