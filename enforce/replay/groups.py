"""Works out the trees on which each slice's RED and GREEN are run again.

Slices replay together where history has no tree between them: they end in one commit, or one ends in a
commit that the next has already written over.
"""

from collections.abc import Sequence
from typing import NamedTuple

from enforce.git.objects import Change, Entry, Objects, blob_of
from enforce.replay.commit_checks import CheckedCommit, CheckedRange
from enforce.replay.findings import Fault
from enforce.replay.own_tests import OwnEdits, own_edits
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Lock, is_green, is_id_of, named_files, outcome_of
from enforce.rules.policy import Policy
from enforce.slices.inline_tests import with_code, with_tests
from enforce.slices.view import SliceView, outside_records

_Entries = dict[str, Entry | None]


class Member(NamedTuple):
    """A slice's last version, in the commit that has it."""

    record: Lock
    step: CheckedCommit
    edits: OwnEdits
    # What the commit check found in its tests.
    frozen_faults: Sequence[Fault]

    @property
    def has_own_commit(self) -> bool:
        return self.view.base.first is not None

    @property
    def view(self) -> SliceView:
        return self.step.check.view(self.record)


class ReplayedSlice(NamedTuple):
    """`start` is the commit before its first; `rewritten` holds its named files that a later slice changed."""

    record: Lock
    commit: str
    start: str | None
    has_own_commit: bool
    rewritten: list[str]
    edits: OwnEdits
    frozen_faults: Sequence[Fault]


class Group(NamedTuple):
    """Plain data, for any thread.

    `before` is `after` with the source as the group found it, and `before_free` with the free files so too.
    `unfinished` is the next slice, if its tests could not be taken out of `after`.
    With `is_blurred`, code of an earlier slice that belongs in `before` could not be told from the group's own.
    """

    slices: list[ReplayedSlice]
    kinds: Kinds
    base: str
    before: str
    before_free: str
    after: str
    changed: list[str]
    unfinished: Lock | None
    is_blurred: bool


def members_of(checked: CheckedRange) -> list[Member]:
    """Every slice that ends in these commits, and those still open in the last."""
    steps, members = checked.steps, []
    for step in steps:
        for record in (record for record in step.records if "outcome" in record or step is steps[-1]):
            edits = own_edits(steps, step, record)
            members.append(Member(edits.record, step, edits, [f for f in checked.edits if f.slice == record["id"]]))
    return members


def groups_of(
    objects: Objects, policy: Policy, steps: Sequence[CheckedCommit], members: Sequence[Member]
) -> list[Group]:
    going_green = {member.record["id"] for member in members if is_green(member.record)}
    # By the id of the slice that follows: the source that it was handed, or the slices that wait for its end.
    handed: dict[str, _Entries | None] = {}
    waiting: dict[str, list[Member]] = {}
    groups = []

    def add(together: list[Member], after: str, unfinished: Lock | None = None) -> None:
        after = with_code(objects, together[-1].view.kinds, after, _left_behind(objects, steps, together))
        groups.append(_group(objects, together, after, handed.get(together[0].record["id"], {}), unfinished))

    for step in steps:
        tree = objects.tree_of(step.commit)
        here = [m for m in members if m.step is step and outcome_of(m.record) != "abandoned"]
        if ending := [member for member in here if "outcome" in member.record]:
            ending = [earlier for m in ending for earlier in [*waiting.pop(m.record["id"], []), m]]
            following = _following(step, ending[-1].record)
            state = _state_before(objects, policy, step, ending, following) if following else (tree, {})
            if following and state is None and following["id"] in going_green:
                waiting[following["id"]] = ending
                ending = []
            if ending:
                add(ending, state[0] if state else tree, None if state else following)
            if following and ending:
                handed[following["id"]] = state[1] if state else None
        for member in here:
            if "outcome" not in member.record and member.record["phase"] != "open":
                add([*waiting.pop(member.record["id"], []), member], tree)
    for stranded in waiting.values():
        add(stranded, objects.tree_of(stranded[-1].step.commit))
    return groups


def _left_behind(objects: Objects, steps: Sequence[CheckedCommit], members: Sequence[Member]) -> _Entries:
    """Source that lay uncommitted all through a slice was there for its GREEN, and may be committed only later."""
    last, found = members[-1], _Entries()
    for path, blob in (item for member in members for item in member.record.get("uncommitted", {}).items()):
        change = last.view.changes.get(path)
        if blob and (change is None or change.old == change.new) and last.view.kinds.of(path) == "source":
            later = (step.check.changes.get(path) for step in steps[steps.index(last.step) + 1 :])
            made = next(filter(None, later), None)
            if made and made.new and (made.old is None or is_id_of(blob, made.new.id)):
                found[path] = made.new
    return found


