"""A seat is bound to the conversation that joined."""

from support.agent_hooks import send
from support.pairing import ANN, BOB, Member, agree_on_everything


def test_a_conversation_cannot_speak_for_its_partner(toy, two):
    ann, bob = two
    ann.pair("start docs/problem.md --as ann")
    ann.refused("join helper", "not-your-seat")
    bob.pair("join bob")
    ann.refused("join bob --resume", "not-your-seat")
    ann.refused("agree problem --as bob", "not-your-seat").reads("""
        REFUSED: this conversation is ann, and cannot speak for bob [not-your-seat]
          next: Leave that to bob, and run `tdd pair wait`.
    """)
    Member(toy, ANN | {"TDD_ACTOR": "bob"}).refused("agree problem", "own-proposal")
    Member(toy, {}).pair("agree problem --as bob")


def test_an_agent_that_its_partner_started_is_told_from_it(toy):
    for outer, given in ((ANN, BOB), (BOB, ANN), (ANN, {"TDD_ACTOR": "bob"})):
        ann, bob = Member(toy, outer), Member(toy, outer | given)
        agree_on_everything(ann, bob)
        bob.pair("take")
        assert (ann.write("src/0"), Member(toy, given).write("src/0")) == (["not-your-turn"], [])
        Member(toy, {}).pair("finish --force --reason next")


def test_the_guard_binds_a_conversation_whose_shell_has_no_id(toy):
    shell = Member(toy, {"GEMINI_CLI": "1"})

    def guard(talk, tool, **arguments):
        event = {"hook_event_name": "BeforeTool", "session_id": talk, "cwd": str(toy.root)}
        return send(toy, "gemini", event | {"tool_name": tool, "tool_input": arguments}).codes

    lines = {"a": "start docs/problem.md --as ann", "b": "join bob"}
    for talk, line in lines.items():
        assert guard(talk, "run_shell_command", command=f"cd . && tdd pair {line}") == []
    assert "this conversation is ann" in shell.pair(lines["a"]).out
    assert "must set TDD_ACTOR" in shell.pair(lines["b"]).out
    shell.refused("agree problem", "not-in-pair")
    shell.pair("lane bob web/ --as bob")
    shell.pair("agree lane --as ann")
    verdicts = [guard(talk, "write_file", file_path="web/notes.md") for talk in "abc"]
    assert verdicts == [["other-lane"], [], ["not-in-pair"]]
    assert guard("a", "run_shell_command", command="tdd pair finish --force --reason x") == ["override"]
