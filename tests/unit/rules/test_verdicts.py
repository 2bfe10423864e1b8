"""Tables for the judges of a RED and of a GREEN."""

import pytest

from enforce.rules.green import Baseline, named_refusals, suite_refusals
from enforce.rules.red import judge_red
from enforce.rules.report import RIGHT_REASONS, WRONG_REASONS, Report, Result

NEW, OLD = "t.py::new", "u.py::old"
PASS, FAIL, SKIP = Result("passed"), Result("failed", "assertion"), Result("skipped")
NOT_PLAIN = ["skipped", "deselected", "todo", "empty", "retried", "xfailed", "xpassed"]


def report_of(results):
    return Report(results, frozenset(test for test in results if "::" not in test))


def found(refusals):
    return {refusal.test: refusal.code for refusal in refusals}


@pytest.mark.parametrize(
    "results, expected",
    [
        *(({NEW: Result("failed", kind)}, {}) for kind in RIGHT_REASONS),
        *(({NEW: Result("failed", kind)}, {NEW: "wrong-reason"}) for kind in WRONG_REASONS),
        *(({NEW: Result(status)}, {NEW: "red-skipped"}) for status in NOT_PLAIN),
        ({NEW: PASS}, {NEW: "red-passes"}),
        ({OLD: PASS}, {NEW: "no-tests"}),
        ({NEW: FAIL, OLD: SKIP}, {}),
        ({NEW: FAIL, OLD: FAIL}, {OLD: "other-failure"}),
        ({NEW: FAIL, "u.py": FAIL}, {"u.py": "other-failure"}),
        ({NEW: FAIL, "u.py::tolerated": FAIL}, {}),
    ],
)
def test_a_red(results, expected):
    verdict = judge_red(report_of(results), [NEW], lambda test: test.endswith("tolerated"))
    assert found(verdict.refusals) == expected
    assert verdict.other_failures == {test for test in results.keys() - {NEW} if results[test] == FAIL}


@pytest.mark.parametrize(
    "entry, results, expected",
    [
        ({"id": NEW}, {NEW: PASS}, {}),
        ({"id": NEW}, {NEW: FAIL}, {NEW: "named-fails"}),
        ({"id": NEW}, {"t.py": FAIL}, {"t.py": "named-fails"}),
        ({"id": NEW}, {"t.py::other": PASS}, {NEW: "named-missing"}),
        *(({"id": NEW}, {NEW: Result(status)}, {NEW: "named-not-passed"}) for status in NOT_PLAIN),
        ({"id": f"{NEW}[0x1]"}, {f"{NEW}[0x2]": PASS}, {}),
        ({"id": NEW, "cases": 2}, {f"{NEW}[1]": PASS, f"{NEW}[2]": PASS}, {}),
        ({"id": NEW, "cases": 2}, {f"{NEW}[1]": PASS}, {NEW: "named-missing"}),
        ({"id": "t.py", "unloaded": True, "targets": [NEW]}, {"t.py::other": PASS}, {NEW: "named-missing"}),
        ({"id": "t.py", "unloaded": True}, {NEW: PASS, "t.py::was_skipped": SKIP}, {}),
        ({"id": "t.py", "unloaded": True}, {NEW: SKIP}, {NEW: "named-not-passed"}),
    ],
)
def test_the_named_tests_at_green(entry, results, expected):
    assert found(named_refusals([entry], report_of(results), lambda test: "was_skipped" in test)) == expected


@pytest.mark.parametrize(
    "passing, known, results, expected",
    [
        ([OLD], [], {OLD: PASS, NEW: FAIL}, {}),
        ([OLD], [], {OLD: FAIL}, {OLD: "regression"}),
        ([OLD], [], {OLD: SKIP}, {OLD: "regression"}),
        ([OLD], [], {}, {OLD: "test-vanished"}),
        ([OLD], [], {"u.py": FAIL}, {"u.py": "new-failure"}),
        ([], [], {OLD: FAIL}, {OLD: "new-failure"}),
        ([], [], {OLD: SKIP}, {}),
        ([], [OLD], {OLD: FAIL}, {}),
        ([], ["u.py"], {OLD: FAIL}, {}),
        (["u.py::flaky"], [], {"u.py::flaky": FAIL}, {}),
        (["u.py::flaky"], [], {}, {}),
        ([f"{OLD}[0x1]"], [], {f"{OLD}[0x2]": PASS}, {}),
        ([f"{OLD}[1]", f"{OLD}[2]"], [], {f"{OLD}[1]": PASS}, {f"{OLD}[2]": "test-vanished"}),
    ],
)
def test_the_other_tests_at_green(passing, known, results, expected):
    baseline = Baseline(frozenset(passing), frozenset(known))
    refusals = suite_refusals([{"id": NEW}], baseline, report_of(results), ["u.py::flaky"], "tdd green")
    assert found(refusals) == expected
