"""Starts agents on their briefs, all at once, and says how each one ended."""

import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

from enforce.git.snapshot import snapshot
from enforce.rules.refusal import CommandError, Refusal, Refused
from enforce.rules.wording import listed
from enforce.system.files import write_bytes
from enforce.team.run.agents import agent_for, outage, program_of, with_preset
from enforce.team.run.briefs import Order
from enforce.team.run.context import RunContext
from enforce.team.run.launch import Ended, Launch, launch

IDLE_SECONDS = 600
TIMEOUT_SECONDS = 3600
_LOGS = "run/logs"
_KEPT_FILES = 600
_STARTING_SECONDS = 10

# The text of each log file that is not to be written yet, by its path.
type Withheld = dict[str, str]


class Outage(NamedTuple):
    """The command could not work at all."""

    program: str
    reason: str
    last_words: str


def send(
    context: RunContext, sent: Sequence[tuple[Order, list[str]]], tree: str, withheld: Withheld | None
) -> list[str | Outage | CommandError]:
    """Gives each one's reply, or what went wrong. `tree` is the worktree as they get it."""
    jobs = [_prepared(context, order, command, withheld is not None) for order, command in sent]
    item = sent[0][0].item
    context.suites.progress(f"waiting for {listed(_who(*each) for each in sent)}" + (f" on {item}" if item else ""))
    cancelled = threading.Event()
    with ThreadPoolExecutor(len(jobs)) as pool:
        try:
            futures = [pool.submit(launch, job, cancelled.is_set) for job in jobs]
            endings = [future.exception() or future.result() for future in futures]
        finally:
            # Ctrl-C reaches this thread alone.
            cancelled.set()
    outcomes: list[str | Outage | CommandError] = []
    for (order, _), job, ended in zip(sent, jobs, endings, strict=True):
        if isinstance(ended, CommandError):
            outcomes.append(ended)
        elif isinstance(ended, BaseException):
            raise ended
        else:
            if withheld is not None:
                withheld |= {f"{job.log}.out": ended.out, f"{job.log}.err": ended.err}
            outcomes.append(_outcome(context, order, job, ended, tree))
    return outcomes


def _who(order: Order, command: list[str]) -> str:
    lens = f" for {order.lens}" if order.lens not in ("", order.part.name) else ""
    return f"the {order.part.name}{lens} ({program_of(command)})"


def _prepared(context: RunContext, order: Order, command: list[str], is_sealed: bool) -> Launch:
    part, agent = order.part, agent_for(context.worktree.policy, order.part)
    log = _new_log(context, "-".join(dict.fromkeys(filter(None, [order.item, part.name, order.lens]))))
    write_bytes(f"{log}.brief", context.briefs.text(order).encode(errors="backslashreplace"))
    context.tell(f"sent {_who(order, command)}; log: {context.shown(log)}.*")
    environ = {name: value for name, value in context.suites.environ.items() if name != "TDD_LENS"}
    environ |= {"TDD_ROLE": part.role, "TDD_ITEM": order.item, "TDD_ACTOR": part.name, "TDD_TASK": order.task}
    environ |= {"TDD_LENS": order.lens} if order.lens else {}
    limits = agent.get("idle", IDLE_SECONDS), agent.get("timeout", TIMEOUT_SECONDS)
    return Launch(with_preset(command), context.worktree.root, environ, log, is_sealed, *limits)


def _new_log(context: RunContext, name: str) -> Path:
    context.keeper.keep_newest(_LOGS, _KEPT_FILES)
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{re.sub(r'[^A-Za-z0-9-]', '-', name)}"
    stems = (Path(context.keeper.make(_LOGS), stem + (f"-{number}" if number > 1 else "")) for number in count(1))
    return next(path for path in stems if not path.with_suffix(".brief").exists())


def _outcome(context: RunContext, order: Order, job: Launch, ended: Ended, tree: str) -> str | Outage | CommandError:
    who, code = _who(order, job.command), ended.code
    if code is None:
        how = f"was silent and idle for {job.idle:g} s" if ended.was_idle else f"took more than {job.timeout:g} s"
        context.alert(f"ALERT: {who}{f' on {order.item}' if order.item else ''} {how}, and was stopped")
        return Refused(Refusal("agent-stopped", f"{who} {how}", "Start nothing that waits for input or never ends."))
    if not code:
        return ended.reply
    reason = outage(code, ended.last_words)
    # As with a mistyped flag, which would otherwise use up every item's attempts.
    if not reason and ended.seconds < _STARTING_SECONDS and snapshot(context.worktree.objects) == tree:
        reason = f"failing at once, with exit {code}"
    if reason:
        return Outage(program_of(job.command), reason, ended.last_words)
    return Refused(Refusal("agent-failed", f"{who} ended with exit {code}", "Start afresh.", detail=ended.last_words))
