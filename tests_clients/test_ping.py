"""`tdd ping` and its screen patterns, against the real clients in tmux."""

import json
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import pytest
from clients import BIN, ClaudeCode, Codex
from offline import MODEL_URL, play
from scripted_model import cue

pytestmark = pytest.mark.parametrize("client", [ClaudeCode, Codex], indirect=True, ids=lambda client: client.name)


def interactive(client):
    """The command for a terminal, with the answers to the first run's questions already in its new HOME."""
    root = str(client.box.root)
    if isinstance(client, Codex):
        with (client.home / ".codex/config.toml").open("a") as config:
            config.write(f'\n[projects."{root}"]\ntrust_level = "trusted"\n')
        flags = "--dangerously-bypass-hook-trust -s danger-full-access -c"
        return [str(BIN / "codex"), *flags.split(), f'model_providers.scripted.base_url="{MODEL_URL}/v1"']
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {root: {"hasTrustDialogAccepted": True}},
    }
    (client.home / ".claude.json").write_text(json.dumps(answers))
    return [client.command("")[0], "--model", "sonnet", "--permission-mode", "acceptEdits", "--allowedTools", "Bash"]


def act(client, steps, **script):
    box = client.box
    box.lend("tmux", shutil.which("tmux"))
    # A socket's path must be short. TMUX_TMPDIR keeps even a mistake away from the user's own server.
    with tempfile.TemporaryDirectory() as directory:
        socket = f"{directory}/socket"
        box.configure(pair={"panes": {"agent": {"pane": "agent", "socket": socket}}})
        environ = box.env | {"SHELL": "/bin/bash", "TMUX_TMPDIR": directory} | client.prepare()
        scene = [sys.executable, str(Path(__file__).with_name("in_tmux.py")), socket]
        played = play([*scene, json.dumps(interactive(client)), json.dumps(steps)], box.root, environ, script)
    assert (played.code, played.left) == (0, {}), played.err + played.out
    return json.loads(played.out), played.heard


def ping(question, *flags, name="agent"):
    return "run", ["tdd", "ping", *flags, "--", name, question]


# Codex asks the model for a title after the first question, which would use up a step of the script.
READY = [("until", "accept edits on|for shortcuts"), ("sleep", 3), ping("hello")]


def test_questions_stay_text_and_answers_come_clean_and_soon(client):
    box = client.box
    box.write({"problem.md": "The problem.\n"})
    odd = ["/exit", "!touch made", "see @calc", "C-c \\", "é " + "long " * 90 + "end"]
    steps = [*READY, *(ping(question) for question in [f"join {cue('lead')}", *odd]), ping("more", name="an")]
    answers = ["Joined.\n\n- as ann\n- from here", *(f"Answer {number}." for number in range(len(odd) + 1))]
    (_, *results), heard = act(client, steps, lead=[client.shell("tdd pair start problem.md --as ann"), *answers])
    assert [result["said"].replace("•", "-") for result in results] == [f"{answer}\n" for answer in answers], results
    assert all(json.dumps(f"question: {question} (", ensure_ascii=False)[1:-1] in heard["lead"] for question in odd)
    assert not box.exists("made")
    lags = [result["lag"] for result in results]
    print(f"{client.name}: answers came {min(lags):.2f} to {max(lags):.2f} s after they were drawn")
    assert statistics.median(lags) < 1


def test_it_refuses_a_draft_a_dialog_a_busy_agent_and_a_shell(client):
    steps = [
        *READY,
        *[("keys", ["-l", "half a thought"]), ("until", "half a thought"), ping("unwanted"), ("keys", ["C-u"])],
        *[("sleep", 1), ("keys", ["-l", "/model"]), ("sleep", 1), ("keys", ["Enter"]), ("until", "Select [Mm]odel")],
        *[ping("unwanted"), ("keys", ["Escape"]), ("sleep", 1)],
        *[ping(cue("lead"), "--timeout", "2"), ping("unwanted"), ("until", "Late[.]"), ("sleep", 2)],
        *[("keys", ["-l", "/exit"]), ("sleep", 1), ("keys", ["Enter"]), ("until", "(?m)^[#$] ?$"), ping("unwanted")],
    ]
    (first, *results), heard = act(client, steps, lead=[client.shell("sleep 8"), "Late."])
    assert first["said"] == "Fine.\n"
    assert [result["said"].partition("\n")[0] for result in results] == [
        "REFUSED: agent is in use by a person: there is text at its prompt [agent-in-use]",
        "REFUSED: agent is not at its prompt, and may be showing a dialog [agent-busy]",
        "NO VERDICT: agent gave no answer in 2 s, and is still working [ping-timeout]",
        "REFUSED: agent is busy [agent-busy]",
        "REFUSED: agent is not there: the pane has fallen back to a shell [agent-absent]",
    ], results
    assert not any("unwanted" in text for text in [heard["lead"], *(result["screen"] for result in results)])
