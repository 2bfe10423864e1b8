"""One holder at a time, and what happens when the holder is gone."""

import re
import signal
import subprocess
import sys

import pytest
from support.forked import run_concurrently
from support.pairing import LOG, Member, let_time_pass

ASK = '--ask "make feature 1 pass"'


def test_a_turn_is_taken_and_handed_off_on_a_clean_tree(agreed):
    ann, bob = agreed
    ann.refused(f"handoff --to bob {ASK}", "turn-not-taken")
    ann.box.write({"notes.md": "x\n"})
    ann.refused("take", "dirty-tree").reads("""
        REFUSED: the turn is taken on a clean tree; not committed: notes.md [dirty-tree]
          next: Commit that, or set it aside with `git stash push -u -- notes.md`. Then run this again.
    """)
    ann.box.commit()
    ann.pair("take")
    bob.refused("take", "not-your-turn")
    bob.refused("take --over", "not-stalled")
    bob.refused("wait --timeout 0", "wait-timeout")
    assert bob.tool("Bash", command="echo x > README.md; git commit -am mine").refusal == (
        "tdd: this is stopped.\n"
        "REFUSED: README.md cannot change: ann holds the turn [not-your-turn]\n"
        "REFUSED: `git commit` must wait: ann holds the turn [not-your-turn]\n"
        "  next: Run `tdd pair wait`, which returns when it is your move."
    )
    assert bob.tool("Bash", command="git checkout -- src/0").codes == ["not-your-turn"]
    assert bob.tool("Bash", command="echo x > out/log; tdd pair wait; tdd review show").codes == []
    ann.box.write({"src/0": "ok\nmore\n"})
    bob.box.refused("git commit -am swept", "not-your-turn")
    ann.refused(f"handoff --to bob {ASK}", "dirty-tree")
    ann.box.commit()
    ann.refused("handoff --to bob", "vague-ask")
    ann.refused("handoff --to bob --ask 'Your turn!'", "vague-ask")
    ann.refused(f"handoff --to bop {ASK}", "unknown-name", expect=2)
    ann.refused(f"handoff --to ann {ASK}", "usage", expect=2)
    ann.pair(f"handoff --to bob {ASK}")
    ann.refused("take", "not-your-turn")
    assert (ann.write("src/1"), bob.write("src/1")) == (["not-your-turn"], ["turn-not-taken"])
    bob.pair("wait").reads("""
        YOUR MOVE: ann asks: make feature 1 pass
        next: Run `tdd pair take`.
    """)
    bob.pair("take")
    assert bob.write("src/1") == []


def test_worktrees_share_the_turn_and_status_sees_what_git_says(apart):
    ann, bob = apart
    ann.pair("take")
    assert bob.write("src/1") == ["not-your-turn"]
    ann.box.commit({"src/0": "ok\nmore\n"})
    ann.pair(f"handoff --to bob {ASK}")
    head = ann.box.git("rev-parse --short=7 HEAD").out.strip()
    assert f"Run `git merge {head}`." in bob.pair("take").out
    ann.box.write({"src/0": "behind the hooks\n"})
    assert ann.status()["disagreements"] == [
        f"nobody holds the turn in {ann.box.root}, yet it has changes to src/0",
        f"bob's worktree lacks {head}, which ann handed off",
    ]
    ann.box.git("checkout src/0")
    bob.box.git(f"merge --no-ff -m sync {head}")
    ann.box.git("merge --no-ff -m sync bob")
    assert ann.status()["disagreements"] == []


def test_fifty_racing_takes_leave_one_holder(apart):
    results = run_concurrently([(member.box, "pair take") for member in apart] * 25)
    outcomes = {(name, result.code) for name, result in zip(("ann", "bob") * 25, results, strict=True)}
    status = apart[0].status()
    holder = status["pair"]["holder"]
    assert outcomes == {(name, int(name != holder)) for name in ("ann", "bob")}
    assert [move["by"] for move in status["log"] if move["move"] == "take"] == [holder]


def _killed_at_work(member):
    script = r"tdd pair take; echo half >> src/0; printf '\0\377' > src/new; kill -9 $$"
    assert subprocess.run(["sh", "-ec", script], cwd=member.box.root, env=member.box.env).returncode == -signal.SIGKILL


def test_a_killed_holders_work_comes_over_from_their_worktree(apart):
    ann, bob = apart
    _killed_at_work(bob)
    bob.box.git("commit --allow-empty -m alive")
    let_time_pass(ann.box)
    ann.refused("take --over", "not-stalled")
    bob.box.git("commit --amend --allow-empty -m alive", env={"GIT_COMMITTER_DATE": "2020-01-02T00:00:00Z"})
    assert "Run `tdd pair take --over`" in ann.refused("wait", "partner-stalled").err
    ann.box.sh(re.search("run `(.*)`", ann.pair("take --over").out).group(1))
    for box in (ann.box, bob.box):
        assert (box.read("src/0"), (box.root / "src/new").read_bytes()) == ("ok\nhalf\n", b"\0\xff")
    assert ann.box.git("log -1 --format=%s").out == "alive\n"
    assert "| ann | took the turn over from bob" in ann.pair("status --format markdown").out
    assert bob.write("src/0") == ["not-your-turn"]


def test_a_killed_holder_in_the_same_worktree_comes_back_or_is_replaced(toy, agreed):
    ann, bob = agreed
    _killed_at_work(bob)
    again = Member(toy, {"CODEX_SESSION_ID": "talk-b2"})
    assert again.write("src/0") == ["not-in-pair"]
    again.pair("join bob --resume")
    assert again.write("src/0") == []
    toy.configure(pair={"stall_minutes": 0.005})
    ann.refused("wait", "partner-stalled")
    assert "bob had not committed .tdd/config.json, src/0, src/new" in ann.pair("take --over").out
    assert toy.read("src/0") == "ok\nhalf\n"
    ann.refused("finish --force --reason gone", "override")
    ended = Member(toy, {}).pair("finish --force --reason gone").out
    assert "follow-up: Check that the work taken over from bob" in ended
    assert again.write("src/0") == [] and not toy.exists(LOG)


def test_nothing_is_kept_in_the_git_directory(toy, apart):
    before = {path: path.stat().st_mtime_ns for path in (toy.root / ".git").rglob("*")}
    apart[1].pair("take")
    apart[1].pair(f"handoff --to ann {ASK}")
    assert {path: path.stat().st_mtime_ns for path in (toy.root / ".git").rglob("*")} == before
    assert toy.git("status --porcelain").out == ""


@pytest.mark.real_processes
def test_with_no_pair_the_hooks_load_none_of_this(toy, two):
    payload = f'{{"hook_event_name": "PreToolUse", "cwd": "{toy.root}", "tool_name": "Write", "tool_input": {{"file_path": "src/1"}}}}'

    def loaded(hook):
        ran = toy.run([sys.executable, "-X", "importtime", "-m", "enforce", "hook", hook], stdin=payload)
        return re.findall(r"enforce\.\S*(?:pair|lanes|team)\S*", ran.err)

    assert loaded("claude-code") == loaded("pre-commit") == []
    two[0].pair("start docs/problem.md")
    assert "enforce.rules.pair_rights" in loaded("claude-code")
    Member(toy, {}).pair("finish --force --reason enough")
    assert loaded("claude-code") == []
