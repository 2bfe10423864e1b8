"""`tdd pair status`: the live state, where git disagrees with it, and the log."""

from enforce.rules.pair import Move, Pair
from enforce.rules.pair_moves import OpenSlice, reviewers_due
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted, listed, short
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.pair_log import PairLog
from enforce.team.pages import inline
from enforce.team.pair.checkouts import checkout_at
from enforce.team.pair.context import NO_PAIR, PairContext, loose_files
from enforce.team.pair.hardening import check_hardening
from enforce.team.pair.reviews import open_slices

_TOLD = {
    "start": "started the pair on {file}",
    "join": "joined",
    "resume": "took the seat again",
    "propose": "proposed the {stage} in {file}",
    "agree": "agreed to the {stage}",
    "reject": "rejected the {stage}: {text}",
    "note": "noted: {text}",
    "take": "took the turn at {head}",
    "take-over": "took the turn over from {from}, after {quiet_minutes} quiet minutes",
    "handoff": "handed off to {to} at {head}: {ask}",
    "lane": "proposed the lane {patterns} for {owner}",
    "agree-lane": "agreed to {owner}'s lane",
    "end-lane": "ended {owner}'s lane",
    "request-change": "requested a change at {head}: {ask}",
    "sign-off": "signed off on {head}",
    "finish": "signed off on {head}, which finished the pair",
}


def status(worktree: Worktree, actor: Actor, markdown: bool, given: str | None) -> CommandResult:
    pair = PairLog(worktree.root).latest()
    if pair is None:
        return CommandResult(f"PAIR: {NO_PAIR.message}", fields={"pair": None}, next=NO_PAIR.hint)
    check_hardening(worktree, pair)
    title = (" and ".join(pair.seats) or "nobody has joined") + (", finished" if pair.is_finished else "")
    differences = [] if pair.is_finished else _differences(worktree, pair)
    slices = [] if pair.is_finished else open_slices(pair, worktree.environ)
    lines = [*_state(pair, slices), *(f"git disagrees: {difference}" for difference in differences)]
    name, hint = actor.name_in(pair, given), ""
    if name in pair.seats and not pair.is_finished:
        context = PairContext(worktree, actor, pair, name)
        step = context.step()
        hint = step.hint
        lines.append(f"{'your move' if step.is_mine else 'waiting'}, {name}: {step.ask}")
        if not step.is_mine and (quiet := context.quiet_minutes()) is not None:
            lines.append(f"stalled: no move for {counted(int(quiet), 'minute')}")
    state = _as_json(pair, slices)
    fields = {"pair": state, "decisions": state["decisions"], "disagreements": differences, "log": pair.log}
    return CommandResult(f"PAIR: {title}", lines, fields, hint, _page(title, lines, pair) if markdown else "")


def _standing(pair: Pair, stage: str) -> str:
    if stage not in pair.proposals:
        return "none"
    if pair.proposals[stage].rejection:
        return "rejected"
    return "lapsed" if pair.has_lapsed(stage) else "agreed" if pair.stands(stage) else "proposed"


def _state(pair: Pair, slices: list[OpenSlice]) -> list[str]:
    lines = []
    for stage in pair.stages:
        standing, proposal = _standing(pair, stage), pair.proposals.get(stage)
        by = f" by {proposal.backers[0]}" if proposal and proposal.backers and standing == "proposed" else ""
        lines.append(f"{stage}: {standing}{by}" + (f" ({proposal.path or proposal.file})" if proposal else ""))
    if not pair.is_finished:
        lines.append(f"turn: {pair.holder or (f'handed to {pair.turn}' if pair.turn else 'free')}")
        lines += [f"ask from {ask.by}: {ask.text}" for ask in filter(None, [pair.ask]) if ask != pair.change_request]
        lines += [f"change requested by {ask.by}: {ask.text}" for ask in filter(None, [pair.change_request])]
        lines += [f"lane of {owner}: {lane.shown}" for owner, lane in pair.lanes.items()]
        lines += [f"lane proposed for {owner}: {lane.shown}" for owner, lane in pair.proposed_lanes.items()]
        for one in slices:
            due = "".join(f", waits for {reviewer}'s review" for reviewer in reviewers_due(pair, one))
            lines.append(f"slice: {one.lock['title']} ({one.lock['phase']}{due})")
    if reason := pair.log[-1].get("reason"):
        lines.append(f"ended by force: {reason}")
    lines += [f"signed off: {name}, on {short(head)}" for name, head in pair.sign_offs.items() if not reason]
    lines += [decision.shown for decision in pair.decisions]
    return lines + [f"follow-up: {text}" for text in pair.follow_ups]


