"""Which slice binds this worktree, in which version, and whether its lock can be believed.

This starts no git, so that the fastest hook can use it. A caller that has git passes `committed`.
"""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple, NotRequired, TypedDict, cast

from enforce.rules.lock import LOCKS, Lock, checksum_matches, checksum_of, lock_path, receipt_path, record_path
from enforce.rules.refusal import Refusal
from enforce.store.journal import now
from enforce.store.local import Local, baseline_file, sealed_file
from enforce.store.records import (
    genuine_record,
    has_record,
    parse_record,
    readable_record,
    record_bytes,
    record_fields,
    record_ids,
    record_text,
)
from enforce.store.stashed import is_stashed, stashes_in
from enforce.system.files import read_bytes, remove, undoer, write_bytes
lazy from enforce.rules.legacy_digests import is_legacy_plain_shape
lazy from enforce.rules.plain_shape import plain_shape_of

_STATE = "state.json"
_KEPT_ENDED = 3
_KEPT_UNCOMMITTED = 100
_KEPT_OPEN = 10
PUT_LOCK_BACK = 'Run `tdd restore` to put it back. To end the slice instead, run `tdd abandon --force --reason "..."`.'


# The moments at which a snapshot is kept. `amending` is the start of an amendment, and `amended` its end.
type Moment = Literal["open", "red", "amending", "amended", "green", "end"]


class StepSnapshot(TypedDict):
    tree: str  # The working tree.
    ground: str  # The slice's base at that moment.


class Owned(TypedDict):
    """What a worktree remembers of a slice that it opened or resumed."""

    lock: Lock  # The newest version.
    marks: dict[Moment, StepSnapshot]  # The snapshots that its steps kept.
    receipt: NotRequired[Lock]  # Once it has ended.
    unwritten: NotRequired[bool]  # The tracked file is being written. After a crash, this version is written again.
    written_ns: NotRequired[int]  # The tracked file's time as tdd wrote it.
    since_ns: NotRequired[int]  # When git had last put that file on disk before then.
    new_names: NotRequired[dict[str, list[str]]]  # For each named file, the test names that the slice added to it.
    plain_shapes: NotRequired[dict[str, str]]  # Of those files. The guard has no time to compute a shape.
    hidden: NotRequired[dict[str, list[str]]]  # What runs showed to be tests since RED: "revealed" and "ignored".
    stashes: NotRequired[list[str]]  # The repository's stashes at its last step, none of which parks it.
    commit_due: NotRequired[str]  # The step that stored the newest version under `--commit`, until it has committed.


class Current(NamedTuple):
    """`lock` is the version that stands. With `damage` it is the last good one, if there is any."""

    id: str | None = None
    lock: Lock | None = None
    damage: Refusal | None = None


type Committed = Callable[[str], bytes | None]


def local_files_of(slice_id: str | None) -> list[str]:
    """What a step may change in the local state."""
    return [_STATE, *([baseline_file(slice_id), sealed_file(slice_id)] if slice_id else [])]


def _nothing_committed(path: str) -> bytes | None:
    return None


