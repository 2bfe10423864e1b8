"""`status`, `why` and `log`, and what bad input is told."""

import pytest
from support.sandbox import NEW_TEST, WEAK_TEST


def test_status_with_no_slice_writes_nothing(plain):
    plain.tdd("status").reads("""
        phase none: no slice is open
          writable: test, spec, wiring, free, source
        next: Write a failing test, then run `tdd red`.
    """)
    assert not plain.exists(".tdd")


def test_status_in_a_slice(red):
    red.write({"tests/test_old.py": WEAK_TEST})
    red.tdd("status", env={"TDD_ROLE": "implementer"}, cwd="tests").reads("""
        phase red: mul
          slice: DATE-mul-ID
          test: tests/test_new.py::test_mul
          writable for the implementer: source, free
          problem: tests/test_old.py was changed, and tests are frozen until the slice closes
        next: Run `tdd restore` to undo that; it keeps a copy. If a test is wrong, run `tdd dispute TEST --reason "..."`.
    """)


def test_why(red):
    red.tdd("why conftest.py", cwd="tests").reads("""
        tests/conftest.py is test
          because it matches the default pattern conftest.py
          in phase red, writable by: nobody
        next: Write the code, then run `tdd green`. If this file must change, run `tdd amend tests/conftest.py --reason "..."` first.
    """)
    assert red.json("why calc.py")["writers"] == ["person", "implementer", "lead"]
    red.write({".gitignore": "build/\n"})
    assert red.json("why build/x.c")["kind"] == "free"


def test_log(green):
    green.refused("open Other", "slice-open")
    green.tdd("close")
    green.tdd("log").reads("""
        1 past slice (times are UTC)
          DATE TIME  refused     open: "mul" is still open, in phase green [slice-open]
          DATE TIME  green       mul (1 test)
    """)


def test_a_title_stays_text(project):
    title = '../$(x) \x1b[31m"é"\nRED: no'
    assert project.run(["tdd", "open", title]).out.startswith('OPEN: ../$(x) \\x1b[31m"é"\\nRED: no\n')
    assert project.lock["title"] == title


def test_outside_a_repository(sandbox):
    ran = sandbox.refused("red", "not-a-repository", expect=2)
    assert "git init" in ran.err
    assert sandbox.json("status", expect=2)["phase"] is None


@pytest.mark.parametrize(
    "line, code, says",
    [
        ("open X --spec READM.md", "no-such-path", "Did you mean `README.md`?"),
        ("open X --spec ../home", "outside-repository", "is outside"),
        ("open X --scope '!a'", "usage", "`!` is not supported"),
        ("open ' '", "usage", "the title is empty"),
        ("red test_new.py", "no-such-path", "Did you mean `tests/test_new.py`?"),
        ("red tests/test_new.py::test_mult", "no-such-test", "Did you mean `tests/test_new.py::test_mul`?"),
        ("red tests", "no-such-test", "is a directory"),
        ("red README.md", "no-runner", "README.md"),
        ("validate implementor", "unknown-role", "Did you mean `implementer`?"),
        ("gren", "usage", "Did you mean `green`?"),
        ("green --comit", "usage", "--commit"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(plain, line, code, says):
    plain.write({"tests/test_new.py": NEW_TEST})
    assert says in plain.refused(line, code, expect=2).err
    assert not plain.exists(".tdd")


def test_usage_errors_are_json_too(plain):
    assert plain.json("open", expect=2)["refusals"][0]["code"] == "usage"


def test_an_unknown_role_or_a_broken_config_stops_a_commit_with_its_cause(project):
    assert (
        "(from TDD_ROLE)"
        in project.refused("git commit --allow-empty -m x", "unknown-role", env={"TDD_ROLE": "led"}).err
    )
    project.write({".tdd/config.json": '{\n  "mode": "warn",\n}\n'})
    project.tdd("status", expect=2).reads("""
        ERROR: .tdd/config.json, line 2: JSON allows no comma before a closing bracket [invalid-config]
          next: Remove the comma.
    """)
