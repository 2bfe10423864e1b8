"""Counts the runs of the whole suite that `tdd verify` makes, with and without `--quick`."""

from pathlib import Path

import projects

SLICES = 10
# No slice touches this file, so only a run of the whole suite loads it.
_WITNESS = "tests/test_witness.py"


def measure(base: Path) -> None:
    """The suite counts its own runs, so this does not take tdd's word for them."""
    project = projects.generated(base, "verify", files=100, tests=100)
    runs = base / "verify-runs"
    project.write(_WITNESS, f"def test_it():\n    with open({str(runs)!r}, 'a') as runs:\n        runs.write('.')\n")
    project.start()
    start = project.run("git", "rev-parse", "HEAD").out.strip()
    for number in range(SLICES):
        name = f"feature{number}"
        project.write(f"tests/test_{name}.py", f"import {name}\n\n\ndef test_it():\n    assert {name}.answer() == 42\n")
        project.run("tdd", "red", "--commit")
        project.write(f"{name}.py", "def answer():\n    return 42\n")
        project.run("tdd", "close", "--commit")

    def count(*flags: str) -> int:
        runs.write_text("")
        project.run("tdd", "verify", start, *flags)
        return len(runs.read_text())

    counts = f"{count('--quick')} with `--quick`, {count()} without"
    print(f"| Whole-suite runs to verify ten slices | suite runs | 2 with `--quick` | {counts} | | |", flush=True)
