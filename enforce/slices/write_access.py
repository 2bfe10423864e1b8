"""The one answer to "may this caller write this path now", for the guard, `tdd why` and `tdd status`.

It adds what the disk shows to the rules of phase, role and pair. It starts no git, so that the guard stays quick.
"""

import os
from collections.abc import Sequence
from functools import cached_property

from enforce.git.locate import was_in_conflict
from enforce.harnesses.effects import REMOVE, REVERT, WRITE, How
from enforce.rules.kinds import Kind, Kinds, Placement
from enforce.rules.lock import Lock
from enforce.rules.patterns import normal
from enforce.rules.phases import write_refusal
from enforce.rules.policy import Policy
from enforce.rules.refusal import Refusal
from enforce.rules.roles import Caller, role_refusal
from enforce.store.agent_records import Record
from enforce.store.local import TEST_OUTPUT, Local, has_pair
lazy from enforce.git.ignored import Ignores
lazy from enforce.rules.pair_rights import Rights, name_of
lazy from enforce.store.pair_log import PairLog

# What a phase or a pair says of source that changed too early or in the wrong place. Taking such a change back is fine.
_UNTIMELY = ("source-before-red", "slice-required", "outside-scope", "source-paused", "not-agreed", "turn-not-taken")
# The parts of `.git` that decide whether hooks run. The rest is git's own business.
_GIT_WIRING = ("hooks", "hooks.before-tdd", "config", "config.worktree", "info")
_ANY_PATH = "%"  # A name that no pattern singles out.


class WriteAccess:
    """`agent` is the key of an agent's record, which lists the changes that it was told to undo."""

    def __init__(
        self, local: Local, policy: Policy, lock: Lock | None, caller: Caller, conversations: list[str], agent: str = ""
    ) -> None:
        self._local, self._policy, self._lock, self._caller, self._agent = local, policy, lock, caller, agent
        self._kinds = Kinds(policy, lock)
        self.rights = self._rights_in_pair(conversations) if has_pair(local.root) else None

    def _rights_in_pair(self, conversations: Sequence[str]) -> Rights | None:
        pair = PairLog(self._local.root).live()
        if pair is None:
            return None
        name = name_of(pair, os.environ.get("TDD_ACTOR"), conversations, bool(self._caller.roles))
        return Rights(pair, name, self._policy["fold_case"])

    def place(self, path: str) -> Placement:
        placed = self._kinds.place(path)
        return Placement("free", "git ignores it") if self._is_free_as_ignored(path, placed.kind) else placed

    def refusal(self, path: str, how: How = WRITE) -> Refusal | None:
        refusal = self._refusal_as(self._kinds.of(path), path, how)
        # A path does not show whether a write is to inline tests or to their code. The later checks see the content.
        is_doubtful = refusal and self._kinds.has_inline_tests(path) and not self._refusal_as("test", path, how)
        return None if is_doubtful else refusal

    def _refusal_as(self, kind: Kind, path: str, how: How) -> Refusal | None:
        if self.rights and (refusal := self._pair_refusal(self.rights, path, kind, how)):
            return refusal
        refusal = write_refusal(self._policy, self._lock, self._caller, path, kind)
        if refusal is None or self._is_nobodys(path, kind) or self._takes_back(path, kind, how, refusal):
            return None
        if refusal.code != "control-path" and was_in_conflict(self._local.root, path):
            return role_refusal(self._policy, self._caller, path, kind)
        if self._is_free_as_ignored(path, kind):
            return write_refusal(self._policy, self._lock, self._caller, path, "free")
        if refusal.code == "frozen-path" and how == REVERT:
            return refusal._replace(hint="To put the frozen files back as they were locked, run `tdd restore`.")
        return refusal

    def allows_kind(self, kind: Kind) -> bool:
        """Whether a path of this kind may be written, where no scope, pattern or lane singles it out."""
        lock = self._lock and self._lock | {"scope": [], "only": []}
        by_pair = self.rights and self.rights.write_refusal(_ANY_PATH, kind)
        return not by_pair and not write_refusal(self._policy, lock, self._caller, _ANY_PATH, kind)

    def could_refuse_below(self, directory: str) -> bool:
        path = f"{directory}/"
        kind = self._kinds.of(path)
        return not self._is_nobodys(path, kind) and not self._is_free_as_ignored(path, kind)

    def _pair_refusal(self, rights: Rights, path: str, kind: Kind, how: How) -> Refusal | None:
        refusal = rights.write_refusal(path, kind)
        if refusal is None or self._is_nobodys(path, kind) or self._git.is_ignored(path):
            return None
        is_mending = self._takes_back(path, kind, how, refusal) or was_in_conflict(self._local.root, path)
        return None if is_mending else refusal

    def _is_nobodys(self, path: str, kind: Kind) -> bool:
        """Caches, test output, and git's own files count as no role's change."""
        top, _, below = normal(path, self._policy["fold_case"]).partition("/")
        if top == ".git" and below:
            return below.partition("/")[0] not in _GIT_WIRING
        if kind in ("control", "wiring") or (self._lock and path in self._lock["hashes"]):
            return False
        return self._kinds.is_test_output(path) or path in (self._local.read(TEST_OUTPUT) or ())

    def _takes_back(self, path: str, kind: Kind, how: How, refusal: Refusal) -> bool:
        """Whether this undoes a change that should not have been made, which must always be possible."""
        if how == REMOVE and not os.path.lexists(os.path.join(self._local.root, path)):
            return kind in ("source", "free") or self._kinds.is_test_output(f"{path}/")
        if refusal.code in _UNTIMELY and (how == REVERT or (how == REMOVE and self._is_new(path))):
            return True
        return path in Record(self._local, self._agent).facts.get("to_undo", ())

    def _is_new(self, path: str) -> bool:
        return not (self._lock and path in self._lock.get("uncommitted", ())) and not self._git.is_tracked(path)

    def _is_free_as_ignored(self, path: str, kind: Kind) -> bool:
        if kind == "test":
            # Output below tests/ is free when it is ignored. A test or a conftest.py is not.
            is_locked = self._lock and (path in self._lock["hashes"] or path in self._lock.get("ignored", ()))
            if is_locked or any(self._kinds.default_pattern(group, path) for group in ("test_files", "test_support")):
                return False
        return kind in ("source", "test") and self._git.is_ignored(path)

    @cached_property
    def _git(self) -> Ignores:
        return Ignores(self._local.root, self._policy["fold_case"])
