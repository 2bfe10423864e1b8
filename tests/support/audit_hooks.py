"""Functions that `forked_tdd` calls inside the `tdd` process, to observe, delay or kill it."""

import itertools
import os
import signal
import sys
import threading


def kill_self():
    os.kill(os.getpid(), signal.SIGKILL)


def call_before_side_effects(callback):
    """A side effect is a write, a rename, a removal or the start of a process."""

    def handle_event(event, arguments):
        is_write = event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if is_write or event in ("os.rename", "os.remove", "os.rmdir", "subprocess.Popen"):
            callback()

    sys.addaudithook(handle_event)


def count_side_effects(log_path):
    """Appends one byte to `log_path` for each side effect."""
    log = os.open(log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    call_before_side_effects(lambda: os.write(log, b"."))


def kill_at_side_effect(effect_index, delay_seconds):
    """With a positive `delay_seconds`, the signal arrives while git or the runner is running."""
    counter = itertools.count()

    def kill_if_due():
        if next(counter) != effect_index:
            return
        if delay_seconds:
            threading.Timer(delay_seconds, kill_self).start()
        else:
            kill_self()

    call_before_side_effects(kill_if_due)


def kill_at_event(event_name, argument_index, member):
    """Kills the process at the first such audit event whose argument at `argument_index` contains `member`."""

    def handle_event(event, arguments):
        if event == event_name and member in arguments[argument_index]:
            kill_self()

    sys.addaudithook(handle_event)


def log_copied_files(root, log_path):
    """Appends to `log_path` the relative path of each file under `root` that is copied."""

    def handle_event(event, arguments):
        if event == "shutil.copyfile" and str(arguments[0]).startswith(f"{root}/"):
            with open(log_path, "a") as log:
                print(os.path.relpath(arguments[0], root), file=log)

    sys.addaudithook(handle_event)


def wait_at_barrier():
    """Writes one byte to stdout, then blocks until one byte arrives on stdin."""
    os.write(1, b".")
    os.read(0, 1)
