"""Whatever a role is told to run next, it may run."""

import re
import shlex

import pytest
from support.agent_hooks import Claude
from support.sandbox import CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST

ROLES = ["test-author", "implementer", "slice-critic", "lead"]
BARRED = {"role-command", "override"}

# Each is the state to start from, the files to write, and the command whose answer is read.
SITUATIONS = {
    "no slice": ("project", {}, "status"),
    "green with no slice": ("project", {}, "green"),
    "a test that passes": ("project", {"tests/test_new.py": WEAK_TEST}, "red"),
    "a red": ("project", {"tests/test_new.py": NEW_TEST}, "red"),
    "at red": ("red", {}, "status"),
    "no code yet": ("red", {}, "green"),
    "an edited test": ("red", {"tests/test_new.py": WEAK_TEST}, "green"),
    "an edited older test": ("red", {"tests/test_old.py": OLD_TEST.replace("== 3", "> 0")}, "amend"),
    "a regression": ("red", {"calc.py": CALC_WITH_MUL.replace("a + b", "0")}, "green"),
    "a green": ("red", {"calc.py": CALC_WITH_MUL}, "green"),
    "at green": ("green", {}, "status"),
    "a second slice": ("red", {}, "open other"),
    "giving up": ("red", {}, "abandon"),
}


def offered(text):
    """The commands in the hints, but for those that are said to be a person's."""
    hints = re.findall(r"(?m)^ *next: (.*)", text)
    assert hints, text
    sentences = [sentence for hint in hints for sentence in re.split(r"(?<=\.) (?=[A-Z])", hint)]
    own = (sentence for sentence in sentences if "a person" not in sentence.lower())
    return {command for sentence in own for command in re.findall(r"`tdd ([^`]+)`", sentence)}


def assert_may_run(box, role, commands):
    for command in sorted(commands):
        trial = box.at("trial")
        box.sh(f"rm -rf {shlex.quote(str(trial.root))} && cp -a . {shlex.quote(str(trial.root))}")
        ran = trial.tdd(command, env={"TDD_ROLE": role}, expect=None)
        assert BARRED.isdisjoint(ran.codes), f"the {role} was told to run tdd {command}:\n{ran.text}"


@pytest.mark.parametrize("situation", SITUATIONS)
def test_a_commands_hints(request, situation):
    state, files, command = SITUATIONS[situation]
    box = request.getfixturevalue(state)
    box.write(files)
    for role in ROLES:
        box.sh(f"cp -a . ../{role}")
        own = box.at(role)
        assert_may_run(own, role, offered(own.tdd(command, env={"TDD_ROLE": role}, expect=None).text))


@pytest.mark.parametrize("policy", ["default", "strict"])
def test_the_guards_hints(project, policy):
    project.configure(policy=policy)
    project.commit()
    project.write({"tests/test_new.py": NEW_TEST})
    project.tdd("red")
    for role in ROLES:
        for path in ("tests/test_new.py", "tests/test_old.py"):
            refusal = Claude(project, env={"TDD_ROLE": role}).write(path).refusal
            assert_may_run(project, role, offered(refusal))


def test_an_implementer_is_offered_a_dispute_in_place_of_an_amendment(red):
    red.write({"tests/test_new.py": WEAK_TEST})
    ran = red.refused("green", "frozen-changed", env={"TDD_ROLE": "implementer"})
    assert offered(ran.text) == {"restore", 'dispute TEST --reason "..."'}
