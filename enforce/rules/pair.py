"""Where a pair stands. That is worked out from its log, so the two can never differ."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from enforce.rules.patterns import Pattern, first_match

VERSION = 1
STAGES = ("problem", "solution", "plan")
# The fourth stage, for a pair that was started with `--harden`. It comes after the work, and holds up only the finish.
HARDENING = "hardening"
type TurnMove = Literal["take", "take-over", "handoff", "request-change", "sign-off", "finish"]
type LaneMove = Literal["lane", "agree-lane", "end-lane"]
type MoveKind = Literal["start", "join", "resume", "propose", "agree", "reject", "note", LaneMove, TurnMove]
# One line of the log. Each has its kind under `move`, who made it under `by`, and the time under `at`.
# `Pair.apply` reads the others, which differ by kind, into the records below.
type Move = Mapping[str, Any]


class Seat(NamedTuple):
    """`sort` is `person` or `agent`, or empty for one who came with TDD_ACTOR set."""

    worktree: str
    conversations: list[str]
    sort: str
    pane: Mapping[str, str]


class Decision(NamedTuple):
    """A note, or with a `stage` the reason for which its proposal was rejected."""

    at: str
    by: str
    text: str
    stage: str | None

    @property
    def shown(self) -> str:
        return f"{self.by} rejected the {self.stage}: {self.text}" if self.stage else f"{self.by} noted: {self.text}"

    def as_json(self) -> dict[str, str | None]:
        return {"kind": "rejection" if self.stage else "note", **self._asdict()}


class Proposal(NamedTuple):
    """`file` is absolute. `path` is from the top of its worktree, and empty for a file outside.

    A hardening has the commit that it is about as `head`, and a digest of that commit's source as `source`.
    """

    file: str
    path: str
    digest: str
    backers: tuple[str, ...]
    head: str | None = None
    source: str | None = None
    rejection: Decision | None = None


class Lane(NamedTuple):
    patterns: list[Pattern]
    proposer: str

    @property
    def shown(self) -> str:
        return " ".join(pattern[0] for pattern in self.patterns)


class Ask(NamedTuple):
    by: str
    to: str
    text: str
    head: str | None


class Pair:
    def __init__(self, log: Iterable[Move]) -> None:
        self.log: list[Move] = []
        self.seats: dict[str, Seat] = {}
        self.proposals: dict[str, Proposal] = {}
        # The stages whose file no longer holds what was proposed. Whoever can read the disk fills this in.
        self.changed: set[str] = set()
        self.hardens = False
        # Source has changed since the hardening was proposed. Whoever can start git fills this in.
        self.is_hardening_outdated = False
        self.decisions: list[Decision] = []
        # Whose turn it is. After a hand-off it is theirs, but not yet taken.
        self.turn: str | None = None
        self.is_taken = False
        self.ask: Ask | None = None
        self.change_request: Ask | None = None
        self.lanes: dict[str, Lane] = {}
        self.proposed_lanes: dict[str, Lane] = {}
        # The commit that each has signed, the latest last.
        self.sign_offs: dict[str, str | None] = {}
        self.follow_ups: list[str] = []
        self.is_finished = False
        for move in log:
            self.apply(move)

    @property
    def holder(self) -> str | None:
        return self.turn if self.is_taken else None

    def partner_of(self, name: str | None) -> str | None:
        return next((other for other in self.seats if other != name), None)

    @property
    def stages(self) -> tuple[str, ...]:
        return (*STAGES, HARDENING) if self.hardens else STAGES

    def has_lapsed(self, stage: str) -> bool:
        return stage in self.changed or (stage == HARDENING and self.is_hardening_outdated)

    def stands(self, stage: str) -> bool:
        return stage in self.proposals and len(self.proposals[stage].backers) == 2 and not self.has_lapsed(stage)

    @property
    def needs_hardening(self) -> bool:
        return self.hardens and not self.stands(HARDENING)

    @property
    def unsettled(self) -> str | None:
        """The first stage with no standing agreement."""
        return next((stage for stage in STAGES if not self.stands(stage)), None)

    def apply(self, move: Move) -> None:
        kind, by = move["move"], move["by"]
        if kind in ("start", "join", "resume") and by:
            self.seats[by] = Seat(*(move["seat"][field] for field in Seat._fields))
        if kind in ("start", "propose"):
            self._propose(move)
        elif kind in ("reject", "note"):
            self._decide(Decision(move["at"], by, move["text"], move.get("stage")))
        elif kind == "agree":
            proposal = self.proposals[move["stage"]]
            self.proposals[move["stage"]] = proposal._replace(backers=(*proposal.backers, by))
        elif kind in ("take", "take-over", "handoff"):
            self._pass_turn(move)
        elif kind in ("lane", "agree-lane", "end-lane"):
            self._change_lanes(move)
        elif kind in ("request-change", "sign-off", "finish"):
            self._wind_up(move)
        self.follow_ups += [text for text in move.get("follow_ups", ()) if text not in self.follow_ups]
        self.log.append(move)

    def _propose(self, move: Move) -> None:
        stage, backers = move["stage"], (move["by"],) if move["by"] else ()
        paper = (move["file"], move["path"], move["digest"])
        self.proposals[stage] = Proposal(*paper, backers, move.get("head"), move.get("source"))
        self.changed.discard(stage)
        self.hardens |= bool(move.get("harden"))
        if stage == HARDENING:
            self.is_hardening_outdated = False
            self.sign_offs.clear()

    def _decide(self, decision: Decision) -> None:
        if decision.stage:
            self.proposals[decision.stage] = self.proposals[decision.stage]._replace(rejection=decision)
            self.sign_offs.clear()
        self.decisions.append(decision)

    def _pass_turn(self, move: Move) -> None:
        self.sign_offs.clear()
        if move["move"] == "handoff":
            self.turn, self.is_taken = move["to"], False
            self.ask = Ask(move["by"], move["to"], move["ask"], move["head"])
            return
        self.turn, self.is_taken = move["by"], True
        self.seats[move["by"]] = self.seats[move["by"]]._replace(worktree=move["worktree"])
        if self.ask and self.ask.to != self.turn:
            self.ask = None

    def _change_lanes(self, move: Move) -> None:
        owner = move["owner"]
        if move["move"] == "lane":
            self.proposed_lanes[owner] = Lane(move["patterns"], move["by"])
        elif move["move"] == "agree-lane":
            self.lanes[owner] = self.proposed_lanes.pop(owner)
            self.sign_offs.clear()
        elif self.proposed_lanes.pop(owner, None) is None:
            del self.lanes[owner]

    def _wind_up(self, move: Move) -> None:
        by = move["by"]
        if self.turn == by:
            self.turn, self.is_taken, self.ask = None, False, None
        if move["move"] == "request-change":
            self.sign_offs.clear()
            self.ask = self.change_request = Ask(by, move["to"], move["ask"], move["head"])
            self.turn = move["to"]
            return
        if self.change_request and self.change_request.by == by:
            self.change_request = None
        self.sign_offs.pop(by, None)
        self.sign_offs[by] = move["head"]
        self.is_finished = move["move"] == "finish"


def owners_of(pair: Pair, path: str, fold_case: bool) -> list[str]:
    return [owner for owner, lane in pair.lanes.items() if first_match(lane.patterns, path, fold_case)]


def shared_path(one: list[Pattern], other: list[Pattern], files: Iterable[str], fold_case: bool) -> str | None:
    """A file that both lanes claim: one that exists, or the plainest that one of their patterns describes.

    In theory nearly all patterns meet, as `src/` and `docs/` do in src/docs/. Such a path is refused when written.
    """
    candidates = [*files, *(path for pattern in (*one, *other) for path in _examples(pattern[0]))]
    return next((p for p in candidates if first_match(one, p, fold_case) and first_match(other, p, fold_case)), None)


def _examples(written: str) -> list[str]:
    plain = re.sub(r"\[([^]!^])[^]]*\]", r"\1", written.removeprefix("./")).replace("**/", "").strip("/")
    plain = re.sub(r"\*+|\?", "x", plain)
    return [plain, f"{plain}/x"]
