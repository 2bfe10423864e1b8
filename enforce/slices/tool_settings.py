"""The small files in `.tdd/` that tell other tools to leave tdd's records alone.

Each tool reads the settings nearest to a file, so none of the project's own has to be edited.
"""

import os
import re
from contextlib import suppress

from enforce.git.command import Git
from enforce.slices.project_tools import CI_FILES, hook_texts, texts_at
from enforce.store.local import Local
from enforce.system.files import read_bytes, remove, write_bytes

ATTRIBUTES = ".tdd/.gitattributes"
_PRETTIER = ".tdd/.prettierrc"
_BIOME = ".tdd/biome.jsonc"
_CONTENTS = {
    ATTRIBUTES: (
        b"# GitHub and GitLab fold tdd's records in a diff.\n"
        b"history/*.json linguist-generated=true gitlab-generated=true\n"
        b"locks/*.json linguist-generated=true gitlab-generated=true\n"
    ),
    _PRETTIER: b"# tdd lays out its own records, so Prettier is given an empty range to format.\nrangeEnd: 0\n",
    _BIOME: (
        b"// tdd lays out its own records.\n"
        b'{ "root": false, "formatter": { "enabled": false }, "assist": { "enabled": false } }\n'
    ),
}
TOOL_SETTINGS = tuple(_CONTENTS)

# Biome 1 reads no nested settings, and takes these for an error.
_BIOME_1 = r'biomejs\.dev/schemas/1\.|biome"\s*:\s*"\D*1\.|biome@\D?1\.'


def add_tool_settings(git: Git, local: Local, with_attributes: bool = True) -> list[str]:
    """Gives those that it wrote. One that is there is kept, whatever it holds."""
    wanted = [*([ATTRIBUTES] if with_attributes else []), *_for_formatters(git)]
    missing = [path for path in wanted if not os.path.lexists(os.path.join(git.root, path))]
    for path in missing:
        # No step depends on them, and the next one tries again.
        with suppress(OSError):
            write_bytes(os.path.join(git.root, path), _CONTENTS[path], local.make())
    return missing


def remove_tool_settings(root: str) -> None:
    """Only those that are as tdd wrote them."""
    for path, content in _CONTENTS.items():
        file = os.path.join(root, path)
        if (read_bytes(file) or b"").replace(b"\r\n", b"\n") == content:
            remove(file)


def _for_formatters(git: Git) -> list[str]:
    biome_configs = texts_at(git, "biome.json*", ".biome.json*")
    commands = [*hook_texts(git, "pre-commit"), *texts_at(git, "package.json", "Makefile", *CI_FILES)]
    text = "\n".join([*commands, *biome_configs])
    has_prettier = "prettier" in text or texts_at(git, ".prettier*", "prettier.config.*")
    has_biome = (biome_configs or re.search(r"\bbiome(js)?\b", text)) and not re.search(_BIOME_1, text)
    return [*([_PRETTIER] if has_prettier else []), *([_BIOME] if has_biome else [])]
