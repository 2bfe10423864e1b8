"""Judges a report as a RED: the named tests fail for a right reason, and nothing else fails."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from enforce.rules.lock import Lock, NamedTest
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.report import (
    FAILED,
    PASSED,
    WRONG_REASONS,
    Report,
    Result,
    alike,
    file_of,
    function_of,
    names,
    select,
    steady_form,
)
from enforce.rules.snapshots import lacks_snapshot, update_command
from enforce.rules.wording import listed, nearest, quoted

# Past these counts, one entry in the lock stands for all the cases of a function, or all the tests of a file.
MOST_CASES = 5
MOST_PER_FILE = 30

type RedCommand = Literal["tdd red", "tdd amend"]


class Red(NamedTuple):
    named: list[str]
    other_failures: frozenset[str]
    refusals: list[Refusal]


def is_flaky(flaky: Iterable[str], test: str) -> bool:
    """An entry that ends in `::` is only for its file's failure to load."""
    return any(names(entry, test) or entry == f"{test}::" for entry in flaky)


def ids_to_excuse(lock: Lock) -> list[str]:
    """Entries like those of `flaky`, for a record's tests while they are no slice's business."""
    ids = []
    for entry in lock["tests"]:
        file = file_of(entry["id"])
        written = [file + key for key in lock.get("parts", {}).get(file, {}) if key.startswith("::")]
        ids += [f"{file}::", *((entry.get("targets") or written or [file]) if entry.get("unloaded") else [entry["id"]])]
    return ids


def tests_named_by(report: Report, targets: Sequence[str]) -> list[str]:
    """The ids that the targets name. A file that did not load stands for every test in it."""
    named: list[str] = []
    unmatched: list[Refusal] = []
    for target in targets:
        file = file_of(target)
        found = select(target, report.results) or ([file] if file in report.results else [])
        if target in report.parents:
            found = [test for test in found if report.results[test].status == FAILED]
        if not found and target != file:
            unmatched.append(no_match(target, report.results))
        named += found or [file]
    if unmatched:
        raise BadInput(*unmatched)
    return list(dict.fromkeys(named))


def no_match(target: str, known: Collection[str]) -> Refusal:
    file, _, name = target.partition("::")
    in_file = {test.partition("::")[2]: test for test in known if file_of(test) == file}
    # People leave out the class or the group, so the end of a name counts as near.
    near = [test for test in in_file.values() if function_of(test).endswith(name)][:3]
    near = near or [in_file[close] for close in nearest(name, in_file)]
    if near:
        hint = f"Did you mean {' or '.join(f'`{quoted(test)}`' for test in near)}?"
    else:
        hint = f"The file has: {listed(in_file)}." if in_file else "Check the name of the test."
    return Refusal("no-such-test", f"no test matches {target}", hint, test=target)


def failing_in(report: Report, files: Collection[str], flaky: Sequence[str]) -> list[str]:
    failing = report.with_status(FAILED)
    return [t for t in report.results if t in failing and file_of(t) in files and not is_flaky(flaky, t)]


def judge_red(
    report: Report, named: Sequence[str], tolerated: Callable[[str], bool], again: RedCommand = "tdd red"
) -> Red:
    """`tolerated` says which other failures do not count; `again` is the command to repeat after a mend."""
    refusals = [r for test in named if (r := _not_red(test, report.results.get(test), again))]
    refusals = [name_ignored_inputs(refusal, report) for refusal in refusals]
    others = report.with_status(FAILED) - set(named)
    if again == "tdd red":
        hint = "Mend it, name it as a target too, or record it as a known failure with `--allow-failing`."
    else:
        hint = f"Mend it, then run `{again}`."
    for test in sorted(others):
        if not tolerated(test):
            result = report.results[test]
            what = "does not load" if test in report.unloaded else "fails too"
            message = f"{test} {what}, and only the named tests may fail"
            refusals.append(Refusal("other-failure", message, hint, test=test, detail=result.output))
    return Red(list(named), others, refusals)


