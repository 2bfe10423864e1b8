"""Finds out from its files whether a repository asks for conventional commits, and under which rules."""

import re

from enforce.git.command import Git
from enforce.rules.commit_messages import Convention, convention_in
from enforce.slices.project_tools import CI_FILES, hook_texts, texts_at

_IN_A_HOOK = (
    r"commitlint|commitizen|conventional[-_](pre[-_])?commit|\b(cz|cog|convco) (check|verify)\b"
    # A hook that lists the types itself.
    r"|\bfeat\\?\|\w|\w\\?\|feat\b"
)
# Each place, with what it must hold. A linter's own config counts whatever it holds.
_SIGNS = {
    ".commitlintrc*": "",
    "commitlint.config.*": "",
    ".config/commitlint*": "",
    ".cz.*": "",
    "cz.toml": "commitizen",
    "cz.json": "commitizen",
    "cz.yaml": "commitizen",
    ".czrc": "",
    "cog.toml": "",
    "package.json": r'"(commitlint|commitizen)"\s*:|"commit-msg"\s*:.*commitlint',
    "package.yaml": r"(?m)^commitlint:",
    "pyproject.toml": r"\[tool\.commitizen\b",
    ".gitlint": "conventional-commits|CT1",
    **dict.fromkeys(CI_FILES, r"commitlint|\bcz check\b"),
}


def convention_of(git: Git) -> Convention | None:
    texts = [text for pattern, sign in _SIGNS.items() for text in texts_at(git, pattern) if re.search(sign, text)]
    texts += [text for text in hook_texts(git, "commit-msg") if re.search(_IN_A_HOOK, text)]
    return convention_in("\n".join(texts)) if texts else None
