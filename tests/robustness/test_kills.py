"""After `kill -9` at any point of any step, nothing is lost and the hints lead on.

For a long run: TDD_KILLS=200 make test ARGS="-k killed_at_any"
"""

import os
import random
import shlex
import signal

import pytest
from support import toy_project
from support.forked import forked_json, forked_tdd
from support.processes import wait_until_none_in
from support.sandbox import Sandbox
from support.toy_project import fixture_for, follow_hints

KILLS = int(os.environ.get("TDD_KILLS", "12"))
TEST = "tests/1.test.sh"


def _test(box):
    box.write({TEST: fixture_for(1)})


def _red(box):
    assert forked_tdd(box, ["red", "--commit"]).code == 0


def _code(box):
    box.write({"src/1": "ok\n"})


def _green(box):
    assert forked_tdd(box, ["green"]).code == 0


def _next_test(box):
    box.write({"tests/2.test.sh": fixture_for(2)})


def _amending(box):
    assert forked_tdd(box, ["amend", TEST, "--reason", "why"]).code == 0


def _edit(box):
    box.append(TEST, "# a line that must not be lost\n")


STEPS = [
    ("open Title", ()),
    ("red", (_test,)),
    ("red --commit", (_test,)),
    ("green", (_test, _red, _code)),
    ("close", (_test, _red, _code, _green)),
    ("close --commit", (_test, _red, _code)),
    ("red", (_test, _red, _code, _green, _next_test)),
    ("restore", (_test, _red, _code, _edit)),
    ("amend", (_test, _red, _code, _amending, _edit)),
    ("amend --cancel", (_test, _red, _code, _amending, _edit)),
    (f"dispute {TEST} --reason why", (_test, _red)),
    ("abandon --force --reason why", (_test, _red, _code)),
]


@pytest.fixture(scope="session")
def effects_of(tmp_path_factory, states, cache):
    counted = {}

    def count(line, steps):
        if (line, steps) not in counted:
            box = states(Sandbox(tmp_path_factory.mktemp("count"), cache), toy_project.start, *steps)
            log = box.base / "effects"
            ran = forked_tdd(box, shlex.split(line), f"count_side_effects({str(log)!r})")
            assert ran.code == 0, ran.text
            counted[line, steps] = log.stat().st_size
        return counted[line, steps]

    return count


def contents(box, *patterns):
    return {path.read_bytes() for pattern in patterns for path in box.root.glob(pattern) if path.is_file()}


@pytest.mark.parametrize("seed", range(KILLS))
def test_killed_at_any_point(sandbox, states, effects_of, seed):
    chance = random.Random(seed)
    line, steps = STEPS[seed % len(STEPS)]
    box = states(sandbox, toy_project.start, *steps)
    written = contents(box, "src/*", "tests/*")
    # Towards the end, where the step writes its records, the points are tried more often.
    effect = int(effects_of(line, steps) * chance.random() ** 0.5)
    delay = chance.choice([0, chance.uniform(0, 0.01)])
    ran = forked_tdd(box, shlex.split(line), f"kill_at_side_effect({effect}, {delay})")
    if ran.code == 0:
        box = states(Sandbox(box.base / "again", box.env["XDG_CACHE_HOME"]), toy_project.start, *steps)
        ran = forked_tdd(box, shlex.split(line), f"kill_at_side_effect({effect - 2}, 0)")
    assert ran.code == -signal.SIGKILL
    wait_until_none_in(box.base)

    assert written <= contents(box, "src/*", "tests/*", ".tdd/local/saved/**/*")
    assert forked_json(box, ["status"])["ok"]
    follow_hints(box)
    assert written <= contents(box, "src/*", "tests/*", ".tdd/local/saved/**/*")
    assert not box.records("locks") and not box.git("status --porcelain").out


def test_killed_between_deciding_and_writing_the_lock(sandbox, states):
    box = states(sandbox, toy_project.start, _test)
    assert forked_tdd(box, ["red"], "kill_at_event('os.rename', 1, '/.tdd/locks/')").code == -signal.SIGKILL
    (draft,) = box.root.glob(".tdd/local/.draft-*")
    os.utime(draft, (0, 0))
    box.git("add -A")
    refused = box.refused("git commit -qm red", "lock-not-staged")
    assert "Run `tdd restore`, then `git add -A .tdd`" in refused.err
    box.tdd("restore")
    box.commit()
    assert box.lock["phase"] == "red" and not draft.exists()


def test_killed_between_writing_the_receipt_and_removing_the_lock(sandbox, states):
    box = states(sandbox, toy_project.start, _test, _red, _code, _green)
    assert forked_tdd(box, ["close"], "kill_at_event('os.remove', 0, '/.tdd/locks/')").code == -signal.SIGKILL
    follow_hints(box)
    assert len(box.receipts) == 1 and not box.records("locks")


def test_what_a_killed_step_leaves_behind_is_removed_by_the_next(sandbox, states):
    box = states(sandbox, toy_project.start, _test, _red, _code, _amending, _edit)

    def left():
        return [*box.base.glob("tmp/*"), *box.root.glob(".tdd/local/objects/tddlock-*")]

    forked_tdd(box, ["amend"], "kill_at_event('subprocess.Popen', 1, 'checkout-index')")
    assert len(left()) == 2
    (box.base / "tmp/tddlock-notes").mkdir()
    box.tdd("amend")
    assert [path.name for path in left()] == ["tddlock-notes"]
