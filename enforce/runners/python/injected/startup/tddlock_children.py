"""Records each child process that may run Python without the redirect of `sitecustomize.py`."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)
# The indexes of the command and of the environment among the arguments of each audit event.
_ARGUMENT_INDEXES = {"subprocess.Popen": (1, 3), "os.posix_spawn": (1, 2), "os.exec": (1, 2), "os.system": (0, None)}
_PYTHON_LAUNCHERS = ("make", "uv", "poetry", "pdm")
_ISOLATING_FLAGS = frozenset(("-I", "-E", "-i", "--ignore-environment"))
_MAX_COMMAND_LENGTH = 200


def record_unredirected_children(log: str) -> None:
    """Append the command of each such child to the file `log`."""
    # Bound now, because tests replace these.
    open_file, write, close = os.open, os.write, os.close
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT

    def handle_event(event: str, arguments: Any) -> None:
        if event not in _ARGUMENT_INDEXES:
            return
        command_index, environ_index = _ARGUMENT_INDEXES[event]
        # An exception here would be raised in the test.
        try:
            words = _split_command(arguments[command_index])
            environ = None if environ_index is None else arguments[environ_index]
            if _escapes_redirect(words, os.environ if environ is None else environ):
                descriptor = open_file(log, flags, 0o600)
                write(descriptor, os.fsencode(" ".join(words)[:_MAX_COMMAND_LENGTH] + "\n"))
                close(descriptor)
        except Exception:
            pass

    sys.addaudithook(handle_event)


def _split_command(command: Any) -> list[str]:
    arguments = [command] if isinstance(command, (str, bytes, os.PathLike)) else command
    return [word.strip("\"'") for argument in arguments for word in os.fsdecode(argument).split()]


def _escapes_redirect(words: list[str], environ: Any) -> bool:
    variables = {os.fsdecode(name): os.fsdecode(value) for name, value in environ.items()}
    is_inherited = "TDD_REDIRECT" in variables and _HERE in variables.get("PYTHONPATH", "").split(os.pathsep)
    if is_inherited and _ISOLATING_FLAGS.isdisjoint(words):
        return False
    return any(_may_run_python(word, variables.get("PATH", os.defpath)) for word in words)


def _may_run_python(word: str, search_path: str) -> bool:
    """Whether `word` names an interpreter, a program that starts one, or a script."""
    name = os.path.basename(word).lower()
    if name.startswith(("python", "pypy")) or name in _PYTHON_LAUNCHERS:
        return True
    for directory in ["", *search_path.split(os.pathsep)]:
        program = os.path.join(directory, word)
        if os.path.isfile(program) and os.access(program, os.X_OK):
            with open(program, "rb") as stream:
                return stream.read(2) == b"#!"
    return False
