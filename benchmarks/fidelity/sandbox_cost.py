"""Times a run of each project's suite in a sandbox against the same run in its working tree."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from timing import row, timed

from fidelity.checkouts import Project, open_checkout
from fidelity.runs import build_tdd_command

_PAIR_COUNT = 11
_TARGET_RATIO = 1.05
DEFAULT_PROJECTS = ("flask", "jinja2", "markdown", "tsconfig-paths")


def print_sandbox_cost(projects: Sequence[Project], python: Path) -> None:
    print("| Work | Against | Target | CPU | Wall | CPU times |\n|---|---|---|---|---|---|")
    for project in projects:
        with open_checkout(project) as checkout:
            checkout.reset()
            run = partial(timed, build_tdd_command(python, str(checkout.directory / "tdd.report")), checkout.root)
            in_overlay = partial(run, checkout.environ | {"TDD_SANDBOX": "overlay"})
            in_working_tree = partial(run, checkout.environ)
            work = f"{project.name} in the overlay"
            row(work, "its working tree", _TARGET_RATIO, in_overlay, in_working_tree, pairs=_PAIR_COUNT)
