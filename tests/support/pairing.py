"""Two who share a toy project: Ann, a Claude Code conversation, and Bob, a Codex one."""

import json
import shlex

from support.agent_hooks import send
from support.forked import forked_tdd

ANN = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "talk-a"}
BOB = {"CODEX_SESSION_ID": "talk-b"}
PAPERS = {f"docs/{stage}.md": f"The {stage}.\n" for stage in ("problem", "solution", "plan")}
LOG = ".tdd/local/pair/log.jsonl"


class Member:
    def __init__(self, box, env, directory="project"):
        self.box = box.at(directory)
        self.box.env |= env

    def tdd(self, line, expect=0):
        ran = forked_tdd(self.box, shlex.split(line))
        assert ran.code == expect, f"{line} gave exit {ran.code}:\n{ran.text}"
        return ran

    def pair(self, line):
        return self.tdd(f"pair {line}")

    def refused(self, line, *codes, expect=1):
        ran = self.tdd(f"pair {line}", expect)
        assert sorted(set(ran.codes)) == sorted(codes), ran.text
        return ran

    def status(self):
        return json.loads(self.pair("status --json").out)

    def tool(self, name, **arguments):
        """What the guard says. A hook learns of the conversation from its payload alone."""
        talk = self.box.env.get("CODEX_SESSION_ID") or self.box.env.get("CLAUDE_CODE_SESSION_ID", "another")
        event = {"hook_event_name": "PreToolUse", "session_id": talk, "cwd": str(self.box.root)}
        payload = event | {"tool_name": name, "tool_input": arguments}
        return send(self.box, "claude-code", payload, env=dict.fromkeys([*ANN, *BOB]))

    def write(self, path):
        return self.tool("Write", file_path=f"{self.box.root}/{path}").codes


def agree_on_everything(ann, bob):
    ann.pair("start docs/problem.md --as ann")
    bob.pair("join bob")
    bob.pair("agree problem")
    for stage in ("solution", "plan"):
        ann.pair(f"propose {stage} docs/{stage}.md")
        bob.pair(f"agree {stage}")


def let_time_pass(box):
    """Dates every move so far to long ago."""
    moves = [json.loads(line) | {"at": "2020-01-01T00:00:00.000Z"} for line in box.read(LOG).split("\n") if line]
    (box.root / LOG).write_text("".join(f"\n{json.dumps(move)}" for move in moves))
