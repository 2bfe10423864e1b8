"""Test files read as parts, and the verdicts on an edit."""

import pytest

from enforce.rules.edits import OwnTestRuns, judge_older_test, kind_needed
from enforce.rules.lines import taken_back
from enforce.rules.syntax.files import loadable, outline_of
from enforce.rules.syntax.successors import successor_of

PYTHON = """
import pytest
from calc import add

LIMIT = 3


def check(value):
    assert value <= LIMIT


class TestAdd:
    def test_small(self, two):
        check(add(1, two))


def test_other():
    assert add(0, 0) == 0
"""
SCRIPT = """
import { add } from './calc';
const limit = 3;
describe('add', () => {
  it('is small', () => { expect(add(1, 2)).toBe(limit); });
  it.each([1, 2])('takes %i', (n) => expect(add(n, 0)).toBe(n));
});
"""
SMALL = {"t.py": (PYTHON, "t.py::TestAdd::test_small[a::b]"), "t.ts": (SCRIPT, "t.ts::add > is small")}


def outline(path, text):
    return outline_of(path, text.encode())


@pytest.mark.parametrize(
    ("path", "old", "new", "is_edit"),
    [
        ("t.py", "import add", "import (\n    add,\n    mul,\n)", False),
        ("t.py", "def test_other", "def test_new():\n    assert 1\n\n\ndef test_other", False),
        ("t.py", "\n", "\r\n", False),
        ("t.py", "LIMIT = 3", "LIMIT = 3  # Small.", False),
        ("t.py", "LIMIT = 3", "LIMIT = 4", True),
        ("t.py", "from calc", "from fake", True),
        ("t.py", "class TestAdd", "@pytest.mark.skip\nclass TestAdd", True),
        ("t.py", "    def test_small", "    def setup_method(self): pass\n    def test_small", True),
        ("t.py", "LIMIT = 3", "LIMIT = 3\npytestmark = pytest.mark.skip", True),
        ("t.py", "LIMIT = 3", "LIMIT = 3\n@pytest.fixture\ndef two(): return 0", True),
        ("t.py", "def test_other", "def check(value): pass\ndef test_other", True),
        ("t.ts", "{ add }", "{ add, mul }", False),
        ("t.ts", "'", '"', False),
        ("t.ts", ";", "", False),
        (
            "t.ts",
            "describe('add'",
            "describe('mul', () => { beforeEach(reset); it('x', () => {}) })\ndescribe('add'",
            False,
        ),
        ("t.ts", "limit = 3", "limit = 4", True),
        ("t.ts", "{ add }", "{ fake as add }", True),
        ("t.ts", "describe(", "describe.skip(", True),
        ("t.ts", "  it('is", "  beforeEach(reset);\n  it('is", True),
        ("t.ts", "const limit", "vi.mock('./calc');\nconst limit", True),
    ],
)
def test_what_counts_as_an_edit_of_one_test(path, old, new, is_edit):
    text, test = SMALL[path]
    before, after = outline(path, text), outline(path, text.replace(old, new))
    key = before.key_of(test)
    assert (before.signature(key) != after.signature(key), not after.only_gained(before)) == (is_edit, is_edit)


def test_a_title_that_is_filled_in_at_run_time_is_found():
    assert outline("t.ts", SCRIPT).key_of("t.ts::add > takes 2") == "::add > takes %i"
    assert outline("t.ts", SCRIPT).key_of("t.ts::add > unknown") is None


@pytest.mark.parametrize("path", ["t.py", "t.js", "t.bats"])
@pytest.mark.parametrize("content", [b"def (", b"\xff\xfe\0(", b"(" * 100_000])
def test_what_does_not_parse_is_one_part(path, content):
    assert outline_of(path, content).is_opaque
    assert loadable(path, content, content) == content


def test_a_failing_import_is_taken_from_the_other_version_or_left_out():
    names = {}
    exec(
        loadable("t.py", b"from gone import floor, lost\nX = lost\nY = floor(1.5)\n", b"from math import floor\n"),
        names,
    )
    assert (names["Y"], "X" in names) == (1, False)


@pytest.mark.parametrize(
    ("new", "is_successor"),
    [
        ("def test_sum():\n    assert add(1, 2) == 3", True),
        ("def test_text():\n    assert add(1, 2) == '3'", True),
        ("def test_add():\n    assert calc.add(2, 2) == 4", True),
        ("def test_text():\n    assert add('1', 2) == 3", False),
        ("def test_add():\n    assert mul(1, 2) == 2", False),
    ],
)
def test_a_successor_asks_the_same_question(new, is_successor):
    (old,) = outline("t.py", "def test_add():\n    assert add(1, 2) == 3").tests.values()
    assert bool(successor_of(old, list(outline("t.py", new).tests.values()))) == is_successor


@pytest.mark.parametrize(
    ("is_missing", "version", "text", "kind"),
    [
        (False, "fails", "assert add(1) == 3", "expectation-changed"),
        (False, "passes", "assert add(1) == 2", "test-loosened"),
        (False, "gone", "", "test-loosened"),
        (True, "gone", "", "feature-removed"),
        (True, "skipped", "assert add(1) == 2", "test-loosened"),
        (True, "passes", "assert add(1) == 2", "feature-removed"),
        (True, "passes", "assert add", "test-loosened"),
        (True, "passes", "pass", "test-loosened"),
        (True, "passes", "assert add(1) == 2\nassert lib.minus(1) == 0", "test-rewritten"),
        (False, "unknown", "assert add(1)", "edit-unjudged"),
    ],
)
def test_an_older_test_that_fails_on_the_final_code(is_missing, version, text, kind):
    assert judge_older_test(is_missing, version, "assert add(1) == 2\nassert sub(1) == 0", text) == kind


@pytest.mark.parametrize(
    ("runs", "in_red", "after_green", "under_strict"),
    [
        (OwnTestRuns(False, False, passes=True), "plain", "plain", "reason"),
        (OwnTestRuns(False, False, passes=False), "plain", "plain", "plain"),
        (OwnTestRuns(False, True, passes=True), "reason", "force", "force"),
        (OwnTestRuns(True, False, passes=True), "reason", "force", "force"),
        (OwnTestRuns(True, False, passes=True, is_rename=True), "reason", "reason", "reason"),
    ],
)
def test_what_an_amendment_takes(runs, in_red, after_green, under_strict):
    needed = [kind_needed(runs, *facts) for facts in ((False, False), (True, False), (True, True))]
    assert needed == [in_red, after_green, under_strict]


@pytest.mark.parametrize(
    ("old", "new", "text", "expected"),
    [
        ("a b", "a B", "a B c", "a b c"),
        ("a", "a x", "a y x", "a y"),
        ("a b", "b", "b c", "a b c"),
        ("a", "A", "Z", None),
    ],
)
def test_a_change_is_taken_back_from_beside_another(old, new, text, expected):
    def lines(words):
        return words and words.replace(" ", "\n").encode() + b"\n"

    assert taken_back(*map(lines, (old, new, text))) == lines(expected)


def test_a_loop_over_a_table_is_followed_when_its_titles_change():
    loop = "describe('join', () => {{ for (const t of rows) {{ test({}, () => expect(join({})).toBe(t.out)) }} }})"
    (old,), (new,) = (
        outline("t.ts", loop.format(*how)).tests.values() for how in (("t.name", "t.a"), ("`${t}`", "...t.b"))
    )
    assert successor_of(old, [new]) == new
