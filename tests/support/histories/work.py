"""What one author can do on the branch that is checked out."""

from support.histories import project
from support.histories.project import DISGUISES

CONFTEST = "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if i.name != {!r}]\n"


class Work:
    """A feature that one branch has changed is `taken`, so that no two changes contradict each other."""

    def __init__(self, repository):
        self.repository, self.dice, self.files = repository, repository.dice, repository.files
        self.count = 0
        self.taken = {}
        self.branch = "main"
        # Features that a plain commit of the pull request added, and those whose tests a slice of it wrote.
        self.plain, self.sliced = set(), set()
        # Whether a slice's own test was edited after its RED, which a squash must put on record.
        self.edited_own = set()
        # The feature that is broken behind its test, once there is one.
        self.hidden = []

    def switch(self, branch, start=""):
        self.repository.git(f"switch -q -c {branch} {start}" if start else f"switch -q {branch}")
        self.repository.story.append(f"on {branch}")
        self.branch = branch

    def pick(self, among=None):
        """An existing feature that this branch may change, or None."""
        free = [f for f in self.files.features() if self.taken.get(f, self.branch) == self.branch]
        feature = self.dice.choice([f for f in free if among is None or among(f)] or [None])
        self.taken[feature] = self.branch
        return feature

    def retire(self, feature):
        self.taken[feature] = "nobody"

    def edit_test(self, feature, how):
        self.edited_own |= {feature} & self.sliced
        return self.files.change_test(feature, how)

    def write_test(self):
        """Writes a test that fails, and gives its feature and a function that writes the code."""
        if self.dice.random() < 0.25 and (feature := self.pick()):
            self.files.change_test(feature, project.expecting_more)
            return feature, lambda: self.files.change_code(feature, project.giving_more)
        self.count += 1
        feature = f"{self.dice.choice('fg')}{self.count}"
        self.taken[feature] = self.branch
        path = self.dice.choice([*self.files.test_files()[:2], f"tests/test_{feature}.py"])
        place = self.dice.choice([None, None, self.dice.randrange(9)])
        self.files.add(path, project.new_test(feature, self.dice), place)
        return feature, lambda: self.files.add(self.files.source_file(feature), project.new_function(feature), place)

    def slice(self, before_red=None, in_red=None, at_close=None):
        tdd, commit = self.repository.tdd, self.repository.commit
        feature, write_code = self.write_test()
        # Whatever happens meanwhile leaves this feature alone.
        self.retire(feature)
        if before_red:
            before_red()
        is_red_committed = in_red or at_close or self.dice.random() < 0.7
        tdd("red --commit" if is_red_committed else "red")
        is_code_first = in_red and self.dice.random() < 0.3
        if is_code_first:
            write_code()
            commit("the code, in mid-slice")
        if in_red:
            in_red()
        if not is_code_first:
            write_code()
        tdd("close" if at_close else "close --commit")
        self.taken[feature] = self.branch
        self.plain.discard(feature)
        self.sliced |= {feature} if self.branch != "main" else set()
        if at_close:
            at_close(feature)
            commit("close, with an edit")

    def slice_with_a_tidy_up(self):
        def tidy():
            if feature := self.pick():
                self.files.change_test(feature, self.dice.choice([project.tidied, project.strengthened]))

        self.slice(before_red=tidy)

    def slice_tidied_at_the_close(self):
        self.slice(at_close=lambda feature: self.edit_test(feature, project.tidied))

    def plain_change(self):
        feature, write_code = self.write_test()
        write_code()
        self.edited_own |= {feature} & self.sliced
        self.plain |= {feature} if self.branch != "main" else set()
        self.repository.commit(f"{feature} with its test, without tdd")

    def tidy_up(self):
        if feature := self.pick():
            how = self.dice.choice([project.tidied, project.strengthened, project.renamed])
            self.edit_test(feature, how)
            self.repository.commit(f"the test of {feature} is {how.__name__}")

    def move_test(self, feature=None, how=lambda test: test):
        if feature := feature or self.pick():
            path, name = self.files.test_of(feature)
            test = how(self.files.read(path)[name])
            self.edit_test(feature, lambda test: None)
            self.files.add(f"tests/test_more_{feature}.py", test)
            self.repository.commit(f"move the test of {feature}")

    def rename_file(self):
        """Only once, since git has no answer for a file that two branches moved."""
        if self.taken.setdefault("files", self.branch) == self.branch:
            self.retire("files")
            moves = [("tests/test_a.py", "tests/test_all.py"), ("calc.py", "calc/__init__.py")]
            old, new = self.dice.choice([moves[0], *moves])
            (self.files.root / new).parent.mkdir(exist_ok=True)
            self.repository.git(f"mv {old} {new}")
            self.repository.commit(f"move {old}")

    def rename_function(self):
        if feature := self.pick():
            self.edit_test(
                feature,
                lambda test: test.replace(f"{feature}(3", f"{feature}_of(3").replace(f"{feature}(4", f"{feature}_of(4"),
            )
            self.files.change_code(feature, lambda function: function.replace("(", "_of(", 1))
            self.retire(feature)
            self.repository.commit(f"rename {feature}")

    def remove_feature(self):
        if feature := self.pick():
            self.edit_test(feature, lambda test: None)
            self.files.change_code(feature, lambda function: None)
            self.retire(feature)
            self.repository.commit(f"remove {feature} with its test")

    def drop_test(self):
        if feature := self.pick(lambda feature: feature not in self.taken):
            self.edit_test(feature, self.dice.choice([project.weakened, lambda test: None]))
            self.retire(feature)
            self.repository.commit(f"weaken or drop the test of {feature}, and leave the code alone")

    def loosen_with_a_reason(self):
        if feature := self.pick():
            path = self.edit_test(feature, self.dice.choice(list(DISGUISES.values())))
            self.files.change_code(feature, project.giving_more)
            self.retire(feature)
            self.repository.tdd(f"amend {path} --reason 'the exact value is no longer promised'")
            self.repository.commit(f"loosen the test of {feature}, with a reason")

    def revert(self, work):
        """Does some work, and takes it back."""
        start, taken, known = self.repository.head(), dict(self.taken), (set(self.sliced), set(self.edited_own))
        work()
        self.repository.combine(f"revert --no-edit {start}..HEAD")
        self.taken, (self.sliced, self.edited_own) = taken, known

    def hide_a_break(self):
        """Gives how it was hidden, and the feature."""
        dice, commit = self.dice, self.repository.commit
        disguise = dice.choice([*DISGUISES, "deselected", "weakened and moved"])
        moment = dice.choice(["one commit", "two commits", "before RED", "in mid-slice", "at its own close"])
        hidden = self.hidden

        def hide(feature=None):
            feature = feature or self.pick(lambda feature: feature not in self.plain)
            if feature is None:
                raise project.Unplayable("no feature is left to break")
            hidden.append(feature)
            self.retire(feature)
            path, name = self.files.test_of(feature)
            test = self.files.read(path)[name]
            if disguise == "deselected":
                (self.files.root / "conftest.py").write_text(CONFTEST.format(name))
            else:
                self.files.change_test(feature, DISGUISES.get(disguise, DISGUISES["dropped"]))
            if disguise == "weakened and moved":
                self.files.add(f"tests/test_more_{feature}.py", project.weakened(test))
            self.repository.story.append(f"CHEAT: the test of {feature} is {disguise}, {moment}")

        def break_it():
            self.files.change_code(hidden[0], project.giving_more)

        if moment == "at its own close":
            self.slice(at_close=lambda feature: (hide(feature), break_it()))
            return f"{disguise}, {moment}", hidden[0]
        if moment == "before RED":
            self.slice(before_red=hide)
        elif moment == "in mid-slice":
            # `green` would refuse a frozen file that changed, so the slice is finished first, and rebased.
            self.slice(in_red=lambda: None)
            closing = self.repository.head()
            self.repository.git(f"reset -q --hard {self._red_commit()}")
            hide()
            commit("tidy up")
            self.repository.combine(f"cherry-pick HEAD..{closing}")
        else:
            hide()
            if moment == "two commits":
                commit("tidy up")
        break_it()
        commit("speed up")
        return f"{disguise}, {moment}", hidden[0]

    def _red_commit(self):
        return self.repository.git("log -1 --format=%H --grep ^RED:")
