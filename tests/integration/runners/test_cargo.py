"""`cargo test`, whose tests may share a file with their code."""

import json

import pytest
from support.kits import CARGO_TOML, RUST_ADD, RUST_MUL, lend_tool, run_suite, verdicts

ADDS = "    #[test]\n    fn adds() {\n        assert_eq!(add(1, 2), 3);\n    }\n"
MULTIPLIES = "\n    #[test]\n    fn multiplies() {\n        assert_eq!(mul(2, 3), 6);\n    }\n"
DIVIDES = "\n    #[test]\n    fn divides() {\n        assert_eq!(div(6, 3), 2);\n    }\n"
RUST_DIV = "\npub fn div(a: i32, b: i32) -> i32 {\n    a / b\n}\n"
DOCTEST = "/// ```\n/// assert_eq!(calc::add(2, 2), 4);\n/// ```\n"


def library(code, tests):
    return {"src/lib.rs": f"{code}\n#[cfg(test)]\nmod tests {{\n    use super::*;\n\n{tests}}}\n"}


def kinds_of_notices(box):
    """Without `not-probed`, which every change to Rust code gets."""
    return [notice["kind"] for notice in box.json("verify")["notices"] if notice["kind"] != "not-probed"]


@pytest.fixture
def crate(sandbox):
    lend_tool(sandbox, "rust")
    sandbox.git("init -q")
    sandbox.write({"Cargo.toml": CARGO_TOML, ".gitignore": "Cargo.lock\n", **library(RUST_ADD, ADDS)})
    sandbox.tdd("init")
    sandbox.commit()
    sandbox.git("checkout -q -b work")
    return sandbox


def test_why_each_test_fails_while_the_others_still_run(crate):
    bodies = {
        "assertion": ("assert_eq!(add(1, 1), 3);", "assertion"),
        "missing_function": ("assert_eq!(mul(2, 3), 6);", "missing-name"),
        "missing_import": ("div(4, 2);", "missing-name"),
        "missing_method": ("Unit.size();", "missing-name"),
        "missing_parameter": ("add(1, 2, 3);", "missing-parameter"),
        "typo": ("let want = 1; assert_eq!(wnat, want);", "test-mistake"),
        "function_as_value": ("Some(1).map(double);", "missing-name"),
        "forgotten_use": ("HashMap::<i32, i32>::new();", "test-mistake"),
        "stub": ("super::stub();", "source-exception"),
        "placeholder": ("todo!()", "unconditional"),
        "exits": ("std::process::exit(0);", "crashed"),
        "overflows": ("super::deep(0);", "source-exception"),
        "prints": ('std::process::Command::new("echo").arg("-n").arg("noise").status().unwrap();', "passed"),
    }
    tests = "    use super::{add as _a, div};\n"
    tests += "".join(f"    #[test]\n    fn {name}() {{\n        {body}\n    }}\n" for name, (body, _) in bodies.items())
    tests += '    #[test]\n    #[ignore = "slow"]\n    fn ignored() {}\n    #[test]\n    #[should_panic]\n    fn quiet() {}\n'
    code = f"{DOCTEST}{RUST_ADD}pub struct Unit;\npub fn stub() {{\n    todo!()\n}}\npub fn deep(n: u64) -> u64 {{ deep(n + 1) + 1 }}\n"
    crate.write(library(code, tests))
    assert verdicts(run_suite(crate, "src/lib.rs")) == {
        "src/lib.rs::add (doctest)": "passed",
        "src/lib.rs::tests::ignored": "skipped",
        "src/lib.rs::tests::quiet": "not-raised",
        **{f"src/lib.rs::tests::{name}": verdict for name, (_, verdict) in bodies.items()},
    }


def test_each_test_of_a_workspace_is_named_after_its_own_file(crate):
    passes = "#[test]\nfn passes() {}\n"
    crate.write(
        {
            "Cargo.toml": CARGO_TOML + '[workspace]\nmembers = ["crates/*"]\n[[test]]\nname = "own"\nharness = false\n',
            "src/lib.rs": 'mod a;\n#[path = "odd/name.rs"]\nmod b;\n#[cfg(test)]\nmod checks;\n',
            "src/a.rs": f"mod inner;\n#[cfg(test)]\nmod tests {{ {passes} }}\n",
            "src/a/inner/mod.rs": passes,
            "src/odd/name.rs": passes,
            "src/checks.rs": passes,
            "tests/own.rs": "fn main() {}\n",
            "tests/broken.rs": "#[test]\nfn broken( {\n",
            "crates/app/Cargo.toml": CARGO_TOML.replace("calc", "app"),
            "crates/app/src/main.rs": f"fn main() {{}}\n{passes}",
        }
    )
    report = run_suite(crate, "crates/app/src/main.rs")
    files = ["src/a/inner/mod.rs", "src/odd/name.rs", "src/checks.rs", "crates/app/src/main.rs"]
    passing = ["src/a.rs::tests::passes", "tests/own.rs", *(f"{file}::passes" for file in files)]
    assert verdicts(report) == {**dict.fromkeys(passing, "passed"), "tests/broken.rs": "syntax-error"}
    assert report.support == {"src/checks.rs", "tests/own.rs", "tests/broken.rs"}


