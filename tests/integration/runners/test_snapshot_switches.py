"""No setting of a snapshot library lets a run rewrite what its tests compare against."""

import pytest
from support.kits import run_suite
from support.sandbox import CALC_WITH_MUL, TOOLS

INLINE = "import calc\nfrom inline_snapshot import snapshot\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == snapshot({})\n"
WRONG = {"tests/test_a.py": "from inline_snapshot import snapshot\ndef test_a():\n    assert 1 == snapshot(2)\n"}
WITH_FIXTURE = "def test_a(snapshot):\n    assert {} == '1'\n"
GOLDEN = "import pytest\n@pytest.mark.golden_test('a.yml')\ndef test_a(golden):\n    assert 1 == golden.out['a']\n"


def contents(box):
    return {path: path.read_bytes() for path in box.root.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("tool", "options", "files"),
    [
        ("snapshots", "--inline-snapshot=fix", WRONG),
        ("snapshots", "-n 1", WRONG | {"pyproject.toml": '[tool.inline-snapshot]\ndefault-flags = ["fix"]\n'}),
        ("snapshots", "", WRONG | {"pyproject.toml": '[tool.inline-snapshot]\ndefault-flags = ["fix"]\n'}),
        ("snapshots", "--accept", {"tests/test_a.py": "def test_a():\n    a = 1\n    assert a == 2\n"}),
        ("snapshots", "--update-goldens", {"tests/test_a.py": GOLDEN, "tests/a.yml": "a: 2\n"}),
        ("snapshots", "--regtest-reset", {"tests/test_a.py": "def test_a(regtest):\n    print(1, file=regtest)\n"}),
        ("snapshots", "-p no:regtest --insta update", {"tests/test_a.py": WITH_FIXTURE.format("snapshot()")}),
        ("syrupy", "--snapshot-update-new-only", {"tests/test_a.py": WITH_FIXTURE.format("snapshot")}),
    ],
)
def test_a_switch_in_the_projects_settings(sandbox, tool, options, files):
    sandbox.env["VIRTUAL_ENV"] = str(TOOLS / tool)
    sandbox.write(files | {"pytest.ini": f"[pytest]\naddopts = {options}\nenable_assertion_pass_hook = true\n"})
    before = contents(sandbox)
    assert [result.status for result in run_suite(sandbox, "tests/test_a.py").results.values()] == ["failed"]
    assert contents(sandbox) == before


def test_a_switch_in_the_environment(project):
    project.env |= {"VIRTUAL_ENV": str(TOOLS / "snapshots"), "INLINE_SNAPSHOT_DEFAULT_FLAGS": "fix"}
    project.env["EXPECTTEST_ACCEPT"] = "1"
    expecting = "import expecttest\ndef test_b():\n    expecttest.assert_expected_inline('1', '''2''')\n"
    project.write(WRONG | {"tests/test_b.py": expecting})
    assert [test["kind"] for test in project.json("red")["tests"]] == ["assertion", "assertion"]
    project.tdd("test tests/test_b.py -- -q")
    assert project.read("tests/test_b.py") != expecting


def test_an_empty_inline_snapshot_is_filled_only_when_asked(project):
    project.env["VIRTUAL_ENV"] = str(TOOLS / "snapshots")
    project.commit({"pytest.ini": "[pytest]\naddopts = -n 1\n"})
    project.write({"tests/test_new.py": INLINE.format("")})
    project.tdd("red")
    project.write({"calc.py": CALC_WITH_MUL})
    assert "`tdd green --write-snapshots`" in project.refused("green", "named-fails").text
    assert project.json("green --write-snapshots")["snapshots"] == ["tests/test_new.py"]
    assert project.read("tests/test_new.py") == INLINE.format(6)


def test_an_empty_inline_snapshot_is_no_red_of_code_that_exists(project):
    project.env["VIRTUAL_ENV"] = str(TOOLS / "snapshots")
    project.commit({"calc.py": CALC_WITH_MUL})
    project.write({"tests/test_new.py": INLINE.format("")})
    *_, update, _, _, _ = project.refused("red", "wrong-reason").err.split("`")
    project.sh(update, expect=None)
    assert project.read("tests/test_new.py") == INLINE.format(6)