def _differences(worktree: Worktree, pair: Pair) -> list[str]:
    found = []
    for place in dict.fromkeys(seat.worktree for seat in pair.seats.values()):
        names = [name for name, seat in pair.seats.items() if seat.worktree == place]
        checkout = checkout_at(place, worktree.git)
        if checkout is None:
            found.append(f"{place}, where {' and '.join(names)} worked, is gone")
            continue
        now, ask = short(checkout.head), pair.ask
        if pair.holder not in names and (pair.turn or not pair.unsettled):
            loose = loose_files(worktree.policy, pair, checkout, *names)
            # A reviewer's verdict goes into the lock, and needs no turn.
            if loose := [path for path in loose if not path.startswith(".tdd/")]:
                found.append(f"nobody holds the turn in {place}, yet it has changes to {listed(loose)}")
        if ask and ask.by in names and not pair.is_taken and checkout.head != ask.head and not pair.lanes:
            found.append(f"{ask.by} handed off at {short(ask.head)}, and HEAD has moved to {now}")
        elif ask and pair.holder in names and ask.by not in names and not checkout.has(ask.head):
            found.append(f"{pair.holder}'s worktree lacks {short(ask.head)}, which {ask.by} handed off")
        signed = [(name, head) for name, head in pair.sign_offs.items() if name in names and head != checkout.head]
        found += [f"{name} signed off on {short(head)}, and HEAD has moved to {now}" for name, head in signed]
    return found


def _slice_json(pair: Pair, one: OpenSlice) -> dict[str, object]:
    reviewer = next(iter(reviewers_due(pair, one)), None)
    return {"id": one.lock["id"], "worktree": one.worktree, "review": one.review.result, "reviewer": reviewer}


def _as_json(pair: Pair, slices: list[OpenSlice]) -> dict[str, object]:
    return {
        "seats": {name: seat.worktree for name, seat in pair.seats.items()},
        "stages": {stage: _standing(pair, stage) for stage in pair.stages},
        "turn": pair.turn,
        "holder": pair.holder,
        "ask": pair.ask and pair.ask._asdict(),
        "change_request": pair.change_request and pair.change_request._asdict(),
        "lanes": {owner: [pattern[0] for pattern in lane.patterns] for owner, lane in pair.lanes.items()},
        "proposed_lanes": {owner: [p[0] for p in lane.patterns] for owner, lane in pair.proposed_lanes.items()},
        "slices": [_slice_json(pair, one) for one in slices],
        "sign_offs": pair.sign_offs,
        "decisions": [decision.as_json() for decision in pair.decisions],
        "follow_ups": pair.follow_ups,
        "finished": pair.is_finished,
    }


def _page(title: str, lines: list[str], pair: Pair) -> str:
    rows = [(move["at"][:19].replace("T", " "), move["by"] or "(no seat)", _told(move)) for move in pair.log]
    state = [f"- {inline(line)}" for line in lines]
    log = ["| Time (UTC) | Who | Move |", "|---|---|---|", *(f"| {' | '.join(map(inline, row))} |" for row in rows)]
    return "\n".join([f"# Pair: {inline(title)}", "", "## State", "", *state, "", "## Log", "", *log])


def _told(move: Move) -> str:
    if "reason" in move:
        return f"ended the pair by force: {move['reason']}"
    patterns = " ".join(pattern[0] for pattern in move.get("patterns", ()))
    shown = {"head": short(move.get("head")), "file": move.get("path") or move.get("file"), "patterns": patterns}
    return _TOLD.get(move["move"], "{move}").format_map({**move, **shown})
