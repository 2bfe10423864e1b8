"""The write guard: judges a tool call before it runs. It starts no git and no tests, and permits when unsure."""

import os
from collections.abc import Callable, Sequence
from functools import partial

from enforce.git.locate import find_root
from enforce.harnesses.effects import REWIRE, SKIP_HOOKS, SWEEP, UNKNOWN, WRITE, Apply, Effect, How, ShellCommand, Write
from enforce.harnesses.event import Answer, Event
from enforce.rules.refusal import CommandError, Refusal
from enforce.rules.roles import FOR_ANYONE, caller_from, command_refusal
from enforce.store.agent_records import note_calling, note_joining, note_writes
from enforce.store.local import Local, has_pair
from enforce.system.files import read_bytes
from enforce.system.paths import decoded, relative_path
lazy from enforce.gates.guard.builders import note_proving
lazy from enforce.gates.guard.shell.script import script_effects
lazy from enforce.gates.guard.targets import files_reached, place_of
lazy from enforce.gates.guard.verdicts import builder_refusal
lazy from enforce.harnesses.patches import diff_writes
lazy from enforce.rules.hints import for_caller
lazy from enforce.rules.wording import refusal_text
lazy from enforce.slices.write_access import WriteAccess
lazy from enforce.store import journal
lazy from enforce.store.crash_log import expected_errors
lazy from enforce.store.owned_slices import OwnedSlices
lazy from enforce.store.policy.files import read_frozen_copy
lazy from enforce.store.policy.load import load_policy

_MOST_SHOWN = 8


def guard(event: Event, local: Local | None) -> Answer:
    """`local` is the worktree that the agent stands in, if that uses tddlock."""
    judged = _Judgement(event)
    try:
        for effect in _effects(event):
            judged.add(effect)
    except Exception as error:
        if local and not _is_remedy(event.script):
            judged.refusals.setdefault(local.root, []).append(_failure(local, error))
    return judged.answer()


def _effects(event: Event) -> Sequence[Effect]:
    if not event.script:
        return event.effects
    return script_effects(event.script, event.directory, os.path.expanduser("~"))


def _is_remedy(script: str) -> bool:
    """Told without the shell parser, which may be what failed."""
    words = script.replace("2>&1", "").split()
    remedy = any(a.endswith("tdd") and b in FOR_ANYONE for a, b in zip(words, words[1:], strict=False))  # noqa: RUF007
    return remedy and not set(";&|<>`$\n") & set(script.replace("2>&1", "").strip())


class WorktreeRules:
    def __init__(self, local: Local, event: Event) -> None:
        self._local, self._event = local, event
        _, lock, self._damage = OwnedSlices(local).current()
        self._lock = lock
        self._proofs: set[str] = set()
        self.policy = load_policy(partial(read_frozen_copy, local, lock), local)
        self._caller = caller_from(self.policy, os.environ, event.agent_type)
        self.access = WriteAccess(local, self.policy, lock, self._caller, event.conversations, event.agent)

    def write_refusal(self, path: str, how: How = WRITE) -> Refusal | None:
        refusal = self._damage or self.access.refusal(path, how)
        if refusal is None:
            return None
        return refusal._replace(hint=for_caller(self.policy, self._caller, refusal.hint))

    def run_refusal(self, run: ShellCommand) -> Refusal | None:
        rights = self.access.rights
        if run.command == SKIP_HOOKS:
            hint = "Run the command without it. If a hook then refuses, do as the refusal says."
            return Refusal("skips-hooks", f"`{run.spelling}` would skip the git hooks", hint)
        if run.command == REWIRE:
            refusal = self.write_refusal(".git/hooks")
            return refusal and refusal._replace(hint="Leave the git hooks as they are, or ask a person to change them.")
        if run.command == SWEEP:
            return rights.sweep_refusal(run.spelling, self._local.root) if rights else None
        if run.seat:
            note_joining(self._local, run.seat, self._event.conversation)
        if not run.command.startswith("git "):
            note_calling(self._local, self._event.conversation)
        self._proofs |= {run.command.partition(" ")[0]} & {"red", "green"}
        refusal = command_refusal(self.policy, self._caller, run.command)
        if not refusal and run.command == "review submit":
            refusal = builder_refusal(self._local, self._event, self._lock, run, bool(self._proofs))
        return refusal or (rights.command_refusal(run.command) if rights else None)

    def note_builder(self) -> None:
        """For a call that goes ahead."""
        if self._proofs:
            lock, agent = self._lock, self._event.agent if self._event.agent_id else ""
            may_open = "red" in self._proofs and (lock is None or lock["phase"] == "green")
            note_proving(self._local, agent, lock["id"] if lock else "", may_open)


