"""The JSON form of a test report in local state."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from enforce.rules.refusal import Refusal
from enforce.rules.report import Report, Result, SuiteRun
from enforce.store.baselines import BASELINE_VERSION

# Increase the second number whenever a field of a report, or the extraction of module references, changes its meaning.
# A report of any other version is discarded.
REPORT_VERSION = [BASELINE_VERSION, 4]

_PATH_SETS = (
    *("unloaded", "support", "unnameable", "parents", "left_out", "suppliers", "only_named", "inputs", "reused"),
    "ignored_inputs",
)
_PAIR_SETS = ("uses", "modules")


def _group_pairs(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, member in pairs:
        groups[key].append(member)
    return groups


def serialize_report(report: Report) -> dict[str, Any]:
    results = {test: result if any(result[1:]) else result[:1] for test, result in report.results.items()}
    stored: dict[str, Any] = {"version": REPORT_VERSION, "results": results}
    stored |= {name: getattr(report, name) for name in ("runs", "notes", "not_run", "failed_builds")}
    stored |= {name: sorted(getattr(report, name)) for name in _PATH_SETS}
    stored |= {name: _group_pairs(getattr(report, name)) for name in _PAIR_SETS}
    return stored


def deserialize_report(stored: Any) -> Report | None:
    """Return None if `stored` is damaged or of another version."""
    try:
        if stored["version"] != REPORT_VERSION:
            return None
        sets: dict[str, Any] = {name: frozenset(stored[name]) for name in _PATH_SETS}
        for name in _PAIR_SETS:
            sets[name] = frozenset((key, member) for key, members in stored[name].items() for member in members)
        return Report(
            results={test: Result(*fields) for test, fields in stored["results"].items()},
            runs=tuple(SuiteRun(*fields) for fields in stored["runs"]),
            notes=tuple(stored["notes"]),
            not_run=tuple(stored["not_run"]),
            failed_builds=tuple(Refusal(*fields) for fields in stored["failed_builds"]),
            **sets,
        )
    except KeyError, TypeError, AttributeError:
        return None
