"""The `tdd` command. Hooks take a short way in, past click and everything else that is slow to import."""

import gc
import os
import sys

lazy from enforce.cli.main import run
lazy from enforce.gates.agent_hook import run_agent_hook
lazy from enforce.gates.git_hook import GIT_HOOKS, run_git_hook
lazy from enforce.harnesses.table import HARNESSES
lazy from enforce.system.streams import prepare_streams


def main() -> int:
    # A command keeps most of what it makes until it ends, so looking for garbage, then or before, is time lost.
    gc.set_threshold(100_000)
    try:
        return _run(sys.argv[1:])
    finally:
        gc.freeze()


def _run(arguments: list[str]) -> int:
    prepare_streams()
    if len(arguments) >= 2 and arguments[0] == "hook":
        if arguments[1] in HARNESSES and "--help" not in arguments:
            _exit_at_once(run_agent_hook(arguments[1], arguments[2:]))
        if arguments[1] in GIT_HOOKS:
            _exit_at_once(run_git_hook(arguments[1], arguments[2:]))
    return run(arguments)


def _exit_at_once(code: int) -> None:
    """A hook runs before every tool call or commit, so it does not pay for an orderly shutdown."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)
