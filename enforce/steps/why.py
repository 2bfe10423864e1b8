"""`tdd why`: a path's kind, and who may write it now."""

import os

from enforce.rules.kinds import MANIFEST, Kinds
from enforce.rules.phases import phase_of
from enforce.rules.result import CommandResult
from enforce.rules.roles import Caller
from enforce.slices.actor import Actor
from enforce.slices.arguments import repository_path
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.slices.write_access import WriteAccess


def why(worktree: Worktree, actor: Actor, typed: str) -> CommandResult:
    path, lock, policy = repository_path(worktree, typed), worktree.lock(), worktree.policy
    seen = Slice(worktree, lock).view().lock if lock else None
    probe = path + "/" if os.path.isdir(os.path.join(worktree.root, path)) else path
    callers = [Caller(), *(Caller((role,)) for role in policy["roles"]), actor.caller]
    access = {who.name: WriteAccess(worktree.local, policy, seen, who, actor.conversations) for who in callers}
    kind, rule = access["person"].place(probe)
    writers = [name for name in access if access[name].refusal(probe) is None]
    shown: str = "test in its test sections, and free elsewhere" if kind == MANIFEST else kind
    if Kinds(policy, seen).has_inline_tests(path) and kind == "source":
        shown = "test in its `#[cfg(test)]` parts, and source elsewhere"
    notes = [f"because {rule}", f"in phase {phase_of(lock)}, writable by: {', '.join(writers) or 'nobody'}"]
    own = access[actor.caller.name].refusal(probe)
    fields = {"path": path, "kind": kind, "rule": rule, "writers": writers}
    return CommandResult(f"{path} is {shown}", notes, fields, own.hint if own else "")
