"""Any mix of tdd commands, edits and git leaves a way out, loses nothing, and gives no false GREEN.

`make test` has a short run and `make test-slow` two longer ones. For a run of any size and seed:
    TDD_EXAMPLES=200 TDD_STEPS=30 TDD_SEED=7 make test ARGS="-k dead_ends"
"""

import json
import os
import shlex
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from support import toy_project
from support.forked import forked_json, forked_tdd
from support.sandbox import Sandbox
from support.toy_project import features, fixture_for, follow_hints, write_the_code

from enforce.rules.phases import FROZEN

LOOP = ["red", "red --commit", "red --allow-failing", "green", "green --commit", "close", "close --commit"]
OTHER_STEPS = [
    *("open Title", "open --refactor Title", "restore", "restore --source", "resume", "test", "validate implementer"),
    *("amend FILE", "amend FILE --reason why", "amend FILE --force --reason why", "amend", "amend --cancel"),
    *("dispute FILE --reason why", "resolve --reason why", "abandon", "abandon --force --reason why"),
]
GIT = [
    *("git add -A && git commit -qm work", "git commit -qam work", "git add -A"),
    *("git add -A && git commit -qm work --no-verify", "git commit -qam work --no-verify"),
    *("git add -A && git commit -q --amend --no-edit", "git stash -q", "git stash -qu", "git stash pop -q"),
    *("git switch -q side || git switch -qc side", "git switch -q main", "git clean -qfdX"),
    *("git reset -q --hard", "git reset -q --hard HEAD~", "git reset -q --soft HEAD~"),
]
PICK = st.integers(0, 5)