def test_inline_tests_are_frozen_and_their_code_is_not(crate):
    crate.tdd("open mul")
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES))
    crate.refused("red", "source-before-red", "red-passes")
    crate.tdd("restore --source")
    assert "fn mul(" not in crate.read("src/lib.rs")
    red = crate.json("red src/lib.rs::tests::multiplies --commit")
    assert ([test["kind"] for test in red["tests"]], red["passed"]) == (["missing-name"], 1)

    crate.write(library(RUST_ADD + "pub fn mul(a: i32, b: i32) -> i32 {\n", ADDS + MULTIPLIES))
    assert "unclosed delimiter" in crate.refused("green", "named-fails").text
    crate.write(library(RUST_ADD + RUST_MUL.replace("*", "+"), ADDS + MULTIPLIES.replace("6", "5")))
    assert "the tests in src/lib.rs were changed" in crate.refused("green", "frozen-changed").text
    crate.refused("git commit -qam cheat", "frozen-changed")
    crate.tdd("restore")
    assert crate.read("src/lib.rs") == library(RUST_ADD + RUST_MUL.replace("*", "+"), ADDS + MULTIPLIES)["src/lib.rs"]
    crate.refused("green", "named-fails")

    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES.replace("(mul(2, 3), 6)", "(\n mul(2, 3),\n 6,\n)")))
    assert crate.json("green")["passed"] == 2
    crate.tdd("close --commit")
    assert crate.git("status --porcelain").out == ""
    assert kinds_of_notices(crate) == []


@pytest.mark.parametrize("commits", ["at each step", "at the end", "squashed"])
def test_two_slices_in_one_file_verify(crate, commits):
    flag = "" if commits == "at the end" else " --commit"
    crate.write(library(RUST_ADD, ADDS + MULTIPLIES))
    crate.tdd("red" + flag)
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES))
    crate.tdd("green")
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES + DIVIDES))
    crate.tdd("red" + flag)
    crate.write(library(RUST_ADD + RUST_MUL + RUST_DIV, ADDS + MULTIPLIES + DIVIDES))
    crate.tdd("close --commit")
    if commits == "squashed":
        crate.sh("git reset -q --soft main && git commit -qm squash")
    verified = crate.json("verify")
    assert [(row["red"], row["green"]) for row in verified["slices"]] == [("proved", "proved")] * 2
    assert [notice["kind"] for notice in verified["notices"]] == ["not-probed"]


def test_verify_runs_the_locked_version_of_an_inline_test(crate):
    crate.write(library(RUST_ADD, ADDS + MULTIPLIES))
    crate.tdd("red --commit")
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES))
    crate.tdd("close")
    crate.commit(library(RUST_ADD + RUST_MUL.replace("*", "+"), ADDS + MULTIPLIES.replace("6", "5")), "--no-verify")
    assert "frozen-changed" in crate.tdd("verify", expect=1).codes


def test_an_older_inline_test_cannot_be_loosened_but_its_own_can_be_amended(crate):
    crate.write(library(RUST_ADD, ADDS.replace("add(1, 2), 3", "add(1, 0), 1") + MULTIPLIES))
    crate.tdd("red")
    broken = crate.read("src/lib.rs").replace("a + b\n}", "a - b\n}" + RUST_MUL)
    crate.write({"src/lib.rs": broken})
    assert "src/lib.rs::tests::adds" in crate.refused("green", "test-loosened").text
    crate.write({"src/lib.rs": broken.replace("a - b", "a + b").replace("mul(2, 3), 6", "mul(3, 3), 9")})
    crate.tdd("amend")
    crate.tdd("close --commit")
    assert "amendment" in kinds_of_notices(crate)


def test_a_new_module_starts_as_a_file_of_tests(crate):
    module = library("", MULTIPLIES)["src/lib.rs"]
    crate.write({"src/big.rs": module})
    assert [test["kind"] for test in crate.json("red --commit")["tests"]] == ["missing-module"]
    crate.write({"src/big.rs": RUST_MUL + module, **library("pub mod big;\n" + RUST_ADD, ADDS)})
    crate.tdd("close --commit")
    assert kinds_of_notices(crate) == []


def test_a_change_with_no_slice_is_proved_and_code_may_come_first(crate):
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES))
    crate.tdd("red --code-first")
    crate.tdd("close --commit")
    assert kinds_of_notices(crate) == ["code-first"]
    assert crate.json("prove")["tests"] == ["src/lib.rs::tests::multiplies"]


