"""`go test`, where one test that does not compile hides a whole package."""

import pytest
from support.kits import GO_ADD, GO_MOD, GO_MUL, lend_tool, run_suite, verdicts

HEAD = 'package calc\n\nimport (\n\t"fmt"\n\t"strings"\n\t"testing"\n)\n\nvar _ = fmt.Sprint\n\n'
ADDS = 'func TestAdd(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Error(strings.ToUpper("no"))\n\t}\n}\n'
MULTIPLIES = '\nfunc TestMul(t *testing.T) {\n\tif Mul(2, 3) != 6 {\n\t\tt.Error("no")\n\t}\n}\n'
TABLE = """
func TestTable(t *testing.T) {
	for name, want := range map[string]int{"one plus one": 2, ROW} {
		t.Run(name, func(t *testing.T) {
			if got := Add(len(name)/12, 1); got != want {
				t.Errorf("got %d", got)
			}
		})
	}
}
"""


@pytest.fixture
def module(sandbox):
    lend_tool(sandbox, "go")
    sandbox.git("init -q")
    sandbox.commit({"go.mod": GO_MOD, "calc.go": GO_ADD, "calc_test.go": HEAD + ADDS})
    sandbox.git("checkout -q -b work")
    return sandbox


def test_why_each_test_fails_while_the_others_still_run(module):
    bodies = {
        "Assertion": ('if Add(1, 1) != 3 { t.Error("no") }', "assertion"),
        "MissingFunction": ("Mul(2, 3)", "missing-name"),
        "MissingMethod": ("Box{}.Size()", "missing-name"),
        "MissingField": ("_ = Box{Size: 1}", "missing-name"),
        "MissingParameter": ("Add(1, 2, 3)", "missing-parameter"),
        "ThroughHelper": ("helper()", "missing-name"),
        "Typo": ("want := 1\n\tt.Log(want, wnat)", "test-mistake"),
        "NamedLikeAVariable": ("status := 1\n\tt.Log(status == StatusOK)", "missing-name"),
        "ForgottenImport": ("bytes.NewReader(nil)", "test-mistake"),
        "TypoInTesting": ('t.Erorr("x")', "test-mistake"),
        "TypoInPackage": ('strings.Upper("x")', "test-mistake"),
        "Unused": ("unused := 1", "test-mistake"),
        "Vet": ('t.Errorf("%d", "text")', "test-mistake"),
        "Panics": ("Stub()", "source-exception"),
        "Placeholder": ('t.Fatal("todo")', "unconditional"),
        "Exits": ("Quit()", "crashed"),
        "Skips": ("t.Skip()", "skipped"),
        "AllSubtestsSkip": ('t.Run("a", func(t *testing.T) { t.Skip() })', "skipped"),
        "Last": ("", "passed"),
    }
    tests = "".join(f"\nfunc Test{name}(t *testing.T) {{\n\t{body}\n}}\n" for name, (body, _) in bodies.items())
    more = 'package calc\n\nimport "os"\n\ntype Box struct{}\n\nfunc Stub() { panic("todo") }\nfunc Quit() { os.Exit(3) }\n'
    module.write({"more.go": more, "new_test.go": HEAD + "func helper() int { return Div(4, 2) }\n" + tests})
    assert verdicts(run_suite(module, "new_test.go")) == {
        "calc_test.go::TestAdd": "passed",
        "new_test.go::TestAllSubtestsSkip/a": "skipped",
        **{f"new_test.go::Test{name}": verdict for name, (_, verdict) in bodies.items()},
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"new_test.go": "package calc\n\nfunc TestNew( {\n"}, {"new_test.go": "syntax-error"}),
        ({"new_test.go": HEAD + MULTIPLIES}, {"new_test.go": "test-mistake"}),
        (
            {
                "new_test.go": 'package calc_test\n\nimport (\n\t"testing"\n\n\t"example.com/calc/big"\n)\n\nfunc TestBig(t *testing.T) { big.Mul() }\n'
            },
            {"new_test.go::TestBig": "missing-module"},
        ),
        (
            {
                "new_test.go": 'package calc\n\nimport "testing"\nimport "example.org/absent"\n\nfunc TestIt(t *testing.T) { absent.It(t) }\n'
            },
            {"new_test.go::TestIt": "missing-package"},
        ),
        ({"new_test.go": "package calc\n\nvar _ = Missing\n"}, {"new_test.go": "missing-name"}),
        (
            {"big/big_test.go": 'package big\n\nimport "testing"\n\nfunc TestBig(t *testing.T) { Mul() }\n'},
            {"big/big_test.go::TestBig": "missing-name"},
        ),
        ({"new_test.go": "//go:build windows\n\n" + HEAD + MULTIPLIES}, {}),
    ],
)
def test_a_file_that_does_not_compile_hides_no_other(module, files, expected):
    module.write(files)
    assert verdicts(run_suite(module, "calc_test.go")) == {"calc_test.go::TestAdd": "passed", **expected}


