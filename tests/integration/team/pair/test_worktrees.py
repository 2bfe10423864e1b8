"""What one worktree cannot be shared for, and how two keep in step."""

import re

from support.pairing import let_time_pass
from support.toy_project import fixture_for

PASS = "review submit " + " ".join(f"--pass {axis} ok" for axis in ("on-task", "correct", "right", "smart"))


def follow(member, start):
    """Runs the command with which `wait` answers."""
    (command,) = re.findall(f"`({start}.*?)`", member.pair("wait --timeout 0").out)
    member.box.sh(command)


def test_a_command_for_the_whole_tree_waits_for_the_partners_work(agreed):
    ann, bob = agreed
    sweeping = ["restore .", "checkout -- .", "checkout other", "stash -u", "clean -fd", "reset --hard", "revert HEAD"]
    harmless = ["restore --staged .", "stash list", "clean -n", "reset", "diff .", "fetch"]

    def verdicts(member):
        return [member.tool("Bash", command=f"git {line}").codes for line in [*sweeping, *harmless]]

    ann.pair("take")
    assert verdicts(bob) == [["not-your-turn"]] * len(sweeping) + [[]] * len(harmless)
    assert not any(verdicts(ann))
    ann.pair("lane bob web/")
    bob.pair("agree lane")
    assert ann.tool("Bash", command="git restore .").codes == ["other-lane"]
    assert ann.tool("Bash", command="git restore src").codes == []


def test_a_slice_beside_a_lane_needs_a_worktree_of_its_own(toy, agreed):
    ann, bob = agreed
    ann.pair("lane ann src/ tests/")
    ann.pair("lane bob web/")
    bob.pair("agree lane")
    refused = ann.tdd("open One", expect=1)
    assert refused.codes == ["shared-worktree"]
    add, join = re.findall("`(.*?)`", refused.err)
    ann.box.sh(f"{add} && cd ../ann && {join} && tdd open One")


def test_wait_brings_a_worktree_up_to_a_slice_and_past_its_close(apart):
    ann, bob = apart
    bob.pair("take")
    bob.tdd("open Nothing")
    bob.tdd("close --commit")
    bob.pair("handoff --to ann --ask 'build feature 1'")
    ann.pair("take")
    follow(ann, "git merge")
    ann.box.write({"tests/1.test.sh": fixture_for(1)})
    ann.tdd("red --commit")
    ann.box.write({"src/1": "ok\n"})
    ann.tdd("green --commit")
    ann.pair("handoff --to bob --ask 'look at src/1'")
    bob.pair("take")
    follow(bob, "git merge")
    assert "tdd resume" in bob.tdd("green", expect=1).err
    follow(bob, "tdd resume")
    bob.tdd("review request")
    bob.tdd(PASS)
    bob.tdd("close --commit")
    bob.pair("handoff --to ann --ask 'build feature 2'")
    ann.pair("take")
    follow(ann, "git merge")
    assert ann.box.phase == "none" and "bob asks: build feature 2" in ann.pair("wait").out


def test_a_slice_that_closed_in_the_other_worktree_is_merged_and_not_closed_again(apart):
    ann, bob = apart
    ann.pair("take")
    ann.tdd("open Nothing")
    ann.box.commit()
    ann.pair("handoff --to bob --ask 'close the slice'")
    bob.pair("take")
    follow(bob, "git merge")
    ann.box.sh("tdd close --commit", env=dict.fromkeys(ann.box.env.keys() - bob.box.env.keys()) | {"TDD_ACTOR": "bob"})
    follow(bob, "git merge")
    assert bob.box.phase == "none"


def test_nobody_signs_off_over_the_partners_turn(agreed):
    ann, bob = agreed
    bob.pair("take")
    ann.refused("finish", "not-your-turn")


def test_a_change_request_is_about_the_signed_commit_and_a_changed_plan_is_listed(apart):
    ann, bob = apart
    ann.pair("take")
    ann.box.commit({"web/page": "new\n"})
    ann.pair("finish")
    bob.pair("finish --request-change 'mend web/page'")
    ann.refused("finish", "change-requested")
    ann.pair("take")
    ann.box.commit({"docs/plan.md": "Another plan.\n"})
    assert "Put it back" in ann.pair("wait").out
    ann.pair("finish")
    bob.box.git("merge main")
    assert "docs/plan.md is not the plan that was agreed" in bob.pair("finish").out


def test_a_lane_owner_who_commits_is_not_stalled(toy, apart):
    ann, bob = apart
    ann.pair("lane bob web/")
    bob.pair("agree lane")
    let_time_pass(toy)
    ann.refused("wait --timeout 0", "partner-stalled")
    bob.box.env.pop("GIT_COMMITTER_DATE", None)
    bob.box.commit({"web/page": "new\n"})
    ann.refused("lane bob --done", "not-stalled")