class _Judgement:
    """What is refused and what is written, for each worktree that the call reaches."""

    def __init__(self, event: Event) -> None:
        self._event = event
        self._rules: dict[str, WorktreeRules] = {}
        self._written: dict[str, list[str]] = {}
        self.refusals: dict[str, list[Refusal]] = {}

    def add(self, effect: Effect) -> None:
        if isinstance(effect, Write):
            for file in files_reached(effect, bool(self._event.script), self._matters):
                self._add_file(file, effect.how)
        elif isinstance(effect, ShellCommand):
            self._add_run(effect)
        else:
            self._add_diff(effect)

    def _add_file(self, file: str, how: How) -> None:
        if place := place_of(file):
            root, path = place
            if self._judge(root, lambda rules: rules.write_refusal(path, how)):
                self._written.setdefault(root, []).append(path)

    def _add_run(self, run: ShellCommand) -> None:
        directory = self._event.directory if UNKNOWN in run.directory else run.directory
        root = find_root(os.path.realpath(directory))
        if not root or (run.command == SWEEP and not has_pair(root)):
            return
        if run.command not in FOR_ANYONE and UNKNOWN not in run.command:
            self._judge(root, lambda rules: rules.run_refusal(run))

    def _add_diff(self, apply: Apply) -> None:
        file = os.path.join(apply.directory, apply.path)
        if UNKNOWN not in file and os.path.isfile(file) and os.access(file, os.R_OK):
            for write in diff_writes(decoded(read_bytes(file) or b""), apply.directory, apply.strip):
                self.add(write)

    def _matters(self, directory: str) -> bool:
        """Another checkout may be removed or replaced whole. The one that the agent stands in may not."""
        root = find_root(directory)
        if root is None or not Local(root).in_use:
            return False
        if root == directory:
            return root == find_root(os.path.realpath(self._event.directory))
        try:
            return self._rules_of(root).access.could_refuse_below(relative_path(directory, root))
        except CommandError:
            return True

    def _rules_of(self, root: str) -> WorktreeRules:
        if root not in self._rules:
            self._rules[root] = WorktreeRules(Local(root), self._event)
        return self._rules[root]

    def _judge(self, root: str, verdict: Callable[[WorktreeRules], Refusal | None]) -> bool:
        """False for a worktree that does not use tddlock, or that has refused enough."""
        if not Local(root).in_use or len(self.refusals.get(root, ())) >= _MOST_SHOWN:
            return False
        try:
            refusal = verdict(self._rules_of(root))
        except Exception as error:
            refusal = _failure(Local(root), error)
        if refusal and refusal not in self.refusals.setdefault(root, []):
            self.refusals[root].append(refusal)
        return True

    def answer(self) -> Answer:
        refused: list[Refusal] = []
        warned: list[Refusal] = []
        for root, refusals in self.refusals.items():
            warns = root in self._rules and self._rules[root].policy["mode"] == "warn"
            facts = {"warned": True} if warns else {}
            journal.record(Local(root), "guard", refusals, agent=self._event.agent_type, **facts)
            (warned if warns else refused).extend(refusals)
        if refused:
            return Answer(refusal=refusal_text("this is stopped.", "REFUSED", refused))
        for root, paths in self._written.items():
            note_writes(Local(root), self._event.agent, paths)
        for rules in self._rules.values():
            rules.note_builder()
        return Answer(notice=refusal_text("in warn mode, so this goes ahead.", "WARNING", warned) if warned else "")


def _failure(local: Local, error: Exception) -> Refusal:
    if isinstance(error, CommandError):
        cause = error.refusals[0]
        return cause._replace(hint=f"No write can be judged until a person mends that. {cause.hint}")
    try:
        with expected_errors(local):
            raise error
    except CommandError as stop:
        hint = "Run `tdd doctor`, then `tdd restore`. If this stays, stop and tell the user."
        return Refusal("guard-failed", f"the write guard cannot judge this: {stop.refusals[0].message}", hint)
