"""Holds a slice open until it has the review that it needs. `close`, `red`, the commit gate and replay ask here."""

from enforce.git.objects import Change, blob_of
from enforce.rules.demand import Demand
from enforce.rules.digest import digest
from enforce.rules.lock import Lock, named_files, outcome_of, record_path
from enforce.rules.refusal import Refusal, refuse_any
from enforce.rules.review import demand_refusals, is_met, partner_refusals, unreviewed_notice
from enforce.slices.commit_check import CommitCheck
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
lazy from enforce.rules.legacy_digests import LEGACY_FINGERPRINT_LENGTH, SCHEMES, compute_legacy_fingerprint

_MOST_REMEMBERED = 300
_FINGERPRINT_LENGTH = 7
_REOPEN = "Leave that change for a later commit. Or run `tdd resume`, `tdd green` and `tdd review request`."


def touched(view: SliceView) -> list[str]:
    """The paths by which a policy can promote the slice."""
    others = (c for c in view.changes.values() if c.old != c.new and view.kinds.of(c.path) not in ("source", "test"))
    paths = {change.path for change in [*view.source_changes, *others] if not view.kinds.is_test_output(change.path)}
    return sorted({*paths, *named_files(view.lock)})


def demand_on(current: Slice) -> Demand:
    policy = current.worktree.policy
    return Demand(policy, current.lock, touched(current.view()) if policy["review"]["promote"] else [])


def unmet_review(current: Slice) -> list[Refusal]:
    if not (demand := demand_on(current)).is_required:
        return []
    return demand_refusals(demand, current.lock) or partner_refusals(current.worktree.pair, current.lock)


def unreviewed_notes(current: Slice, tree: str | None = None) -> list[str]:
    """For a green slice as it closes. `tree` is that of its GREEN, where the working tree has gone on."""
    policy, lock = current.worktree.policy, current.lock
    paths = touched(current.view(tree)) if policy["review"]["promote"] else []
    return list(filter(None, [unreviewed_notice(Demand(policy, lock, paths), lock)]))


def require_review_before_next(current: Slice) -> None:
    """For `red` in green. A review is of the GREEN's tree, so the next slice's tests must first step aside."""
    refusals = unmet_review(current)
    if refusals and current.view().frozen_changes:
        aside = "First run `tdd restore`, which sets the new tests aside and says how to get them back."
        refusals = [refusal._replace(hint=f"{aside} {refusal.hint}") for refusal in refusals]
    refuse_any(refusals)


def committed_demand(check: CommitCheck, receipt: Lock) -> Demand:
    """What a receipt must answer for in its commit.

    The paths of slices that share a commit cannot be told apart. So a rule is left to another slice there if that
    one's review meets it, and a path is left to a slice that is still open and has changed it.
    """
    view = check.view(receipt)
    paths = touched(view) if view.policy["review"]["promote"] else []
    others = [record for record in check.records if record["id"] != receipt["id"]] if paths else []
    later = {path for lock in others if "outcome" not in lock for path in touched(check.view(lock))}
    paths = [path for path in paths if path not in later]
    demand = Demand(view.policy, receipt, paths)
    for other in (record for record in others if "outcome" in record and outcome_of(record) != "abandoned"):
        theirs, unmet = Demand(view.policy, other, paths), []
        for promoted in demand.promoted:
            theirs.promoted = [promoted]
            unmet += [] if is_met(theirs, other) else [promoted]
        demand.promoted = unmet
    return demand


def replayed_refusals(check: CommitCheck, receipt: Lock) -> list[Refusal]:
    if receipt["outcome"]["result"] != "green":
        return []
    found = demand_refusals(committed_demand(check, receipt), receipt)
    if not found and receipt["id"] == check.records[-1]["id"] and is_as_committed(check.view(receipt)):
        return [unreviewed_refusal(receipt, path) for path in unreviewed_source(check, receipt)]
    return [refusal._replace(path=record_path(receipt)) for refusal in found]


def late_refusals(check: CommitCheck, receipt: Lock) -> list[Refusal]:
    """For the commit gate: what came in between the close and the commit of the receipt, past the review."""
    if changed := unreviewed_source(check, receipt):
        return [unreviewed_refusal(receipt, path) for path in changed]
    demand = committed_demand(check, receipt)
    if receipt["outcome"]["result"] != "green" or not demand.required_by or is_met(demand, receipt):
        return []
    lacks = f'needs a {demand.mode} review, and "{receipt["title"]}" closed without one'
    return [Refusal("review-required", f"{path} {lacks}", _REOPEN, path=path) for path in demand.required_by]


def _compute_fingerprints(view: SliceView) -> dict[str, str]:
    shapes = {change.path: view.comparer.shape(change.path, blob_of(change.new)) for change in view.source_changes}
    return {path: digest([path, shape])[:_FINGERPRINT_LENGTH] for path, shape in shapes.items()}


def _was_seen_by_legacy_review(view: SliceView, change: Change, seen: set[str]) -> bool:
    shapes = view.comparer.list_legacy_shapes(change.path, blob_of(change.new))
    if any(compute_legacy_fingerprint(change.path, shape) in seen for shape in shapes):
        return True
    # Earlier releases left out a file whose imports only became lazy, or eager.
    is_legacy = bool(seen) and all(len(fingerprint) == LEGACY_FINGERPRINT_LENGTH for fingerprint in seen)
    return is_legacy and any(change.path not in view.get_legacy_shapes(scheme) for scheme in SCHEMES)


def seen_by_review(view: SliceView) -> dict[str, str]:
    """The field by which a round remembers its source. A slice too large for that goes without."""
    fits = len(view.source_changes) <= _MOST_REMEMBERED
    return {"saw": " ".join(_compute_fingerprints(view).values())} if fits else {}


def unreviewed_source(check: CommitCheck, receipt: Lock) -> list[str]:
    """For the last of the records in a commit: its source that was changed after the close, and so never reviewed."""
    view, together = check.view(receipt), check.records
    if not receipt.get("reviews") or not Demand(view.policy, receipt, touched(view)).is_required:
        return []
    if any("outcome" not in record for record in together):
        return []
    rounds = [record["reviews"][-1] for record in together if record.get("reviews")]
    if outcome_of(receipt) == "abandoned" or any("saw" not in review for review in rounds):
        return []
    seen = {word for review in rounds for word in review["saw"].split()}
    fingerprints = _compute_fingerprints(view)
    unmatched = (change for change in view.source_changes if fingerprints[change.path] not in seen)
    unseen = [change.path for change in unmatched if not _was_seen_by_legacy_review(view, change, seen)]
    # A slice that needed no review may share the commit, and any path that no rule demands one for may be its work.
    is_mixed = any(not record.get("reviews") and outcome_of(record) != "tests-only" for record in together)
    return [path for path in unseen if not is_mixed or Demand(view.policy, receipt, [path]).is_required]


def unreviewed_refusal(receipt: Lock, path: str) -> Refusal:
    message = f'{path} is not as it was in the review of "{receipt["title"]}"'
    return Refusal("review-lapsed", message, _REOPEN, path=path)


def is_as_committed(view: SliceView) -> bool:
    """Whether no rebase, merge or squash can have changed the slice's source since its RED."""
    base = view.base
    is_unmoved = base.start == view.lock["base"] and base.tree == view.objects.tree_of(base.start)
    return base.first is not None and is_unmoved
