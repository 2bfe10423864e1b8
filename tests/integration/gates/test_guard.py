"""The write guard, through `tdd hook`."""

import json
import sys

import pytest
from support.agent_hooks import Claude, send

from enforce.git.ignored import Ignores

FROZEN, PERMITTED = ["frozen-path"], []


def each(cases, codes):
    return dict.fromkeys(cases, codes)


def verdicts(ask, expected):
    assert {case: ask(case).codes for case in expected} == expected


def test_no_code_before_red(project):
    project.tdd("open mul")
    assert Claude(project).write("calc.py").json == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": "tdd: this is stopped.\n"
            "REFUSED: calc.py is source, which waits for RED [source-before-red]\n"
            "  next: Write a failing test, then run `tdd red`.",
        }
    }
    assert Claude(project).write("tests/test_new.py").json == {}
    assert "source-before-red" in project.tdd("log").out


def test_every_spelling_of_a_locked_test(red):
    red.sh("ln -s tests door; ln -s tests/test_new.py alias.py; ln -s tests/gone.py dangling.py; mkdir src")
    red.git("config core.ignorecase true")
    locked = ["tests/test_new.py", "door/new.txt", "alias.py", "dangling.py", "src/../tests/a.txt", "TESTS/a.txt"]
    expected = each([*locked, "src\\..\\tests\\a.txt", ".claude/settings.json", ".git/hooks/x"], FROZEN)
    expected |= each(["calc.py", "README.md", "../tests/test_new.py", "tests/../new.py"], PERMITTED)
    verdicts(Claude(red).write, expected | each([".tdd/config.json", ".TDD/local/x"], ["control-path"]))
    assert Claude(red).tool("NotebookEdit", notebook_path="tests/a.ipynb").codes == FROZEN
    assert Claude(red).tool("Read", file_path="tests/test_new.py").json == {}


def test_a_path_is_judged_in_its_own_worktree(red):
    red.git("worktree add -q .claude/worktrees/older HEAD~1")
    assert Claude(red).write(".claude/worktrees/older/tests/test_old.py").json == {}
    for elsewhere in ("project/.claude/worktrees/older", "tmp"):
        assert Claude(red.at(elsewhere)).tool("Edit", file_path=str(red.root / "tests/test_old.py")).codes == FROZEN


def test_shell_commands_against_the_disk(red):
    red.write({".gitignore": "out/\n", "tests/out/a.log": "", "tests/__pycache__/a.pyc": "", "new/test_x.py": ""})
    red.write({"x.diff": "--- a/tests/a\n+++ b/tests/a\n@@ -1 +1 @@\n", "data/a.txt": ""})
    refused = [
        "rm -rf tests",
        "rm tests/*.py",
        "cp calc.py tests",
        "mv tests old",
        "cp -r data tests/",
        "git apply x.diff",
    ]
    refused += ["find . -name 'test_*' -delete", "cd tests && sed -i x test_new.py", "git checkout HEAD~1 tests"]
    permitted = ["cp -r tests ../copy", "cp tests/test_new.py notes.md", "rm -rf tests/out tests/__pycache__ data"]
    permitted += [
        "pytest > /dev/null 2>&1",
        "rm -f .git/index.lock",
        "find . -name '*.pyc' -delete",
        "git commit -am x",
    ]
    refused += ["ln -s $X/a tests"]
    permitted += ["ln -s tests door"]
    others = {"git commit -n": ["skips-hooks"], "uv run tdd resolve": ["override"], "rm -r .tdd": ["control-path"]}
    verdicts(Claude(red).shell, each(refused, FROZEN) | each(permitted, PERMITTED) | others)
    assert "run `tdd restore`" in Claude(red).shell("git restore tests/test_new.py").refusal


def test_early_code_can_be_taken_back_and_ignored_files_are_free(project):
    project.write({".gitignore": "build/\ncalc.py\n", "build/a.js": ""})
    project.tdd("open mul")
    project.write({"early.py": ""})
    permitted = ["rm early.py", "git checkout -- calc.py", "rm -rf build dist", "echo x > build/b.js"]
    refused = ["rm calc.py", "touch early.py"]
    verdicts(Claude(project).shell, each(permitted, []) | each(refused, ["source-before-red"]))


def test_ignores_agree_with_git(plain):
    plain.write(
        {
            ".gitignore": "*.py[cod]\n/top\nout/\n!out/keep\n*.log\n!keep.log\na/**/z\nd/*.txt\nlib/**\nREADME.md\n\\#x\n",
            "d/.gitignore": "!b.log\n/own\n",
            ".git/info/exclude": "private\n",
        }
    )
    paths = "a.pyc a.py top d/top out out/keep d/out/x a.log keep.log d/b.log a/z a/b/c/z z d/a.txt d/e/a.txt lib/x "
    paths = (paths + "lib README.md d/README.md d/own own d/private #x").split()
    ignores = Ignores(str(plain.root), fold_case=False)
    by_git = plain.run(["git", "check-ignore", *paths]).out.split()
    assert [path for path in paths if ignores.is_ignored(path)] == by_git


def test_roles(red):
    implementer, author, critic = (Claude(red, name) for name in ("kit:implementer", "pp-ping", "reviewer"))
    assert "tdd dispute" in implementer.write("tests/test_new.py").refusal
    assert [agent.write("calc.py").codes for agent in (implementer, author, critic)] == [[], *[["role-path"]] * 2]
    denied = each(["tdd red", "tdd close", "git commit"], ["role-command"])
    verdicts(implementer.shell, denied | {"tdd green && tdd status": PERMITTED})
    assert critic.shell("git diff > /tmp/diff; rm -rf .pytest_cache").json == {}
    assert Claude(red, env={"TDD_ROLE": "test-author"}).write("calc.py").codes == ["role-path"]


