"""Asks Jest or Vitest for the graph of a suite's imports, and runs no test."""

import json
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from enforce.runners.node.env import Command
from enforce.runners.node.run import configs_of, give_order
from enforce.runners.protocol import Doubt, Job
from enforce.system import process
from enforce.system.files import text_of


class Graph(NamedTuple):
    tests: list[str]
    # What acts on every test: the configs, the setup files and the like.
    shared: list[str]
    imports: dict[str, list[str]]
    # For each file that may read any other, the reason.
    open: dict[str, str]
    checks_types: bool

    @property
    def files(self) -> set[str]:
        return {*self.tests, *self.imports, *(file for files in self.imports.values() for file in files)}

    def importers_of(self, files: Iterable[str]) -> dict[str, str]:
        """These files and all that import them, however indirectly, each with one of these that it leads to."""
        importers: dict[str, list[str]] = {}
        for importer, imported in self.imports.items():
            for file in imported:
                importers.setdefault(file, []).append(importer)
        found = {file: file for file in files}
        for file in (waiting := list(found)):
            new = dict.fromkeys((one for one in importers.get(file, ()) if one not in found), found[file])
            found |= new
            waiting += new
        return found


def graph_of(job: Job, command: Command, options: Sequence[str]) -> Graph:
    """`options` make the runner load the script that writes the graph."""
    job = job._replace(targets=(), whole_suite=True, temporary=Path(tempfile.mkdtemp(dir=job.temporary)))
    environ = give_order(job, command, configs=configs_of(job, command))
    written, log = job.temporary / "report.json", job.temporary / "graph.log"
    process.execute([*command.words, *options], job.directory, environ, log, job.timeout, written.exists)
    if not written.exists():
        raise Doubt(f"{job.suite.runner} could not list what the tests import")
    seen = json.loads(text_of(written))
    if seen["doubt"]:
        raise Doubt(seen["doubt"])
    return Graph(seen["tests"], seen["shared"], seen["imports"], seen["open"], seen["checksTypes"])
