"""The known failures in a lock or a receipt. Only those that `--allow-failing` recorded are on record for `verify`."""

from collections.abc import Collection, Iterable, Sequence

from enforce.rules.digest import digest
from enforce.rules.failure_origin import find_result
from enforce.rules.lock import IdList, Lock, id_list
from enforce.rules.report import FAILED, Result


def list_recorded_failures(records: Iterable[Lock], candidate_sets: Sequence[Collection[str]] = ()) -> set[str]:
    """A record lists only its first ids. One of `candidate_sets` supplies the rest if that gives its digest."""
    recorded: set[str] = set()
    for record in records:
        if allowed := record.get("allowed_failures", record.get("known_failures")):
            recorded.update(_complete_id_list(allowed, candidate_sets))
    return recorded


def record_allowed_failures(lock: Lock, tests: frozenset[str]) -> None:
    """Replace the known failures of `lock` with `tests`, which `--allow-failing` accepted."""
    lock.pop("allowed_failures", None)
    lock.pop("known_failures", None)
    if tests:
        lock["known_failures"] = id_list(tests)


def record_excused_failures(lock: Lock, tests: Collection[str], baseline_failures: Collection[str]) -> None:
    """Add `tests`, which a GREEN excused, to the known failures of `lock`, without putting them on record."""
    recorded = list_recorded_failures([lock], [baseline_failures])
    if unrecorded := {test for test in tests if not is_recorded_failure(recorded, test)}:
        lock.setdefault("allowed_failures", lock.get("known_failures", id_list(set())))
        lock["known_failures"] = id_list(recorded | unrecorded)


def is_recorded_failure(recorded: Collection[str], test: str) -> bool:
    return find_result(dict.fromkeys(recorded, Result(FAILED)), test) is not None


def _complete_id_list(id_list: IdList, candidate_sets: Sequence[Collection[str]]) -> list[str]:
    listed_ids = id_list["ids"]
    if not 0 < len(listed_ids) < id_list["count"]:
        return listed_ids
    for candidates in candidate_sets:
        all_ids = listed_ids + sorted(test for test in candidates if test > listed_ids[-1])
        if digest(all_ids) == id_list["digest"]:
            return all_ids
    return listed_ids