def test_in_green_the_way_to_the_next_test_is_to_close(green):
    assert "next: Run `tdd close`; then it can be written." in Claude(green).write("tests/test_next.py").refusal
    green.tdd("close")
    assert Claude(green).write("tests/test_next.py").json == {}


def test_each_harness_is_answered_in_its_own_words(red):
    common = {"cwd": str(red.root), "tool_input": {"file_path": "tests/test_new.py"}}
    patch = "*** Begin Patch\n*** Update File: calc.py\n*** Move to: tests/c.py\n*** Delete File: tests/test_old.py\n"
    codex = Claude(red, harness="codex").tool("apply_patch", command=patch)
    assert list(codex.json) == ["hookSpecificOutput"] and codex.refusal.count("[frozen-path]") == 2
    gemini = common | {"hook_event_name": "BeforeTool", "tool_name": "replace"}
    assert send(red, "gemini", gemini).json["decision"] == "deny"
    shell = {"tool_name": "run_shell_command", "tool_input": {"command": "touch a", "dir_path": "tests"}}
    assert send(red, "gemini", gemini | shell).codes == FROZEN
    cursor = common | {"hook_event_name": "preToolUse", "tool_name": "Delete", "cursor_version": "1"}
    assert [send(red, name, cursor).json["permission"] for name in ("cursor", "claude-code")] == ["deny"] * 2
    for tool, arguments in {
        "edit": '{"path": "tests/a"}',
        "bash": {"command": "> tests/a"},
        "apply_patch": patch,
    }.items():
        copilot = {"cwd": str(red.root), "toolName": tool, "toolArgs": arguments}
        assert send(red, "copilot preToolUse", copilot).json["permissionDecision"] == "deny"
    with_marks = "\ufeff\ufeff" + json.dumps(cursor)
    assert "deny" in red.tdd("hook cursor", stdin=with_marks).out


def test_a_corrupt_lock_stops_writes_but_not_the_remedy(red):
    red.lock_file.write_text("{")
    lead = Claude(red)
    assert lead.write("README.md").codes == ["lock-tampered"] and "tdd restore" in lead.shell("touch a").refusal
    assert lead.shell("tdd status; tdd doctor; tdd restore").json == lead.write("../outside").json == {}
    red.tdd("restore")
    assert lead.write("README.md").json == {}


def test_a_crash_stops_writes_but_not_the_remedy(project):
    (project.base / "tmp/tree_sitter.py").write_text("raise ImportError('broken')")
    lead = Claude(project, env={"PYTHONPATH": str(project.base / "tmp")})
    verdicts(lead.shell, {"touch a": ["guard-failed"], "uv run tdd doctor": [], "tdd status > a": ["guard-failed"]})
    project.configure(mode="off")
    verdicts(Claude(project).shell, {"touch a": ["invalid-config"], "tdd restore": [], "ls": []})


def test_warn_mode_reports_and_permits(project):
    project.configure(mode="warn", require_slice=True)
    said = Claude(project).write("calc.py")
    assert list(said.json) == ["systemMessage"] and "[slice-required]" in said.notice


def test_silent_where_tddlock_is_not_used(plain):
    critic = Claude(plain, "reviewer")
    answers = [critic.write("calc.py"), critic.shell("git commit -n"), critic.stop(), critic.event("SessionStart")]
    assert [said.json for said in answers] == [{}] * 4 and not plain.exists(".tdd")


@pytest.mark.parametrize("text", ["", "not json", "[]", "{}", "[" * 100_000], ids=lambda text: text[:8])
def test_what_is_no_payload_gets_a_message(red, text):
    ran = red.tdd("hook codex", stdin=text)
    assert ran.out == "" and "reads a hook's JSON payload on stdin" in ran.err


@pytest.mark.real_processes
def test_the_guard_starts_nothing_and_imports_nothing_slow(red):
    payload = {"cwd": str(red.root), "hook_event_name": "PreToolUse", "tool_name": "Bash"}
    payload["tool_input"] = {"command": "git rm tests/test_new.py"}
    words = [sys.executable, "-X", "importtime", "-m", "enforce", "hook", "claude-code"]
    ran = red.run(words, stdin=json.dumps(payload))
    imported = {line.rpartition("|")[2].strip() for line in ran.err.splitlines()}
    assert "frozen-path" in ran.out and "tree_sitter" in imported
    assert not imported & {"subprocess", "click", "pathspec", "jsonschema", "filelock", "hashlib", "tempfile"}


@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_a_conflict_can_be_settled_where_source_is_otherwise_shut(project, how):
    project.configure(require_slice=True)
    project.commit({"other.py": "x = 1\n"}, "--no-verify")
    project.git("worktree add -q -b upstream ../upstream")
    project.at("upstream").commit({"calc.py": "theirs = 1\n"}, "--no-verify")
    project.commit({"calc.py": "ours = 1\n"}, "--no-verify")
    project.git(f"{how} upstream", expect=1)
    verdicts(Claude(project).write, {"calc.py": PERMITTED, "other.py": ["slice-required"], "run.log": PERMITTED})
    assert Claude(project, "reviewer").write("calc.py").codes == ["role-path"]
    project.git(f"{how} --abort")
    assert Claude(project).write("calc.py").codes == ["slice-required"]


def test_a_cache_that_is_not_there_can_be_removed(red):
    assert Claude(red).shell("rm -rf tests/.mypy_cache").codes == PERMITTED
