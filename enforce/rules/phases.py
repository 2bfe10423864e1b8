"""What each phase lets be written, which steps leave it, and what comes next."""

from typing import Literal

from enforce.rules.kinds import MANIFEST, Kind, Kinds
from enforce.rules.lock import Lock, Phase, named_files
from enforce.rules.patterns import covers, first_match
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.roles import Caller, command_refusal, role_refusal
from enforce.rules.wording import listed, quoted

WORKING: tuple[Phase, ...] = ("red", "green", "refactor")
FROZEN: tuple[Phase, ...] = (*WORKING, "amending", "disputed")


def phase_of(lock: Lock | None) -> Phase | Literal["none"]:
    return "none" if lock is None or "outcome" in lock else lock["phase"]


def next_step(lock: Lock | None) -> str:
    phase = phase_of(lock)
    if lock is None or phase == "none":
        return "Write a failing test, then run `tdd red`."
    return {
        "open": "Write a failing test, then run `tdd red`.",
        "red": "Write the code, then run `tdd green`.",
        "refactor": "Change the code, then run `tdd green`.",
        "green": "Run `tdd close`." + ("" if lock.get("refactor") else " Or write the next test and run `tdd red`."),
        "amending": "Finish the edit and run `tdd amend`, or put the files back with `tdd amend --cancel`.",
        "disputed": 'A person upholds the test with `tdd resolve --reason "..."`, or corrects it with '
        f'`tdd amend {quoted(_disputed_file(lock))} --force --reason "..."`.',
    }[phase]


def _disputed_file(lock: Lock) -> str:
    disputes = lock.get("disputes")
    return disputes[-1]["test"].partition("::")[0] if disputes else "FILE"


def require_phase(lock: Lock | None, command: str, *phases: Phase) -> Lock:
    """The lock, if `command` can be run in its phase."""
    if lock is None:
        raise Refused(Refusal("no-slice", f"`tdd {command}` needs a slice, and none is open", next_step(None)))
    if lock["phase"] not in phases:
        message = f'`tdd {command}` does not apply while "{lock["title"]}" is in phase {lock["phase"]}'
        raise Refused(Refusal("wrong-phase", message, next_step(lock)))
    return lock


def freezes(lock: Lock, kinds: Kinds, path: str, kind: Kind) -> bool:
    """Whether the path is one that the slice freezes from RED to the close."""
    if kind == "test" and lock.get("only") and path not in lock["only"]:
        # A refactoring with --lock frees the other test files, but not the support that they share.
        return kinds.default_pattern("test_files", path) is None and not kinds.has_inline_tests(path)
    return kind in ("test", "spec", "wiring") or path == CONFIG_PATH


def being_amended(lock: Lock, path: str, fold_case: bool = False) -> bool:
    return lock["phase"] == "amending" and covers(lock["pause"].get("files", []), path, fold_case)


def amend_hint(lock: Lock, path: str) -> str:
    """The command that makes a frozen file writable."""
    return f"tdd amend {quoted(path)}{amend_flags(lock, is_own_test(lock, path))}"


def amend_flags(lock: Lock, is_plain: bool) -> str:
    """What `tdd amend` is sure to ask for. With `is_plain`, the file takes no reason by itself."""
    if lock["phase"] == "disputed":
        return ' --force --reason "..."'
    return "" if is_plain and not lock.get("refactor") else ' --reason "..."'


def is_own_test(lock: Lock, path: str) -> bool:
    """A named test's file, or a file that the slice added for its tests."""
    added = lock["hashes"].get(path) is not None and path not in lock.get("before", {})
    return path in named_files(lock) or (added and path != CONFIG_PATH and path not in lock.get("spec", []))


def source_refusal(policy: Policy, lock: Lock | None, path: str) -> Refusal | None:
    """Why this `source` path may not change now, if it may not."""
    phase = phase_of(lock)
    if lock is None or phase == "none":
        if not policy["require_slice"]:
            return None
        hint = 'Write a failing test and run `tdd red` first, or run `tdd open --refactor "TITLE"`.'
        return Refusal("slice-required", f"{path} is source, which changes only inside a slice", hint, path=path)
    if phase == "open":
        return Refusal("source-before-red", f"{path} is source, which waits for RED", next_step(lock), path=path)
    if phase not in WORKING:
        message = f"{path} is source, which may not change while the slice is {phase}"
        return Refusal("source-paused", message, next_step(lock), path=path)
    scope = lock.get("scope")
    if scope and not first_match(scope, path, policy["fold_case"]):
        message = f"{path} is outside the slice's scope ({listed(pattern[0] for pattern in scope)})"
        widen = f'tdd amend --scope {quoted("/" + path)} --reason "..."'
        hint = f"Undo that change, or widen the scope on the record: `{widen}`."
        return Refusal("outside-scope", message, hint, path=path)
    return None


def write_refusal(policy: Policy, lock: Lock | None, caller: Caller, path: str, kind: Kind) -> Refusal | None:
    """Why the caller may not write this path now, judged by its name and kind alone."""
    kinds = Kinds(policy, lock)
    phase = phase_of(lock)
    if kind == "control" and (path != CONFIG_PATH or caller.roles):
        owner = "a person" if path == CONFIG_PATH else "`tdd` itself"
        hint = "Leave it alone. `tdd status` shows the next step."
        return Refusal("control-path", f"{path} is written only by {owner}", hint, path=path)
    refusal = None
    if kind == "source":
        refusal = source_refusal(policy, lock, path)
    elif lock and phase in FROZEN and kind != MANIFEST:
        if freezes(lock, kinds, path, kind) and not being_amended(lock, path, policy["fold_case"]):
            amend = f"If this file must change, run `{amend_hint(lock, path)}` first."
            hint = f"{_until_writable(policy, lock, caller)} {amend}"
            refusal = Refusal("frozen-path", f"{path} is {kind}, which is frozen until the close", hint, path=path)
    elif phase == "open" and kind == "wiring" and caller.roles:
        message = f"{path} is wiring, which an agent does not change inside a slice"
        refusal = Refusal("frozen-path", message, next_step(lock), path=path)
    return role_refusal(policy, caller, path, kind) or refusal


def _until_writable(policy: Policy, lock: Lock, caller: Caller) -> str:
    # A person may write the next test in green. An agent cannot show that it is the next one.
    if lock["phase"] != "green" or not caller.roles:
        return next_step(lock)
    close = "Hand back, so that the lead runs" if command_refusal(policy, caller, "close") else "Run"
    return f"{close} `tdd close`; then it can be written."
