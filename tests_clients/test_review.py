"""A lead and its critic share one conversation, and only the guard tells them apart."""

import pytest
from clients import CLIENTS, Copilot
from support.sandbox import NEW_TEST
from test_clients import ADD_MUL

PASS = "tdd review submit --pass on-task a --pass correct b --pass right c --pass smart d"


# Copilot's hooks do not show that a call is the main agent's.
@pytest.mark.parametrize("client", [c for c in CLIENTS if c is not Copilot], indirect=True, ids=lambda kind: kind.name)
def test_a_lead_leaves_the_verdict_to_its_critic(client):
    box, shell = client.box, client.shell
    box.write({"tests/test_new.py": NEW_TEST})
    played = client.run(
        lead=[
            shell("tdd red"),
            shell(f"{ADD_MUL} && tdd green && tdd review request"),
            shell(f"{PASS} --as impostor"),
            *client.delegate("slice-critic", "judge"),
            "Reviewed.",
        ],
        judge=[shell(f"{PASS} --as slice-critic"), client.hand_back("It passes.")],
    )
    assert "cannot review it under any name" in played.heard["lead"]
    assert box.lock["green"]["by"].startswith("lead:")
    assert [verdict["by"] for verdict in box.lock["reviews"][-1]["verdicts"]] == ["slice-critic"]
