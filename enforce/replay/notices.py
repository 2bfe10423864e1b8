"""What a reviewer should know of each commit, though no rule refuses it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from enforce.git.objects import Change, Entry, Objects, blob_of
from enforce.replay.commit_checks import CheckedCommit
from enforce.replay.findings import Notice
from enforce.rules.codes import NoticeKind
from enforce.rules.kinds import Kinds
from enforce.rules.lines import MOST_DIFF
from enforce.rules.lock import BOARD, Amendment, Lock, named_files, outcome_of
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.rules.refusal import Refused
from enforce.rules.review import unreviewed_notice
from enforce.rules.roles import command_of, is_override
from enforce.rules.tally import overruled, standing
from enforce.rules.wording import cut_short, listed
from enforce.slices.compare import ContentComparer
from enforce.slices.outer import outer_locks_in
from enforce.slices.review_gate import committed_demand, is_as_committed, unreviewed_source
from enforce.slices.view import outside_records
from enforce.store.board import Override, parse_entry

# They decide whether a replay runs at all.
_CI_FILES = (".github/workflows/", ".gitlab-ci.yml")


def notices_of(objects: Objects, policy: Policy, step: CheckedCommit) -> Iterator[Notice]:
    for record in [*step.records, *step.check.amendment_receipts]:
        yield from (amendment_notice(objects, policy, step, record, a) for a in step.new_amendments(record))
        yield from exit_notices(step, record)
        yield from _reviews(step, record)
        yield from _unusual_reds(policy, step, record)
    for lock in step.check.reverted:
        yield Notice("reverted", f'"{lock["title"]}" had ended, and is taken back', step.commit, lock["id"])
    yield from _board_overrides(objects, step)
    by_policy, by_record = ContentComparer(objects, Kinds(policy)), step.check.comparer()
    work = step.check.manual_changes
    for change in outside_records(work.edits.values()):
        if by_policy.is_real(change) and (found := _about(objects, step, change, by_policy, by_record)):
            kind, message = found
            diff = "" if kind == "test-outside-slice" and not change.old else patch_of(objects, [change])
            yield Notice(kind, message, step.commit, path=change.path, diff=diff)
    if not policy["require_slice"] and (source := step.source_outside_slices()):
        yield Notice("source-outside-slice", f"{listed(source)} changed outside any slice", step.commit, path=source[0])
    resolved = [c.path for c in outside_records(work.resolutions.values()) if by_policy.kinds.of(c.path) != "free"]
    if resolved:
        message = f"the merge settles changes from both sides in {listed(resolved)}"
        yield Notice("merge-resolution", message, step.commit)


def amendment_notice(
    objects: Objects, policy: Policy, step: CheckedCommit, record: Lock, amendment: Amendment
) -> Notice:
    command = "amend --scope" if "scope" in amendment else command_of(amendment["kind"])
    kind: NoticeKind = "override" if is_override(policy, command_of(amendment["kind"])) else "amendment"
    files = listed(amendment["files"]) or "the set of tests"
    how = {"plain": "", "upstream": " after upstream changed it"}.get(amendment["kind"], f" with `tdd {command}`")
    what = f"added {listed(amendment['scope'])} to the scope" if "scope" in amendment else f"amended {files}"
    where = "outside a slice" if "amends" in record else f'in "{record["title"]}"'
    parts = [f"{amendment['by']} {what} {where}{how}"]
    parts += [f"passes without the code: {listed(amendment['unproved'])}"] if "unproved" in amendment else []
    parts += ["code already existed"] if amendment["code_existed"] and "amends" not in record else []
    if amendment.get("unjudged"):
        kind = "edit-unjudged"
        parts.append("the locked version was lost, so no run shows that the tests still ask as much")
    parts += [f"retired: {listed(amendment['retired']['ids'])}"] if "retired" in amendment else []
    parts += [f"reason: {amendment['reason']}"] if "reason" in amendment else []
    # The lock's own diff is a claim, so it is shown only where history lacks the older version.
    shown = [c for c in step.frozen_changes(record) if c.path in amendment["files"]]
    diff = patch_of(objects, shown) if shown and all(not c.old or objects.resolve(c.old.id) for c in shown) else ""
    parts += ["the diff is as the lock records it"] if amendment["diff"] and not diff else []
    path = next(iter(amendment["files"]), None)
    diff, reason = diff or _plain(amendment["diff"]), amendment.get("reason", "")
    return Notice(kind, "; ".join(parts), step.commit, record["id"], path, diff=diff, reason=reason)


def exit_notices(step: CheckedCommit, record: Lock) -> Iterator[Notice]:
    earlier = step.earlier.get(record["id"])
    for dispute in record.get("disputes", []):
        if earlier and dispute in earlier.get("disputes", []):
            continue
        message = f"{dispute['by']} disputed {dispute['test']}: {dispute['reason']}"
        if "settled" in dispute:
            message += f"; {dispute['settled']} by {dispute.get('settled_by', 'someone')}: {dispute.get('answer', '')}"
        yield Notice("dispute", message, step.commit, record["id"], test=dispute["test"])
    if outcome_of(record) == "abandoned":
        outcome = record["outcome"]
        how = " with --force" if outcome.get("forced") else " as stale"
        why = "; its review had failed" if standing(record).result == "failed" else ""
        why += f"; reason: {outcome['reason']}" if "reason" in outcome else ""
        message = f'{outcome["by"]} abandoned "{record["title"]}"{how}, so its work is not proved{why}'
        yield Notice("abandoned", message, step.commit, record["id"])


def _unusual_reds(policy: Policy, step: CheckedCommit, record: Lock) -> Iterator[Notice]:
    earlier, title = set(step.earlier.get(record["id"]) or ()), record["title"]
    if record.get("code_first") and "code_first" not in earlier:
        message = f'"{title}": the code was written before its test, and RED was proved without it'
        yield Notice("code-first", message, step.commit, record["id"])
        if is_override(policy, "red --code-first"):
            yield Notice("override", f'"{title}" was proved with `tdd red --code-first`', step.commit, record["id"])
    for test, seconds in record.get("hangs_after", {}).items() if "hangs_after" not in earlier else ():
        message = f'"{title}": the RED of {test} is that it does not end in {seconds:g} s'
        yield Notice("red-hangs", message, step.commit, record["id"], test=test)


def _reviews(step: CheckedCommit, record: Lock) -> Iterator[Notice]:
    if outcome_of(record) in ("open", "abandoned", "tests-only"):
        return
    demand = committed_demand(step.check, record)
    if message := unreviewed_notice(demand, record):
        yield Notice("unreviewed", message, step.commit, record["id"], demand.promoted[0].path)
    if not record.get("reviews"):
        return
    view, title = step.check.view(record), record["title"]
    if (result := standing(record, demand.vetoers).result) != "passed" and not demand.is_required:
        yield Notice("review", f'"{title}" closed while its review was {result}', step.commit, record["id"])
    if names := overruled(record):
        message = f'"{title}": {listed(names)} objected, and the same tree was then put to another round'
        yield Notice("review", message, step.commit, record["id"])
    if record is step.records[-1] and not is_as_committed(view) and (paths := unreviewed_source(step.check, record)):
        message = f'"{title}": {listed(paths)} changed after its review, by a rebase, a merge, a squash or an edit'
        yield Notice("review", message, step.commit, record["id"], paths[0])


def _board_overrides(objects: Objects, step: CheckedCommit) -> Iterator[Notice]:
    def overrides(path: str, entry: Entry | None) -> list[Override]:
        with suppress(Refused):  # The commit check has refused it.
            return list(parse_entry(path, objects.read(blob_of(entry)) or b"").get("overrides", []))
        return []

    for path, old, new in (change for change in step.check.changes.values() if change.path.startswith(BOARD)):
        earlier = overrides(path, old)
        for override in (override for override in overrides(path, new) if override not in earlier):
            what = "removed the item" if "removed" in override["was"] else f"changed {listed(override['was'])}"
            message = f"{override['by']} {what} in {path}; reason: {override['reason']}"
            yield Notice("override", message, step.commit, path=path)
        if old and not new:
            yield Notice("override", f"{path} was deleted from the board", step.commit, path=path)


def _about(
    objects: Objects, step: CheckedCommit, change: Change, by_policy: ContentComparer, by_record: ContentComparer
) -> tuple[NoticeKind, str] | None:
    path, old, new = change
    kind = by_policy.kind_of(change)
    what = f"{path} was {'changed' if old and new else 'deleted' if old else 'added'}"
    if path == CONFIG_PATH:
        return "policy", f"{what}; a replay goes by it only once it is in the base"
    if kind == "wiring" or path.startswith(_CI_FILES):
        return "wiring", what
    claimed = by_record.kinds.of(path)
    if kind == "source" and claimed != "source" and not any(path in named_files(r) for r in step.records):
        return "reclassified", f"{what}; it is source by the policy, and {claimed} by the lock"
    if not by_policy.changes_tests(change) or claimed == "free":
        return None
    if any(outer["hashes"].get(path, "") == blob_of(new) for outer in outer_locks_in(objects, step.commit)):
        return None
    if not any(_accounts_for(step.check.view(record).lock, change, by_policy) for record in step.records):
        return "test-outside-slice", f"{what} outside any slice"
    return None


def _accounts_for(record: Lock, change: Change, comparer: ContentComparer) -> bool:
    hashes = record["hashes"]
    if outcome_of(record) == "abandoned":
        return change.path in hashes and comparer.same(change.path, hashes[change.path], blob_of(change.new))
    return change.path in hashes or ("outcome" not in record and record["phase"] in ("open", "amending"))


def patch_of(objects: Objects, changes: Sequence[Change]) -> str:
    return cut_short(_plain(objects.patch_of(changes)), MOST_DIFF)


def _plain(patch: str) -> str:
    return re.sub(r"(?m)^(diff --git|index) .*\n", "", patch)
