"""What can change a run and is in no tree: the variables, the interpreter, the packages and ignored files."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from enforce.rules.digest import digest
from enforce.runners.protocol import Job, directories_from
from enforce.runners.table import RUNNERS

# These tell which shell, terminal or agent typed the command.
_OF_THE_CALLER = re.compile(
    r"_|(OLD)?PWD|SHLVL|COLUMNS|LINES|WINDOWID|AI_AGENT|PYTEST_CURRENT_TEST"
    r"|(TDD_|GIT_|SSH_|TERM|ITERM|TMUX|VSCODE_|XDG_SESSION|STARSHIP_|CLAUDE|CODEX_|CURSOR_|GEMINI_CLI|COPILOT_).*"
)


def digest_variables(environ: Mapping[str, str]) -> str:
    return digest(sorted(item for item in environ.items() if not _OF_THE_CALLER.fullmatch(item[0])))


def list_dependencies(job: Job, inputs: Iterable[str]) -> set[str]:
    """Return the files outside the tree that decide `job`. `inputs` are those that the suite is known to read."""
    installed = RUNNERS[job.suite.runner].installed
    places = directories_from(job.suite.root)
    settings = [file for place in places for file in (job.checkout / place).glob(".env*") if file.is_file()]
    paths: list[str | Path] = [*inputs, *settings, *(installed(job) if installed else ())]
    return {os.path.join(job.checkout, path) for path in paths}