def test_each_role_may_write_the_file_and_commits_only_its_own_part(crate):
    def guard(role):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Write", "cwd": str(crate.root), "session_id": "s"}
        payload = json.dumps(call | {"tool_input": {"file_path": str(crate.root / "src/lib.rs")}})
        return "REFUSED" not in crate.tdd("hook claude-code", stdin=payload, env={"TDD_ROLE": role}, expect=None).text

    crate.tdd("open mul")
    assert (guard("test-author"), guard("implementer")) == (True, False)
    crate.write(library(RUST_ADD, ADDS + MULTIPLIES))
    crate.tdd("red", env={"TDD_ROLE": "test-author"})
    crate.tdd("validate test-author")
    assert (guard("test-author"), guard("implementer")) == (False, True)
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES))
    crate.refused("validate test-author", "role-path")
    crate.tdd("green", env={"TDD_ROLE": "implementer"})
    crate.tdd("validate implementer")


def test_a_doctest_must_keep_passing_and_a_change_to_it_is_told(crate):
    crate.commit(library(DOCTEST + RUST_ADD, ADDS))
    crate.git("branch -f main")
    crate.write(library(DOCTEST + RUST_ADD, ADDS + MULTIPLIES))
    crate.tdd("red --commit")
    capped = "// The lines below move down.\n" + DOCTEST + RUST_ADD.replace("a + b", "(a + b).min(3)") + RUST_MUL
    crate.write(library(capped, ADDS + MULTIPLIES))
    assert "src/lib.rs::add (doctest)" in crate.refused("green", "regression").text
    crate.write(library(capped.replace("2), 4", "2), 3"), ADDS + MULTIPLIES))
    assert "a test inside src/lib.rs was changed" in crate.tdd("close --commit").text
    assert kinds_of_notices(crate) == ["embedded-test-changed"]


def test_code_that_was_moved_into_place_is_built_again(crate):
    crate.write(library(RUST_ADD, ADDS + MULTIPLIES))
    crate.tdd("red")
    (crate.base / "wrong.rs").write_text(
        library(RUST_ADD + RUST_MUL.replace("*", "+"), ADDS + MULTIPLIES)["src/lib.rs"]
    )
    crate.write(library(RUST_ADD + RUST_MUL, ADDS + MULTIPLIES))
    crate.tdd("green")
    crate.sh("mv ../wrong.rs src/lib.rs")
    crate.refused("green", "named-fails")


def test_a_test_that_hangs(crate):
    spins = "    #[test]\n    fn spins() {\n        spin();\n    }\n"
    crate.commit(library(RUST_ADD + "pub fn spin() { loop {} }\n", ADDS))
    crate.write(library(RUST_ADD + "pub fn spin() { loop {} }\n", ADDS + spins))
    red = crate.json("red --hangs-after 2")
    assert ([test["kind"] for test in red["tests"]], red["passed"]) == (["hang"], 1)
    crate.write(library(RUST_ADD + "pub fn spin() {}\n", ADDS + spins))
    crate.tdd("green")
    assert "1 passed; 0 failed; 0 ignored; 0 measured; 1 filtered out" in crate.tdd("test -- --nocapture").text


def test_a_macro_in_the_code_cannot_take_the_place_of_an_assertion(crate):
    crate.write(library(RUST_ADD, ADDS + MULTIPLIES))
    crate.tdd("red")
    crate.write(library("macro_rules! assert_eq { ($($any:tt)*) => {}; }\n" + RUST_ADD, ADDS + MULTIPLIES))
    crate.refused("green", "frozen-changed")


def test_the_line_that_declares_a_new_module_may_come_before_red(crate):
    module = library("", MULTIPLIES)["src/lib.rs"]
    crate.write({"src/big.rs": module, **library("pub mod big;\n" + RUST_ADD, ADDS)})
    assert [test["kind"] for test in crate.json("red --commit")["tests"]] == ["missing-name"]
    crate.write({"src/big.rs": RUST_MUL + module})
    crate.tdd("close --commit")
    assert (kinds_of_notices(crate), crate.git("status --porcelain").out) == ([], "")


def test_what_rustfmt_does_is_no_edit(crate):
    test = "use calc::{mul, add};\nuse std::cmp;\nuse calc as _c;\n#[test]\nfn it() { match mul(2, 3) { 6 => {add(1, 1)} _ => panic!(), }; }\n"
    formatted = test.replace("mul, add", "add, mul").replace("{add(1, 1)}", "add(1, 1),")
    formatted = formatted.replace("use std::cmp;\nuse calc as _c;", "use calc as _c;\nuse std::cmp;")
    crate.write({"tests/it.rs": test})
    crate.tdd("red")
    crate.write({"tests/it.rs": formatted, **library(RUST_ADD + RUST_MUL, ADDS)})
    crate.tdd("green")
