"""`tdd ping`, against a real tmux server on a socket of its own."""

import json
import os
import pty
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from support.pairing import LOG, Member

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="tmux is not installed")


class Server:
    def __init__(self, box, socket):
        self.box, self.socket = box, socket
        box.lend("tmux", shutil.which("tmux"))
        box.lend("claude", os.path.realpath(sys.executable))
        self.agent = f"claude -I -S {shlex.quote(str(Path(__file__).with_name('stand_in.py')))}"

    def tmux(self, *words, **options):
        return self.box.run(["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *words], **options).out

    def open(self, session, command=None, until="shortcuts"):
        self.tmux("new-session", "-d", "-s", session, "-x", "200", "-y", "30", command or f"exec {self.agent}")
        self.until(session, until)

    def screen(self, session):
        return self.tmux("capture-pane", "-p", "-t", f"={session}:")

    def until(self, session, text):
        deadline = time.monotonic() + 20
        while text not in self.screen(session):
            assert time.monotonic() < deadline, self.screen(session)
            time.sleep(0.05)

    def list_in_config(self, *sessions):
        self.box.configure(pair={"panes": {name: {"pane": name, "socket": self.socket} for name in sessions}})

    def inside(self, session):
        """The variables that a program in that pane has."""
        pid, pane = self.tmux("display-message", "-p", "-t", f"={session}:", "#{pid} #{pane_id}").split()
        return {"TMUX": f"{self.socket},{pid},0", "TMUX_PANE": pane}


@pytest.fixture
def server(toy):
    # A socket's path must be short. TMUX_TMPDIR keeps even a mistake away from the user's own server.
    with tempfile.TemporaryDirectory() as directory:
        toy.env["TMUX_TMPDIR"] = directory
        server = Server(toy, f"{directory}/socket")
        yield server
        server.tmux("kill-server", expect=None)


def refusal(member, line, expect=1):
    ran = member.tdd(f"ping {line}", expect)
    return ran.codes[0], ran.err


def test_the_question_is_text_and_the_answer_is_prompt_and_clean(toy, server):
    server.open("codex")
    server.list_in_config("codex")
    me = Member(toy, {})
    for question in ("/exit", "C-d", "-t x; kill-server ;", "!touch $(id) `id` #{pid} é \\"):
        said = me.tdd(f"ping -- co {shlex.quote(question)}").out
        assert said.startswith(f"You said: {question}\nat ") and said.count("\n") == 2
    answer = json.loads(me.tdd("ping --json 'think\n slowly'").out)
    assert answer["answer"].startswith("You said: think slowly\n") and answer["agent"] == "codex"
    assert time.time() - float(answer["answer"].split()[-1]) < 3
    assert [refusal(me, shlex.quote(bad), 2)[0] for bad in (" ", "a\x1b[201~b", "x" * 501)] == ["usage"] * 3
    assert not toy.exists(LOG) and '"ping"' not in toy.read(".tdd/local/journal.jsonl")
    assert server.tmux("list-buffers") == ""


def test_names_and_who_is_chosen(toy, server):
    assert refusal(Member(toy, {}), "hello")[0] == "no-agents"
    server.open("ann")
    server.open("anton", f"{server.agent}; sh")
    ann, anton = (Member(toy, server.inside(name) | {"TDD_ACTOR": name}) for name in ("ann", "anton"))
    ann.pair("start docs/problem.md")
    anton.pair("join anton")
    log, person = toy.read(LOG), Member(toy, {})
    assert refusal(person, "an hello", 2) == (
        "ambiguous-agent",
        "ERROR: `an` does not single out an agent [ambiguous-agent]\n  next: Use one of: ann, anton.\n",
    )
    assert "ann, anton" in refusal(person, "zed hello", 2)[1]
    assert refusal(person, "hello", 2)[0] == "ambiguous-agent"
    assert refusal(ann, "ann hello")[0] == "ping-self"
    assert refusal(Member(toy, server.inside("ann")), "ann hello")[0] == "ping-self"
    ann.tdd("ping hello")
    assert "Quick question from ann: hello" in server.screen("anton") and toy.read(LOG) == log

    server.tmux("kill-server")
    server.socket, old = server.socket + "2", server.socket
    server.open("stranger")
    os.replace(server.socket, old)
    server.socket = old
    assert refusal(person, "ann hello")[0] == "agent-offline"


def test_it_types_only_into_an_idle_agent(toy, server):
    for name in ("busy", "drafting", "scrolled", "watched", "gone-not"):
        server.open(name)
    server.open("shell", f"{server.agent}; exec sh")
    server.open("editor", "echo ready; exec cat", until="ready")
    server.list_in_config("busy", "drafting", "scrolled", "watched", "gone", "shell", "editor")
    me = Member(toy, {})
    code, said = refusal(me, "--timeout 0.5 busy never", 3)
    assert code == "ping-timeout" and "busy gave no answer in 0.5 s, and is still working" in said
    server.tmux("send-keys", "-t", "=drafting:", "-l", "half a thought")
    server.until("drafting", "half a thought")
    server.tmux("copy-mode", "-t", "=scrolled:")
    server.tmux("send-keys", "-t", "=shell:", "C-d")
    ours, theirs = pty.openpty()
    attach = ["tmux", "-S", server.socket, "attach", "-t", "=watched"]
    with subprocess.Popen(attach, env=toy.env | {"TERM": "xterm"}, stdin=theirs, stdout=theirs) as person:
        try:
            os.read(ours, 1)
            assert "no agent is idle: busy is busy; " in refusal(me, "hello")[1]
            assert refusal(me, "watched hello")[0] == "agent-in-use"
        finally:
            person.kill()
            os.close(ours)
            os.close(theirs)
    states = {"busy": "busy", "drafting": "in-use", "scrolled": "in-use", "gone": "offline"}
    for name, state in (states | {"shell": "absent", "editor": "absent"}).items():
        code, said = refusal(me, f"{name} hello")
        assert code == f"agent-{state}" and f"tdd pair handoff --to {name}" in said
    assert not any("hello" in server.screen(name) for name in server.tmux("ls", "-F", "#S").split())


def test_no_tmux_is_a_clear_error(toy):
    Member(toy, {"PATH": str(toy.bin)}).tdd("ping hello", 3).reads("""
        NO VERDICT: `tdd ping` needs tmux, which is not on PATH [no-tmux]
          next: Install tmux and run the agents in it, or leave the question with `tdd pair handoff`.
    """)
