"""The rules for failures that are not the change's fault."""

import pytest

from enforce.rules.environment_failures import filter_dependency_files, may_be_environment_failure, shows_denied_write
from enforce.rules.failure_origin import classify_failure, create_check_result, find_result
from enforce.rules.failure_signatures import is_same_failure, list_new_errors
from enforce.rules.lock import id_list
from enforce.rules.recorded_failures import is_recorded_failure, list_recorded_failures
from enforce.rules.report import Result

PASS, SKIP = Result("passed"), Result("skipped")
WRONG_SUM = Result("failed", "assertion", "AssertionError", "assert 1 == 3")
OTHER_SUM = WRONG_SUM._replace(message="assert 2 == 3")
NO_DATABASE = Result("failed", "broken-fixture", "KeyError", "'DATABASE_URL'")
NO_FUNCTION = Result("failed", "missing-name", "AttributeError", "module 'calc' has no attribute 'mul'")
ONE_ERROR, TWO_ERRORS = create_check_result("a.py:1: E1"), create_check_result("a.py:3: E1\nb.py:1: E2")


@pytest.mark.parametrize(
    ("current", "reproduced", "base", "expected"),
    [
        (WRONG_SUM, WRONG_SUM, WRONG_SUM, "preexisting"),
        (WRONG_SUM, WRONG_SUM, OTHER_SUM, "different"),
        (WRONG_SUM, WRONG_SUM, PASS, "regression"),
        (WRONG_SUM, PASS, PASS, "regression"),
        (WRONG_SUM, WRONG_SUM, SKIP, "new"),
        (WRONG_SUM, WRONG_SUM, None, "new"),
        (WRONG_SUM, NO_DATABASE, NO_DATABASE, "unreproduced"),
        (WRONG_SUM, PASS, WRONG_SUM, "unreproduced"),
        (WRONG_SUM, SKIP, WRONG_SUM, "unreproduced"),
        (WRONG_SUM, None, WRONG_SUM, "unreproduced"),
        (ONE_ERROR, ONE_ERROR, TWO_ERRORS, "preexisting"),
        (TWO_ERRORS, TWO_ERRORS, ONE_ERROR, "different"),
        (TWO_ERRORS, ONE_ERROR, ONE_ERROR, "unreproduced"),
        (ONE_ERROR, ONE_ERROR, create_check_result(None), "regression"),
    ],
)
def test_classify_failure(current, reproduced, base, expected):
    assert classify_failure(current, reproduced, base) == expected


@pytest.mark.parametrize(
    ("results", "test", "expected"),
    [
        ({"a.py::x": SKIP}, "a.py::x", SKIP),
        ({"a.py::x": WRONG_SUM}, "a.py::y", None),
        ({"a.py": NO_FUNCTION}, "a.py::x", NO_FUNCTION),
        ({"a.py::x": WRONG_SUM, "a.py::y": PASS}, "a.py", PASS),
        ({"a.py::x": WRONG_SUM}, "a.py", None),
        ({"a.js::seed 12345": WRONG_SUM}, "a.js::seed 67890", WRONG_SUM),
        ({"a.js::seed 1": WRONG_SUM, "a.js::seed 2": PASS}, "a.js::seed 3", None),
    ],
)
def test_find_result(results, test, expected):
    assert find_result(results, test) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("no /tmp/pytest-1/test_a0/out.txt", "no /var/x/tmp/pytest-0/test_a0/out.txt", True),
        ("no /tmp/in.txt", "no /tmp/out.txt", False),
        ("<Cart at 0x7f01> took 1.5s", "<Cart at 0x7fee> took 12ms", True),
        ("at 2030-01-01 10:00:00.1", "at 2030-01-02 11:00:00.2", True),
        ("calc.go:10: got 4", "calc.go:12: got 4", True),
        ("calc.go:10: got 4", "calc.go:10: got 5", False),
        ("assert 1/2 == 3", "assert 1/4 == 3", False),
    ],
)
@pytest.mark.parametrize("field", ["message", "output"])
def test_is_same_failure(first, second, expected, field):
    assert is_same_failure(Result("failed", **{field: first}), Result("failed", **{field: second})) == expected


