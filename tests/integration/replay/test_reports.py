"""What the reviewer is told, in each format."""

import re

from support.branches import AT_RED, masked
from support.sandbox import CALC_WITH_MUL, NEW_TEST, OLD_TEST


def _eventful(box):
    box.tdd("dispute test_mul --reason 'use other numbers'")
    box.tdd("amend tests/test_new.py --force --reason agreed")
    box.write({"tests/test_new.py": NEW_TEST.replace("(2, 3)", "(3, 2)")})
    box.tdd("amend")
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("close --commit")
    box.tdd("open later")
    box.tdd("abandon --force --reason 'wrong approach'")
    box.commit({".tdd/config.json": '{"timeout": 60}\n', ".gitattributes": "*.png binary\n"})
    box.commit({"tests/test_old.py": OLD_TEST.replace("test_add", "check_add")})


def test_exits_and_changes_are_listed_without_failing(sandbox, states):
    masked(states(sandbox, *AT_RED, _eventful).tdd("verify")).reads("""
        VERIFIED: 2 slices in 4 commits (main..HEAD)
          commit   outcome    RED     GREEN   slice
          COMMIT_  green      proved  proved  mul
          COMMIT_  abandoned  -       -       later
          phases and hashes: proved; the tip: proved; 3 suite runs, 2 runs of single files
        NOTICE: COMMIT_: Tester amended tests/test_new.py in "mul" with `tdd amend --force`; reason: agreed [override]
            | --- a/tests/test_new.py
            | +++ b/tests/test_new.py
            | @@ -3,3 +3,3 @@ import calc
            |
            |  def test_mul():
            | -    assert calc.mul(2, 3) == 6
            | +    assert calc.mul(3, 2) == 6
        NOTICE: COMMIT_: Tester disputed tests/test_new.py::test_mul: use other numbers; corrected by Tester: agreed [dispute]
        NOTICE: COMMIT_: Tester abandoned "later" with --force, so its work is not proved; reason: wrong approach [abandoned]
        NOTICE: COMMIT_: .gitattributes was added [wiring]
            | new file mode 100644
            | --- /dev/null
            | +++ b/.gitattributes
            | @@ -0,0 +1 @@
            | +*.png binary
        NOTICE: COMMIT_: .tdd/config.json was changed; a replay goes by it only once it is in the base [policy]
            | --- a/.tdd/config.json
            | +++ b/.tdd/config.json
            | @@ -1 +1 @@
            | -{}
            | +{"timeout": 60}
        NOTICE: COMMIT_: tests/test_old.py was changed outside any slice [test-outside-slice]
        NOTICE: COMMIT_: tests/test_old.py::test_add was changed or removed, and no run shows that this hides a break [test-rewritten]
            | @@ tests/test_old.py
            | -def test_add():
            | -    assert calc.add(1, 2) == 3
        NOTICE: COMMIT_: 1 test passed at the base and no longer ran at the tip: tests/test_old.py::test_add [test-gone]
    """)


def test_a_slice_that_rewrites_and_skips_an_older_test_in_a_github_job(started):
    skipped = "import pytest\n\n\n@pytest.mark.skip\ndef test_add():\n    pass\n"
    started.write({"tests/test_old.py": skipped, "tests/test_new.py": NEW_TEST})
    started.tdd("red --commit")
    summary = started.base / "summary.md"
    out = started.tdd("verify --format github", env={"GITHUB_STEP_SUMMARY": str(summary)}, expect=1).out
    assert re.findall(r"(?m)^::(\w+) title=tddlock ([\w-]+),file=(\w*)", out) == [
        ("error", "slice-open", ""),
        ("notice", "test-rewritten", "tests"),
        ("notice", "test-skipped", "tests"),
    ]
    assert summary.read_text().startswith("## tddlock: not verified\n")
