"""Runs a checkout's tests under the project's own command, or under tdd."""

import json
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fidelity.checkouts import Checkout
from fidelity.reports import REPORT_FORMATS, Outcomes, convert_tdd_statuses, group_results

_TIMEOUT_SECONDS = 900


class NoReportError(Exception):
    pass


class TestRun(NamedTuple):
    outcomes: Outcomes
    wall_seconds: float


def run_own_command(checkout: Checkout) -> TestRun:
    project = checkout.project
    text, wall_seconds = _run_for_report(checkout, shlex.split(project.test_command), "own")
    outcomes = group_results(REPORT_FORMATS[project.runner].parse(text, checkout.root))
    if not any("passed" in statuses for statuses in outcomes.values()):
        raise NoReportError(f"no test passed under `{project.test_command}` in {checkout.root}")
    return TestRun(outcomes, wall_seconds)


def build_tdd_command(python: Path, report_path: str) -> list[str]:
    """`python` is an interpreter that has tddlock installed."""
    return [str(python), "-I", str(Path(__file__).with_name("tdd_report.py")), report_path]


def run_under_tdd(checkout: Checkout, python: Path, sandbox: str | None = None) -> TestRun:
    """With no `sandbox`, the tests run in the working tree."""
    command = build_tdd_command(python, "{report}")
    if sandbox:
        command = ["env", f"TDD_SANDBOX={sandbox}", *command]
    text, wall_seconds = _run_for_report(checkout, command, "tdd")
    return TestRun(convert_tdd_statuses(json.loads(text), REPORT_FORMATS[checkout.project.runner]), wall_seconds)


def _run_for_report(checkout: Checkout, command: Sequence[str], label: str) -> tuple[str, float]:
    """Return the text of the report and the wall time. If `command` has no {report}, its stderr is the report."""
    checkout.reset()
    report_path = checkout.directory / f"{label}.report"
    stderr_path = checkout.directory / f"{label}.stderr"
    report_path.unlink(missing_ok=True)
    arguments = [argument.replace("{report}", str(report_path)) for argument in command]
    started = time.perf_counter()
    with (checkout.directory / f"{label}.stdout").open("w") as stdout, stderr_path.open("w") as stderr:
        subprocess.run(
            arguments,
            cwd=checkout.root,
            env=checkout.environ,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            timeout=_TIMEOUT_SECONDS,
        )
    wall_seconds = time.perf_counter() - started
    if arguments == list(command):
        report_path = stderr_path
    if not report_path.exists():
        raise NoReportError(f"`{shlex.join(arguments)}` wrote no report:\n{stderr_path.read_text()[-1500:]}")
    return report_path.read_text(errors="replace"), wall_seconds
