"""Sends each event of a conversation to its gate. What needs no git stays here, and so stays quick."""

from enforce.harnesses.event import Answer, Event
from enforce.store.agent_records import Record
from enforce.store.local import Local
lazy from enforce.gates.stop import main_agent
lazy from enforce.gates.stop.subagent import agent_left, agent_started, agent_stopping


def answer_to(event: Event, local: Local) -> Answer:
    if event.is_unsigned:
        _follow_running(event, Record(local, event.conversation))
    if event.kind in ("agent start", "agent stop"):
        return (agent_started if event.kind == "agent start" else agent_stopping)(event, local)
    if event.kind == "agent end":
        notice = _unchecked_return(event, local).notice
        return Answer(context=_take_news(event, local), notice=notice)
    if event.kind == "prompt":
        main_agent.turn_began(event, local)
        return Answer(context=_take_news(event, local) if event.takes_context else "")
    return (main_agent.session_started if event.kind == "session start" else main_agent.stopping)(event, local)


def _follow_running(event: Event, conversation: Record) -> None:
    running = list(conversation.facts.get("running", []))
    if event.kind == "agent start":
        conversation.save(running=[*running, event.agent_id])
    elif event.kind == "agent end" and event.agent_id in running:
        running.remove(event.agent_id)
        conversation.save(running=running)
    elif event.kind in ("session start", "prompt", "stop") and running:
        # A subagent that was cancelled has no end, and must not lend its role to the main agent.
        conversation.save(running=[])


def _unchecked_return(event: Event, local: Local) -> Answer:
    record = Record(local, event.agent)
    if not event.agent_id or record.facts.get("state") != "working":
        return Answer()
    event.agent_type = record.facts.get("type", "")
    return agent_left(event, local)


def _take_news(event: Event, local: Local) -> str:
    conversation = Record(local, event.conversation)
    news = conversation.facts.get("news", [])
    if news:
        conversation.save(news=[])
    return "\n".join(news)
