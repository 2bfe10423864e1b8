"""`tdd prove`, in a repository that has never seen tdd."""

import pytest
from support.branches import MUL, masked
from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST, WEAK_TEST


@pytest.fixture
def branch(plain):
    plain.git("switch -q -c work")
    return plain


def test_it_names_the_tests_that_prove_the_change(branch):
    branch.commit({"calc.py": CALC_WITH_MUL})
    branch.commit({"tests/test_new.py": NEW_TEST})
    branch.commit({"README.md": "# more\n"})
    branch.tdd("prove").reads("""
        PROVED: 1 test fails without the change and passes with it (main..HEAD)
          tests/test_new.py::test_mul
    """)
    masked(branch.tdd("prove --each", expect=1)).reads("""
        NOT PROVED: main..HEAD
          COMMIT_: calc.py
          COMMIT_: no source changed
          COMMIT_: no source changed
        REFUSED: COMMIT_: calc.py changed, and no test did [unproved]
          next: Commit a test that fails without the change. A refactoring cannot have one: prove that with `tdd open --refactor` and `tdd verify`.
    """)
    assert not branch.exists(".tdd")


def test_docs_and_formatting_need_no_test(branch):
    branch.commit({"README.md": "# more\n", "calc.py": CALC.replace("a + b", "(a+b)")})
    branch.tdd("prove").reads("PROVED: main..HEAD changes no source, so it needs no test\n")


@pytest.mark.parametrize(
    ("files", "codes"),
    [
        ({"tests/test_new.py": WEAK_TEST}, ["unproved"]),
        ({"tests/test_new.py": NEW_TEST.replace("== 6", "== 7")}, ["test-fails"]),
        ({"tests/test_new.py": "from calc import *\n\n\ndef test_it(missing):\n    pass\n"}, ["test-fails"]),
    ],
)
def test_what_proves_nothing(branch, files, codes):
    branch.commit({"calc.py": CALC_WITH_MUL, **files})
    branch.refused("prove", *codes)


def test_of_a_file_that_cannot_load_only_the_new_tests_are_named(branch):
    both = "from calc import mul\n" + OLD_TEST + "\n\ndef test_mul():\n    assert mul(2, 3) == 6\n"
    branch.commit({"calc.py": CALC_WITH_MUL, "tests/test_old.py": both})
    assert branch.json("prove")["tests"] == ["tests/test_old.py::test_mul"]


def test_a_changed_fixture_proves_through_a_test_that_did_not_change(branch):
    reads = "import calc\n\n\ndef test_mul():\n    assert calc.add(2, 3) == int(open('tests/sum.txt').read())\n"
    branch.commit({"tests/test_new.py": reads, "tests/sum.txt": "5"})
    branch.commit({"calc.py": CALC.replace("a + b", "a + b + (a == 2)"), "tests/sum.txt": "6"})
    assert branch.json("prove HEAD~1")["tests"] == [MUL]


def test_a_test_that_was_committed_ahead_of_its_code_counts_with_it(branch):
    branch.commit({"tests/test_new.py": NEW_TEST})
    branch.commit({"calc.py": CALC_WITH_MUL})
    branch.tdd("prove --each")
    branch.commit({"calc.py": CALC_WITH_MUL + "X = 1\n"})
    branch.refused("prove --each", "unproved")
