"""How the cost grows with a repository's files, test ids and receipts."""

import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import projects
from projects import Project
from timing import Sample, median

# Files, test ids and receipts.
SIZES = ((100, 100, 0), (10_000, 50_000, 5_000), (100_000, 50_000, 5_000))
UNCOMMITTED = 10_000
ROUNDS = 9
_OWN_USE = str(Path(__file__).with_name("own_use.py"))


def quick_commands(project: Project) -> dict[str, Callable[[], Sample]]:
    def guard(tool: str, **arguments: str) -> Sample:
        sample = project.hook("PreToolUse", tool_name=tool, tool_input=arguments)
        assert not sample.out, sample.out
        return sample

    return {
        "Guard, file write": partial(guard, "Write", file_path=str(project.root / "feature.py"), content=""),
        "Guard, shell command": partial(guard, "Bash", command="sed -i s/a/b/ feature.py && git diff | head -20"),
        "Commit gate": partial(project.run, ".git/hooks/pre-commit"),
        "`status`": partial(project.run, "tdd", "status"),
    }


def _step(project: Project, command: str) -> str:
    """The time and memory of a step, without those of its test run."""
    used = project.root.parent / "used.json"
    project.run(sys.executable, _OWN_USE, str(used), command)
    own = json.loads(used.read_text())
    return f"{own['cpu'] * 1000:,.0f} ms, {own['megabytes']:.0f} MB"


def _lock_size(project: Project) -> str:
    (lock,) = project.root.glob(".tdd/locks/*.json")
    return f"{lock.stat().st_size / 1000:.1f} KB"


def measure(base: Path) -> None:
    table: dict[str, list[str]] = {}
    built, receipt = [], _a_receipt(base)
    for files, tests, receipts in SIZES:
        project = projects.generated(base, f"scale-{files}", files, tests)
        projects.add_receipts(project, receipt, receipts)
        project.start()
        # Settles the index, as a day's work does: git reads again each file that is as new as the index.
        project.run("git", "gc", "-q")
        project.run("git", "status")
        project.write_test()
        table.setdefault("`red`, without the run", []).append(_step(project, "red"))
        project.commit()
        project.write_code()
        project.run("git", "add", "-A")
        built.append(project)
    commands = [
        {"`git status`": partial(p.run, "git", "status"), **quick_commands(p), "`log`": partial(p.run, "tdd", "log")}
        for p in built
    ]
    for name in commands[0]:
        rounds = [[of_size[name]() for of_size in commands] for _ in range(ROUNDS)]
        table[name] = [f"{median(samples).cpu * 1000:,.0f} ms" for samples in zip(*rounds, strict=True)]
    table["`green`, without the run"] = [_step(project, "green") for project in built]
    table["The lock"] = [_lock_size(project) for project in built]
    table["`close`"] = [_step(project, "close") for project in built]
    print("\n| CPU time |", *(f"{files:,} files, {ids:,} ids, {n:,} receipts |" for files, ids, n in SIZES))
    print("|---" * (len(SIZES) + 1) + "|")
    for name, cells in table.items():
        print(f"| {name} | {' | '.join(cells)} |")
    _uncommitted(base)


def _a_receipt(base: Path) -> str:
    project = projects.generated(base, "receipt", files=0, tests=1)
    project.start()
    project.reach_red()
    project.run("tdd", "close")
    return next(project.root.glob(".tdd/history/*.json")).read_text()


def _uncommitted(base: Path) -> None:
    project = projects.generated(base, "uncommitted", UNCOMMITTED, tests=100)
    project.run("git", "init", "-q")
    project.write_test()
    print(f"\nWith {UNCOMMITTED:,} files and no commit: `red` {_step(project, 'red')}; the lock {_lock_size(project)}")
