"""Counts what tdd starts and stores beside the tests. These rows do not depend on the machine's load."""

import os
import shutil
from pathlib import Path

import projects
from projects import Project

SLICES = 30


def measure(base: Path) -> None:
    _starts_of_git(base)
    _local_state(base)


def _starts_of_git(base: Path) -> None:
    project = projects.generated(base, "starts", files=100, tests=100)
    project.start()
    project.reach_red()
    log, wrapper = base / "starts.log", base / "counting/git"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\necho >> "{log}"\nexec "{shutil.which("git")}" "$@"\n')
    wrapper.chmod(0o755)
    project.environ["PATH"] = f"{wrapper.parent}{os.pathsep}{project.environ['PATH']}"
    project.run("tdd", "green")
    print(f"| `green` | starts of git | 8 | {len(log.read_text())} | | |", flush=True)


def _local_state(base: Path) -> None:
    """Old snapshots go once in three slices, so each figure is the largest of three slices in a row."""
    project = projects.generated(base, "growth", files=100, tests=100)
    project.start()
    sizes = [_size_after_slice(project, number) for number in range(SLICES)]
    middle = SLICES // 2
    earlier, later = max(sizes[middle - 3 : middle]), max(sizes[-3:])
    growth = f"{(later - earlier) / (SLICES - middle):.0f} KB a slice"
    work = f"Growth of `.tdd/local`, slices {middle} to {SLICES}"
    print(f"| {work} | space on disk | bounded | {growth} | | {later:,.0f} KB / {earlier:,.0f} KB |", flush=True)


def _size_after_slice(project: Project, number: int) -> float:
    test = f"import feature{number}\n\n\ndef test_feature():\n    assert feature{number}.answer()\n"
    project.write(f"tests/test_feature{number}.py", test)
    project.run("tdd", "red", "--commit")
    project.write(f"feature{number}.py", f"def answer():\n    return {number + 1}\n")
    project.run("tdd", "green")
    project.run("tdd", "close", "--commit")
    return sum(path.lstat().st_blocks for path in (project.root / ".tdd/local").rglob("*")) * 512 / 1000
