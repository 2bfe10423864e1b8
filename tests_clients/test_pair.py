"""A real client joins a pair, and is known by its conversation from then on."""


def test_the_guard_and_the_shell_know_who_joined(client):
    box, shell, create = client.box, client.shell, client.create
    box.commit({"problem.md": "The problem.\n"})
    box.tdd("pair start problem.md --as ann")
    played = client.run(
        lead=[
            shell("tdd pair join bob"),
            shell("tdd pair lane bob mine.md; tdd pair lane ann hers.md; tdd pair status"),
            # Ann's part, as from her own terminal.
            shell('env -i PATH="$PATH" HOME="$HOME" tdd pair agree lane'),
            create("mine.md", "mine\n"),
            create("hers.md", "hers\n"),
            shell("tdd pair agree problem"),
            "Done.",
        ]
    )
    assert "this conversation is bob from now on" in played.heard["lead"]
    assert "hers.md is in ann's lane" in played.heard["lead"]
    assert box.exists("mine.md") and not box.exists("hers.md")
    assert box.json("pair status")["log"][-1]["by"] == "bob"
