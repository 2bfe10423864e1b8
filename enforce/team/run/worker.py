"""The process that works on one item in a worktree of its own. It reports in lines of JSON.

It ends, as on Ctrl-C, when its standard input closes, so it does not outlive even a run that was killed.
"""

import json
import os
import sys
import threading
from contextlib import suppress

from enforce.rules.refusal import CommandError
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.store.crash_log import expected_errors
from enforce.store.local import Local
from enforce.system.interrupts import interrupt_main_thread, treat_as_ctrl_c
from enforce.team.board.state import progress
from enforce.team.run.context import RunContext, alone_in
from enforce.team.run.item import work_on
from enforce.team.run.turn import end_killed_turn


def _report(**event: object) -> None:
    with suppress(OSError):
        os.write(1, json.dumps(event).encode() + b"\n")


def _interrupt_at_end_of_input() -> None:
    os.read(0, 1)
    interrupt_main_thread()


def main(home: str, name: str, plan: str) -> None:
    treat_as_ctrl_c("SIGINT", even_if_ignored=True)
    threading.Thread(target=_interrupt_at_end_of_input, daemon=True).start()
    try:
        with expected_errors(Local(home)):
            worktree = Worktree(os.getcwd(), os.environ)
            with alone_in(worktree.local):
                context = RunContext(Invocation(worktree, home=home), lambda line: _report(say=line), plan)
                end_killed_turn(context)
                if context.notes["item"] or name not in progress(worktree).done:
                    work_on(context, name)
        _report(alerts=context.alerts)
    except CommandError as error:
        _report(stop=error.refusals, exit_code=error.exit_code)


if __name__ == "__main__":
    main(*sys.argv[1:])
