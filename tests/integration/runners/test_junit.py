"""Runners that are known only by the JUnit XML that they write."""

import json
import re

import pytest
from support.kits import BATS, KITS, NODE_TEST, run_suite, verdicts

from enforce.rules.refusal import NoVerdict

HEAD = "const { test } = require('node:test');\n"
PASSES = '<testsuite><testcase name="t"/></testsuite>'


def test_node_test(sandbox):
    sandbox.configure(suites=[NODE_TEST])
    sandbox.write(
        {
            "a.test.js": f"{HEAD}test('t', () => {{}}); test('t', () => {{ throw 1; }}); test.skip('s'); test.todo('d', () => {{ throw 1; }});",
            "empty.test.js": "",
            "exit.test.js": f"{HEAD}process.exit(0);",
            "import.test.js": f"{HEAD}require('./nope');",
            "syntax.test.js": f"{HEAD}const = 1;",
        }
    )
    report = run_suite(sandbox, "a.test.js")
    assert verdicts(report) == {
        "a.test.js::t[#1]": "passed",
        "a.test.js::t[#2]": "unknown",
        "a.test.js::s": "skipped",
        "a.test.js::d": "todo",
        "import.test.js": "unknown",
        "syntax.test.js": "syntax-error",
    }
    assert report.unloaded == {"import.test.js", "syntax.test.js"}


def test_bats(sandbox):
    KITS["bats"].lay_out(sandbox)
    sandbox.configure(suites=[BATS | {"command": "bats --formatter junit {file}"}])
    sandbox.write(
        {
            "a.bats": '@test "fails" {\n  false\n}\n@test "skips" {\n  skip\n}\n',
            "setup.bats": 'setup_file() {\n  false\n}\n@test "t" {\n  true\n}\n',
        }
    )
    assert verdicts(run_suite(sandbox, "a.bats")) == {
        "a.bats::fails": "unknown",
        "a.bats::skips": "skipped",
        "setup.bats": "broken-fixture",
        "tests/old.bats::adds": "passed",
    }
    sandbox.write({"a.bats": '@test "t" {\n  if then\n}\n'})
    with pytest.raises(NoVerdict) as stopped:
        run_suite(sandbox, "a.bats")
    assert "syntax error" in stopped.value.refusals[0].detail


def writing(box, document, script="cp given.xml out.xml"):
    box.write({"given.xml": document, "src/a/One.case": "alpha\n", "src/b/Two.case": "beta\n"})
    box.configure(
        suites=[{"runner": "junit", "files": ["*.case"], "report": "out*.xml", "command": ["sh", "-c", script]}]
    )
    return run_suite(box, "src/a/One.case")


def test_cases_find_their_files_by_path_class_or_text(sandbox):
    document = """<testsuites><testsuite name="all">
        <testcase name="t" file="src/a/One.case"><flakyFailure/></testcase>
        <testcase name="t" classname="b.Two"><error message="\x1b[31mno"/></testcase>
        <testcase name="beta/1" classname="package"/>
    </testsuite></testsuites>"""
    assert verdicts(writing(sandbox, document, "cp given.xml out.xml; exit 1")) == {
        "src/a/One.case::all > t": "retried",
        "src/b/Two.case::all > t": "unknown",
        "src/b/Two.case::all > beta/1": "passed",
    }


@pytest.mark.parametrize(
    ("document", "script", "code", "words"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "cp given.xml out.xml", "bad-report", "DTD"),
        ("<testsuite>", "cp given.xml out.xml", "bad-report", "no element found"),
        ("<html/>", "cp given.xml out.xml", "bad-report", "<html>"),
        (PASSES, "cp given.xml out.xml", "bad-report", "which file holds `t`"),
        (PASSES, "cp given.xml out.xml; exit 1", "run-incomplete", "exit code 1"),
        ("<testsuite><testcase><failure/></testcase></testsuite>", "cat given.xml", "run-incomplete", "exit code 0"),
        (PASSES, "true", "runner-crashed", "no new report"),
    ],
)
def test_a_doubtful_report_is_no_verdict(sandbox, document, script, code, words):
    sandbox.write({"out-old.xml": PASSES})
    with pytest.raises(NoVerdict, match=re.escape(words)) as stopped:
        writing(sandbox, document, script)
    assert stopped.value.refusals[0].code == code


def test_an_unknown_runner_is_refused_with_an_entry_that_works(sandbox):
    kit = KITS["bats"]
    kit.lay_out(sandbox)
    sandbox.configure()
    sandbox.git("init -q")
    sandbox.commit()
    sandbox.write({kit.new_file: kit.new_test})
    (refusal,) = sandbox.json("red", expect=2)["refusals"]
    assert refusal["code"] == "no-runner"
    sandbox.configure(suites=[json.loads(refusal["hint"][refusal["hint"].index("{") :])])
    assert "a weaker RED" in sandbox.tdd(f"red {kit.new_file}").out
