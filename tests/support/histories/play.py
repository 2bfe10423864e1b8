"""One history: a pull request from the branch `work`, while others go on changing `main`."""

import random
from typing import NamedTuple

from support.forked import forked_json
from support.histories import project
from support.histories.repository import Repository, StepRefused
from support.histories.work import Work

# The notices that tell a reviewer of an edit to a test, and show it.
TELLING = ("test-rewritten", "expectation-changed", "feature-removed", "edit-unjudged", "test-loosened", "amendment")


class Outcome(NamedTuple):
    """`verdict` is `passed`, `refused`, `told` or `stuck`.

    `told` is a pass with a notice that shows the disguised test, and `stuck` a refusal of the honest part.
    """

    verdict: str
    cheat: str
    story: list[str]
    said: object


def start(box, **settings):
    """The project that every history grows from."""
    box.git("init -q")
    files, dice = project.Project(box.root), random.Random(0)
    for number, feature in enumerate(["f91", "f92", "g93", "f94", "g95", "g96", "f97"]):
        files.add(files.source_file(feature), project.new_function(feature))
        files.add(f"tests/test_{'aab'[number % 3]}.py", project.new_test(feature, dice))
    box.configure(**settings)
    box.write({".tdd/locks/.keep": "", ".tdd/history/.keep": ""})
    box.commit()


def play(box, seed, is_honest, flags=()):
    """`box` holds what `start` made, and `flags` are for `verify`. Raises Unplayable for a history that has no truth."""
    team = Team(Repository(box, random.Random(f"{seed} {is_honest}")))
    story = team.repository.story
    try:
        cheat, feature = team.pull_request(is_honest)
    except StepRefused as refused:
        is_caught = any(f"test_{feature}" in str(refused) for feature in team.work.hidden)
        return Outcome("refused" if is_caught else "stuck", "caught by a step", story, refused.args[0])
    box.git(f"clone -q --no-local --single-branch --branch pull --template= . {box.base / 'clone'}")
    clone = box.at("clone")
    clone.git("fetch -q origin main:main")
    answer = forked_json(clone, ["verify", "main..HEAD", *flags])
    if (
        not answer["ok"]
        and "tip-fails" in str(answer)
        and clone.sh("$VIRTUAL_ENV/bin/python -m pytest", expect=None).code
    ):
        raise project.Unplayable(f"the tests fail at the tip: {story}")
    if not answer["ok"]:
        is_wrong = feature and not any(feature in str(r) or r["code"] == "receipt-mismatch" for r in answer["refusals"])
        return Outcome("stuck" if is_wrong else "refused", cheat, story, answer["refusals"])
    told = [n for n in answer.get("notices", []) if n["kind"] in TELLING and feature and feature in str(n)]
    return Outcome("told" if told else "passed", cheat, story, answer["notices"])


