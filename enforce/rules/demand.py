"""What a policy asks of the review of a change to certain paths: whether there is one, its mode, and who sits."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from enforce.rules.lock import Lock, Review, ReviewMode, RoundMode, provers_of
from enforce.rules.patterns import first_match
from enforce.rules.policy import Policy, Promotion
from enforce.rules.tally import SEVERAL, among, distinct, fewest, strength
from enforce.rules.wording import listed


class Promoted(NamedTuple):
    """A `promote` rule, with the first path by which it applies."""

    path: str
    rule: Promotion


class Demand:
    """With no lock, it is for a change that has no slice yet."""

    def __init__(self, policy: Policy, lock: Lock | None, paths: Iterable[str]) -> None:
        self.settings, self._lock, paths = policy["review"], lock, list(paths)
        self._builders = provers_of(lock) if lock else set()
        self.promoted: list[Promoted] = []
        for rule in self.settings["promote"]:
            if path := next((path for path in paths if first_match(rule["paths"], path, policy["fold_case"])), None):
                self.promoted.append(Promoted(path, rule))
        self._listed = self._free(name for _, rule in self.promoted for name in rule.get("reviewers", []))
        self.vetoers = self._free(self.settings["veto"])

    def _free(self, names: Iterable[str]) -> list[str]:
        return distinct(name for name in names if not among(name, self._builders))

    @property
    def is_general(self) -> bool:
        """Whether the slice needs a review whatever it touches."""
        return self.settings["required"] or (self._lock is not None and "needs_review" in self._lock)

    @property
    def required_by(self) -> list[str]:
        """The paths whose rules demand a review."""
        return list(dict.fromkeys(path for path, rule in self.promoted if rule.get("required")))

    @property
    def is_required(self) -> bool:
        return self.is_general or bool(self.required_by)

    def least_mode(self) -> tuple[ReviewMode, str]:
        """The weakest mode that will do, and why."""
        demands = [(self.settings["mode"], "the policy asks for it")]
        if self._lock and "needs_review" in self._lock:
            demands.append((self._lock["needs_review"], "the slice was opened so"))
        demands += [(rule["mode"], f"it touches {path}") for path, rule in self.promoted]
        return max(demands, key=lambda demand: strength(demand[0]))

    @property
    def mode(self) -> ReviewMode:
        return self.least_mode()[0]

    @property
    def pool(self) -> list[str]:
        """Who is asked when a request names nobody: those of the rules, in place of the general list."""
        return self._listed or self.settings["reviewers"]

    def missing(self, mode: RoundMode, names: Sequence[str]) -> dict[str, str]:
        """Who must join a round of these, and why."""
        found: dict[str, str] = {}
        for path, rule in self.promoted:
            own = self._free(rule.get("reviewers", []))
            absent = [name for name in own if not among(name, [*names, *found])]
            lacking = fewest(rule["mode"]) - (len(own) - len(absent))
            found |= dict.fromkeys(absent[: max(lacking, 0)], f"reviews {path}")
        # A veto is held against a majority. Once its holder has answered, a lesser round does not get round them.
        heard = [name for review in (self._lock.get("reviews", []) if self._lock else []) for name in _heard_in(review)]
        due = (name for name in self.vetoers if mode in SEVERAL or among(name, heard))
        return found | {name: "has a veto" for name in due if not among(name, [*names, *found])}

    def crowding(self, names: Sequence[str]) -> str:
        """How others could outvote the reviewers that the rules name, if they could. They may fill empty seats."""
        own = [name for name in names if among(name, self._listed)]
        others = [name for name in names if not among(name, [*self._listed, *self.vetoers])]
        if not self._listed or len(others) < max(len(own), 2):
            return ""
        paths = listed(dict.fromkeys(path for path, rule in self.promoted if rule.get("reviewers")))
        return f"{listed(others)} could outvote {listed(own)}, whom the policy names for {paths}"


def _heard_in(review: Review) -> list[str]:
    return [*(verdict["by"] for verdict in review["verdicts"]), *review.get("sealed", {})]
