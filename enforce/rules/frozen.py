"""What to say of a frozen file that is no longer as the lock has it."""

from enforce.rules.codes import Code
from enforce.rules.kinds import Kinds
from enforce.rules.lock import Lock
from enforce.rules.phases import WORKING, amend_flags, amend_hint, is_own_test
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import Refusal
from enforce.rules.snapshots import WRITE_SNAPSHOTS, is_snapshot_file
from enforce.rules.wording import quoted

_FROZEN_THINGS = {"test": "tests are", "spec": "the spec is", "wiring": "hook wiring is"}


FROZEN_CODES: dict[str, Code] = {"changed": "frozen-changed", "deleted": "frozen-deleted", "added": "frozen-added"}


def frozen_refusal(lock: Lock, path: str, kinds: Kinds, was_there: bool, is_there: bool) -> Refusal:
    change = "changed" if was_there and is_there else "deleted" if was_there else "added"
    kind, what = kinds.of(path), f"{path} was {change}"
    frozen = "the config is" if path == CONFIG_PATH else _FROZEN_THINGS.get(kind, "it is")
    if kind == "manifest" or kinds.has_inline_tests(path):
        frozen = "they are"
        what = f"the {'test settings' if kind == 'manifest' else 'tests'} in {path} were changed"
    message = f"{what}, and {frozen} frozen until the slice closes"
    return Refusal(FROZEN_CODES[change], message, _hint(lock, path), path=path)


def _hint(lock: Lock, path: str) -> str:
    undo = "Run `tdd restore` to undo that; it keeps a copy."
    if "outcome" in lock:
        return (
            f"The slice has closed. If the change is meant, run `tdd amend {quoted(path)}`. If it is the next failing "
            "test, run `tdd red`. To set it aside, run `tdd restore`, which says how to get it back."
        )
    if is_snapshot_file(path) and lock["tests"] and lock["phase"] in WORKING:
        undo += f" If it only gained this slice's snapshots, run `tdd {WRITE_SNAPSHOTS}`."
    if path in lock.get("revealed", []) and path not in lock["hashes"]:
        undo += f' If it is the code under test, a person lists it under "paths": {{"source": [...]}} in {CONFIG_PATH}.'
    if lock["phase"] == "amending":
        return f"{undo} If the change is meant, run `{amend_hint(lock, path)}` and then `tdd amend`."
    amend = f"tdd amend{amend_flags(lock, is_own_test(lock, path))}"
    if lock["phase"] == "green" and not lock.get("refactor") and path != CONFIG_PATH:
        return f"{undo} If it is the next failing test, run `tdd red`. If it belongs to this slice, run `{amend}`."
    return f"{undo} If the change is meant, run `{amend}` to put it on record."
