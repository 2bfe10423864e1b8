"""Every way for a bash fixture to end."""

import pytest
from support.kits import KITS, run_suite, verdicts

from enforce.rules.refusal import NoVerdict

SCRIPTS = {
    "lib.sh": "add() { echo $(($1 + $2)); }\n",
    "quits.sh": "exit 0\n",
    "broken.sh": "if then\n",
    "plain.sh": "echo plain\n",
    "tests/finish.sh": "finish() { exit 0; }\n",
}
FIXTURES = {
    "passes": ('. ./lib.sh\n[ "$(add 1 2)" = 3 ]', "passed"),
    "failed check": ('. ./lib.sh\n[ "$(add 1 2)" = 4 ]', "assertion"),
    "fail line": ('[ -f out ] || echo "FAIL: no output"', "assertion"),
    "fail in mid-line": ('[ -f lib.sh ] && echo "0 FAILED"', "passed"),
    "sources a missing file": ("set -e\nsource ./nope.sh", "missing-module"),
    "sources a missing helper": ("set -e\nsource tests/nope.sh", "test-mistake"),
    "unbound variable": ('set -u\n[ "$nope" = x ]', "test-mistake"),
    "variable of the project's": ('set -u\n. ./lib.sh\n[ "$VERSION" = 2 ]', "missing-name"),
    "typo in a check": ('[ "$(ecoh x)" = x ]', "test-mistake"),
    "missing script": ("./nope.sh", "missing-module"),
    "missing script, by bash": ('bash "$(dirname "$0")/../nope.sh"', "missing-module"),
    "missing function": (". ./lib.sh\nmul 2 3", "missing-name"),
    "mistyped command": ("gerp x lib.sh", "test-mistake"),
    "not executable": ("./plain.sh", "unknown"),
    "syntax error": ("if then", "syntax-error"),
    "syntax error in the script": ("bash broken.sh", "syntax-error"),
    "exit before a syntax error": ("exit 1\nif then", "syntax-error"),
    "grep on a missing file": ("grep x out.txt", "unknown"),
    "extglob": ("shopt -s extglob\nls @(lib).sh", "passed"),
    "placeholder": ('echo "FAIL: todo"; exit 1', "unconditional"),
    "check that is not last": ("[ 1 = 2 ]\n[ 1 = 1 ]", "passed"),
    "checks that set -e lets by": ("set -e\n! true\n[ 1 = 2 ] && echo no\n[ 1 = 1 ]", "passed"),
    "source exits": (". ./quits.sh\n[ 1 = 2 ]", "source-exception"),
    "source exits in a subshell": ("(. ./quits.sh)", "passed"),
    "helper exits": (". tests/finish.sh\nfinish", "passed"),
    "bare exit": ("[ -f out ] || exit\n[ 1 = 1 ]", "assertion"),
    "bare exit in a trap": ("trap 'true; exit' EXIT\n[ -f out ]", "assertion"),
    "leaves a child": ("sleep 60 &\n[ 1 = 1 ]", "passed"),
    "empty": ("#!/bin/bash\n# to do\nset -euo pipefail", "empty"),
}


def test_verdicts(sandbox):
    fixtures = {f"tests/{name}.test.sh": f"{text}\n" for name, (text, _) in FIXTURES.items()}
    sandbox.write({**SCRIPTS, **fixtures, "tests/deeper/other.test.sh": "false\n"})
    expected = {f"tests/{name}.test.sh": verdict for name, (_, verdict) in FIXTURES.items()}
    assert verdicts(run_suite(sandbox, "tests/passes.test.sh")) == expected


def test_fixtures_run_side_by_side_on_request(sandbox):
    meets = "touch {}\nuntil [ -f {} ]; do sleep 0.05; done\n"
    sandbox.write({"a/a.test.sh": meets.format("one", "two"), "b/b.test.sh": meets.format("two", "one")})
    sandbox.configure(suites=[{"runner": "bash", "jobs": 2}])
    assert verdicts(run_suite(sandbox, "a/a.test.sh", timeout=20)) == {"a/a.test.sh": "passed", "b/b.test.sh": "passed"}


def test_a_timeout_names_its_fixture(sandbox):
    sandbox.write({"a.test.sh": "[ 1 ]\n", "b.test.sh": "sleep 60\n"})
    with pytest.raises(NoVerdict, match=r"stopped after 2 seconds, in b\.test\.sh"):
        run_suite(sandbox, "a.test.sh", timeout=2)


def test_what_the_user_reads(sandbox):
    kit = KITS["bash"]
    kit.lay_out(sandbox)
    sandbox.git("init -q")
    sandbox.commit()
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red tests/new.test.sh::mul", expect=2).reads("""
        ERROR: tests/new.test.sh is one test, and has no tests inside it to name [no-such-test]
          next: Name the file alone: `tests/new.test.sh`.
    """)
    sandbox.tdd("red").reads("""
        RED: tests/new.test.sh fails
          a name of the project's is missing (tests/new.test.sh: line 2: mul: command not found)
          a weaker RED: this runner tells little about why a test fails
          1 other test passed, and must go on passing
          locked: tests/new.test.sh, and every other test file
          ran bash:tests (PATH) in 0.0 s
        next: Write the code, then run `tdd green`.
    """)
