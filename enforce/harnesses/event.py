"""What a harness says and is told, in the same terms for all of them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from enforce.harnesses.effects import WRITE, Effect, How, Write

# At `agent stop` a subagent wants to hand back, and can still be held. At `agent end` its parent hears from it.
type EventKind = Literal["", "tool", "session start", "prompt", "stop", "agent start", "agent stop", "agent end"]

# The subagent that hands back, where a harness does not say which of several it is.
UNNAMED = "unnamed"

type Payload = Mapping[str, Any]


class Event:
    """`name` is the harness's own word for it. An event of no `kind` is none of our business."""

    def __init__(self, name: str, kind: EventKind, directory: str, conversation: str) -> None:
        self.name, self.kind, self.conversation = name, kind, conversation
        self.directory = os.path.abspath(directory or ".")
        # Both are empty for the main agent, unless it was started in a role.
        self.agent_id = self.agent_type = ""
        # Set where tool calls do not say whose they are, so that they belong to the subagent now running.
        self.is_unsigned = False
        # False where even that cannot be told.
        self.signs_tools = True
        self.tool = ""
        self.effects: Sequence[Effect] = ()
        self.script = ""
        self.final_message = ""
        # At a stop: subagents are still at work, so the turn is not over.
        self.is_waiting = False
        # False where the harness drops an answer's context, or its refusal of a stop.
        self.takes_context = self.can_hold = True

    @property
    def conversations(self) -> list[str]:
        return [self.conversation] if self.conversation else []

    @property
    def agent(self) -> str:
        return f"{self.conversation}/{self.agent_id}"


class Answer:
    """`refusal` stops the tool or holds the agent. `context` is for the agent, and `notice` for the user."""

    def __init__(self, refusal: str = "", context: str = "", notice: str = "") -> None:
        self.refusal, self.context, self.notice = refusal, context, notice


def text_in(fields: Payload, *names: str) -> str:
    """The first of these fields that holds text."""
    return next((value for name in names if isinstance(value := fields.get(name), str) and value), "")


def object_in(fields: Payload, name: str) -> Payload:
    value = fields.get(name)
    return value if isinstance(value, dict) else {}


def file_written(arguments: Payload, directory: str, how: How = WRITE) -> list[Write]:
    path = text_in(arguments, "file_path", "filePath", "notebook_path", "path", "target_file")
    return [Write(path, directory, how)] if path else []
