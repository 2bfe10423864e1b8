"""The repositories that are measured. Each has its hooks installed, and an environment of its own."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

from timing import Sample, timed

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
RUNNER = TOOLS / "bench-runner"
PYTEST = "pytest==9.0.2"

_TEST = "import feature\n\n\ndef test_feature():\n    assert feature.answer() == 42\n"
_CODE = "def answer():\n    return 42\n"


class Project:
    def __init__(self, base: Path, name: str, runner: Path = RUNNER) -> None:
        self.root, self._runner = base / name, runner
        self.root.mkdir()
        self.environ = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(base),
            "VIRTUAL_ENV": str(runner),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (base / ".gitconfig").write_text(
            "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        )

    def run(self, *words: str, stdin: str = "") -> Sample:
        return timed(words, self.root, self.environ, stdin)

    def pytest(self) -> Sample:
        return self.run(str(self._runner / "bin/python"), "-m", "pytest", "-q")

    def hook(self, event: str, **fields: object) -> Sample:
        payload = {"session_id": "bench", "cwd": str(self.root), "hook_event_name": event, **fields}
        return self.run("tdd", "hook", "claude-code", stdin=json.dumps(payload))

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def start(self, *ignored: str) -> None:
        self.write(".gitignore", "\n".join(["__pycache__/", ".pytest_cache/", *ignored, ""]))
        self.run("git", "init", "-q")
        self.run("tdd", "init")
        self.commit("--no-verify")

    def commit(self, *flags: str) -> None:
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "-m", "step", *flags)

    def write_test(self) -> None:
        self.write("tests/test_feature.py", _TEST)

    def write_code(self) -> None:
        self.write("feature.py", _CODE)

    def reach_red(self) -> None:
        """RED is committed, and the code that meets it is written and staged."""
        self.write_test()
        self.run("tdd", "red")
        self.commit()
        self.write_code()
        self.run("git", "add", "-A")


def install_runner(runner: Path, *packages: str) -> None:
    """Apart from tdd's own environment, as a project's pytest is."""
    if not (runner / "bin/pytest").exists():
        subprocess.run([sys.executable, "-m", "venv", runner], check=True)
        _pip(runner, "install", *packages)


def _pip(runner: Path, *words: str) -> None:
    subprocess.run([runner / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check", *words], check=True)


def generated(base: Path, name: str, files: int, tests: int) -> Project:
    """`files` in all, with a hundred tests to a test file. Nothing is committed yet."""
    project = Project(base, name)
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\n")
    project.write("calc.py", "def add(a, b):\n    return a + b\n")
    for first in range(0, tests, 100):
        numbers = range(first, min(first + 100, tests))
        cases = "".join(f"\n\ndef test_adds_{n}():\n    assert calc.add({n}, 1) == {n + 1}\n" for n in numbers)
        project.write(f"tests/test_sums_{first}.py", "import calc\n" + cases)
    for number in range(files - tests // 100):
        project.write(f"src/part{number // 2500}/package{number // 50}/module{number}.py", f"NUMBER = {number}\n")
    return project


def add_receipts(project: Project, receipt: str, count: int) -> None:
    """Copies of a real receipt, each under an id of its own."""
    from enforce.rules.lock import checksum_of

    for number in range(count):
        record = json.loads(receipt) | {"id": f"2020-01-01-earlier-{number:06x}"}
        project.write(f".tdd/history/{record['id']}.json", json.dumps(record | {"seal": checksum_of(record)}, indent=2))


def real(base: Path, name: str, version: str, runner: Path) -> Project:
    """A project and its own suite, from its source distribution."""
    archive = runner / f"{name}-{version}.tar.gz"
    if not archive.exists():
        _pip(runner, "download", "--no-deps", "--no-binary", name, "--dest", str(runner), f"{name}=={version}")
    project = Project(base, f"{name}-{version}", runner)
    with tarfile.open(archive) as source:
        source.extractall(base, filter="data")
    return project
