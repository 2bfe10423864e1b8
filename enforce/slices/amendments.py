"""Puts a change to frozen files on the record."""

from collections.abc import Collection, Iterable, Sequence

from enforce.git.checkout import is_ignored
from enforce.git.objects import Change, blob_of
from enforce.rules.lock import Amendment, AmendmentKind, id_list
from enforce.rules.patterns import covers
from enforce.rules.reasons import tests_seen
from enforce.rules.roles import command_of, command_refusal
from enforce.rules.wording import cut_short, listed
from enforce.slices import phase_changes
from enforce.slices.actor import Actor
from enforce.slices.locked_parts import outline_at
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView

# Diffs get shorter as they add up, so that a lock stays small enough to review.
_DIFF_BUDGET = 8000
_SHORTEST_DIFF = 300


def record_amendment(
    view: SliceView,
    actor: Actor,
    kind: AmendmentKind,
    edits: list[Change],
    reason: str | None = None,
    named: Sequence[str] = (),
) -> Amendment:
    """A reason is also for each of the `named` files that has no edit now, since that may have come earlier."""
    objects = view.objects
    # What git ignores may hold secrets, and a lock is committed.
    secret = [c.path for c in edits if c.path in view.lock.get("ignored", {}) or is_ignored(objects.git, c.path)]
    shown = [c for c in edits if c.path not in secret and all(objects.resolve(s.id) for s in (c.old, c.new) if s)]
    diff = objects.patch_of(shown) + "".join(f"{path} is ignored by git, so its text is left out\n" for path in secret)
    room = max(_SHORTEST_DIFF, (_DIFF_BUDGET - sum(len(earlier["diff"]) for earlier in view.lock["amendments"])) // 2)
    files = {path: [blob_of(old), blob_of(new)] for path, old, new in edits}
    for path in (path for path in named if reason and not any(covers([path], edited) for edited in files)):
        files[path] = [blob_of(objects.entries(view.tree, [path]).get(path))] * 2
    facts: dict[str, object] = {
        "kind": kind,
        "files": files,
        "diff": cut_short(diff, room),
        "code_existed": bool(view.source_changes),
    }
    outlines = {path: outline_at(objects, view.tree, path) for path in files if reason and path not in secret}
    if saw := {path: seen for path, o in outlines.items() if o.tests and (seen := tests_seen(o)) is not None}:
        facts["saw"] = saw
    return actor.stamped(Amendment, **facts, **({"reason": reason} if reason else {}))


def end_with_reason_alone(current: Slice, actor: Actor) -> None:
    """An amendment that gave a reason and then changed nothing has no RED to prove again."""
    lock, pause = current.lock, current.lock.get("pause")
    if lock["phase"] != "amending" or not pause or "reason" not in pause or pause["phase"] == "disputed":
        return
    view = current.view()
    if not view.frozen_changes and not command_refusal(view.policy, actor.caller, command_of(pause["kind"])):
        lock["amendments"].append(record_amendment(view, actor, pause["kind"], [], pause["reason"], pause["files"]))
        phase_changes.go_back(lock)


def retiring(amendment: Amendment, tests: set[str]) -> Amendment:
    return amendment | {"retired": id_list(tests)} if tests else amendment


def amendment_notes(amendments: Iterable[Amendment]) -> list[str]:
    notes = {"upstream": "upstream changed {}, so RED was proved again"}
    files = [(made["kind"], listed(made["files"]) or "the set of tests") for made in amendments]
    return [notes.get(kind, "amendment recorded: {}").format(names) for kind, names in files]


def retired_notes(retired: Collection[str]) -> list[str]:
    return [f"retired: {listed(sorted(retired))}"] if retired else []
