"""The board as files: the goal, and one file for each item, so that branches seldom meet in one.

An item has no status. It holds what was asked for, and what was seen.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, NotRequired, TypedDict, cast

from enforce.rules.digest import digest
from enforce.rules.lock import BOARD, HISTORY, LOCKS, Lock, ReviewMode, Stamp, checksum_matches, checksum_of
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.text import json_object
from enforce.rules.wording import quoted
from enforce.store.local import Local
from enforce.store.records import genuine_record, record_bytes, record_ids, record_text, require_known_version
from enforce.system.files import undoer, write_bytes

VERSION = 1
GOAL_PATH = f"{BOARD}goal.json"
_ITEMS = f"{BOARD}items/"
DEFAULT_CAP = 3

type CommandKey = Literal["check", "negative"]
COMMAND_KEYS: tuple[CommandKey, ...] = ("check", "negative")


class Terms(TypedDict, total=False):
    detail: str  # The plan's prose below the title.
    check: str  # A shell command that must pass, in place of a new test.
    negative: str  # One that must fail, to show that the check can.
    after: list[str]  # The items that must be done first.
    scope: list[str]  # Patterns for the source that it may change.
    cap: int  # How many attempts may fail before a person is asked.
    gate: str  # How many runs of the check must pass: all of `pass^3`, or one of `pass@3`.
    invariant: bool  # The check must hold again once all else is done.
    review: ReviewMode  # The weakest review on which its slice may close.
    rubric: dict[str, str]  # Each criterion for that review, and what earns a full score.
    tier: str  # Chooses its agents: one configured as `KEY@TIER` comes before `KEY`.
    replaces: str  # The parked or stuck item from which it takes over.


class Draft(Terms):
    id: str  # As its author gave it, such as B-1.
    title: str  # What is to be done.


class Attempt(Stamp):
    passed: bool  # Whether the check passed.
    said: str  # What went wrong, or "passed".
    check: NotRequired[str]  # A digest of the check. Absent from an attempt that failed in another way.
    tree: NotRequired[str]  # A digest of the tree that was checked.


class Override(Stamp):
    reason: str  # Why a person changed it.
    was: dict[str, object]  # The earlier value of each field that was changed.


class Question(Stamp):
    text: str  # What a builder must know before it can go on.
    answer: NotRequired[str]  # It is in the item's detail too.
    parked_since: NotRequired[bool]  # Something else has parked the item since, which the answer does not settle.


class Item(Draft):
    position: int  # Its place in the order of adding.
    added: Stamp  # Slices from before then do not count for it.
    attempts: list[Attempt]  # Each run of its check, and each other failure.
    overrides: NotRequired[list[Override]]  # Each edit of its terms.
    removed: NotRequired[bool]  # It stays as a file, so that its removal is on record.
    questions: NotRequired[list[Question]]  # Only the last can be unanswered.
    plan: NotRequired[str]  # The file in which the planner wrote it.
    passed_before: NotRequired[bool]  # The planner's check passed before any work, and so shows nothing.


def get_planner_commands(item: Item) -> dict[CommandKey, str]:
    """Return the commands of `item` that the planner wrote, and that `tdd board edit` has not set since."""
    edited_keys = {*override["was"] for override in item.get("overrides", [])}
    return {key: item[key] for key in COMMAND_KEYS if "plan" in item and key in item and key not in edited_keys}


def has_planners_check(item: Item) -> bool:
    """Whether a model chose the one command that would make the item done."""
    return "check" in get_planner_commands(item) and not (item.get("invariant") or "rubric" in item)


def needs_test(item: Draft) -> bool:
    return "check" not in item or ("passed_before" in item and has_planners_check(cast(Item, item)))


def open_question(item: Item) -> Question | None:
    return next((question for question in item.get("questions", []) if "answer" not in question), None)


def check_digest(item: Draft) -> str:
    return digest([item.get("check"), item.get("negative"), item.get("gate")])


def item_path(name: str) -> str:
    return f"{_ITEMS}{name}.json"


def writing(local: Local) -> AbstractContextManager[None]:
    """The board has its own mutex, so that a writer does not wait for a test run."""
    return local.exclusive("board-mutex")


def parse_entry(path: str, content: bytes) -> dict[str, Any]:
    """Refuses what tdd did not write, since an edit by hand could declare an item done."""
    entry: Any = json_object(content) or {}
    require_known_version(path, entry, VERSION)
    if checksum_matches(entry) and path == (GOAL_PATH if "sections" in entry else item_path(entry.get("id"))):
        return dict(entry)
    hint = f"Put it back: `git checkout HEAD -- {quoted(path)}`. If it was never committed, delete it and add it again."
    raise Refused(Refusal("board-tampered", f"{path} is not a file that tdd wrote", hint, path=path))


def read_entry(local: Local, path: str) -> dict[str, Any] | None:
    content = record_bytes(local, path)
    return None if content is None else parse_entry(path, content)


def read_items(local: Local) -> list[Item]:
    """In the order in which they were added, with those that were removed."""
    entries = filter(None, (read_entry(local, item_path(name)) for name in record_ids(local, _ITEMS)))
    return sorted((cast(Item, entry) for entry in entries), key=lambda item: (item["position"], item["id"]))


def write_entries(local: Local, entries: Mapping[str, Mapping[str, object]]) -> None:
    """All of them, by path, or none."""
    undo = undoer([os.path.join(local.root, path) for path in entries])
    try:
        for path, entry in entries.items():
            sealed = cast(Lock, {"version": VERSION, **entry})
            sealed.pop("seal", None)
            sealed["seal"] = checksum_of(sealed)
            write_bytes(os.path.join(local.root, path), record_text(sealed), local.make())
    except BaseException:
        undo()
        raise


def write_items(local: Local, items: Sequence[Item]) -> None:
    write_entries(local, {item_path(item["id"]): item for item in items})


def records_with(local: Local, field: str) -> list[Lock]:
    """The locks and receipts on disk that tdd wrote and that have this field, oldest first."""
    found: dict[str, Lock] = {}
    for directory in (LOCKS, HISTORY):
        for path in (f"{directory}{name}.json" for name in record_ids(local, directory)):
            content = record_bytes(local, path) or b""
            if f'"{field}"'.encode() in content and (record := genuine_record(path, content)):
                found[record["id"]] = record
    return sorted((record for record in found.values() if field in record), key=lambda record: record["opened"])
