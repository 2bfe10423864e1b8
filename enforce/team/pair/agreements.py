"""`tdd pair propose`, `agree`, `reject` and `note`."""

import os

from enforce.rules.pair import HARDENING, Proposal
from enforce.rules.pair_moves import agreement_step, proposal_step
from enforce.rules.refusal import BadInput, Refusal, Refused, require_reason
from enforce.rules.result import CommandResult
from enforce.rules.wording import listed, short
from enforce.slices.worktree import Worktree
from enforce.store.pair_log import digest_of
from enforce.system.files import read_bytes
from enforce.system.paths import relative_path
from enforce.team.pair.checkouts import checkout_at
from enforce.team.pair.context import PairContext
from enforce.team.pair.hardening import only_source, source_digest


def proposal_facts(worktree: Worktree, stage: str, given: str) -> dict[str, str]:
    file = os.path.realpath(os.path.join(worktree.directory, given))
    digest = digest_of(file)
    if digest is None or not (read_bytes(file) or b"").strip():
        message = f"{given} is not a file" if digest is None else f"{given} is empty"
        raise BadInput(Refusal("usage", message, f"Write the {stage} in a file, and name that.", path=given))
    is_inside = file.startswith(worktree.root + os.sep)
    path = relative_path(file, worktree.root) if is_inside else ""
    return {"stage": stage, "file": file, "path": path, "digest": digest}


def propose(context: PairContext, stage: str, file: str) -> CommandResult:
    facts = proposal_facts(context.worktree, stage, file)
    _require_earlier(context, stage)
    earlier = context.pair.proposals.get(stage)
    shown = facts["path"] or facts["file"]
    subject = _hardened_work(context, facts["path"]) if stage == HARDENING else {}
    is_same = earlier and (earlier.file, earlier.digest) == (facts["file"], facts["digest"])
    is_live = earlier and not earlier.rejection and not context.pair.has_lapsed(stage)
    if earlier and is_same and is_live and context.name in earlier.backers:
        return context.done(f"PROPOSED: the {stage} in {shown}, as before", stage=stage)
    context.record("propose", **facts, **subject)
    return context.done(f"PROPOSED: the {stage} in {shown}", stage=stage)


def _hardened_work(context: PairContext, paper: str) -> dict[str, str | None]:
    worktree, pair, here = context.worktree, context.pair, context.here
    if loose := only_source(worktree, pair, here.uncommitted(), paper):
        message = f"a hardening is of committed source; not committed: {listed(loose)}"
        raise Refused(Refusal("dirty-tree", message, "Commit that, then run this again.", path=loose[0]))
    # A partner's worktree that is ahead would outdate the proposal at once.
    theirs = checkout_at(pair.seats[context.partner].worktree, worktree.git)
    source = source_digest(worktree, pair, here, paper)
    if theirs and theirs.has(here.head) and source_digest(worktree, pair, theirs, paper) != source:
        hint = "Run `tdd pair wait`, until they have committed it."
        if theirs.head != here.head:
            hint = f"Run `git merge {short(theirs.head)}`, and run this again."
        raise Refused(Refusal("heads-differ", f"{context.partner} has source that this worktree lacks", hint))
    return {"head": here.head, "source": source}


def agree(context: PairContext, stage: str) -> CommandResult:
    pair, partner, proposal = context.pair, context.partner, _to_answer(context, stage)
    if stage == HARDENING and not context.here.has(proposal.head):
        _require_same_source(context, proposal)
    if context.name not in proposal.backers:
        context.record("agree", stage=stage, digest=proposal.digest)
    notes = [] if pair.unsettled or stage == HARDENING else ["the problem, the solution and the plan all stand"]
    notes += [] if pair.stands(stage) else [f"it stands once {partner} agrees too"]
    return context.done(f"AGREED: the {stage} in {proposal.path or proposal.file}", notes, stage=stage)


def _require_same_source(context: PairContext, proposal: Proposal) -> None:
    if source_digest(context.worktree, context.pair, context.here) != proposal.source:
        message = f"the hardening is of {short(proposal.head)}, which this worktree lacks"
        raise Refused(Refusal("heads-differ", message, f"Run `git merge {short(proposal.head)}`, and run this again."))


def reject(context: PairContext, stage: str, reason: str | None) -> CommandResult:
    reason, proposal = require_reason(reason), _to_answer(context, stage)
    if context.pair.stands(stage):
        hint = f"To change it, run `tdd pair propose {stage} FILE`."
        raise Refused(Refusal("not-proposed", f"the {stage} is agreed, and no other is proposed", hint))
    context.record("reject", stage=stage, text=reason)
    return context.done(
        f"REJECTED: the {stage} in {proposal.path or proposal.file}", [f"reason: {reason}"], stage=stage
    )


def note(context: PairContext, text: str) -> CommandResult:
    if not text.strip():
        raise BadInput(Refusal("usage", "the note is empty", 'Say what was chosen, and why: `tdd pair note "..."`.'))
    context.record("note", text=text.strip())
    return context.done(f"NOTED: {text.strip()}")


def _to_answer(context: PairContext, stage: str) -> Proposal:
    """The proposal to which the caller may say yes or no."""
    pair, partner = context.pair, context.partner
    _require_earlier(context, stage)
    proposal = pair.proposals.get(stage)
    propose_or_wait = f"Run `tdd pair propose {stage} FILE`, or `tdd pair wait`."
    if proposal is None:
        raise Refused(Refusal("not-proposed", f"no {stage} is proposed yet", propose_or_wait))
    if stage == HARDENING and pair.is_hardening_outdated:
        raise Refused(
            Refusal("proposal-changed", "source has changed since the hardening was proposed", propose_or_wait)
        )
    if proposal.rejection or stage in pair.changed:
        step = proposal_step(pair, context.name, stage)
        if proposal.rejection:
            raise Refused(Refusal("not-proposed", step.ask, step.hint if step.is_mine else propose_or_wait))
        raise Refused(Refusal("proposal-changed", step.ask, step.hint))
    if proposal.backers == (context.name,):
        message = f"the {stage} has your word already, and needs {partner}'s"
        raise Refused(Refusal("own-proposal", message, "Run `tdd pair wait`."))
    return proposal


def _require_earlier(context: PairContext, stage: str) -> None:
    pair = context.pair
    if stage not in pair.stages:
        hint = "Put what you tried on record with `tdd pair note TEXT`."
        raise BadInput(Refusal("usage", "this pair was not started with --harden, and so has no hardening", hint))
    if pair.unsettled in pair.stages[: pair.stages.index(stage)]:
        step = agreement_step(pair, context.name)
        assert step
        message = f"the {stage} comes after the {pair.unsettled}, and {step.ask}"
        raise Refused(Refusal("out-of-order", message, step.hint))
