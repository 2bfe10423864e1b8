"""Who is running a command: their roles, the name under which they sign, and their seat in a pair."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from enforce.harnesses.table import HARNESSES, conversations_in, is_agent_shell
from enforce.rules.conversations import agent_name, conversation_of, has_proved
from enforce.rules.lock import Lock, Stamp
from enforce.rules.refusal import CommandError, Refused
from enforce.rules.roles import Caller, caller_from, command_refusal
from enforce.slices.worktree import Worktree
from enforce.store import journal
from enforce.store.agent_records import last_calling
lazy from enforce.rules.hints import for_caller
lazy from enforce.rules.pair import Pair
lazy from enforce.rules.pair_rights import Rights, borrowed_refusal, name_of


class Actor:
    """A hook gives `agent_type` and `conversations` from its payload. A command finds them in its environment."""

    def __init__(
        self, worktree: Worktree, agent_type: str | None = None, conversations: list[str] | None = None
    ) -> None:
        self._worktree, environ = worktree, worktree.environ
        self._agent_type = "" if agent_type is None and is_agent_shell(environ) else agent_type
        self.conversations = conversations_in(environ) if conversations is None else conversations

    @property
    def caller(self) -> Caller:
        return caller_from(self._worktree.policy, self._worktree.environ, self._agent_type)

    @cached_property
    def _conversation_ids(self) -> list[str]:
        """With the one that the guard has just seen, for a harness that marks its shells and gives them no id."""
        environ = self._worktree.environ
        marked = (harness for harness in HARNESSES.values() if any(map(environ.get, harness.shell_markers)))
        is_untold = any(not environ.get(harness.conversation_variable) for harness in marked)
        return [*self.conversations, *(last_calling(self._worktree.local) if is_untold else ())]

    @property
    def conversation(self) -> str:
        """Empty for a person, and for an agent of which nothing tells it."""
        return conversation_of(self._conversation_ids)

    @cached_property
    def _declared(self) -> str | None:
        pair = self._worktree.pair
        return self.name_in(pair) if pair else self._worktree.environ.get("TDD_ACTOR")

    @cached_property
    def name(self) -> str:
        """Who the actor says that they are, or their seat in a pair. Failing that, only a person is git's user."""
        if not self._declared and self.caller.roles:
            return agent_name(self.caller.name, self._conversation_ids)
        return self._declared or self._git_user

    @property
    def _git_user(self) -> str:
        return self._worktree.git.setting("user.name") or "unknown"

    def is_in_proving_conversation(self, lock: Lock) -> bool:
        return has_proved(lock, self._conversation_ids)

    def is_unnamed_builder(self, lock: Lock) -> bool:
        """Whether this is a lead with no name of its own, who may have proved the slice under another."""
        if self._declared or self.caller.name != "lead":
            return False
        # Locks of an earlier release have every agent as git's user.
        runs = (run for run in (lock.get("red"), lock.get("green")) if run and "conversation" not in run)
        is_on_old_record = any(run["role"] != "person" and run["by"] == self._git_user for run in runs)
        return is_on_old_record or self.is_in_proving_conversation(lock)

    def name_in(self, pair: Pair, given: str | None = None) -> str | None:
        """`given` is from `--as`, and is refused if the conversation shows it to be the partner's."""
        if given and (refusal := borrowed_refusal(pair, given, self.conversations)):
            raise Refused(refusal)
        declared = given or self._worktree.environ.get("TDD_ACTOR")
        return name_of(pair, declared, self.conversations, bool(self.caller.roles))

    def rights(self) -> Rights | None:
        """What a pair lets the actor do, if one is at work."""
        if (pair := self._worktree.pair) is None:
            return None
        return Rights(pair, self.name_in(pair), self._worktree.policy["fold_case"])

    def permit(self, command: str) -> None:
        if refusal := command_refusal(self._worktree.policy, self.caller, command):
            raise Refused(refusal)
        if (rights := self.rights()) and (refusal := rights.step_refusal(command, self._worktree.root)):
            raise Refused(refusal)

    def fitted(self, hint: str) -> str:
        """The hint for this caller's role. It stays as it is where the policy or the role is what is wrong."""
        if self._agent_type is not None or self._worktree.environ.get("TDD_ROLE"):
            with suppress(CommandError, OSError):
                return for_caller(self._worktree.policy, self.caller, hint)
        return hint

    def stamped[Record: Stamp](self, shape: Callable[..., Record], **fields: object) -> Record:
        """A part of a record, with when it was made and by whom."""
        return shape(**fields, at=journal.now(), by=self.name, role=self.caller.name)
