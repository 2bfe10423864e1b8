"""The loop as a new user meets it, with every line that they read."""

from support.sandbox import CALC_WITH_MUL, NEW_TEST, WEAK_TEST


def test_from_init_to_close(plain):
    plain.tdd("init").reads("""
        READY: tddlock is set up
          wrote .tdd/config.json (default policy)
          suite pytest: runs from the active environment
          git hooks in .git/hooks/: pre-commit, commit-msg, pre-merge-commit, pre-push
        next: Write a failing test, then run `tdd red`.
    """)
    plain.write({"tests/test_new.py": NEW_TEST})
    plain.tdd("red tests/test_new.py::test_mul").reads("""
        RED: tests/test_new.py::test_mul fails
          a name of the project's is missing (AttributeError: module 'calc' has no attribute 'mul')
          1 other test passed, and must go on passing
          locked: .tdd/config.json, tests/test_new.py, and every other test file
          ran pytest (the active environment) in 0.0 s
        next: Write the code, then run `tdd green`.
    """)
    plain.commit()

    plain.write({"tests/test_new.py": WEAK_TEST})
    plain.git("commit -am weaken", expect=1).reads("""
        tdd: the commit is stopped.
        REFUSED: tests/test_new.py was changed, and tests are frozen until the slice closes [frozen-changed]
          next: Run `tdd restore` to undo that; it keeps a copy. If the change is meant, run `tdd amend` to put it on record.
    """)
    plain.tdd("restore").reads("""
        RESTORED: tests/test_new.py
          what was there is kept under .tdd/local/saved/STAMP/
          to get it back: cp -R .tdd/local/saved/STAMP/tests/test_new.py tests/test_new.py
        next: Write the code, then run `tdd green`.
    """)
    assert plain.read("tests/test_new.py") == NEW_TEST

    plain.write({"calc.py": CALC_WITH_MUL})
    plain.tdd("green").reads("""
        GREEN: tests/test_new.py::test_mul passes, with 1 other
          ran pytest (the active environment) 2 times in 0.0 s
        next: Run `tdd close`. Or write the next test and run `tdd red`.
    """)
    plain.tdd("close").reads("""
        CLOSED: mul
          the last GREEN still stands, so the tests did not run again
          receipt: .tdd/history/DATE-mul-ID.json
        next: Commit the work with its receipt: `git add -A && git commit`.
    """)
    plain.commit()
    assert plain.git("status --porcelain").out == ""
    assert [receipt["outcome"]["result"] for receipt in plain.receipts] == ["green"]
