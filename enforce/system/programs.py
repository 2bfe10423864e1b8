"""Finds a command's program, and starts it with its words intact.

Windows would look on tdd's own PATH instead of the child's, would miss `npx.cmd`, and has no `sh` but Git's.
"""

import errno
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
lazy from shlex import split
lazy from shutil import which

from enforce.system.paths import StrPath

_ON_WINDOWS = sys.platform == "win32"
# A command line on Windows holds 32,767 characters.
HAS_SHORT_COMMAND_LINE = _ON_WINDOWS
_SHELLS = ("sh", "bash")
_WINDOWS_ENDINGS = ".COM;.EXE;.BAT;.CMD"


def shell_command(script: str) -> list[str]:
    """The words that run a POSIX shell script. On Windows, `start` gives them to the shell that comes with Git."""
    return ["sh", "-c", script]


def words_of(command: str | list[str], on_windows: bool = _ON_WINDOWS) -> list[str]:
    """Splits text as a POSIX shell does, or raises ValueError. On Windows the backslashes of a path stay."""
    if not on_windows:
        return split(command) if isinstance(command, str) else command
    if isinstance(command, str):
        hidden = re.sub(r"""\\(?![\s"'])""", "\0", command)
        command = [word.replace("\0", "\\") for word in split(hidden)]
    # Runners tell a program's path from its name by a slash.
    return [*(program.replace("\\", "/") for program in command[:1]), *command[1:]]


def python_in(environment: StrPath) -> str | None:
    """The interpreter of a virtual environment, or of a conda environment."""
    places = (("bin", "python"), ("Scripts", "python.exe"), ("python.exe",))
    return next(filter(os.path.exists, (os.path.join(environment, *place) for place in places)), None)


def find_program(name: str, environ: Mapping[str, str], directory: StrPath = "") -> str | None:
    """A bare name is looked for on the PATH of `environ`, and a path is taken from `directory`."""
    if sys.platform == "win32":
        return find_on_windows(name, environ, os.fspath(directory))
    return which(os.path.join(directory, name) if "/" in name else name, path=environ.get("PATH", ""))


def find_on_windows(name: str, environ: Mapping[str, str], directory: str) -> str | None:
    """Unlike `shutil.which`, this never takes a bare name for a file in the current directory."""
    endings = tuple(filter(None, environ.get("PATHEXT", _WINDOWS_ENDINGS).lower().split(";")))
    if (shell := name.removeprefix("/usr").removeprefix("/bin/")) in _SHELLS:
        # Git's comes first, because the `bash` that Windows has starts a Linux machine.
        name, folders = shell, [*_git_folders(environ), *_path(environ)]
    elif "/" in name or "\\" in name:
        folders = [directory]
    else:
        folders = _path(environ)
    places = [os.path.normpath(os.path.join(folder, name)) for folder in folders]
    # A file with no such ending comes last: npm puts a shell script `npx` beside `npx.cmd`.
    files = [place + ending for place in places for ending in (("",) if name.lower().endswith(endings) else endings)]
    return next(filter(os.path.isfile, [*files, *places]), None)


def _path(environ: Mapping[str, str]) -> list[str]:
    return [entry.strip('"') for entry in environ.get("PATH", "").split(os.pathsep) if entry]


def _git_folders(environ: Mapping[str, str]) -> Iterator[str]:
    """git.exe is in cmd/, bin/ or mingw64/bin/ of its installation, whose shell is in bin/ or only in usr/bin/."""
    if git := find_on_windows("git", environ, ""):
        top = os.path.dirname(os.path.dirname(git))
        for folder in ("bin", "usr/bin", "../bin", "../usr/bin"):
            yield os.path.join(top, folder)


def start(
    command: Sequence[str], directory: StrPath, environ: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """`options` are those of `Popen`. A script that the system cannot start by itself goes to the shell."""
    words: str | Sequence[str] = command
    if sys.platform == "win32":
        if not (program := find_program(command[0], environ, directory)):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), command[0])
        words = windows_command_line([program, *command[1:]], environ)
    elif command[0] == "sh" and not find_program("sh", environ):
        words = ["/bin/sh", *command[1:]]
    try:
        return subprocess.Popen(words, cwd=directory, env=environ, **options)
    except OSError as error:
        if error.errno != errno.ENOEXEC or command[0] == "sh":
            raise
    return start([*shell_command('exec "$@"'), "sh", *command], directory, environ, **options)


def start_apart(
    command: Sequence[str], directory: StrPath, environ: Mapping[str, str], **options: Any
) -> subprocess.Popen[bytes]:
    """In a process group of its own, which Ctrl-C at the terminal does not reach."""
    if sys.platform == "win32":
        return start(command, directory, environ, creationflags=subprocess.CREATE_NEW_PROCESS_GROUP, **options)
    return start(command, directory, environ, start_new_session=True, **options)


def run(
    command: Sequence[str], directory: StrPath, environ: Mapping[str, str], seconds: float, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """For a short question. Raises OSError if it cannot be started, and `subprocess.TimeoutExpired` if it is late."""
    child = start(command, directory, environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        stdout, stderr = child.communicate(stdin, seconds)
    finally:
        child.kill()
        child.wait()
    return subprocess.CompletedProcess(command, child.returncode, stdout, stderr)


def windows_command_line(command: Sequence[str], environ: Mapping[str, str]) -> str:
    """Windows hands a program one string, and Git's shell and batch files each split it by rules of their own."""
    name, ending = os.path.splitext(re.split(r"[\\/]", command[0])[-1].lower())
    if ending in (".cmd", ".bat"):
        if any(re.search("[\r\n]", word) for word in command):
            raise OSError(errno.EINVAL, "a batch file cannot be given a line break")
        interpreter = environ.get("COMSPEC", "cmd.exe")
        return f'"{interpreter}" /d /e:on /v:off /c "{" ".join(map(_for_batch_file, command))}"'
    if name in _SHELLS:
        escaped = (re.sub(r'["\\]', r"\\\g<0>", word) for word in command[1:])
        return " ".join(f'"{word}"' for word in (command[0], *escaped))
    return subprocess.list2cmdline(command)


def _for_batch_file(word: str) -> str:
    if re.fullmatch(r"[\w.:/\\@+-]+", word):
        return word
    # Backslashes are doubled before a quote, and so at the end, for the program that the batch file starts.
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    # Quotes do not stop `%NAME%` from being expanded. An empty slice of a variable after each `%` does.
    return '"' + word.replace("%", "%%cd:~,%") + '"'
