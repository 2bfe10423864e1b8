"""Puts the workflow together."""

import posixpath
import re
from typing import NamedTuple

from enforce.rules.wording import listed
from enforce.setup.workflow import compilers
from enforce.setup.workflow.node import NodeSteps
from enforce.setup.workflow.project import Project, Use
from enforce.setup.workflow.python import PythonSteps
from enforce.setup.workflow.steps import yaml_of
from enforce.system.shipped import shipped_text

_ON_EVERY_RUNNER = {"", "sh", "bash", "env", "git", "make", "test", "true"}
_WRITTEN_SOURCE = re.compile(r"vars\.TDDLOCK_SOURCE \|\| '([^']+)'")


class Workflow(NamedTuple):
    text: str
    # What the job may lack.
    notes: list[str]


def workflow_for(project: Project, source: str | None) -> Workflow:
    python, node = PythonSteps(project), NodeSteps(project)
    # A Python or a Node package may compile a part of itself, so the compilers come first.
    steps = [*compilers.go_steps(project), *compilers.rust_steps(project), *python.steps, *node.steps]
    parts = {
        "@CHECKOUT@\n": "".join(f"          {line}\n" for line in _checkout_inputs(project)),
        "@FALLBACK@": f" || '{source}'" if source else "",
        "@DEPENDENCIES@\n": yaml_of(steps),
    }
    text = re.sub("|".join(parts), lambda found: parts[found[0]], shipped_text("hooks/ci/github.yml"))
    installed = _ON_EVERY_RUNNER | python.programs | node.programs | compilers.PROGRAMS
    lacking = dict.fromkeys(f"`{use.program}`" for use in project.uses if not _can_start(project, use, installed))
    note = f"the job does not install {listed(lacking)}; add a step for what GitHub's runner lacks"
    return Workflow(text, [*node.notes, *([note] if lacking else [])])


def source_in(text: str) -> str | None:
    found = _WRITTEN_SOURCE.search(text)
    return found[1] if found else None


def _checkout_inputs(project: Project) -> list[str]:
    attributes = (project.text("", path) for path in project.paths if posixpath.basename(path) == ".gitattributes")
    uses_lfs = any(re.search(r"(?m)^[^#\n]*\sfilter=lfs\b", text) for text in attributes)
    return ["submodules: recursive"] * project.has("", ".gitmodules") + ["lfs: true"] * uses_lfs


def _can_start(project: Project, use: Use, installed: set[str]) -> bool:
    program = re.sub(r"^(.*/)?(\.venv/bin|node_modules/\.bin)/", "", use.program)
    return program in installed or posixpath.normpath(posixpath.join(use.directory, program)) in project.paths
