"""Writes the GitHub Actions workflow that runs `tdd verify`, and takes it out again."""

import os
from hashlib import sha256
from pathlib import Path

from enforce.execution.working_tree import suites_in
from enforce.rules.refusal import Refusal, Refused
from enforce.setup.workflow.job import source_in, workflow_for
from enforce.setup.workflow.project import Project
from enforce.setup.workflow.source import HOW_TO_NAME_IT, given_source, own_source, updated_source
from enforce.slices.worktree import Worktree
from enforce.system.files import text_of

WORKFLOW = ".github/workflows/tddlock.yml"
_CHECKSUM = "# `tdd uninstall` removes this file while it is unedited. Checksum: "


def install_workflow(worktree: Worktree, in_slice: bool) -> list[str]:
    """Gives what the user should know about it. A workflow that they have edited is theirs."""
    file = Path(worktree.root, WORKFLOW)
    if os.path.lexists(file) and not _is_unedited(file):
        return [f"{WORKFLOW} is kept as it is, since you edited it; delete it to have it written anew"]
    project = Project(worktree.policy, suites_in(worktree))
    source = given_source(worktree.environ, project.paths)
    source = source or updated_source(source_in(text_of(file)), own_source(worktree.git.environ_for_tests))
    workflow = workflow_for(project, source)
    text = _with_checksum(workflow.text)
    if in_slice and text != text_of(file):
        message = f"{WORKFLOW} judges the branch, so it may not change while a slice is open"
        raise Refused(Refusal("frozen-path", message, "Close the slice, then run this again.", path=WORKFLOW))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8", newline="\n")
    return [
        f"wrote {WORKFLOW}; check its steps that install your dependencies",
        *workflow.notes,
        *_source_notes(source),
        "make the job `tdd verify` a required check, or a branch can be merged without it",
    ]


def _source_notes(source: str | None) -> list[str]:
    if source is None:
        return [
            "the job cannot install tddlock yet: it is not on PyPI, and this copy came from no published git commit",
            f"to mend that, run {HOW_TO_NAME_IT}",
            "the repository variable TDDLOCK_SOURCE also works, but pull requests from forks may not get it",
        ]
    condition = "which you must commit" if source.startswith("./") else "which must be readable without a login"
    return [f"it installs tddlock from {source}, {condition}"]


def uninstall_ci(root: Path) -> list[str]:
    file = root / WORKFLOW
    if not _is_unedited(file):
        return [f"kept {WORKFLOW}, which you edited; delete it if it can go"] if file.exists() else []
    file.unlink()
    for directory in (file.parent, file.parent.parent):
        if not directory.is_symlink() and not any(directory.iterdir()):
            directory.rmdir()
    return [f"removed {WORKFLOW}; take `tdd verify` off the required checks too"]


def _with_checksum(text: str) -> str:
    return f"{text}{_CHECKSUM}{sha256(text.encode()).hexdigest()[:16]}\n"


def _is_unedited(file: Path) -> bool:
    text = text_of(file)
    return not file.is_symlink() and text == _with_checksum(text.rpartition(_CHECKSUM)[0])
