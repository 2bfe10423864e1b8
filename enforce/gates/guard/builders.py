"""Which subagents the guard has seen prove a slice. The lock names their conversation, but not the agent in it."""

from contextlib import suppress

from enforce.store.agent_records import Record
from enforce.store.local import Local


def note_proving(local: Local, agent: str, slice_id: str, may_open: bool) -> None:
    """A slice that `tdd red` is about to open has no id yet, so its opener is kept aside until the next proof."""
    with suppress(OSError):
        if slice_id:
            for builder in {agent, _opener_of(local, slice_id)} - {""}:
                Record(local, builder).save(built=slice_id)
        Record(local, "opener").save(agent=agent if may_open else "", before=slice_id)


def has_built(local: Local, agent: str, slice_id: str) -> bool:
    return Record(local, agent).facts.get("built") == slice_id or _opener_of(local, slice_id) == agent


def _opener_of(local: Local, slice_id: str) -> str:
    facts = Record(local, "opener").facts
    return str(facts.get("agent", "")) if facts.get("before") != slice_id else ""
