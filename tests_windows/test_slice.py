"""One pytest slice from `init` to `uninstall`, with the gates and the guard."""

import json
import re

import pytest

ADD = "def add(a, b):\n    return a + b\n"
MUL = ADD + "\n\ndef mul(a, b):\n    return a * b\n"
NEW_TEST = "import calc\n\n\ndef test_größe():\n    assert calc.mul(2, 3) == 6\n"
WEAK_TEST = "def test_größe():\n    pass\n"


@pytest.fixture
def started(project):
    old_test = "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3 == int(open('data/three').read())\n"
    project.write({"calc.py": ADD, "tests/test_old.py": old_test, ".gitignore": "/data\n", "data/three": "3"})
    project.commit()
    project.write({".git/hooks/commit-msg": "#!/bin/sh\nexit 0\n", ".git/hooks/words.txt": "mine"})
    project.tdd("init", "--agent", "claude-code")
    for hook in (project.root / ".git/hooks").glob("*"):
        # Under Wine the shell cannot fork. Only the line that finds the user's earlier hook needs it to.
        hook.write_bytes(re.sub(rb"(?m)^earlier=.*", b"earlier=", hook.read_bytes()))
    project.commit()
    project.run("git", "switch", "-qc", "work")
    project.write({"tests/test_new.py": NEW_TEST})
    return project


def is_denied(project, tool, **arguments):
    payload = {"hook_event_name": "PreToolUse", "cwd": str(project.root), "tool_name": tool, "tool_input": arguments}
    return '"deny"' in project.tdd("hook", "claude-code", stdin=json.dumps(payload, ensure_ascii=False))


def test_a_slice_from_red_to_verify(started):
    assert "tests/test_new.py::test_größe" in started.tdd("red", "tests\\test_new.py", "--commit")

    started.write({"tests/test_new.py": WEAK_TEST, "calc.py": MUL})
    assert "the commit is stopped" in started.commit(code=1)
    assert "tests/test_new.py" in started.tdd("green", code=1)
    assert "tests/test_new.py" in started.tdd("restore")
    assert (started.root / "tests/test_new.py").read_bytes() == NEW_TEST.replace("\n", "\r\n").encode()

    assert "GREEN" in started.tdd("green", "--probe", at="tests")
    assert "[outside-repository]" in started.tdd("why", "Q:\\calc.py", code=2)
    started.tdd("close", "--commit")
    assert started.run("git", "status", "--porcelain") == ""
    assert "1 slice" in started.tdd("verify", "main..HEAD")
    assert [*started.temporary.glob("tdd*"), *started.root.glob(".tdd/local/objects/tddlock-*")] == []

    started.tdd("uninstall")
    assert (started.root / ".git/hooks/commit-msg").read_text() == "#!/bin/sh\nexit 0\n"
    assert not (started.root / ".git/hooks.before-tdd").exists()


def test_the_guard_knows_a_locked_test_by_any_of_its_names(started):
    started.tdd("red")
    test = str(started.root / "tests/test_new.py")
    in_bash = f"/{test[0].lower()}{started.root.as_posix()[2:]}"
    spellings = [test, test.upper(), test.replace("\\", "/"), f"{test}.", f"{test}::$DATA", f"\\\\?\\{test}"]
    assert [path for path in spellings if not is_denied(started, "Write", file_path=path, content="")] == []
    commands = ["rm tests/test_new.py", "rm tests/test_new.py.", f"rm '{in_bash}/tests/test_new.py'"]
    commands += [f"cd '{in_bash}/tests' && rm test_new.py", "rm tests/*.py", "rm -r tests"]
    assert [command for command in commands if not is_denied(started, "Bash", command=command)] == []
    assert not is_denied(started, "Write", file_path=str(started.root / "calc.py"), content=MUL)
    assert not is_denied(started, "Bash", command="echo hi >/dev/null 2>nul; echo x >'a?b'")


def test_a_check_may_be_a_batch_file_named_with_backslashes(started):
    config = json.loads((started.root / ".tdd/config.json").read_text())
    config["checks"] = [{"name": "lint", "command": "tools\\lint data\\bad"}]
    started.write({".tdd/config.json": json.dumps(config), "tools/lint.cmd": "@echo saw %1\n@exit /b 0\n"})
    started.run("git", "add", ".tdd", "tools")
    started.run("git", "commit", "-qm", "lint")
    started.tdd("red")
    started.write({"calc.py": MUL, "tools/lint.cmd": "@echo saw %1\n@exit /b 1\n"})
    assert "saw data\\bad" in started.tdd("green", code=1)
