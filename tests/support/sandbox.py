"""A scratch repository in a sealed environment, with real git, the real `tdd` and a real pytest."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from jsonschema import Draft202012Validator

CHECKOUT = Path(__file__).resolve().parents[2]
TOOLS = CHECKOUT / ".tools"
DEV_BIN = Path(sys.executable).parent

CALC = "def add(a, b):\n    return a + b\n"
CALC_WITH_MUL = CALC + "\n\ndef mul(a, b):\n    return a * b\n"
OLD_TEST = "import calc\n\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
NEW_TEST = "import calc\n\n\ndef test_mul():\n    assert calc.mul(2, 3) == 6\n"
WEAK_TEST = "import calc\n\n\ndef test_mul():\n    assert calc\n"


def schema(name):
    return Draft202012Validator(json.loads((CHECKOUT / f"policies/{name}.schema.json").read_text()))


OUTPUT_SCHEMA, LOCK_SCHEMA = schema("output"), schema("lock")


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def codes(self):
        """The refusal codes, in order."""
        return re.findall(r"(?m)^(?:REFUSED|ERROR|NO VERDICT|WARNING): .* \[([a-z-]+)\]$", self.out + self.err)

    @property
    def text(self):
        """All that the user read, with what differs from run to run made constant."""
        text = self.out + self.err
        for pattern, constant in (
            (r"\d{4}-\d\d-\d\d-([\w-]+)-[0-9a-f]{6}\b", r"DATE-\1-ID"),
            (r"\d{4}-\d\d-\d\d \d\d:\d\d", "DATE TIME"),
            (r"\d{8}-\d{6}(-\d+\b)?", "STAMP"),
            (r"in \d+\.\d s", "in 0.0 s"),
            (r"committed [0-9a-f]{7}", "committed HASH"),
        ):
            text = re.sub(pattern, constant, text)
        return text

    def reads(self, expected):
        assert self.text == textwrap.dedent(expected).lstrip("\n"), self.text


class Environments(NamedTuple):
    """The prefixes of the virtual environments that provide `tdd` and the project's pytest."""

    tdd: Path
    pytest: Path


REAL_ENVIRONMENTS = Environments(DEV_BIN.parent, TOOLS / "pytest9")


class Sandbox:
    # tests/conftest.py substitutes the environments of the fork servers, except in tests marked `real_processes`.
    environments = REAL_ENVIRONMENTS

    def __init__(self, base, cache):
        """`cache` is shared by a whole test session, so that pytest is compiled once."""
        self.base, self.cache = base, cache
        self.root = base / "project"
        self.bin = base / "bin"
        for directory in (self.root, self.bin, base / "home", base / "tmp"):
            directory.mkdir(parents=True, exist_ok=True)
        self.lend("tdd", self.environments.tdd / "bin/tdd")
        for program in ("git", "make", "node", "npm"):
            self.lend(program, shutil.which(program))
        (base / "home/.gitconfig").write_text(
            "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\ntemplateDir =\n"
            "[gc]\nauto = 0\n[maintenance]\nauto = false\n[advice]\ndetachedHead = false\n"
        )
        self.env = {
            "PATH": os.pathsep.join([str(self.bin), "/usr/bin", "/bin"]),
            "HOME": str(base / "home"),
            "TMPDIR": str(base / "tmp"),
            "XDG_CACHE_HOME": str(cache),
            "VIRTUAL_ENV": str(self.environments.pytest),
            "NODE_COMPILE_CACHE": f"{cache}/node",
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
        }

    def lend(self, name, program):
        """Puts one program on the sandbox's PATH."""
        if program and not (self.bin / name).exists():
            (self.bin / name).symlink_to(program)

    def at(self, directory):
        """The same sandbox, working in another clone or worktree."""
        other = object.__new__(Sandbox)
        vars(other).update(vars(self), root=self.base / directory, env=dict(self.env))
        return other

    def run(self, words, cwd="", env=None, stdin="", expect=0):
        """`expect=None` accepts any exit code. A value of None in `env` unsets the variable."""
        environ = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        done = subprocess.run(
            words,
            cwd=self.root / cwd,
            env=environ,
            input=stdin,
            capture_output=True,
            text=True,
            errors="backslashreplace",
            timeout=300,
        )
        ran = Ran(done.returncode, done.stdout, done.stderr)
        assert "[internal-error]" not in ran.text, self.read(".tdd/local/crash.log")
        assert expect is None or ran.code == expect, f"{words} gave exit {ran.code}:\n{ran.out}{ran.err}"
        return ran

    def sh(self, script, **options):
        return self.run(["sh", "-ec", script], **options)

    def git(self, line, **options):
        return self.run(["git", *shlex.split(line)], **options)

    def tdd(self, line, **options):
        return self.run(["tdd", *shlex.split(line)], **options)

    def json(self, line, **options):
        answer = json.loads(self.tdd(f"{line} --json", **options).out)
        OUTPUT_SCHEMA.validate(answer)
        return answer

    def refused(self, line, *codes, expect=1, **options):
        """Runs `tdd`, or `git` if the line starts so, and demands exactly these refusal codes."""
        words = shlex.split(line)
        ran = self.run(words if words[0] == "git" else ["tdd", *words], expect=expect, **options)
        assert sorted(set(ran.codes)) == sorted(codes), ran.text
        return ran

    def write(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())

    def append(self, path, text):
        (self.root / path).write_text(self.read(path) + text)

    def read(self, path):
        return (self.root / path).read_text()

    def exists(self, path):
        return os.path.lexists(self.root / path)

    def configure(self, **settings):
        self.write({".tdd/config.json": json.dumps(settings)})

    def commit(self, files=None, flags=""):
        self.write(files or {})
        self.git("add -A")
        return self.git(f"commit -q --allow-empty -m change {flags}")

    def records(self, directory):
        found = [json.loads(path.read_text()) for path in (self.root / ".tdd" / directory).glob("*.json")]
        for record in found:
            LOCK_SCHEMA.validate(record)
        return sorted(found, key=lambda record: record["opened"])

    @property
    def lock(self):
        (only,) = self.records("locks")
        return only

    @property
    def lock_file(self):
        (only,) = (self.root / ".tdd/locks").glob("*.json")
        return only

    @property
    def receipts(self):
        return self.records("history")

    @property
    def phase(self):
        return self.json("status", expect=None)["phase"]
