"""The loop in repositories of every shape, and under settings that change what git shows."""

import os

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST


def whole_loop(box, test="tests/test_new.py"):
    box.tdd("init")
    box.write({test: NEW_TEST})
    box.tdd("red")
    box.commit()
    box.write({test: WEAK_TEST})
    box.refused("git commit -am weak", "frozen-changed")
    box.tdd("restore")
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("close --commit")
    assert box.git("status --porcelain").out == ""


def test_before_the_first_commit_of_a_sha256_repository(sandbox):
    sandbox.git("init -q --object-format=sha256")
    sandbox.write({"calc.py": CALC})
    whole_loop(sandbox)
    assert sandbox.receipts[0]["base"] is None


def test_in_a_linked_worktree(plain):
    plain.git("worktree add -q -b side ../side")
    whole_loop(plain.at("side"))
    assert plain.git("config core.bare").out == "false\n"


def test_in_a_submodule_and_around_one(plain):
    plain.sh("git clone -q . ../inner && git -c protocol.file.allow=always submodule -q add ../inner vendor/inner")
    plain.commit({"pytest.ini": "[pytest]\ntestpaths = tests\n"})
    whole_loop(plain.at("project/vendor/inner"))
    whole_loop(plain)


def test_in_a_sparse_checkout_absent_is_not_deleted(plain):
    plain.commit({"far/tests/test_far.py": OLD_TEST})
    plain.git("sparse-checkout set --cone --sparse-index tests .tdd")
    whole_loop(plain)


def test_in_a_shallow_clone(red):
    red.git(f"clone -q --depth 1 file://{red.root} ../clone")
    clone = red.at("clone")
    clone.write({"calc.py": CALC_WITH_MUL})
    clone.tdd("green")


def test_under_settings_that_hide_changes(plain):
    for setting in (
        "status.showUntrackedFiles no",
        "diff.relative true",
        "diff.renames copies",
        "core.splitIndex true",
        "core.trustctime false",
        "diff.external false",
        "color.ui always",
    ):
        plain.git(f"config {setting}")
    whole_loop(plain)


def test_where_git_itself_sees_no_edit(plain):
    """Under core.ignoreStat, git marks each file that it adds as unchanged for good."""
    plain.sh("git config core.ignoreStat true && rm .git/index && git add -A")
    plain.tdd("init")
    plain.commit({"tests/test_new.py": NEW_TEST})
    plain.tdd("red tests/test_new.py --commit")
    plain.write({"tests/test_new.py": WEAK_TEST, "calc.py": CALC_WITH_MUL})
    assert plain.git("status --porcelain").out == ""
    plain.refused("green", "frozen-changed")
    plain.tdd("restore")
    plain.tdd("close --commit")
    assert [plain.git(f"show HEAD:{path}").out for path in ("calc.py", "tests/test_new.py")] == [
        CALC_WITH_MUL,
        NEW_TEST,
    ]


def test_with_autocrlf_and_a_test_committed_with_crlf(plain):
    plain.commit({"tests/data.txt": b"a\r\nb\r\n"})
    plain.git("config core.autocrlf true")
    plain.sh("rm tests/test_old.py && git checkout -q .")
    assert b"\r\n" in (plain.root / "tests/test_old.py").read_bytes()
    plain.tdd("init")
    plain.write({"tests/test_new.py": NEW_TEST.replace("\n", "\r\n").encode()})
    plain.tdd("red --commit")
    assert plain.lock["hashes"]["tests/test_new.py"] == plain.git("rev-parse HEAD:tests/test_new.py").out.strip()
    assert sorted(plain.lock["hashes"]) == [".tdd/config.json", "tests/test_new.py"]


@pytest.mark.parametrize(
    "name", ["tests/[id] é.txt", "tests/new\nline/a.txt", os.fsdecode(b"tests/\xff.txt")], ids=ascii
)
def test_odd_names_are_locked_and_restored(project, name):
    project.write({"tests/test_new.py": NEW_TEST, name: "one\n", "tests/i é.txt": "other\n"})
    project.tdd("red --commit")
    project.write({name: "two\n"})
    assert [refusal["path"] for refusal in project.json("green", expect=1)["refusals"]] == [name]
    assert project.refused("git commit -am x", "frozen-changed").err.count("\n") == 3
    project.tdd("restore")
    assert project.read(name) == "one\n"


def test_a_link_is_locked_as_a_link(project):
    project.write({"tests/test_new.py": NEW_TEST})
    (project.root / "tests/data").symlink_to("../README.md")
    project.tdd("red --commit")
    project.write({"README.md": "free to change\n"})
    assert project.json("status")["violations"] == []
    project.sh("rm tests/data && mkdir tests/data && echo x >tests/data/x && tdd restore")
    assert os.readlink(project.root / "tests/data") == "../README.md"


def test_letter_case_is_folded_where_git_says_so(project):
    assert project.json("why Tests/Helper.py")["kind"] == "source"
    project.git("config core.ignorecase true")
    assert project.json("why Tests/Helper.py")["kind"] == "test"


def test_a_step_writes_nothing_under_dot_git(project):
    def listing():
        return {path: path.stat().st_size for path in (project.root / ".git").rglob("*") if path.is_file()}

    project.write({"tests/test_new.py": NEW_TEST, "nested/file.txt": "x"})
    project.git("init -q nested")
    before = listing()
    project.tdd("red")
    assert listing() == before
