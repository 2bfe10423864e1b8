"""What a review's verdicts come to. No outcome is stored: it is worked out from the verdicts each time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from enforce.rules.lock import Lock, Review, ReviewMode, ReviewVerdict, RoundMode, provers_of
from enforce.rules.patterns import normal

# Weakest first.
MODES: tuple[ReviewMode, ...] = ("solo", "rotate", "consult", "panel")
SEVERAL = ("consult", "panel")
_WEAKEST = 3


class Standing(NamedTuple):
    """`failed` holds axes, or a rubric's weakest criteria. `dissent` pairs an axis with a reviewer who was outvoted."""

    result: Literal["none", "lapsed", "waiting", "undecided", "passed", "failed"]
    failed: Sequence[str] = ()
    waiting: Sequence[str] = ()
    dissent: Sequence[tuple[str, str]] = ()
    means: Mapping[str, float] = frozendict()
    vetoed_by: Sequence[str] = ()

    @property
    def mean(self) -> float | None:
        return _mean(self.means.values()) if self.means else None

    @property
    def weakest(self) -> list[str]:
        return sorted(self.means, key=lambda name: self.means[name])[:_WEAKEST]

    @property
    def routes(self) -> dict[str, list[str]]:
        """Who must answer for what: a slice that is off its task has the wrong test, and all else is the code."""
        if self.result != "failed":
            return {}
        routes: dict[str, list[str]] = {}
        for name in self.failed:
            routes.setdefault("test-author" if name == "on-task" else "implementer", []).append(name)
        return routes or {"implementer": []}


def strength(mode: RoundMode) -> int:
    return MODES.index("solo" if mode == "mutual" else mode)


def fewest(mode: RoundMode) -> int:
    """How many verdicts a round needs."""
    return 2 if mode in (*SEVERAL, "mutual") else 1


def identity(name: str) -> str:
    return normal(" ".join(name.split()), fold_case=True)


def among(name: str, names: Iterable[str]) -> bool:
    return identity(name) in map(identity, names)


def distinct(names: Iterable[str]) -> list[str]:
    """Each as it is first spelled."""
    found: dict[str, str] = {}
    for name in names:
        found.setdefault(identity(name), name.strip())
    return list(found.values())


def standing(lock: Lock, veto: Iterable[str] = ()) -> Standing:
    """`veto` is the policy's list, which holds whatever the round itself has on record."""
    if not lock.get("reviews"):
        return Standing("none")
    review = lock["reviews"][-1]
    is_for_this_green = lock["phase"] == "green" and "green" in lock and lock["green"]["tree"] == review["tree"]
    if not is_for_this_green or review["concerns"] != len(lock.get("concerns", [])):
        return Standing("lapsed")
    return tally(review, provers_of(lock), veto)


def tally(review: Review, builders: Iterable[str] = (), veto: Iterable[str] = ()) -> Standing:
    builders, asked, is_mutual = list(builders), review["reviewers"], review["mode"] == "mutual"
    given = {identity(v["by"]): v for v in review["verdicts"] if among(v["by"], builders) == is_mutual}
    if any(among(name, builders) != is_mutual for name in asked) or (review["verdicts"] and not given):
        return Standing("lapsed")
    verdicts = [verdict for name, verdict in given.items() if not asked or among(name, asked)]
    waiting = [name for name in asked if identity(name) not in given]
    if waiting or len(verdicts) < fewest(review["mode"]):
        return Standing("waiting", waiting=waiting)
    # Each of a pair alone judges the other's half, so there both have a veto.
    vetoers = builders if is_mutual else [*review.get("veto", []), *veto]
    alone = {v["by"]: _by_points(review, [v]) for v in verdicts if among(v["by"], vetoers)}
    found = _by_points(review, verdicts, [point for own in alone.values() for point in own.failed])
    if vetoed_by := [name for name, own in alone.items() if own.result == "failed"]:
        return found._replace(result="failed", vetoed_by=vetoed_by if review["mode"] in SEVERAL else ())
    return _by_decision(review, found, builders) if review["mode"] == "consult" else found


def overruled(lock: Lock) -> list[str]:
    """Those whose objection to the tree of the last round was left behind in an earlier one."""
    *earlier, last = lock["reviews"]
    rounds = [review for review in earlier if review["tree"] == last["tree"]]
    objected = (v["by"] for r in rounds for v in r["verdicts"] if _by_points(r, [v]).result == "failed")
    return list(dict.fromkeys(objected))


def _by_points(review: Review, verdicts: list[ReviewVerdict], vetoed: Sequence[str] = ()) -> Standing:
    if "rubric" in review:
        return _by_rubric(review, verdicts, vetoed)
    failed, dissent = [], []
    for axis in review["axes"]:
        votes = {v["by"]: v.get("axes", {}).get(axis, {}).get("verdict") == "pass" for v in verdicts}
        # Those who are consulted do not vote, so there every objection goes before the lead.
        passes = all(votes.values()) if review["mode"] == "consult" else 2 * sum(votes.values()) > len(votes)
        passes = passes and axis not in vetoed
        failed += [] if passes else [axis]
        dissent += [(axis, name) for name, vote in votes.items() if vote != passes and review["mode"] == "panel"]
    return Standing("failed" if failed else "passed", failed, dissent=dissent)


def _by_rubric(review: Review, verdicts: list[ReviewVerdict], vetoed: Sequence[str]) -> Standing:
    scores = [verdict.get("scores", {}) for verdict in verdicts]
    means = {name: _mean(given.get(name, {}).get("score", 0) for given in scores) for name in review["rubric"]}
    found = Standing("passed", means=means)
    is_reached = _mean(means.values()) >= review["bar"]
    if is_reached and not vetoed:
        return found
    weak = [] if is_reached else [name for name in found.weakest if means[name] < review["bar"]]
    return found._replace(result="failed", failed=list(dict.fromkeys([*weak, *vetoed])))


def _mean(numbers: Iterable[float]) -> float:
    """Rounded, so that binary fractions do not put a mean of exactly the bar below it."""
    found = list(numbers)
    return round(sum(found) / len(found), 6)


def _by_decision(review: Review, advice: Standing, builders: list[str]) -> Standing:
    decision = review.get("decision")
    if decision and decision["verdict"] == "fail":
        return advice._replace(result="failed")
    if decision and (advice.result == "passed" or not among(decision["by"], builders)):
        return advice._replace(result="passed", failed=())
    return advice._replace(result="undecided")
