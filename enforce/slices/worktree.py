"""The state of one worktree: its tree, its policy, and the slice that binds it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property, partial
from typing import Literal, Self, cast

from enforce.git.command import Git
from enforce.git.history import commits_made_here, pending_parents
from enforce.git.merges import is_picking
from enforce.git.objects import Change, Objects
from enforce.git.snapshot import snapshot
from enforce.rules.lock import HISTORY, Lock, named_files, receipt_path
from enforce.rules.phases import FROZEN
from enforce.rules.policy import Policy
from enforce.rules.red import ids_to_excuse
from enforce.rules.refusal import BadInput, Refused
from enforce.slices.base import Picked, SliceBase, base_of
from enforce.store.local import Local, has_pair
from enforce.store.outer_records import open_outer
from enforce.store.owned_slices import Current, OwnedSlices, StepSnapshot
from enforce.store.policy.files import is_held, keep_frozen_copy, read_on_disk, tree_path
from enforce.store.policy.load import files_of, load_policy, texts_of
from enforce.store.records import readable_record, record_bytes, record_ids
from enforce.store.stashed import untracked_files
lazy from enforce.rules.pair import Pair
lazy from enforce.rules.shape import inline_shapes_of
lazy from enforce.slices.upstream import Upstream, upstream_here
lazy from enforce.store.pair_log import PairLog

# The version of a policy file that is on disk applies.
_NOT_FROZEN = sentinel("_NOT_FROZEN")


class Worktree:
    """Each fact is read when it is first asked for, and kept until `refresh`."""

    def __init__(self, directory: str, environ: Mapping[str, str]) -> None:
        self.directory, self.environ = os.path.realpath(directory), environ
        self.git = Git(directory, environ)
        self.root = self.git.root
        self.local = Local(self.root)
        self.objects = Objects(self.git, lambda: self.local.make("objects"))
        self._bases: dict[tuple[str, str | None, str], SliceBase] = {}
        self._committing = ""
        # Temporary directories that last as long as the command.
        self.resources = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.resources.close()
        self.objects.close()

    def refresh(self, *facts: Literal["current", "tree", "policy", "outer"]) -> None:
        """Drops the named facts, or all of them, after something that may have changed them."""
        for fact in facts or ("slices", "current", "parents", "tree", "policy", "pair", "outer"):
            self.__dict__.pop(fact, None)
        if not facts:
            self._bases.clear()
            self.objects.close()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Holds the worktree's mutex, for a step. What was read before it is read again."""
        was_in_use = self.local.in_use
        try:
            with self.local.exclusive():
                self.refresh()
                self.slices.finish_writing()
                self.local.remove_old_drafts()
                yield
        except BadInput:
            if not was_in_use:
                self.local.discard()
            raise

    @contextmanager
    def committing(self, step: str) -> Iterator[None]:
        """What the step saves in here is marked as awaiting its commit."""
        self._committing = step
        self.__dict__.pop("slices", None)
        try:
            yield
        finally:
            self._committing = ""

    @cached_property
    def parents(self) -> list[str]:
        return pending_parents(self.objects)

    @property
    def head(self) -> str | None:
        return self.parents[0] if self.parents else None

    @cached_property
    def tree(self) -> str:
        lock = self.current.lock
        tree = snapshot(self.objects, lock["hashes"] if lock else ())
        left = {path: blob for stashed in self.in_stash for path, blob in untracked_files(stashed).items()}
        if not left:
            return tree
        # What a plain `git stash` left of a slice is no part of other work.
        present = self.objects.entries(tree, [path for path in left if not self.objects.resolve(f"HEAD:{path}")])
        return self.objects.overlay(tree, {p: None for p, entry in present.items() if left[p] in (None, entry.id)})

    @property
    def in_stash(self) -> list[Lock]:
        """The slices that a plain `git stash` has parked, after the uncommitted ones that they stand on."""
        if not (stashed := self.slices.stashed):
            return []
        in_head = self.objects.entries(self.objects.tree_of(self.head), [HISTORY])
        paths = (path for path in map(receipt_path, record_ids(self.local, HISTORY)) if path not in in_head)
        receipts = filter(None, (readable_record(path, record_bytes(self.local, path)) for path in paths))
        earlier = (receipt for receipt in receipts if receipt["opened"] < stashed[-1]["opened"])
        return [*sorted(earlier, key=lambda receipt: receipt["opened"]), *stashed]

    def committed(self, path: str) -> bytes | None:
        return self.objects.read(f"HEAD:{path}")

    def uncommitted(self) -> list[Change]:
        return self.objects.diff(self.objects.tree_of(self.head), self.tree)

    def has_snapshot(self, kept: StepSnapshot | None) -> bool:
        """Whether its objects are all still here."""
        return kept is not None and all(self.objects.is_whole(t, self.tree) for t in (kept["tree"], kept["ground"]))

    @cached_property
    def slices(self) -> OwnedSlices:
        return OwnedSlices(self.local, self._committing)

    @cached_property
    def current(self) -> Current:
        return self.slices.current(self.committed)

    def lock(self) -> Lock | None:
        """A copy of the open slice's lock, for the caller to change. A damaged lock is refused."""
        if self.current.damage:
            raise Refused(self.current.damage)
        # Through JSON, because the commit gate is quicker for not loading `copy`.
        return cast(Lock | None, json.loads(json.dumps(self.current.lock)))

    def uncommitted_receipt(self) -> Lock | None:
        """The slice that ended here last, until a commit has its receipt, on either side of a merge."""
        last = self.slices.last_receipt()
        if last is None or any(self.objects.resolve(f"{p}:{receipt_path(last['lock']['id'])}") for p in self.parents):
            return None
        return None if last["receipt"] in self.in_stash else last["receipt"]

    def base_of(self, lock: Lock, tree: str | None = None) -> SliceBase:
        key = (lock["id"], lock["base"], tree or self.tree)
        if key not in self._bases:
            since = self.slices.present_since_ns(lock["id"])
            made_here = cache(
                lambda: commits_made_here(self.objects, lock["base"], since, partial(self._is_aside, lock))
            )
            self._bases[key] = base_of(self.objects, lock, key[2], self.parents, made_here, self._picked(lock, since))
        return self._bases[key]

    def _is_aside(self, lock: Lock, commit: str) -> bool:
        """Whether the commit lacks the slice's tests, as one does that is made while the slice is in a stash."""
        versions = ((lock["hashes"].get(file), self.objects.resolve(f"{commit}:{file}")) for file in named_files(lock))
        return all(locked != committed for locked, committed in versions) and not self._has_inline_tests(lock, commit)

    def _has_inline_tests(self, lock: Lock, commit: str) -> bool:
        """Their file is no longer the locked one as soon as it has their code."""
        if not (files := [file for file in named_files(lock) if file.endswith(".rs")]):
            return False
        shapes = {file: inline_shapes_of(self.objects.read(f"{commit}:{file}")).tests for file in files}
        return not shapes.items().isdisjoint(lock.get("shapes", {}).items())

    def _picked(self, lock: Lock, since_ns: int) -> Picked:
        @cache
        def upstream() -> Upstream:
            policy = partial(load_policy, partial(read_on_disk, self.local), self.local)
            return upstream_here(self.objects, policy, since_ns)

        def picked(commit: str | None, tree: str, parent: str) -> tuple[str, str] | None:
            is_possible = commit is not None or is_picking(self.objects)
            return upstream().work_in(lock["id"], commit, tree, parent) if is_possible else None

        return picked

    @cached_property
    def policy(self) -> Policy:
        policy = self.load_policy()
        # These are expected to fail, so like flaky tests they count only for a slice that names them.
        excused = [test for record in [*self.outer, *self.in_stash] for test in ids_to_excuse(record)]
        return policy | {"flaky": [*policy["flaky"], *excused]}

    @cached_property
    def outer(self) -> list[Lock]:
        """The outer tests that are open."""
        return open_outer(self.local)

    def load_policy(self) -> Policy:
        lock = self.current.lock
        if lock is None or lock["phase"] not in FROZEN:
            return load_policy(partial(read_on_disk, self.local), self.local)
        frozen = cache(partial(self._frozen_version, lock))

        def read_file(path: str) -> bytes | None:
            blob = frozen(path)
            if blob is _NOT_FROZEN:
                return read_on_disk(self.local, path)
            return self.objects.read(blob)

        policy = load_policy(read_file, self.local)
        keep_frozen_copy(
            self.local, lock, texts_of([p for p in files_of(policy) if frozen(p) is not _NOT_FROZEN], read_file)
        )
        return policy

    def _frozen_version(self, lock: Lock, spelled: str) -> str | _NOT_FROZEN | None:
        """Return the blob that the slice froze for a policy file, or None if it froze the file's absence."""
        path = tree_path(spelled)
        if not is_held(lock, path) or path.startswith(("/", "../", "~")):
            return _NOT_FROZEN
        in_base = self.objects.resolve(f"{self.base_of(lock).tree}:{path}")
        frozen = lock["hashes"].get(path, in_base)
        is_upstreams = in_base not in (frozen, lock.get("before", {}).get(path))
        is_ignored = frozen is None and not self.objects.resolve(f"{self.tree}:{path}")
        is_lost = frozen is not None and not self.objects.resolve(frozen)
        if is_upstreams or is_ignored or is_lost or os.path.islink(f"{self.root}/{path}"):
            return _NOT_FROZEN
        return frozen

    @cached_property
    def pair(self) -> Pair | None:
        """The pair that is at work in the repository. Without one, none of its code is loaded."""
        if not has_pair(self.root):
            return None
        return PairLog(self.root).live()
