"""These tests run in a Windows Python, against the installed `tdd.exe`. `make test-windows` runs them under Wine."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from enforce.system.programs import find_program

_INHERITED = ("PATH", "PATHEXT", "COMSPEC", "SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "WINE")


class Project:
    """A clone as Windows users have it: a space and an accent in its path, and CRLF in its files."""

    def __init__(self, base):
        self.root, self.temporary = base / "my café", base / "temporary"
        self.root.mkdir()
        self.temporary.mkdir()
        self.environ = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        # Git for Windows has a launcher that puts its shell on PATH for the hooks. A bare git.exe has none.
        programs = (sys.executable, find_program("sh", os.environ))
        self.environ["PATH"] = os.pathsep.join([*map(os.path.dirname, programs), os.environ["PATH"]])
        self.environ |= {"HOME": str(base), "TEMP": str(self.temporary), "TMP": str(self.temporary)}
        self.run("git", "init", "-q", "-b", "main")
        for setting in (
            "user.name=test",
            "user.email=test@example.invalid",
            "core.autocrlf=true",
            "core.safecrlf=false",
        ):
            self.run("git", "config", *setting.split("="))

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text, encoding="utf-8")

    def run(self, *words, code=0, stdin="", at=""):
        done = subprocess.run(
            words, cwd=self.root / at, env=self.environ, input=stdin.encode(), capture_output=True, timeout=300
        )
        said = (done.stdout + done.stderr).decode()
        print(*words, "\n", said)
        assert done.returncode == code
        return said

    def tdd(self, *words, **options):
        return self.run(str(Path(sys.executable).with_name("tdd.exe")), *words, **options)

    def commit(self, code=0):
        self.run("git", "add", "-A")
        return self.run("git", "commit", "-qm", "work", code=code)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
