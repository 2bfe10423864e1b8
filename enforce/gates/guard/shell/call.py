"""One program with its arguments, once `env`, `uv run` and their like are taken off."""

import os
from collections.abc import Iterable, Mapping

from enforce.gates.guard.shell.options import Arguments
from enforce.harnesses.effects import UNKNOWN, WRITE, Effect, How, Write
from enforce.system.windows_paths import with_drive

_UV = "--with --with-editable --with-requirements --from -p --python --project --directory --package --group --extra"
# Programs that run the rest of their arguments, each with its own options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "poetry run", "pipenv run"), ""),
    **dict.fromkeys(("hatch run", "rye run", "pnpm exec", "bunx", "corepack"), ""),
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "timeout": "-k -s --signal --kill-after",
    "sudo": "-u -g -D --user --group --chdir",
    "env": "-u -C --unset --chdir",
    "xargs": "-n -I -P -L -d -s -a -E",
    "uv run": f"{_UV} --env-file",
    "uv tool run": _UV,
    "uvx": _UV,
    "pipx run": "--spec --python",
    "pdm run": "-p --project",
    "pixi run": "-e --environment",
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), "-n -p --name --prefix"),
    **dict.fromkeys(("npx", "npm exec"), "-p --package"),
}


class Call:
    """`stdin` is the text that the script feeds it, if the script shows that. `stdin_file` is for `< FILE`."""

    def __init__(self, words: list[str], directory: str, environ: Mapping[str, str], stdin: str, stdin_file: str):
        self.directory, self.environ = directory, dict(environ)
        self.stdin, self.stdin_file = stdin, stdin_file
        while (inner := self._unwrapped(words)) is not None:
            words = inner
        self.program = _program(words[0]) if words else ""
        self.words = words[1:]

    def enter(self, directories: Iterable[str]) -> None:
        for directory in directories:
            self.directory = os.path.join(self.directory, with_drive(directory))

    def writes(self, paths: Iterable[str], how: How = WRITE) -> list[Effect]:
        return [Write(path, self.directory, how) for path in paths if path not in ("", "-")]

    def _unwrapped(self, words: list[str]) -> list[str] | None:
        if not words:
            return None
        program = _program(words[0])
        if program.rstrip("0123456789.") in ("python", "py"):
            python = Arguments(words[1:], "-W -X", in_order=True)
            return python.operands if python.has("-m") else None
        if program == "uv":
            general = Arguments(words[1:], _UV, in_order=True)
            self.enter(general.values("--directory"))
            words = [program, *general.operands]
        names = (" ".join([program, *words[1:length]]) for length in (1, 2, 3))
        wrapper = next((name for name in names if name in _WRAPPERS), None)
        if wrapper is None:
            return None
        given = Arguments(words[wrapper.count(" ") + 1 :], _WRAPPERS[wrapper], in_order=True)
        self.enter(given.values("-C -D --chdir --directory"))
        inner = given.operands[1:] if wrapper == "timeout" else given.operands
        while inner and "=" in inner[0] and wrapper in ("env", "sudo"):
            name, _, self.environ[name] = inner.pop(0).partition("=")
        if wrapper == "xargs":
            return _with_input(inner, given.values("-I"), self.stdin.split() or [UNKNOWN])
        return [] if wrapper == "command" and given.has("-v -V") else inner


def _with_input(words: list[str], placeholders: list[str], items: list[str]) -> list[str]:
    if not placeholders:
        return [*words, *items]
    return [word.replace(placeholders[0], items[0]) for word in words]


def _program(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
