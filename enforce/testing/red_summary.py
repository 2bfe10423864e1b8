"""What a proved RED tells its user."""

from collections.abc import Sequence

from enforce.rules.lock import Lock
from enforce.rules.phases import next_step
from enforce.rules.report import PASSED, RIGHT_REASONS, Report, Result
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted, listed

_MOST_SHOWN = 8


def red_result(
    lock: Lock, report: Report, named: Sequence[str], first_notes: list[str], last_notes: list[str]
) -> CommandResult:
    if len(named) == 1:
        result = report.results[named[0]]
        fails = "does not load" if named[0] in report.unloaded else "fails"
        message, notes = f"RED: {named[0]} {fails}", [_why(result)]
    else:
        message = f"RED: {len(named)} tests fail"
        notes = [f"{test}: {_why(report.results[test])}" for test in named[:_MOST_SHOWN]]
        notes += [f"and {len(named) - _MOST_SHOWN} more"] if len(named) > _MOST_SHOWN else []
    if any(report.results[test].weak for test in named):
        notes.append("a weaker RED: this runner tells little about why a test fails")
    passed = len(report.with_status(PASSED))
    notes += first_notes
    notes += (
        [f"{counted(passed, 'other test')} passed, and must go on passing"] if passed and "outer" not in lock else []
    )
    if known := lock.get("known_failures"):
        notes.append(f"known failures ({known['count']}): {listed(known['ids'])}")
    if "outer" in lock:
        notes.append("it is an outer test, and stays locked until the first slice that makes it pass")
    else:
        notes.append(f"locked: {listed([*lock['hashes'], *lock.get('ignored', {})])}, and every other test file")
    if revealed := [path for path in lock.get("revealed", []) if path not in lock["hashes"]]:
        notes.append(f"frozen too, since only the tests or their runner load it: {listed(revealed)}")
    fields = {
        "id": lock["id"],
        "title": lock["title"],
        "tests": lock["tests"],
        "passed": passed,
        "known_failures": known["ids"] if known else [],
        "uncommitted": list(lock.get("uncommitted", {})),
        "changed_tests": lock.get("changed_tests", []),
    }
    fields |= {"not_run": sorted(report.left_out)} if report.left_out else {}
    return CommandResult(message, [*notes, *last_notes], fields, next_step(lock))


def _why(result: Result) -> str:
    said = ": ".join(filter(None, [result.exception, result.message.strip().partition("\n")[0][:160]]))
    reason = RIGHT_REASONS.get(result.kind, result.kind)
    return f"{reason} ({said})" if said else reason
