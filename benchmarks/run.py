"""Measures the `tdd` that is installed beside this interpreter, and prints the tables of docs/benchmarks.md."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cost
import overheads
import probe
import projects
import scale
import verify_cost
from fidelity.checkouts import load_projects
from fidelity.sandbox_cost import DEFAULT_PROJECTS, print_sandbox_cost
from fidelity.table import print_table
from timing import row

QUICK_PAIRS = 40
SUITE_PAIRS = 7


def hooks(base: Path) -> None:
    project = projects.generated(base, "hooks", files=100, tests=100)
    project.start()
    project.reach_red()
    bare = partial(project.run, sys.executable, "-c", "pass")
    for (name, work), most in zip(scale.quick_commands(project).items(), (2, 2.5, 10, 10), strict=True):
        row(name, "`python -c pass`", most, work, bare, pairs=QUICK_PAIRS)


def green(base: Path) -> None:
    project = projects.generated(base, "green", files=100, tests=2000)
    project.start()
    project.reach_red()
    for flags in ([], ["--all"]):
        work, name = partial(project.run, "tdd", "green", *flags), " ".join(["green", *flags])
        row(f"`{name}`, 2,000 quick tests", "warm `pytest -q`", 1.08, work, project.pytest, pairs=SUITE_PAIRS)


RATIOS = {
    "hooks": hooks,
    "green": green,
    "slice": cost.count_runs,
    "overheads": overheads.measure,
    "verify": verify_cost.measure,
    "affected": cost.measure,
    "probe": probe.measure,
}
PARTS = [*RATIOS, "scale", "histories", "sandbox", "fidelity"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; all by default")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build the projects in this new directory, to profile")
    known_projects = load_projects()
    parser.add_argument(
        "--project",
        action="append",
        choices=known_projects,
        help="sandbox and fidelity: measure only this project; repeatable",
    )
    parser.add_argument(
        "--python",
        type=Path,
        default=sys.executable,
        help="sandbox and fidelity: measure the tddlock installed in this interpreter",
    )
    options = parser.parse_args()
    parts = options.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}")
    if set(parts) - {"sandbox", "fidelity"}:
        projects.install_runner(projects.RUNNER, projects.PYTEST)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n")
    with tempfile.TemporaryDirectory(prefix="tddlock-bench-") as temporary:
        base = (options.keep or Path(temporary)).resolve()
        base.mkdir(exist_ok=not options.keep)
        if chosen := [measure for part, measure in RATIOS.items() if part in parts]:
            print("| Work | Against | Target | CPU | Wall | CPU times |\n|---|---|---|---|---|---|")
        for measure in chosen:
            measure(base)
        if "scale" in parts:
            scale.measure(base)
    if "histories" in parts:
        # The generator is the tests' own, and so needs their environment.
        here = Path(__file__).resolve().parent
        subprocess.run([here.parent / ".venv/bin/python", here / "histories.py"], check=True)
    if "sandbox" in parts:
        selected_projects = [known_projects[name] for name in options.project or DEFAULT_PROJECTS]
        print_sandbox_cost(selected_projects, options.python.absolute())
    has_differences = False
    if "fidelity" in parts:
        selected_projects = [known_projects[name] for name in options.project or known_projects]
        has_differences = not print_table(selected_projects, options.python.absolute())
    print(f"\nload {os.getloadavg()[0]:.1f}")
    if has_differences:
        raise SystemExit("fidelity: tdd's outcomes differ from those of a project's own command")


if __name__ == "__main__":
    main()
