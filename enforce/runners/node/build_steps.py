"""Finds the steps of a package's `test` script that generate code or fixtures before the runner starts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from enforce.runners.node.project import package_in
from enforce.runners.node.script import commands_of, find_called_scripts, invocation_in, plain
from enforce.system.files import text_of

_BUILD_SCRIPT_NAME = re.compile(r"(build|compile|generate|codegen)(\b|_)")
# A step that only passes or fails belongs in "checks", which do not run at RED.
_CHECK = re.compile(r"lint|format|prettier|check|audit|--noEmit")
_INTERPRETERS = ("node", "tsx", "ts-node", "sh", "bash")
# One operand of `&&`, in which a quoted `&&` is text.
_STEP = re.compile(r"""(?:"[^"]*"|'[^']*'|[^&]|&(?!&))+""")


def find_build_command(directory: Path, runner: str) -> list[str] | None:
    """Return a command for the build steps that precede `runner` in the `test` script of the package in `directory`."""
    package = package_in(directory)
    if not package or runner not in package.scripted:
        return None
    build_steps = []
    for step in _expand_script("test", package.scripts, []):
        commands = list(commands_of(step, package.scripts))
        if any((invocation := invocation_in(words)) and invocation.runner == runner for words in commands):
            break
        if any(words[0] in ("cd", "export") for words in commands):
            # The later steps depend on shell state, so they cannot run by themselves.
            break
        if not any(map(invocation_in, commands)) and _is_build_step(step, package.scripts, directory):
            build_steps.append(step)
    # `npm exec` provides the shell and the PATH that `npm test` would.
    return ["npm", "exec", "-c", " && ".join(build_steps)] if build_steps else None


def _expand_script(name: str, scripts: Mapping[str, str], callers: Sequence[str]) -> Iterator[str]:
    """Yield the shell text of each step of script `name` and its hooks, inlining calls except to builds and checks."""
    for stage in (f"pre{name}", name, f"post{name}"):
        for step in map(str.strip, _STEP.findall(scripts.get(stage, ""))):
            called_names = find_called_scripts(step, scripts)
            if not called_names:
                yield step
            for called_name in called_names:
                if _BUILD_SCRIPT_NAME.match(called_name) or _CHECK.search(called_name):
                    yield f"npm run {called_name}"
                elif called_name not in callers:
                    yield from _expand_script(called_name, scripts, [*callers, name])


def _is_build_step(step: str, scripts: Mapping[str, str], directory: Path) -> bool:
    if _CHECK.search(step):
        return False
    if any(map(_BUILD_SCRIPT_NAME.match, find_called_scripts(step, scripts))):
        return True
    program, *_ = plain(next(commands_of(step, {}), [])) or [""]
    if program == "tsc":
        tsconfig = text_of(directory / "tsconfig.json")
        return '"outDir"' in tsconfig and not re.search(r'"noEmit"\s*:\s*true', tsconfig)
    return program in _INTERPRETERS or (program.startswith("./") and "node_modules" not in program)
