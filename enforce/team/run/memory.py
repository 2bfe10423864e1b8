"""What each agent has asked to be told in its later turns. People may edit the files."""

import os
from collections.abc import Iterable
from urllib.parse import quote

from enforce.rules.wording import printable
from enforce.store.local import Local
from enforce.system.files import write_bytes
from enforce.team.given import project_text

MEMORY = ".tdd/memory/"
_RECALLED_LINES = 200
_LONGEST_LINE = 2000


def _path(actor: str) -> str:
    return f"{MEMORY}{quote(actor, safe='')}.md"


def _lines(local: Local, actor: str) -> list[str]:
    return (project_text(local.root, _path(actor)) or "").rstrip().splitlines()


def recalled(local: Local, actor: str) -> str:
    return "\n".join(_lines(local, actor)[-_RECALLED_LINES:]).strip()


def remember(local: Local, actor: str, texts: Iterable[str]) -> None:
    for text in (printable(text[:_LONGEST_LINE]) for text in texts):
        # Items that run at once share these files.
        with local.exclusive("memory-mutex"):
            if text not in (lines := _lines(local, actor))[-_RECALLED_LINES:]:
                content = "".join(f"{line}\n" for line in [*lines, text])
                write_bytes(os.path.join(local.root, _path(actor)), content.encode(), local.make())
