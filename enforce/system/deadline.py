"""Bounds a whole step, however many test runs it takes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from enforce.rules.refusal import CommandError, NoVerdict, Refusal
from enforce.system.interrupts import interrupt_main_thread, treat_as_ctrl_c


@contextmanager
def ending_within(seconds: float) -> Iterator[None]:
    """Ends the step as Ctrl-C would, which stops the runner and removes sandboxes."""
    treat_as_ctrl_c("SIGINT", "SIGTERM", even_if_ignored=True)
    is_late = threading.Event()

    def interrupt() -> None:
        is_late.set()
        interrupt_main_thread()

    timer = threading.Timer(seconds, interrupt)
    try:
        timer.start()
        yield
    except (KeyboardInterrupt, CommandError) as error:
        if not is_late.is_set():
            raise
        hint = "Look for a test that hangs. If the suite is just slow, run `tdd green` yourself: its proof is reused."
        raise NoVerdict(Refusal("gate-timeout", f"the check did not end within {seconds:g} seconds", hint)) from error
    finally:
        timer.cancel()