def test_a_hidden_test_is_in_the_baseline_and_a_cached_pass_counts_for_nothing(module):
    reads = '\nfunc TestReads(t *testing.T) {\n\tif exec.Command("test", "-e", "../flag").Run() == nil {\n\t\tt.Fail()\n\t}\n}\n'
    module.commit({"reads_test.go": 'package calc\n\nimport (\n\t"os/exec"\n\t"testing"\n)\n' + reads})
    module.append("calc_test.go", MULTIPLIES)
    red = module.json("red")
    assert ([(t["id"], t["kind"]) for t in red["tests"]], red["passed"]) == (
        [("calc_test.go::TestMul", "missing-name")],
        2,
    )

    module.write({"calc.go": GO_ADD + "\nfunc Mul(a, b int) int { return a * }\n"})
    assert "calc.go:5:" in module.refused("green --all", "named-fails", "new-failure").text
    module.write({"calc.go": GO_ADD + GO_MUL})
    assert module.json("green")["passed"] == 3
    (module.base / "flag").touch()
    assert "TestReads" in module.refused("green", "regression").text
    (module.base / "flag").unlink()
    module.tdd("close --commit")
    assert module.json("verify")["notices"][0]["kind"] == "test-outside-slice"


@pytest.mark.parametrize("target", ["", "calc_test.go::TestTable", "calc_test.go::TestTable/zero"])
def test_a_new_row_of_a_table_is_the_red(module, target):
    module.commit({"calc_test.go": HEAD + ADDS + TABLE.replace(", ROW", "")})
    module.git("branch -f main")
    module.write({"calc_test.go": HEAD + ADDS + TABLE.replace("ROW", '"zero": 0')})
    assert [test["id"] for test in module.json(f"red {target} --commit")["tests"]] == ["calc_test.go::TestTable/zero"]
    module.write({"calc.go": GO_ADD.replace("a + b", "a * (a + b)")})
    module.sh("gofmt -w .")
    assert module.json("green")["passed"] == 4
    module.tdd("close --commit")
    module.tdd("verify")


def test_a_loosened_older_test_is_refused(module):
    module.write({"calc_test.go": HEAD + ADDS.replace("!= 3", "> 3") + MULTIPLIES})
    module.tdd("red")
    module.write({"calc.go": GO_ADD.replace("+", "-") + GO_MUL})
    assert "calc_test.go::TestAdd" in module.refused("green", "test-loosened").text


def test_a_package_of_helpers_is_frozen_and_one_with_no_tests_must_compile(module):
    helper = 'package check\n\nimport "testing"\n\nfunc Six(t *testing.T, got int) {\n\tif got != 6 {\n\t\tt.Fail()\n\t}\n}\n'
    module.commit({"check/check.go": helper, "cmd/main.go": "package main\n\nfunc main() {}\n"})
    uses = 'package calc\n\nimport "testing"\nimport "example.com/calc/check"\n\nfunc TestMul(t *testing.T) { check.Six(t, Mul(2, 3)) }\n'
    module.write({"new_test.go": uses})
    module.tdd("red")
    module.write({"calc.go": GO_ADD + GO_MUL, "check/check.go": helper.replace("6", "5")})
    module.refused("green", "frozen-changed")
    module.write({"check/check.go": helper, "cmd/main.go": "package main\n\nfunc main() { absent() }\n"})
    assert "undefined: absent" in module.refused("green", "build-failed").text


def test_a_test_that_hangs(module):
    module.commit({"more.go": "package calc\n\nfunc Spin() {\n\tfor {\n\t}\n}\n"})
    module.append("calc_test.go", "\nfunc TestSpin(t *testing.T) { Spin() }\n")
    red = module.json("red --hangs-after 1")
    assert ([test["kind"] for test in red["tests"]], red["passed"]) == (["hang"], 1)
    module.write({"more.go": "package calc\n\nfunc Spin() {}\n"})
    module.tdd("green")
    assert "--- PASS: TestSpin" in module.tdd("test -- -v").text


def test_a_new_package_may_start_as_a_test_outside_it(module):
    imports = 'import (\n\t"testing"\n\t"example.com/calc/big"\n)\n'
    module.write({"big/big_test.go": f"package big_test\n\n{imports}" + MULTIPLIES.replace("Mul(2", "big.Mul(2")})
    assert [test["kind"] for test in module.json("red --commit")["tests"]] == ["missing-name"]
    module.write({"big/big.go": "package big\n" + GO_MUL})
    module.sh("gofmt -w .")
    module.tdd("close --commit")
    module.tdd("verify")


def test_a_row_that_the_code_makes_skip_is_told(module):
    body = "for _, n := range []int{1, 2} {\n\t\tt.Run(fmt.Sprint(n), func(t *testing.T) { Check(t, n) })\n\t}"
    module.append("calc_test.go", f"\nfunc TestRows(t *testing.T) {{\n\t{body}\n}}\n")
    module.tdd("red")
    check = "\nfunc Check(t interface{ SkipNow() }, n int) {\n\tif n == 2 {\n\t\tt.SkipNow()\n\t}\n}\n"
    module.write({"calc.go": GO_ADD + check})
    assert "skipped inside a named test: calc_test.go::TestRows/2" in module.tdd("green").text
