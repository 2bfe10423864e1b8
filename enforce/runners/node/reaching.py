"""Picks the test files that a change may affect, from the graph of a suite's imports."""

import os
import posixpath
import re
from collections.abc import Callable, Collection

from enforce.git.ignored import Ignores
from enforce.runners.node.env import Command, Usage, find
from enforce.runners.node.graph import Graph, graph_of
from enforce.runners.node.project import CODE, looks_like_test
from enforce.runners.node.script import invocation_in
from enforce.runners.protocol import Doubt, Job, contains
from enforce.system.files import text_of

_PROSE = re.compile(r"\.(md|markdown|rst|adoc)$|^(README|LICEN[CS]E|CHANGELOG|NOTICE|AUTHORS)(\.txt)?$")
# A compiler reads these unasked, even if a test imports them too.
_SETTINGS = re.compile(r"^\.|^(package|[jt]sconfig.*)\.json$")
_GLOBAL_TYPES = re.compile(r"\bdeclare\s+(global|module)\b")


def reaching(
    usage: Usage, options: Callable[[Job, Command], list[str]], job: Job, changed: Collection[str]
) -> set[str]:
    """`options` gives those that make a command write its graph."""
    if "build" in job.suite.settings:
        raise Doubt("the suite's build may read any file")
    if (words := job.suite.settings.get("command")) and not _starts_only(usage.runner, words):
        raise Doubt(f"the suite's command may do more than start {usage.runner}")
    graphs = (graph_of(job, command, options(job, command)) for command in find(job, usage))
    return {test for graph in graphs for test in _tests_reached(job, graph, sorted(changed))} if changed else set()


def _starts_only(runner: str, words: list[str]) -> bool:
    start = invocation_in(words)
    return bool(start and start.runner == runner and not start.dropped)


def _tests_reached(job: Job, graph: Graph, changed: list[str]) -> list[str]:
    files, ignores = graph.files, Ignores(str(job.checkout), fold_case=False)
    for path in changed:
        _require_traceable(job, graph, files, path)
    built = {file: "may be the output of a build" for file in graph.imports if ignores.is_ignored(file)}
    reasons = graph.open | built | dict.fromkeys(changed, "changed")
    reached = graph.importers_of(reasons)
    for file in (file for file in graph.shared if file in reached):
        cause = reached[file]
        through = "" if cause == file else f" through {file}"
        raise Doubt(f"{cause} {reasons[cause]}, and it acts on every test{through}")
    return [test for test in graph.tests if test in reached]


def _require_traceable(job: Job, graph: Graph, files: set[str], path: str) -> None:
    """Raises Doubt if the change could reach a test that neither imports the path nor reads files."""
    name, file = posixpath.basename(path), job.checkout / path
    if file.is_symlink() or file.is_dir():
        raise Doubt(f"{path} is a link or a submodule, which may stand for any file")
    if _PROSE.search(name):
        return
    if not os.path.lexists(file) and not looks_like_test(path):
        raise Doubt(f"{path} was removed, and its importers may now find another file")
    if "__mocks__" in path.split("/") and path not in files:
        raise Doubt(f"{path} may stand in for a module in any test")
    if graph.checks_types and re.search(r"\.[cm]?tsx?$", name) and not looks_like_test(path):
        text = text_of(file)
        if path not in files or _GLOBAL_TYPES.search(text) or not re.search(r"\b(import|export)\b", text):
            raise Doubt(f"{path} may declare types for any test")
    is_plain_code = CODE.search(name) and not re.search(r"\.(config|workspace)\.", name)
    may_be_settings = _SETTINGS.search(name) or not (path in files or is_plain_code)
    directory = posixpath.dirname(path)
    if may_be_settings and (contains(job.suite.root, path) or name.endswith(".json") or _holds_any(directory, files)):
        raise Doubt(f"{path} may be read by {job.suite.runner} or one of its plugins")


def _holds_any(directory: str, files: set[str]) -> bool:
    return any(contains(directory, file) for file in files)
