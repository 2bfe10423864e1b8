"""Finds out from a repository's files which tools its hooks and its CI run. None of them is started."""

import re
from collections.abc import Iterable
from pathlib import Path

from enforce.git.command import Git
from enforce.system.files import text_of

_HOOK_MANAGERS = (
    ".pre-commit-config.y*ml",
    "prek.toml",
    "lefthook*.*",
    ".lefthook*.*",
    ".config/lefthook*.*",
    ".lintstagedrc*",
    "lint-staged.config.*",
)
CI_FILES = (".github/workflows/*.y*ml", ".gitlab-ci.yml")


def texts_at(git: Git, *patterns: str) -> list[str]:
    """Of the files that match, from the repository's top."""
    return _without_comments(file for pattern in patterns for file in Path(git.root).glob(pattern))


def hook_texts(git: Git, name: str) -> list[str]:
    """Of the scripts of one git hook, and of the hook managers' configs."""
    hooks = Path(git.path("hooks"))
    # `tdd init` and pre-commit each move an earlier hook aside, and still run it.
    scripts = (hooks / name, hooks / f"{name}.legacy", Path(f"{hooks}.before-tdd", name))
    return [*_without_comments(scripts), *texts_at(git, f".husky/{name}", *_HOOK_MANAGERS)]


def _without_comments(files: Iterable[Path]) -> list[str]:
    return [re.sub(r"(?m)^[ \t]*(#|//).*$", "", text_of(file)) for file in files if file.is_file()]