class OwnedSlices:
    """`committing` names the step that is under way, if a commit is to follow it."""

    def __init__(self, local: Local, committing: str = "") -> None:
        self._local, self._committing = local, committing
        state = local.read(_STATE)
        self._is_new = state is None
        self._stashed: list[Lock] | None = None
        self.owned = cast(dict[str, Owned], (state or {}).get("slices", {}))

    def current(self, committed: Committed = _nothing_committed) -> Current:
        if self._is_new:
            present = self.lock_ids()
            return self.examine(present[0], committed) if len(present) == 1 else Current()
        for slice_id, owned in reversed(self.owned.items()):
            if self._has_ended(slice_id) or owned["lock"] in self.stashed:
                continue
            if has_record(self._local, lock_path(slice_id)) or owned.get("unwritten"):
                return self.examine(slice_id, committed)
            if "receipt" not in owned and (committed(lock_path(slice_id)) or self.tests_remain(owned)):
                path = lock_path(slice_id)
                message = f"the lock {path} is gone, but the slice's tests are still here"
                return Current(slice_id, owned["lock"], Refusal("lock-missing", message, PUT_LOCK_BACK, path=path))
        return Current()

    def lock_ids(self) -> list[str]:
        return [slice_id for slice_id in record_ids(self._local, LOCKS) if not self._has_ended(slice_id)]

    def parked(self) -> list[Lock]:
        away = [o for i, o in self.owned.items() if not has_record(self._local, lock_path(i))]
        return [o["lock"] for o in away if "receipt" not in o and not self._has_ended(o["lock"]["id"])] + self.stashed

    @property
    def stashed(self) -> list[Lock]:
        """The slices that a plain `git stash` has parked."""
        if self._stashed is None:
            here = (o for i, o in self.owned.items() if "receipt" not in o and has_record(self._local, lock_path(i)))
            known = (o for o in here if "stashes" in o and o["lock"]["tests"])
            self._stashed = [o["lock"] for o in known if is_stashed(self._local.root, o["lock"], o["stashes"])]
        return self._stashed

    def take_back(self, slice_id: str) -> None:
        """From now on, none of the stashes that exist parks the slice."""
        self.owned[slice_id]["stashes"] = stashes_in(self._local.root)
        self._stashed = None

    def last_receipt(self) -> Owned | None:
        ended = (o for i, o in reversed(self.owned.items()) if "receipt" in o and self._has_ended(i))
        return next(ended, None)

    def _has_ended(self, slice_id: str) -> bool:
        """A receipt on disk ends a slice, unless it is this worktree's own slice and tdd did not write it."""
        owned = self.owned.get(slice_id)
        if owned and owned.get("unwritten"):
            return "receipt" in owned and has_record(self._local, receipt_path(slice_id))
        content = record_bytes(self._local, receipt_path(slice_id))
        if content is None or owned is None or "receipt" in owned:
            return content is not None
        return genuine_record(receipt_path(slice_id), content) is not None

    def examine(self, slice_id: str, committed: Committed = _nothing_committed) -> Current:
        path = lock_path(slice_id)
        owned = self.owned.get(slice_id)
        newest = owned["lock"] if owned else None
        content = record_bytes(self._local, path)
        if owned and (owned.get("unwritten") or record_fields(content) == newest):
            return Current(slice_id, newest)
        try:
            found = parse_record(path, content or b"")
            if not checksum_matches(found) and record_fields(committed(path)) != found:
                raise ValueError("it was edited by hand")
        except ValueError as error:
            hint = 'Run `tdd restore`. If that cannot mend it, run `tdd abandon --force --reason "..."`.'
            damage = Refusal("lock-tampered", f"the lock {path} is not one that tdd wrote: {error}", hint, path=path)
            return Current(slice_id, newest or readable_record(path, committed(path)), damage)
        # A stash or a hook manager may have put an older version back.
        return Current(slice_id, newest if newest and newest["revision"] >= found["revision"] else found)

    def tests_remain(self, owned: Owned) -> bool:
        lock = owned["lock"]
        for path, names in owned.get("new_names", {}).items():
            content = read_bytes(os.path.join(self._local.root, path))
            if content is None or lock["hashes"].get(path) == lock.get("before", {}).get(path):
                continue
            if any(name.encode(errors="replace") in content for name in names):
                return True
            recorded = owned.get("plain_shapes", lock.get("shapes", {})).get(path)
            if plain_shape_of(path, content) == recorded or is_legacy_plain_shape(recorded, path, content):
                return True
        return False

    def present_since_ns(self, slice_id: str) -> int:
        """When git last put the record on disk, as in a stash or a squash; 0 if it never has."""
        files = (os.path.join(self._local.root, path(slice_id)) for path in (lock_path, receipt_path))
        written = next((os.stat(file).st_mtime_ns for file in files if os.path.exists(file)), 0)
        owned = self.owned.get(slice_id)
        return owned.get("since_ns", 0) if owned and written in (0, owned.get("written_ns")) else written

    def own(self, lock: Lock) -> Owned:
        """Makes the slice this worktree's, and the latest. Nothing is stored until `save` or `store`."""
        unfinished = lock.copy()
        unfinished.pop("outcome", None)
        owned = self.owned.pop(lock["id"], None) or {"lock": unfinished, "marks": {}}
        self.owned[lock["id"]] = owned
        return owned

    def save(self, lock: Lock) -> None:
        """Stores a new version of a lock, or its receipt if it has an outcome."""
        owned = self.own(lock)
        lock["updated"] = now()
        lock["revision"] += 1
        lock.pop("seal", None)
        lock["seal"] = checksum_of(lock)
        stored = json.loads(json.dumps(lock))
        if "outcome" in lock:
            owned["receipt"] = stored
        else:
            owned["lock"] = stored
            owned.pop("receipt", None)
        # Stored in one write with the step itself, so that no kill can come between the two.
        owned.pop("commit_due", None)
        reached = "close" if "outcome" in lock else lock["phase"]
        if self._committing == reached or (self._committing == "amend" and reached != "amending"):
            owned["commit_due"] = self._committing
        self.take_back(lock["id"])
        owned["unwritten"] = True
        undo = undoer([self._local.path(_STATE)])
        self.store()
        try:
            self.write(lock)
        except OSError:
            undo()  # As on a full disk: a step that fails leaves the phase alone.
            raise

    def note_committed(self, slice_id: str) -> None:
        # The commit is made, and that shows in git even if there is no room to store this.
        with suppress(OSError):
            if self.owned[slice_id].pop("commit_due", None):
                self.store()

    def finish_writing(self) -> None:
        """Does what a command that was killed in `save` had left to do."""
        for owned in [owned for owned in self.owned.values() if owned.get("unwritten")]:
            self.write(owned.get("receipt", owned["lock"]))

    def write(self, lock: Lock) -> None:
        """Makes the tracked files show this version."""

        owned = self.own(lock)
        owned["since_ns"] = self.present_since_ns(lock["id"])
        write_bytes(os.path.join(self._local.root, record_path(lock)), record_text(lock), self._local.make())
        remove(os.path.join(self._local.root, (lock_path if "outcome" in lock else receipt_path)(lock["id"])))
        owned["written_ns"] = os.stat(os.path.join(self._local.root, record_path(lock))).st_mtime_ns
        owned.pop("unwritten", None)
        # The step has taken effect, and the next one stores this if there is no room now.
        with suppress(OSError):
            self.store()

    def forget_old(self, committed: Committed) -> None:
        """An ended slice is kept until its receipt is committed, since a later `--commit` brings its work along."""
        ended = [slice_id for slice_id, owned in self.owned.items() if "receipt" in owned]
        unfinished = [slice_id for slice_id in self.owned if slice_id not in ended]
        older = [i for i in ended[:-_KEPT_ENDED] if not self._has_ended(i) or committed(receipt_path(i))]
        for slice_id in {*older, *ended[:-_KEPT_UNCOMMITTED], *unfinished[:-_KEPT_OPEN]}:
            del self.owned[slice_id]
            remove(self._local.path(baseline_file(slice_id)))

    def store(self) -> None:
        self._local.write(_STATE, {"slices": self.owned})
        self._is_new = False
