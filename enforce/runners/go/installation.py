"""Lists the files whose times show that Go, or code that a module takes from outside the repository, has changed."""

import re
from collections.abc import Iterator
from pathlib import Path

from enforce.runners.protocol import Job
from enforce.system.environment import settings_directories_in
from enforce.system.files import text_of
from enforce.system.programs import find_program

_LOCAL_MODULE = re.compile(r'(?m)(?:=>|^\s*(?:use\s)?)\s*"?(\.{0,2}/[^/\s"][^\s"]*|\.\.)')


def installed_files(job: Job) -> Iterator[Path]:
    """The module cache is left out, since go.sum fixes all that is in it."""
    environ, directory = job.environ, job.home / job.suite.root
    for program in ("go", environ.get("CC", "cc"), *job.suite.settings.get("command", [])[:1]):
        if found := find_program(program, environ):
            yield Path(found)
    if root := environ.get("GOROOT"):
        yield Path(root, "VERSION")
    settings = settings_directories_in(environ)
    yield from [Path(environ["GOENV"])] if environ.get("GOENV") else (Path(place, "go/env") for place in settings)
    above = (directory, *directory.parents)
    workspaces = [Path(environ["GOWORK"])] if environ.get("GOWORK") else [place / "go.work" for place in above]
    yield from (*workspaces, directory / "vendor/modules.txt", *(place / ".tool-versions" for place in above))
    for manifest in (directory / "go.mod", *workspaces):
        for module in ((manifest.parent / path).resolve() for path in _LOCAL_MODULE.findall(text_of(manifest))):
            files = [] if module.is_relative_to(job.home.resolve()) else [module / "go.mod", *module.rglob("*.go")]
            yield from sorted(file for file in files if not file.is_relative_to(job.home.resolve()))
