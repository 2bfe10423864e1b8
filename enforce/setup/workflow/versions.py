"""Reads the version of a tool that a project pins for a version manager such as pyenv, nvm, asdf or mise."""

import posixpath
import re
from typing import NamedTuple

from enforce.runners.manifests import at, texts
from enforce.runners.protocol import directories_from
from enforce.setup.workflow.project import Project
from enforce.setup.workflow.steps import Action

_OWN_FILES = {"python": (".python-version",), "node": (".nvmrc", ".node-version"), "go": (".go-version",)}
_ASDF_NAMES = {"node": "nodejs", "go": "golang"}
# Other values name something on the author's machine, such as `system` or a virtual environment.
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*t?|pypy\d+\.\d+|lts/[\w*-]+|node)", re.ASCII)


class Pin(NamedTuple):
    version: str
    # The file, where a setup action reads the same version from it. The job then follows a change to it.
    file: str = ""


def pin_of(project: Project, directory: str, tool: str) -> Pin | None:
    """The nearest one at or above the directory."""
    for above in directories_from(directory):
        named = {name: _words(project.text(above, name)) for name in _OWN_FILES.get(tool, ())}
        line = re.search(rf"(?m)^{_ASDF_NAMES.get(tool, tool)}[ \t]+(.*)", project.text(above, ".tool-versions"))
        named[".tool-versions"] = line[1].split(" ") if line else []
        for name, words in named.items():
            if words and (found := _VERSION.fullmatch(words[0])):
                # Of several versions the first is the default, but setup-python would take the last.
                # And setup-node would take a comment for a part of the version.
                is_plain = len(words) == 1 and (name == ".tool-versions" or "#" not in project.text(above, name))
                return Pin(found[1], posixpath.join(above, name) if is_plain else "")
        for name in ("mise.toml", ".mise.toml"):
            entry = at(project.toml(above, name), "tools", tool)
            first = next(iter(texts([entry, at(entry, "version")]) or texts(entry)), "")
            if found := _VERSION.fullmatch(first):
                return Pin(found[1])
    return None


def _words(text: str) -> list[str]:
    return re.sub(r"#.*", "", text).split()


def setup_action(tool: str, pin: Pin, **more: bool) -> Action:
    version = {f"{tool}-version-file": pin.file} if pin.file else {f"{tool}-version": pin.version}
    return Action(f"actions/setup-{tool}@v6", {**version, **{key.replace("_", "-"): on for key, on in more.items()}})