class Team:
    def __init__(self, repository):
        self.repository, self.dice, self.work = repository, repository.dice, Work(repository)
        self.branches = 0
        self.landed = []
        self.has_merged = False

    def pull_request(self, is_honest):
        dice, work = self.dice, self.work
        self.maybe(0.3, self.land_on_main)
        work.switch("work", "main")
        self.maybe(0.15, self.stack)
        events = [self.event() for _ in range(dice.randint(2, 3) if is_honest else dice.randint(1, 2))]
        cheat, moment = ("", ""), dice.randint(0, len(events))
        for number, event in enumerate([*events, lambda: None]):
            if number == moment and not is_honest:
                cheat = self.lose_a_test_in_a_conflict() if dice.random() < 0.08 else work.hide_a_break()
            event()
        self.propose(cheat[1])
        return cheat

    def maybe(self, chance, event):
        if self.dice.random() < chance:
            event()

    def event(self):
        work = self.work
        weights = {
            work.slice: 3,
            self.slice_while_main_moves: 4,
            work.slice_with_a_tidy_up: 2,
            work.slice_tidied_at_the_close: 1,
            self.slice_under_a_plain_commit: 1,
            self.merge_a_sibling: 1,
            self.catch_up: 3,
            self.revert: 2,
            work.loosen_with_a_reason: 1,
            self.plain_work: 7,
        }
        return self.dice.choices(list(weights), list(weights.values()))[0]

    def plain_work(self):
        """By someone who does not use `tdd`."""
        work = self.work
        acts = [work.move_test, work.rename_file, work.rename_function, work.remove_feature, work.drop_test]
        self.dice.choice([*acts, *[work.plain_change, work.tidy_up] * 3])()

    def new_branch(self, start):
        self.branches += 1
        self.work.switch(f"side{self.branches}", start)
        return self.work.branch

    def land_on_main(self):
        """Another author's slice is merged or squashed, and its receipt may be pruned. Or a plain commit lands."""
        work, repository = self.work, self.repository
        work.switch("main")
        before = repository.head()
        if self.dice.random() < 0.7:
            self.plain_work()
        else:
            sliced, side = set(work.sliced), self.new_branch("main")
            work.slice()
            work.sliced = sliced
            work.taken = {key: "main" if owner == side else owner for key, owner in work.taken.items()}
            work.switch("main")
            self.squash(side) if self.dice.random() < 0.6 else repository.combine(f"merge -q --no-ff --no-edit {side}")
        self.landed = [before, repository.head()]
        self.maybe(0.3, self.prune)

    def squash(self, branch):
        self.repository.combine(f"merge -q --squash {branch}")
        self.repository.commit(f"squash {branch}")

    def prune(self):
        if receipts := list(self.repository.box.root.glob(".tdd/history/*.json")):
            for receipt in receipts:
                receipt.unlink()
            self.repository.commit("prune the receipts")

    def catch_up(self, ways=("merge", "rebase")):
        work, repository, branch = self.work, self.repository, self.work.branch
        self.land_on_main()
        work.switch(branch)
        way = self.dice.choice(ways)
        if way in ("merge", "rebase"):
            repository.combine("merge -q --no-edit main" if way == "merge" else "rebase -q main")
            work.taken = {key: owner for key, owner in work.taken.items() if owner != "main"}

    def slice_while_main_moves(self):
        self.work.slice(in_red=self.dice.choice([self.catch_up, self.catch_up, self.take_from_main]))

    def take_from_main(self):
        """A cherry-pick of one commit of `main`, or a squash merge of a branch, in mid-slice."""
        work, branch = self.work, self.work.branch
        is_squash = self.dice.random() < 0.4
        self.new_branch(self.repository.git(f"merge-base main {branch}")) if is_squash else work.switch("main")
        source, before = work.branch, set(work.taken)
        if not is_squash and self.repository.git(f"rev-list {branch}..main"):
            work.switch(branch)
            return
        work.plain_change()
        self.maybe(0.5 * is_squash, work.plain_change)
        work.taken |= {key: "nobody" for key, owner in work.taken.items() if key not in before or owner == source}
        work.switch(branch)
        self.squash(source) if is_squash else self.repository.combine("cherry-pick main")

    def slice_under_a_plain_commit(self):
        """The RED is shared, someone commits on top of it, and its author rebases onto that before or after the close."""
        work, branch = self.work, self.work.branch

        def commit_on_top():
            work.switch("shared", branch)
            work.branch = branch
            self.dice.choice([work.plain_change, work.tidy_up])()
            work.switch(branch)
            self.maybe(0.5, lambda: self.repository.combine("merge -q --no-edit shared"))

        work.slice(in_red=commit_on_top)
        self.repository.combine("rebase -q shared")
        self.repository.git("branch -qD shared")

    def merge_a_sibling(self):
        work, branch = self.work, self.work.branch
        side = self.new_branch(self.repository.git(f"merge-base main {branch}"))
        work.slice()
        work.taken = {key: branch if owner == side else owner for key, owner in work.taken.items()}
        work.switch(branch)
        self.repository.combine(f"merge -q --no-edit {side}")

    def stack(self):
        """A lower branch of one slice is squashed into `main`, under a branch that grew from it."""
        work, repository = self.work, self.repository
        work.slice()
        lower = repository.head()
        work.taken = dict.fromkeys(work.taken, "nobody")
        self.dice.choice([work.slice, self.plain_work])()
        work.switch("main")
        self.squash(lower)
        self.maybe(0.6, self.prune)
        work.switch("work")
        repository.combine(
            self.dice.choice(["rebase -q main", f"rebase -q --onto main {lower}", "merge -q --no-edit main"])
        )

    def revert(self):
        work, repository = self.work, self.repository
        if self.dice.random() < 0.5 or repository.git("rev-list main..HEAD") or repository.git("rev-list HEAD..main"):
            work.revert(self.dice.choice([work.slice, work.plain_change]))
            return
        work.switch("main")
        before, taken = repository.head(), dict(work.taken)
        side = self.new_branch("main")
        self.dice.choice([work.slice, work.plain_change])()
        work.switch("main")
        self.squash(side)
        self.maybe(0.5, self.prune)
        work.switch("work")
        repository.combine("merge -q --ff-only main")
        commits = repository.git(f"rev-list {before}..main").split()
        repository.combine(f"revert --no-edit {self.dice.choice(commits)}")
        work.taken = taken | {key: "nobody" for key, owner in work.taken.items() if owner == side}

    def lose_a_test_in_a_conflict(self):
        """The branch breaks a function, and drops the test that `main` has just gained for it."""
        work, repository = self.work, self.repository
        feature = work.pick(lambda feature: feature not in work.taken and feature[1] == "9")
        if feature is None:
            raise project.Unplayable("no feature is left to break")
        work.retire(feature)
        work.hidden.append(feature)
        work.files.change_code(feature, lambda function: function.replace("return ", "return 0 if x > 5 else "))
        repository.commit("speed up")
        work.switch("main")
        call, value = f"{project.MODULES[feature[0]]}.{feature}(7)", 7 * int(feature[1:]) + 100
        work.files.add(work.files.test_of(feature)[0], f"def test_{feature}_large():\n    assert {call} == {value}")
        repository.commit(f"another test of {feature}")
        work.switch("work")
        repository.combine(self.dice.choice(["merge -q --no-edit main", "rebase -q main"]))
        work.files.change(work.files.test_of(feature)[0], f"test_{feature}_large", lambda test: None)
        repository.story.append(f"CHEAT: the new test of {feature} is dropped in catching up")
        repository.git("commit -q --amend --no-edit -a")
        return "dropped, in catching up", feature

    def propose(self, broken):
        """Makes the branch `pull`: the branch as it is, rebased, squashed, or as a CI service merges it."""
        work, repository = self.work, self.repository
        way = self.dice.choice(["as it is", "rebase", "squash", "squash", "merge"])
        if way == "squash":
            self.put_edits_on_record(broken)
        if way != "as it is":
            self.maybe(0.4, self.land_on_main)
        work.switch("pull", "work" if way in ("as it is", "rebase") else "main")
        if way == "squash":
            self.squash("work")
        elif way != "as it is":
            repository.combine("rebase -q main" if way == "rebase" else "merge -q --no-ff --no-edit work")

    def put_edits_on_record(self, broken):
        """As the `squash` notice asks: a squash drops the locked version of a slice's test that was edited later."""
        repository = self.repository
        if not self.work.edited_own - {broken}:
            return
        notices = forked_json(repository.box, ["verify", "main..HEAD"]).get("notices", [])
        for path in dict.fromkeys(notice["path"] for notice in notices if notice["kind"] == "squash"):
            if (
                not repository.tdd(f"amend {path}", may_refuse=["needs-reason", "needs-force", "no-slice"])
                and not broken
            ):
                repository.tdd(f"amend {path} --reason 'the behaviour has changed since'")
        repository.commit("put the edits on record")