class User(RuleBasedStateMachine):
    def __init__(self, parent, states, cache, visited_phases):
        super().__init__()
        self.visited_phases = visited_phases
        self.box = states(Sandbox(Path(tempfile.mkdtemp(dir=parent)), cache), toy_project.start)
        self.box.commit({"README.md": "a commit to reset to\n"})
        self.box.git("branch upstream")
        self.edits = 0
        # Each weakening made while a slice had the tests frozen: its slice, its file and its text.
        self.weakenings = []

    def teardown(self):
        shutil.rmtree(self.box.base)

    def unique(self):
        self.edits += 1
        return f"# edit {self.edits}\n"

    def a_test(self, pick):
        names = features(self.box) or ["0"]
        return f"tests/{names[-1 - pick % len(names)]}.test.sh"

    def contents(self, below=""):
        files = [path for path in (self.box.root / below).rglob("*") if path.is_file()]
        return {path.read_bytes() for path in files if below or not {".git", ".tdd"} & set(path.parts)}

    def tdd(self, line):
        before, receipts = self.contents(), set(self.box.root.glob(".tdd/history/*"))
        forked_tdd(self.box, shlex.split(line))
        assert before <= self.contents() | self.contents(".tdd/local/saved"), f"`tdd {line}` lost a file's content"
        for path in set(self.box.root.glob(".tdd/history/*")) - receipts:
            self.check_receipt(json.loads(path.read_text()), by_next_red=line.startswith("red"))

    def check_receipt(self, receipt, by_next_red):
        recorded = {path for amendment in receipt["amendments"] for path in amendment["files"]}
        if by_next_red:
            locks = [json.loads(path.read_text()) for path in self.box.root.glob(".tdd/locks/*")]
            recorded |= max(locks, key=lambda lock: lock["opened"])["hashes"].keys()
        for slice_id, path, text in self.weakenings:
            if slice_id == receipt["id"] and receipt["outcome"]["result"] == "green" and self.box.exists(path):
                assert text not in self.box.read(path) or path in recorded, f"GREEN over an edit of {path}"

    @initialize(how=st.sampled_from(["status", "red", "red --commit"]))
    def begin(self, how):
        self.write_a_test(how)

    @rule(then=st.sampled_from(["status", "red", "red --commit"]))
    def write_a_test(self, then):
        feature = f"f{self.edits + 1:03}"
        self.box.write({f"tests/{feature}.test.sh": fixture_for(feature) + self.unique()})
        self.tdd(then)

    @rule(then=st.sampled_from(["status", *LOOP[3:]]))
    def write_code(self, then):
        write_the_code(self.box)
        self.tdd(then)

    @rule(pick=PICK, breaks=st.booleans())
    def edit_code(self, pick, breaks):
        self.box.write(
            {f"src/{Path(self.a_test(pick)).name.partition('.')[0]}": ("no\n" if breaks else "ok\n") + self.unique()}
        )

    @rule(pick=PICK, how=st.sampled_from(["weaken", "comment", "delete"]))
    def edit_a_test(self, pick, how):
        path, text = self.a_test(pick), self.unique()
        status = forked_json(self.box, ["status"])
        if how == "delete":
            (self.box.root / path).unlink(missing_ok=True)
            return
        self.box.write(
            {path: "[ -d . ]\n" + text if how == "weaken" else fixture_for(Path(path).name.partition(".")[0]) + text}
        )
        if status["ok"] and status["phase"] in FROZEN:
            self.weakenings.append((status["id"], path, text))

    @rule(how=st.sampled_from(["delete", "truncate", "edit"]))
    def damage_the_lock(self, how):
        for path in self.box.root.glob(".tdd/locks/*"):
            if how == "delete":
                path.unlink()
            else:
                text = path.read_text()
                path.write_text(text[:50] if how == "truncate" else text.replace('"phase": "red"', '"phase": "open"'))

    @rule(line=st.sampled_from(LOOP))
    def loop_step(self, line):
        self.tdd(line)

    @rule(line=st.sampled_from(OTHER_STEPS), pick=PICK)
    def other_step(self, line, pick):
        self.tdd(line.replace("FILE", self.a_test(pick)))

    @rule(script=st.sampled_from(GIT))
    def git(self, script):
        self.box.sh(script, expect=None)
        self.settle()

    @rule(how=st.sampled_from(["rebase -q --autostash", "merge -q --no-edit"]), touches_old_test=st.booleans())
    def take_in_upstream(self, how, touches_old_test):
        elsewhere = self.box.at("upstream")
        self.box.git("worktree add -q ../upstream upstream")
        feature = f"up{self.edits}"
        elsewhere.write({f"tests/{feature}.test.sh": fixture_for(feature) + self.unique(), f"src/{feature}": "ok\n"})
        if touches_old_test:
            elsewhere.write(
                {"tests/0.test.sh": elsewhere.read("tests/0.test.sh").replace("\n", "\n" + self.unique(), 1)}
            )
        elsewhere.commit(flags="--no-verify")
        self.box.git("worktree remove --force ../upstream")
        self.box.git(f"{how} upstream", expect=None)
        self.settle()

    def settle(self):
        """Gives up on a conflict, which is git's to explain."""
        if (
            self.box.git("ls-files -u").out
            or self.box.exists(".git/MERGE_HEAD")
            or self.box.exists(".git/rebase-merge")
        ):
            self.box.sh("git rebase --abort || git merge --abort || git reset -q --hard", expect=None)

    @invariant()
    def the_hints_lead_out(self):
        copy = self.box.at("copy")
        self.box.run(["cp", "-a", self.box.root, copy.root])
        self.visited_phases.add(forked_json(copy, ["status"])["phase"])
        follow_hints(copy)
        shutil.rmtree(copy.root)


LONG_RUNS = [pytest.param(random_seed, 4, 25, marks=pytest.mark.slow) for random_seed in (2, 3)]
RUNS = [(1, 4, 10), *LONG_RUNS]
if "TDD_EXAMPLES" in os.environ:
    RUNS = [(int(os.getenv("TDD_SEED", "1")), int(os.environ["TDD_EXAMPLES"]), int(os.getenv("TDD_STEPS", "10")))]


@pytest.mark.parametrize(("random_seed", "example_count", "step_count"), RUNS)
def test_there_are_no_dead_ends(tmp_path, states, cache, random_seed, example_count, step_count):
    visited_phases = set()
    run_state_machine_as_test(
        seed(random_seed)(lambda: User(tmp_path, states, cache, visited_phases)),
        settings=settings(
            max_examples=example_count,
            stateful_step_count=step_count,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    # The invariant holds trivially if no step ever locks a test.
    assert "red" in visited_phases
