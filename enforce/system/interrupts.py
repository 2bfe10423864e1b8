"""Ends a command the way Ctrl-C does, which stops its runners and removes its sandboxes."""

import _thread
import signal
import sys
import threading


def treat_as_ctrl_c(*names: str, even_if_ignored: bool = False) -> None:
    """`names` are those of signals. One that this system lacks is passed over."""
    for number in (getattr(signal, name) for name in names if hasattr(signal, name)):
        if even_if_ignored or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def interrupt_main_thread() -> None:
    if sys.platform == "win32":
        _thread.interrupt_main()
    else:
        # A real signal also wakes the thread from a wait.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
