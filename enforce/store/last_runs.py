"""What each suite gave when it last ran in the working tree, so that a later step need not run all of it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import quote

from enforce.rules.module_index import ModuleReferences
from enforce.rules.report import Report, Result
from enforce.store.baselines import BASELINE_VERSION
from enforce.store.local import Local

_SETS = ("support", "unnameable", "suppliers", "inputs")
# Increase the second number whenever `uses`, `modules` or the extraction of module references changes its meaning.
# A record of any other version is discarded, since it may lack edges.
_VERSION = [BASELINE_VERSION, 3]


class LastRun(NamedTuple):
    tree: str
    # Digests of the variables and of the files outside the tree.
    variables: str
    installed: str
    report: Report


def _file(suite: str, directory: str = "runs") -> str:
    return f"{directory}/{quote(suite, safe='')[-200:]}.json"


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return groups


def write_last_run(local: Local, suite: str, run: LastRun) -> None:
    report = run.report
    stored = {
        **run._asdict(),
        "version": _VERSION,
        "report": {name: sorted(getattr(report, name)) for name in _SETS},
        "results": _grouped((result.status, test) for test, result in report.results.items()),
        "uses": _grouped(report.uses),
        "modules": _grouped(report.modules),
    }
    local.write(_file(suite), stored)


def read_last_run(local: Local, suite: str) -> LastRun | None:
    """None too for one that is damaged, or that names tests in another way."""
    stored = local.read(_file(suite)) or {}
    try:
        results = {test: Result(status) for status, tests in stored["results"].items() for test in tests}
        uses = frozenset((user, file) for user, files in stored["uses"].items() for file in files)
        sets: dict[str, Any] = {name: frozenset(stored["report"][name]) for name in _SETS}
        modules = frozenset((name, path) for name, paths in stored["modules"].items() for path in paths)
        report = Report(results, uses=uses, modules=modules, **sets)
        run = LastRun(stored["tree"], stored["variables"], stored["installed"], report)
    except KeyError, TypeError, AttributeError:
        return None
    return run if stored.get("version") == _VERSION else None


def write_module_references(local: Local, suite: str, references_by_key: dict[str, ModuleReferences]) -> None:
    local.write(_file(suite, "runs/imports"), {"version": _VERSION, "references": references_by_key})


def read_module_references(local: Local, suite: str) -> dict[str, ModuleReferences]:
    """Return the cached references by content key. The result is empty if the cache is damaged or outdated."""
    stored = local.read(_file(suite, "runs/imports")) or {}
    if stored.get("version") != _VERSION:
        return {}
    try:
        return {key: ModuleReferences(*fields) for key, fields in stored["references"].items()}
    except KeyError, TypeError, AttributeError:
        return {}
