"""Downloads and installs the projects in projects.toml, and caches each as a git repository under .tools/."""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

CACHE_DIRECTORY = (Path(__file__).resolve().parents[2] / ".tools/fidelity").resolve()
_GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.com\n[maintenance]\nauto = false\n"
_IGNORED_PATHS = ".venv/\nnode_modules/\n__pycache__/\n.pytest_cache/\n*.egg-info/\n"
_PIP = (".venv/bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check")


@dataclass(frozen=True)
class Project:
    """One table of projects.toml, whose header explains the fields."""

    name: str
    registry: str
    version: str
    kind: str
    runner: str
    dependencies: list[str]
    test_command: str
    setup_commands: list[str] = field(default_factory=list)
    overlay_failures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Checkout:
    project: Project
    directory: Path

    @property
    def root(self) -> Path:
        return self.directory / "repository"

    @property
    def environ(self) -> dict[str, str]:
        """The variables of every test run. HOME is a scratch directory."""
        return {
            "PATH": os.pathsep.join([str(self.root / ".venv/bin"), os.environ["PATH"]]),
            "HOME": str(self.directory / "home"),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            # In a project with a uv.lock, `uv run` would replace the pinned dependencies.
            "UV_NO_SYNC": "1",
        }

    def reset(self) -> None:
        """Restore the committed tree, and delete the state that earlier runs left in .tdd/ and HOME."""
        home = Path(self.environ["HOME"])
        shutil.rmtree(home, ignore_errors=True)
        shutil.rmtree(self.root / ".tdd/local", ignore_errors=True)
        home.mkdir()
        (home / ".gitconfig").write_text(_GIT_CONFIG)
        if (self.root / ".git").exists():
            self.run_git("reset", "--hard")
            self.run_git("clean", "-fd")

    def run_git(self, *arguments: str) -> None:
        _run_command(["git", *arguments], self.root, self.environ)


def load_projects() -> dict[str, Project]:
    tables = tomllib.loads(Path(__file__).with_name("projects.toml").read_text())
    return {name: Project(name, **table) for name, table in tables.items()}


@contextmanager
def open_checkout(project: Project) -> Iterator[Checkout]:
    """Yield the project's checkout under a file lock. It is rebuilt if an input of the installation changed."""
    CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
    checkout = Checkout(project, CACHE_DIRECTORY / project.name.lstrip("@").replace("/", "-"))
    stamp_file = checkout.directory / "installed"
    stamp = repr([project.version, project.dependencies, project.setup_commands, sys.version_info[:2]])
    with FileLock(f"{checkout.directory}.lock"):
        if not stamp_file.exists() or stamp_file.read_text() != stamp:
            shutil.rmtree(checkout.directory, ignore_errors=True)
            _install_project(checkout)
            stamp_file.write_text(stamp)
        yield checkout


def _install_project(checkout: Checkout) -> None:
    project, root = checkout.project, checkout.root
    print(f"installing {project.name} {project.version}", file=sys.stderr)
    checkout.directory.mkdir()
    _extract_archive(_download_archive(checkout), root)
    # The installers inherit os.environ, which holds the user's registry settings.
    if project.registry == "pypi":
        _run_command([sys.executable, "-m", "venv", ".venv"], root)
        _run_command([*_PIP, "install", "--editable", ".", *project.dependencies], root)
    else:
        _run_command(["npm", "pkg", "delete", "devDependencies"], root)
        _run_command(["npm", "install", "--ignore-scripts", "--save-dev", "--save-exact", *project.dependencies], root)
    checkout.reset()
    for command in project.setup_commands:
        _run_command(shlex.split(command), root, checkout.environ)
    with (root / ".gitignore").open("a") as gitignore:
        gitignore.write(f"\n{_IGNORED_PATHS}")
    checkout.run_git("init", "--initial-branch=main")
    checkout.run_git("add", "--all")
    checkout.run_git("commit", "--message", f"Import {project.name} {project.version}")


def _download_archive(checkout: Checkout) -> Path:
    name, version = checkout.project.name, checkout.project.version
    if checkout.project.registry == "pypi":
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, f"{name}=={version}"]
    else:
        command = ["npm", "pack", f"{name}@{version}"]
    _run_command(command, checkout.directory)
    [archive] = checkout.directory.glob("*gz")
    return archive


def _extract_archive(archive: Path, root: Path) -> None:
    with tarfile.open(archive) as members:
        members.extractall(archive.parent, filter="data")
        top_directory = Path(members.getnames()[0]).parts[0]
    (archive.parent / top_directory).rename(root)


def _run_command(command: Sequence[str], directory: Path, environ: Mapping[str, str] | None = None) -> None:
    process = subprocess.run(command, cwd=directory, env=environ, capture_output=True, text=True)
    if process.returncode:
        output = (process.stdout + process.stderr)[-4000:]
        raise SystemExit(f"`{shlex.join(command)}` exited with {process.returncode} in {directory}:\n{output}")
