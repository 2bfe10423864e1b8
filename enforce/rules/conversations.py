"""Which agents' conversations built a slice. An agent can give itself any name, but not another conversation.

An agent that another one started has inherited that one's id beside its own, so a conversation is a set of ids.
"""

from collections.abc import Iterable, Sequence

from enforce.rules.lock import Lock, provers_of


def conversation_of(ids: Iterable[str]) -> str:
    return "+".join(sorted(set(ids)))


def agent_name(role: str, ids: Sequence[str]) -> str:
    """For an agent that gave none."""
    return f"{role}:{conversation_of(ids)}" if ids else role


def proving_conversations(lock: Lock) -> set[str]:
    runs = (run for run in (lock.get("red"), lock.get("green")) if run)
    return {*lock.get("conversations", []), *(run["conversation"] for run in runs if "conversation" in run)}


def has_proved(lock: Lock, ids: Sequence[str]) -> bool:
    """Whether the conversation proved the slice's RED or its GREEN, under any name."""
    return conversation_of(ids) in proving_conversations(lock)


def has_proved_unnamed(lock: Lock, ids: Sequence[str]) -> bool:
    return bool(ids) and any(name.endswith(agent_name("", ids)) for name in provers_of(lock))


def hook_has_proved(lock: Lock, own: str, inherited: Sequence[str]) -> bool:
    """The same for a hook, which is told its `own` id, and may have `inherited` ids that its agent's shell lacks."""
    proved = (set(conversation.split("+")) for conversation in proving_conversations(lock))
    return any(own in ids and ids <= {own, *inherited} for ids in proved)
