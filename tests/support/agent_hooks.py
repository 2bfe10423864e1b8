"""Plays a harness: sends `tdd hook` the payloads that it would send, and reads the answer as it would."""

import json
import re
from typing import NamedTuple


class Said(NamedTuple):
    json: dict

    @property
    def _specific(self):
        return self.json.get("hookSpecificOutput", {})

    @property
    def refusal(self):
        fields = self.json | self._specific
        names = ("permissionDecisionReason", "reason", "agent_message", "followup_message")
        return next((fields[name] for name in names if name in fields), "")

    @property
    def codes(self):
        return sorted(set(re.findall(r"(?m)^[A-Z ]+: .* \[([a-z-]+)\]$", self.refusal)))

    @property
    def context(self):
        return self._specific.get("additionalContext", "")

    @property
    def notice(self):
        return self.json.get("systemMessage", "")


def send(box, harness, payload, **options):
    out = box.tdd(f"hook {harness}", stdin=json.dumps(payload), **options).out
    return Said(json.loads(out) if out else {})


class Claude:
    """One agent of a Claude Code conversation: the main one, or a subagent of the given type."""

    def __init__(self, box, agent_type=None, env=None, harness="claude-code"):
        self.box, self.env, self.harness = box, env, harness
        self.identity = {"agent_id": f"id-{agent_type}", "agent_type": agent_type} if agent_type else {}

    def event(self, name, **fields):
        payload = {"session_id": "s1", "cwd": str(self.box.root), "hook_event_name": name, **self.identity, **fields}
        return send(self.box, self.harness, payload, env=self.env)

    def tool(self, name, **arguments):
        return self.event("PreToolUse", tool_name=name, tool_input=arguments)

    def write(self, path):
        return self.tool("Write", file_path=f"{self.box.root}/{path}", content="")

    def shell(self, command):
        return self.tool("Bash", command=command)

    def start(self):
        assert self.event("SubagentStart").json == {}
        return self

    def stop(self, message="Done.", **fields):
        return self.event("SubagentStop" if self.identity else "Stop", last_assistant_message=message, **fields)

    def hears_from(self, agent):
        response = {"status": "completed", "agentId": agent.identity["agent_id"]}
        return self.event("PostToolUse", tool_name="Agent", tool_input={}, tool_response=response)