RUFF_ERROR = "F401 [*] `{0}` imported but unused\n --> a.py:{1}:8\n  |\n{1} | import {0}\n  |        ^^\n{2} | {3}\n"


@pytest.mark.parametrize(
    ("output", "earlier_output", "expected"),
    [
        ("a.py:9:2: E501 too long (130 > 120)", "a.py:3:1: E501 too long (125 > 120)", []),
        ("a.py:3: E502", "a.py:3: E501", ["a.py:3: E502"]),
        ("src/b.py:3: E501", "src/a.py:3: E501", ["src/b.py:3: E501"]),
        ("a.py:3: E501\na.py:8: E501", "a.py:3: E501", ["a.py:8: E501"]),
        ("a.ts(9,1): error TS2304", "a.ts(2,5): error TS2304", []),
        ("a.py:1: E1\nFound 1 error in 1 file", "a.py:1: E1\nb.py:1: E2\nFound 2 errors in 2 files", []),
        ("4 problems", "3 problems", ["4 problems"]),
        ("  7:1  error  no-var", "  3:1  error  no-undef", ["  7:1  error  no-var"]),
        ("a.py:3: E1\nChecked 2 files in 30ms", "a.py:3: E1\nChecked 1 file in 8ms", []),
        (RUFF_ERROR.format("os", 5, 6, "x = 1"), RUFF_ERROR.format("os", 1, 2, "pass"), []),
        (
            RUFF_ERROR.format("re", 1, 2, "pass"),
            RUFF_ERROR.format("os", 1, 2, "pass"),
            ["F401 [*] `re` imported but unused"],
        ),
    ],
)
def test_list_new_errors(output, earlier_output, expected):
    assert list_new_errors(output, earlier_output) == expected


def test_a_truncated_record_covers_only_the_ids_that_give_its_digest():
    tests = {f"a.py::test_{letter}" for letter in "abcdefghijklmnopqrstuvwxy"}
    records = [{"known_failures": id_list(tests)}]
    assert list_recorded_failures(records, [tests | {"z.py::test_other"}, tests]) == tests
    recorded = list_recorded_failures(records, [tests | {"z.py::test_other"}])
    assert is_recorded_failure(recorded, "a.py::test_a")
    assert not is_recorded_failure(recorded, "z.py::test_other")


@pytest.mark.parametrize(
    ("output", "when_confined", "otherwise"),
    [
        ("OSError: [Errno 30] Read-only file system: '/opt/x'", True, True),
        ("Error: EROFS: read-only file system, open '/opt/x'", True, True),
        ("PermissionError: [Errno 13] Permission denied: '/opt/x'", True, False),
        ("open /opt/x: permission denied", True, False),
        ("touch: cannot touch '/opt/x': Permission denied", True, False),
        ("assert 'ok' == 'Permission denied'", False, False),
    ],
)
def test_shows_denied_write(output, when_confined, otherwise):
    assert shows_denied_write(output, denies_access=True) == when_confined
    assert shows_denied_write(output, denies_access=False) == otherwise


@pytest.mark.parametrize(
    ("failure", "before", "is_copy", "has_passes", "expected"),
    [
        (WRONG_SUM, WRONG_SUM, True, True, True),
        (WRONG_SUM, NO_FUNCTION, True, True, True),
        (NO_DATABASE, NO_FUNCTION, False, False, False),
        (WRONG_SUM, PASS, True, True, False),
        (WRONG_SUM, None, True, True, False),
        (NO_FUNCTION, NO_FUNCTION, True, False, False),
        (WRONG_SUM, WRONG_SUM, False, False, False),
        (NO_DATABASE, NO_DATABASE, False, True, False),
        (NO_DATABASE, NO_DATABASE, False, False, True),
    ],
)
def test_may_be_environment_failure(failure, before, is_copy, has_passes, expected):
    assert may_be_environment_failure(failure, before, is_copy=is_copy, has_passes=has_passes) == expected


def test_filter_dependency_files():
    expected = ["uv.lock", "web/pnpm-lock.yaml", "requirements/test.txt", "requirements-dev.txt", "go.mod"]
    assert filter_dependency_files([*expected, "lock.py", "docs/requirements.md"]) == expected