def name_ignored_inputs(refusal: Refusal, report: Report) -> Refusal:
    """A test may pass on an older tree only because an ignored file holds a result or a build of newer code."""
    if refusal.code != "red-passes" or not report.ignored_inputs:
        return refusal
    files = listed(sorted(report.ignored_inputs))
    return refusal._replace(
        message=f"{refusal.message}; the run read ignored files, which may hold newer results: {files}"
    )


def _not_red(test: str, result: Result | None, again: str) -> Refusal | None:
    if result is None:
        hint = f"Write a test there that the runner collects, then run `{again}`."
        return Refusal("no-tests", f"no test was collected from {test}", hint, test=test)
    if result.status == PASSED:
        hint = (
            "Name only tests that fail; with no target, `tdd red` finds them. "
            'To keep a test of existing behaviour, run `tdd open "TITLE"` and `tdd close`.'
        )
        return Refusal("red-passes", f"{test} passes, so it proves nothing new", hint, test=test)
    if result.status != FAILED:
        hint = f"Make it a plain test that runs and fails, then run `{again}`."
        message = f"{test} is {result.status}, which is not a failure"
        return Refusal("red-skipped", message, hint, test=test, detail=result.message)
    if result.kind in WRONG_REASONS:
        reason, remedy = WRONG_REASONS[result.kind]
        message = f"{test} fails for a wrong reason: {reason}"
        hint = f"{remedy}, then run `{again}`."
        if lacks_snapshot(result) and again == "tdd red":
            hint += f" Or write the code, run `{update_command(test, result)}`, and then `tdd red --code-first`."
        return Refusal("wrong-reason", message, hint, test=test, detail=result.output or result.message)
    return None


def lock_entries(report: Report, named: Sequence[str], targets: Sequence[str] = ()) -> list[NamedTest]:
    """The named tests as a lock records them, with long lists folded."""
    whole = {group: Counter(map(group, report.results)) for group in (file_of, function_of)}
    chosen = {group: Counter(map(group, named)) for group in whole}
    entries: dict[str, NamedTest] = {}
    for test in named:
        result = report.results[test]
        entry: NamedTest = {"id": test, "kind": result.kind}
        for group, most in ((function_of, MOST_CASES), (file_of, MOST_PER_FILE)):
            if most < chosen[group][group(test)] == whole[group][group(test)]:
                entry["id"], entry["cases"] = group(test), chosen[group][group(test)]
        if "cases" not in entry and steady_form(test) != test:
            entry["alike"] = len(alike(test, report.results))
        if result.exception:
            entry["exception"] = result.exception
        if result.weak:
            entry["weak"] = True
        if test in report.unloaded:
            entry["unloaded"] = True
            if inside := [target for target in targets if target != test and file_of(target) == test]:
                entry["targets"] = inside
        entries.setdefault(entry["id"], entry)
    return list(entries.values())


def tests_of(entry: NamedTest, report: Report) -> list[str]:
    """The ids in a report that one entry of a lock stands for."""
    test = entry["id"]
    if test in report.results:
        return [test]
    if file_of(test) in report.results and report.results[file_of(test)].status != PASSED:
        return [file_of(test)]
    if entry.get("cases") or entry.get("unloaded") or entry.get("kind") == "hang" or test in report.parents:
        return select(test, report.results)
    # A JUnit report may give a group whose hook or body failed as if it were a test. Its tests then answer for it.
    if entry.get("weak") and (inside := [other for other in report.results if other.startswith(f"{test} > ")]):
        return inside
    if ("alike" in entry or "@" in test) and len(found := alike(test, report.results)) >= entry.get("alike", 1):
        return found
    if file_of(test).endswith(".go"):
        return []
    # A parameter's id can change from run to run, and then the whole function answers for the case.
    return select(function_of(test), report.results) if function_of(test) != test else []


def named_in(entries: Iterable[NamedTest], report: Report) -> list[str]:
    return list(dict.fromkeys(test for entry in entries for test in tests_of(entry, report)))
