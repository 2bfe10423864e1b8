"""Reads a package's `test` script: how it starts its runner, and what else it does."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_RUNNER = re.compile(r"(?:^|/)_?(jest|vitest|mocha)(?:\.[cm]?js)?$")
# These only find a program, or set variables for it.
_STARTERS = {"npx", "pnpx", "bunx", "cross-env", "env", "exec", "export", "time", "--", *_MANAGERS}
# These give the runner something that its tests may need, so it is started through them.
_NEEDED_WRAPPERS = ("dotenv", "dotenvx", "env-cmd", "xvfb-run")
_NO_EFFECT = ("echo", "printf", "true", "exit", ":", "cd")
_FOR_EVERY_PACKAGE = {"-r", "--recursive", "--workspaces", "-ws", "workspaces", "--filter", "turbo", "lerna", "nx"}

_LISTS_FILES = re.compile(r"\b(find|ls|ls-files|glob)\b")
# Stands for a command inside the script that lists the test files.
FOUND_FILES = "@files"

type Words = list[str]


class Invocation(NamedTuple):
    """One command that starts a test runner."""

    runner: str
    variables: dict[str, str]
    wrapper: Words
    # For `node --test`, the program alone: `node`, or one that stands in for it, such as `tsx`.
    for_node: Words
    options: Words
    # What else stood before the runner, such as a coverage tool.
    dropped: Words


def commands_of(line: str, scripts: Mapping[str, str], above: Sequence[str] = ()) -> Iterator[Words]:
    """The simple commands of a line, with those of each script that it runs in that script's place."""
    for words in _split(line):
        variables = [word for word in words[: _start_of(words)] if "=" in word]
        names, extra = _scripts_run_by(words[len(variables) + (words[0] in ("cross-env", "env")) :], scripts)
        for name in (name for name in names if name not in above):
            for stage in (f"pre{name}", name, f"post{name}"):
                inner = [[*variables, *one] for one in commands_of(scripts.get(stage, ""), scripts, [*above, name])]
                yield from [*inner[:-1], [*inner[-1], *extra]] if inner and stage == name else inner
        if not names:
            yield words


def find_called_scripts(line: str, scripts: Mapping[str, str]) -> list[str]:
    """Return the scripts that `line` calls, if it is one command that passes them no variables or arguments."""
    commands = _split(line)
    if len(commands) != 1:
        return []
    names, arguments = _scripts_run_by(commands[0], scripts)
    return [] if arguments else names


def _split(line: str) -> list[Words]:
    line = re.sub(r"\$\([^()]*\)|`[^`]*`", lambda found: FOUND_FILES if _LISTS_FILES.search(found[0]) else "", line)
    reader = shlex.shlex(re.sub(r"\s\d?>&?\s*[^\s;&|]+", "", line), posix=True, punctuation_chars="();|&")
    reader.whitespace_split, reader.commenters = True, ""
    commands: list[Words] = [[]]
    try:
        for word in reader:
            commands += [[]] if re.fullmatch(r"[();|&]+", word) else []
            commands[-1] += [] if re.fullmatch(r"[();|&]+", word) else [word]
    except ValueError:
        return [[line]]
    return list(filter(None, commands))


def _scripts_run_by(words: Words, scripts: Mapping[str, str]) -> tuple[list[str], Words]:
    """Their names, and the arguments that are passed on."""
    program, *rest = [word for word in words if word not in ("-s", "--silent", "--if-present")] or [""]
    if program in ("run-s", "run-p", "npm-run-all"):
        return [name for pattern in rest for name in scripts if fnmatchcase(name, pattern)], []
    rest = rest[1:] if rest[:1] in (["run"], ["run-script"], ["--run"]) else rest
    if program in (*_MANAGERS, "node") and rest and rest[0] in scripts and not _FOR_EVERY_PACKAGE.intersection(rest):
        return rest[:1], [word for word in rest[1:] if word != "--"]
    return [], []


def _start_of(words: Words) -> int:
    is_before = (word in _STARTERS or bool(re.match(r"\w+=", word)) for word in words)
    return next((number for number, before in enumerate(is_before) if not before), len(words))


def plain(words: Words) -> Words:
    """The program and its arguments, however it is found."""
    return words[_start_of(words) :]


def invocation_in(words: Words) -> Invocation | None:
    node = next((number for number, word in enumerate(words) if word in ("node", "tsx")), None)
    found = next(((number, name[1]) for number, word in enumerate(words) if (name := _RUNNER.search(word))), None)
    if node is not None and "--test" in words[node:]:
        runner, before, for_node, options = "node", words[:node], words[node : node + 1], words[node + 1 :]
    elif found and not any(word.startswith("-") for word in plain(words)[:1]) and plain(words)[0] not in _NO_EFFECT:
        at, runner = found
        start = node if node is not None and node < at else at
        before, for_node, options = words[:start], words[start + 1 : at], words[at + 1 :]
    else:
        return None
    variables = dict(word.split("=", 1) for word in before if re.match(r"\w+=", word))
    is_needed = bool(plain(before)) and plain(before)[0] in _NEEDED_WRAPPERS
    return Invocation(
        runner, variables, plain(before) if is_needed else [], for_node, options, [] if is_needed else plain(before)
    )


def test_commands(scripts: Mapping[str, str], name: str = "test") -> list[Words]:
    return list(commands_of(f"npm run {name}", scripts)) if name in scripts else []


def invocations_of(runner: str, scripts: Mapping[str, str]) -> list[Invocation]:
    """Each start of this runner, with the variables that the commands before it export."""
    starts: list[Invocation] = []
    for name in ("test", "test:unit"):
        exported: dict[str, str] = {}
        for words in [] if starts else test_commands(scripts, name):
            if words[0] == "export":
                exported |= dict(word.split("=", 1) for word in words if "=" in word)
            elif (found := invocation_in(words)) and found.runner == runner:
                starts.append(found._replace(variables=exported | found.variables))
    return starts


def other_commands(scripts: Mapping[str, str], runners: Sequence[str]) -> list[Words]:
    """What `npm test` does besides starting these runners, and running the tests of other packages."""
    others = []
    for words in test_commands(scripts):
        found = invocation_in(words)
        if found and found.runner in runners:
            others += [found.dropped] if found.dropped else []
        elif plain(words) and plain(words)[0] not in _NO_EFFECT:
            is_for_the_packages = "test" in words and _FOR_EVERY_PACKAGE.intersection(words)
            others += [] if is_for_the_packages else [words]
    return others


def without(options: Sequence[str], flags: str, valued: str) -> Words:
    """The options without those that the two expressions match. The second is for those that take a value."""
    kept, waiting = [], list(options)
    while waiting:
        word = waiting.pop(0)
        name, has_value = word.partition("=")[0], "=" in word
        if not re.fullmatch(f"{flags}|{valued}", name):
            kept.append(word)
        elif waiting and not has_value and not waiting[0].startswith("-"):
            is_its_value = re.fullmatch(r"true|false|\d+", waiting[0]) or not re.fullmatch(flags, name)
            waiting = waiting[1:] if is_its_value else waiting
    return kept
