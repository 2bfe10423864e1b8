"""A command that the planner wrote runs only confined, or after a person has approved it."""

import json
import shlex
import socket
import sys

import pytest
from support.restrictions import restrict
from support.stage import builds, meets, says

UNCONFINED = restrict("no-namespaces", "no-landlock")


def run_unconfined(stage, line, **options):
    return json.loads(stage.box.run([*UNCONFINED, "tdd", *shlex.split(line), "--json"], **options).out)


def cast_escaping_plan(stage):
    stage.set("Do it.\n")
    stage.cast("none", "planner", says("- B-1: One\n  check: `touch ../x; test -s one.sh`"))
    stage.cast("B-1", "implementer", builds("one"))


@pytest.mark.parametrize("kind", ["overlay", "copy"])
def test_no_command_of_the_planners_writes_outside_its_sandbox(stage, kind):
    box, escape = stage.box, f"touch ../x inside ~/x {stage.box.base}/x"
    box.env["TDD_SANDBOX"] = kind
    stage.set("Do it.\n")
    plan = ""
    for item, name, other in (("B-1", "one", "two"), ("B-2", "two", "one")):
        plan += f"- {item}: {name}\n  scope: {name}.sh\n  check: `{escape}; test -s {name}.sh`\n"
        stage.cast(item, "implementer", meets(name, other) + builds(name))
    plan += f"- B-3: Holds\n  invariant: yes\n  check: `{escape}; true`\n  negative: `{escape}; false`\n"
    stage.cast("none", "planner", says(plan))
    assert stage.run("--plan --jobs 2")["answer"] == "DONE" and "MERGED" in stage.said
    box.tdd("board check B-3")
    assert not [*box.base.glob("x"), *box.base.glob("home/x"), *box.cache.glob("tddlock/worktrees/*/x")]
    assert not box.exists("inside") and stage.patches == []

    box.tdd(f"board edit B-3 --check '{escape}; true' --reason read")
    box.tdd("board check B-3")
    assert box.exists("inside")


@pytest.mark.real_processes
@pytest.mark.parametrize(
    ("kind", "restrictions", "reaches_listener"),
    [("overlay", [], False), ("copy", [], False), ("copy", ["no-namespaces"], True)],
)
def test_a_planners_check_has_loopback(stage, kind, restrictions, reaches_listener):
    """A network namespace has a loopback device of its own, which does not reach this test's listener."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        script = f"""
            import socket
            own = socket.create_server(("127.0.0.1", 0))
            socket.create_connection(own.getsockname())
            assert (socket.socket().connect_ex({listener.getsockname()}) == 0) == {reaches_listener}
        """
        plan = f"- B-1: One\n  check: `{sys.executable} -I check.txt`\n"
        stage.box.commit({"check.txt": script, ".tdd/board/plan-1.md": plan})
        stage.box.tdd("board import .tdd/board/plan-1.md")
        stage.box.run([*restrict(*restrictions), "tdd", "board", "check", "B-1"], env={"TDD_SANDBOX": kind})


@pytest.mark.real_processes
def test_without_confinement_the_run_pauses_until_a_person_has_read_the_checks(stage):
    cast_escaping_plan(stage)
    for role, hint in (("lead", "ask a person"), ("lead", "ask a person"), (None, "Running this again approves")):
        (refusal,) = run_unconfined(stage, "run --plan PLAN.md", env={"TDD_ROLE": role}, expect=1)["refusals"]
        assert refusal["code"] == "plan-ready" and "touch ../x" in refusal["detail"] and hint in refusal["hint"]
    assert not (stage.box.base / "x").exists()
    assert run_unconfined(stage, "run --plan PLAN.md")["answer"] == "DONE"
    assert (stage.box.base / "x").exists()


@pytest.mark.real_processes
def test_a_board_from_another_system_needs_approval_too(stage):
    cast_escaping_plan(stage)
    assert stage.stops("--plan --max-turns 1") == "budget-spent"
    (refusal,) = run_unconfined(stage, "board check B-1", expect=3)["refusals"]
    assert refusal["code"] == "sandbox-unavailable" and "tdd board edit B-1 --check" in refusal["hint"]
    assert run_unconfined(stage, "run", expect=1)["refusals"][0]["code"] == "plan-ready"
    assert not (stage.box.base / "x").exists()
    assert run_unconfined(stage, "run")["answer"] == "DONE"


@pytest.mark.real_processes
def test_a_disposable_machine_needs_no_pause(stage):
    cast_escaping_plan(stage)
    assert run_unconfined(stage, "run --plan PLAN.md", env={"TDD_ALLOW_UNCONFINED": "1"})["answer"] == "DONE"
