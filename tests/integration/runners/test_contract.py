"""What every runner must do. A new runner joins by a kit in kits.py."""

import shlex

import pytest
from support.kits import KITS, run_suite, verdicts

from enforce.rules.refusal import NoVerdict
from enforce.rules.report import RIGHT_REASONS, file_of
from enforce.runners.table import RUNNERS

HANGS = {"calc.py": "while True: pass\n", "calc.js": "for (;;);\n", "calc.sh": "sleep 60\n"}
HANGS["calc.go"] = "package calc\n\nfunc Add(a, b int) int {\n\tfor {\n\t}\n}\n"
HANGS["src/lib.rs"] = "pub fn add(_: i32, _: i32) -> i32 {\n    loop {}\n}\n"
HANGS["calc.ts"] = "".join(f"export type T{n} = `${{1|2|3|4|5|6|7|8|9}}`[];\n" for n in range(100_000))
# How a test of each runner is skipped: a piece of its text, and what takes its place.
SKIPS = {
    "pytest": ("def test_", "@__import__('pytest').mark.skip\ndef test_"),
    "unittest": ("    def test_", "    @__import__('unittest').skip('later')\n    def test_"),
    "go": ("\tif got", "\tt.Skip()\n\tif got"),
    "cargo": ("#[test]", "#[test]\n#[ignore]"),
    **dict.fromkeys(["jest", "vitest", "mocha", "node"], (" test('f", " test.skip('f")),
}
SKIPS["django"] = SKIPS["unittest"]


# The other runners are never forked.
@pytest.fixture(
    params=[pytest.param(name, marks=pytest.mark.real_processes) if name == "pytest" else name for name in KITS]
)
def kit(request, sandbox):
    kit = KITS[request.param]
    kit.lay_out(sandbox)
    return kit


def test_every_runner_has_a_kit():
    assert {kit.runner for kit in KITS.values()} == set(RUNNERS)


def test_the_loop_with_an_amendment_on_the_older_tree(kit, sandbox):
    sandbox.git("init -q")
    sandbox.commit()
    sandbox.git("checkout -q -b work")
    sandbox.write({kit.new_file: kit.new_test})
    red = sandbox.json(f"red {shlex.quote(kit.new_id)}")
    (named,) = red["tests"]
    assert (named["id"], red["passed"]) == (kit.new_id, 1)
    assert named["kind"] in RIGHT_REASONS
    assert named.get("weak", False) == (kit.runner in ("bash", "junit"))
    sandbox.commit()

    sandbox.write({kit.source: kit.files[kit.source].replace(" + ", " - ")})
    refusals = sandbox.json("green --all", expect=1)["refusals"]
    assert [(r["code"], r["test"]) for r in refusals] == [("named-fails", kit.new_id), ("regression", kit.old_id)]
    first = [r["code"] for r in sandbox.json("green", expect=1)["refusals"]]
    assert first == ["named-fails", *(["regression"] if kit.runner in ("tsc", "junit") else [])]

    sandbox.write({kit.source: kit.finished})
    sandbox.tdd(f"amend {kit.new_file} --reason 'larger numbers'")
    sandbox.write(
        {
            kit.new_file: kit.new_test.replace("ul(2,", "ul(3,")
            .replace("mul 2", "mul 3")
            .replace(" 6", " 9")
            .replace("(6)", "(9)")
        }
    )
    sandbox.tdd("amend")
    assert sandbox.json("green")["passed"] == 2
    sandbox.tdd("close")
    changed = [line[3:] for line in sandbox.git("status --porcelain").out.splitlines() if ".tdd/" not in line]
    assert sorted(changed) == sorted([kit.source, kit.new_file])
    sandbox.commit()
    verified = sandbox.json("verify")
    assert [(row["red"], row["green"]) for row in verified["slices"]] == [("proved", "proved")]
    not_probed = ["not-probed"] if kit.source.endswith((".go", ".rs", ".sh")) else []
    assert [notice["kind"] for notice in verified["notices"]] == ["amendment", *not_probed]


@pytest.mark.parametrize("name", SKIPS)
def test_a_skipped_test_is_neither_a_red_nor_a_pass(name, sandbox):
    kit = KITS[name]
    kit.lay_out(sandbox)
    sandbox.git("init -q")
    sandbox.commit({kit.source: kit.finished})
    sandbox.write({kit.new_file: kit.new_test.replace(*SKIPS[name])})
    sandbox.refused(f"red {shlex.quote(kit.new_id)}", "red-skipped")
    assert f"no test in {kit.new_file} ran" in sandbox.refused("red", "no-tests").text


def test_only_the_named_files_run_when_the_suite_is_not_wanted(kit, sandbox):
    sandbox.write({kit.new_file: kit.new_test, kit.source: kit.finished})
    report = run_suite(sandbox, kit.new_file, targets=[kit.new_id], whole_suite=False, targets_only=True)
    assert verdicts(report) == {kit.new_id: "passed"}
    assert [run.runner for run in report.runs] == [kit.runner]


@pytest.mark.parametrize(
    ("change", "code"), [({"timeout": 0.3}, "runner-timeout"), ({"environ": {"PATH": ""}}, "runner-missing")]
)
def test_a_run_that_cannot_finish_is_no_verdict(kit, sandbox, change, code):
    sandbox.write({kit.source: HANGS[kit.source]})
    with pytest.raises(NoVerdict) as stopped:
        run_suite(sandbox, file_of(kit.old_id), **change)
    assert stopped.value.refusals[0].code == code
