"""Sets an item aside on a branch of its own, so that the others can go on."""

from collections.abc import Collection
from functools import partial

from enforce.git import branches
from enforce.git.command import Git
from enforce.git.history import is_pushed
from enforce.rules.commit_messages import Occasion
from enforce.rules.lock import BOARD, LOCKS, Lock, lock_path
from enforce.rules.result import CommandResult
from enforce.rules.tally import standing
from enforce.slices.hooked_commit import messages_for
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.steps.resume import resume
from enforce.store.board import Item, open_question
from enforce.store.saved import save_patch
from enforce.team.board.parked import PARKED, branch_of, parked_lock
from enforce.team.board.state import progress
from enforce.team.board.work import changing
from enforce.team.run.attempts import concern_line
from enforce.team.run.context import RunContext
from enforce.team.run.discard import reset_head, revert_files, save_changes, save_ignored_before_merge


def taken_back(worktree: Worktree) -> dict[str, str]:
    """The open slices that the merge of a parked branch has brought here, each with its item."""
    if not (merged := branches.branches_below(worktree.git, PARKED, "--merged=HEAD")):
        return {}
    items = (item for item in progress(worktree).items.values() if branch_of(item) in merged)
    locks = (parked_lock(worktree.objects, item) for item in items)
    return {lock["id"]: lock["item"] for lock in locks if lock and lock["id"] in worktree.slices.lock_ids()}


def take_back_parked(context: RunContext, name: str) -> None:
    """Goes on with work that a person has merged, or whose question has been answered."""
    worktree, board = context.worktree, progress(context.worktree)
    branch = branch_of(item := board.items[name])
    if name in board.parked and board.status(item) == "ready":
        context.note(merged_onto=worktree.head)
        messages = messages_for(worktree, Occasion("merge", item["title"], name))
        save_ignored_before_merge(context, branch)
        if not any(branches.merge_here(worktree.git, branch, message) for message in messages):
            context.tell("its parked work does not merge with what was done since, so it starts afresh")
            drop_parked(context, item)
            context.note(merged_onto="")
        worktree.refresh()
    if branches.branches_below(worktree.git, branch, "--merged=HEAD"):
        # The branch's last commit holds what was never proved. It is committed now, and must still be judged.
        before = worktree.git.text("rev-parse", f"{branch}^")
        paths = (change.path for change in worktree.objects.diff(before, branch) if not change.path.startswith(".tdd/"))
        context.note(before=before, paths=sorted({*context.notes["paths"], *paths}))
    for slice_id in (slice_id for slice_id, item_id in taken_back(worktree).items() if item_id == name):
        context.step("resume", partial(_resume, slice_id))


def _resume(slice_id: str, call: Invocation) -> CommandResult:
    return resume(call.worktree, call.actor, slice_id)


def drop_parked(context: RunContext, item: Item) -> None:
    git, branch = context.worktree.git, branch_of(item)
    patch = save_patch(context.worktree.objects, git.text("merge-base", "HEAD", branch), branch, context.keeper)
    branches.delete_branch(git, branch)
    context.say(f"{item['id']}  dropped the branch {branch}; patch: {context.shown(patch)}")


def forget_parked(git: Git, item: Item) -> None:
    if branches.branches_below(git, branch_of(item), "--merged=HEAD"):
        branches.delete_branch(git, branch_of(item))


def park(context: RunContext, item: Item) -> None:
    """The board stays behind with the failed attempts, and the branch leaves it alone, so the two merge cleanly."""
    worktree = context.worktree
    if not context.notes["parking"] and not _save(context, item):
        return
    parking = context.notes["parking"]
    assert parking
    reset_head(context, branches.checked_out(worktree.git), parking["base"], "HEAD")
    # Another item's tests could otherwise be taken for this slice's, with its lock gone.
    worktree.slices.owned.pop(parking["slice"], None)
    worktree.slices.store()
    _revert_parked_paths(context, item, parking["paths"])
    if item.get("questions") and not open_question(item):
        with changing(worktree.local, item["id"]) as stored:
            stored["questions"][-1]["parked_since"] = True
    context.commit(Occasion("board", f"{item['id']} is parked", item["id"]))
    context.give_notice([concern_line(by, text) for by, text in context.notes["concerns"]])
    context.tell(f"PARKED: {item['title']}")
    context.take_up("")


def _revert_parked_paths(context: RunContext, item: Item, paths: Collection[str]) -> None:
    """The user may have edited one of `paths` since the branch was written, for example after the run was killed."""
    objects, branch = context.worktree.objects, branch_of(item)
    changes = [change for change in context.uncommitted() if change.path in paths]
    parked = objects.entries(branch, paths) if branches.branches_below(objects.git, branch) else {}
    # A lock with no work gets no branch.
    unsaved = [c for c in changes if c.new != parked.get(c.path) and not c.path.startswith(LOCKS)]
    save_changes(context, objects, unsaved, "changes that are not on the parked branch, in")
    revert_files(objects, changes)


def _save(context: RunContext, item: Item) -> bool:
    """False if the slice's commits are not this run's to move."""
    worktree = context.worktree
    pending, lock, head = context.uncommitted(), worktree.lock(), worktree.head
    merged_onto = context.notes["merged_onto"]
    base = merged_onto or (lock["base"] if lock else head)
    assert base and head
    if not _can_move(worktree, lock, base, branch_of(item) if merged_onto else None):
        if lock:
            return False
        base = head
    # A person can give a verdict only on a slice that is in the worktree.
    if lock and not merged_onto and standing(lock).result == "waiting" and lock["id"] in taken_back(worktree):
        return False
    own = {*context.notes["paths"], *([lock_path(lock["id"]), *lock["hashes"]] if lock else [])}
    tree = worktree.objects.overlay(worktree.objects.tree_of(head), {c.path: c.new for c in pending if c.path in own})
    changes = worktree.objects.diff(base, tree)
    work = [change.path for change in changes if not change.path.startswith(BOARD)]
    if any(not path.startswith(LOCKS) for path in work) or head != base:
        tree = worktree.objects.overlay(tree, {c.path: c.old for c in changes if c.path.startswith(BOARD)})
        message = messages_for(worktree, Occasion("parked", item["title"], item["id"]))[0] + "\n"
        # All that is unproved goes in one commit, so that it can be told from the rest when it comes back.
        parent = head if lock and lock["phase"] != "open" else base
        branches.save_on_branch(worktree.objects, branch_of(item), tree, parent, message)
    context.note(parking={"base": base, "slice": lock["id"] if lock else "", "paths": work})
    return True


def _can_move(worktree: Worktree, lock: Lock | None, base: str, merged: str | None) -> bool:
    """Whether all the commits since `base` are the item's own. `merged` is a branch of its that the run has merged."""
    git = worktree.git
    if not branches.is_ancestor(git, base, "HEAD"):
        return False
    commits = branches.commits_since(git, base)
    others = set(commits) - set(branches.commits_since(git, base, lock_path(lock["id"])) if lock else [])
    if merged:
        others &= set(git.text("rev-list", "--no-merges", f"{base}..HEAD", f"^{merged}", "--").split())
    return not others and not (commits and is_pushed(worktree.objects, commits[-1]))