def _following(step: CheckedCommit, last: Lock) -> Lock | None:
    """The slice that begins in the commit where `last` ends, and does not finish there."""
    begun = (r for r in step.records if r["id"] not in step.earlier and r["opened"] > last["opened"])
    return next((record for record in begun if outcome_of(record) in ("open", "abandoned")), None)


def _state_before(
    objects: Objects, policy: Policy, step: CheckedCommit, ending: list[Member], following: Lock
) -> tuple[str, _Entries] | None:
    """The commit's tree without the following slice's work, and the source that stays changed in it.

    Each file is the commit's or its parent's. The records only choose between those, so they can invent nothing.
    """
    if len(step.parents) != 1:
        return None
    last = ending[-1]
    comparer = step.check.view(following).comparer
    changes = outside_records(step.check.changes.values())
    undone: _Entries = {}
    for change in (c for c in changes if not {"source", "free"}.issuperset(comparer.kinds_of(c))):
        owner = next((member for member in reversed(ending) if change.path in member.record["hashes"]), None)
        if owner and _is_locked_version(owner, change.path, change.new):
            continue
        if owner and not _parent_has_it(step, owner, change):
            return None
        if owner or change.path in following["hashes"] or following["phase"] == "open":
            undone[change.path] = change.old
    source = [change for change in changes if comparer.kind_of(change) == "source"]
    proved = last.record["green"]["source"] if "green" in last.record else None
    without_tests = with_tests(objects, comparer.kinds, objects.tree_of(step.commit), undone)
    for kept in (source, [c for c in source if c.path in following.get("uncommitted", {})], []):
        tree = with_code(objects, comparer.kinds, without_tests, {c.path: c.old for c in source if c not in kept})
        view = SliceView(objects, policy, last.view.lock, tree, step.parents, last.view.base)
        if not source or (proved and view.has_source(proved)):
            return tree, {change.path: change.new for change in kept}
    return None


def _is_locked_version(member: Member, path: str, entry: Entry | None) -> bool:
    return member.view.comparer.same(path, member.record["hashes"].get(path), blob_of(entry))


def _parent_has_it(step: CheckedCommit, owner: Member, change: Change) -> bool:
    """After a rebase the parent's version is the locked one with upstream's changes, and its lock vouches for it."""
    earlier = step.earlier.get(owner.record["id"])
    is_settled = earlier is not None and earlier["hashes"].get(change.path, "") == owner.record["hashes"][change.path]
    return is_settled or _is_locked_version(owner, change.path, change.old)


def _group(
    objects: Objects, members: list[Member], after: str, handed: _Entries | None, unfinished: Lock | None
) -> Group:
    """What a lock lists as uncommitted at its opening is never used: a broken version there would fake a RED."""
    found: dict[str, _Entries] = {"source": {}, "free": {}}
    changed = {file for member in members for file in named_files(member.record)}
    tests = {path for m in members for path in m.record["hashes"] if m.view.kinds.of(path) in ("test", "spec")}
    for member in reversed(members):
        view = member.view
        for change in outside_records(objects.diff(view.base.tree, after if member is members[-1] else view.tree)):
            kind = view.comparer.kind_of(change)
            if kind in found and change.path not in tests:
                found[kind][change.path] = change.old
            if kind not in ("free", "wiring", "control"):
                changed.add(change.path)
    before = with_code(objects, members[-1].view.kinds, after, found["source"] | (handed or {}))
    return Group(
        slices=[_slice(objects, member, after, member is members[-1] and not unfinished) for member in members],
        kinds=members[-1].view.kinds,
        base=members[0].view.base.tree,
        before=before,
        before_free=objects.overlay(before, found["free"]),
        after=after,
        changed=sorted(changed),
        unfinished=unfinished,
        is_blurred=handed is None,
    )


def _slice(objects: Objects, member: Member, after: str, is_last: bool) -> ReplayedSlice:
    files = [] if is_last else named_files(member.record)
    present = objects.entries(after, files)
    rewritten = [file for file in files if not _is_locked_version(member, file, present.get(file))]
    facts = (member.view.base.start, member.has_own_commit, [*rewritten, *member.edits.amended])
    return ReplayedSlice(member.record, member.step.commit, *facts, member.edits, member.frozen_faults)
