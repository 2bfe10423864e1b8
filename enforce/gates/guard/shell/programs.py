"""What the usual programs do to files."""

import os
from collections.abc import Callable

from enforce.gates.guard.shell.call import Call
from enforce.gates.guard.shell.options import Arguments
from enforce.harnesses.effects import REMOVE, REWIRE, UNKNOWN, Apply, Effect, ShellCommand, Write
from enforce.harnesses.patches import diff_writes, envelope_writes
lazy from enforce.gates.guard.shell.git import git_effects

# The commands of `tdd` whose name is two words.
_GROUPS = ("review", "board", "pair")


class Verdict(ShellCommand):
    """`tdd review submit`. `name` is what the command line says of who gives it, if anything."""

    def __init__(self, directory: str, name: str) -> None:
        super().__init__("review submit", directory)
        self.name = name


def _operands(valued: str = "", skip: int = 0) -> Callable[[Call], list[Effect]]:
    return lambda call: call.writes(Arguments(call.words, valued).operands[skip:])


def _output(names: str) -> Callable[[Call], list[Effect]]:
    return lambda call: call.writes(Arguments(call.words, names).values(names))


def _remove(call: Call) -> list[Effect]:
    return call.writes(Arguments(call.words).operands, REMOVE)


def _chmod(call: Call) -> list[Effect]:
    """Of a file's mode, git keeps only whether it can be run."""
    mode, *paths = [word for word in call.words if word not in ("-R", "-v", "-f", "--")] or [""]
    return call.writes(paths) if "x" in mode or mode.isdigit() else []


def transfer(call: Call, moves: bool = False) -> list[Effect]:
    """`cp`, `mv`, `ln`, `install` and `rsync`."""
    is_rsync = call.program == "rsync"
    valued = "-e --exclude --include --filter" if is_rsync else "-t --target-directory -S -m --mode -o -g"
    given = Arguments(call.words, valued)
    if given.has("--dry-run") or given.has({"install": "-d", "rsync": "-n"}.get(call.program, "")):
        return []
    into = [] if is_rsync else [f"{directory}/" for directory in given.values("-t --target-directory")]
    *sources, target = [*given.operands, *into] or [""]
    if call.program == "ln" and not sources:
        sources, target = [target], "."
    if call.program == "ln":
        # A link takes its source's name, and nothing that lies below it.
        sources = [os.path.join(UNKNOWN, os.path.basename(source.rstrip("/"))) for source in sources]
    if not sources or (is_rsync and ":" in target):
        return []
    if is_rsync or given.has("-T"):
        sources = [f"{source}/." if source.endswith("/") or not is_rsync else source for source in sources]
    return [*call.writes(sources if moves else [], REMOVE), Write(target, call.directory, sources=tuple(sources))]


def _in_place(valued: str, scripts: str) -> Callable[[Call], list[Effect]]:
    """`sed` and its kin: the first operand is the script, unless an option gave it."""

    def effects(call: Call) -> list[Effect]:
        given = Arguments([word for word in call.words if word], f"-i? {valued} {scripts}")
        return call.writes(given.operands[0 if given.has(scripts) else 1 :]) if given.has("-i --in-place") else []

    return effects


def _awk(call: Call) -> list[Effect]:
    given = Arguments(call.words, "-i -f -v -F")
    files = [word for word in given.operands[0 if given.has("-f") else 1 :] if "=" not in word]
    return call.writes(files) if "inplace" in given.values("-i") else []


def _find(call: Call) -> list[Effect]:
    """Only a search whose sole tests are a name and a type can be followed."""
    first = next((index for index, word in enumerate(call.words) if word.startswith(("-", "(", "!"))), 0)
    starts, expression = call.words[:first] or ["."], call.words[first:]
    tests = {}
    while len(expression) > 2 and expression[0] in ("-name", "-type"):
        tests[expression[0]], expression = expression[1], expression[2:]
    if tests.get("-type", "f") != "f" or not expression:
        return []
    found = [os.path.join(start, "**", tests["-name"]) if "-name" in tests else start for start in starts]
    if expression[0] == "-exec":
        words = [part for word in expression[1:-1] for part in (found if word == "{}" else [word])]
        return program_effects(Call(words, call.directory, call.environ, "", ""))
    return call.writes(found, REMOVE) if expression[0] == "-delete" else []


def diff_effects(call: Call, files: list[str], strip: list[str]) -> list[Effect]:
    depth = int(strip[0]) if strip and strip[0].isdecimal() else None
    in_files = [Apply(file, call.directory, depth) for file in [*files, call.stdin_file] if file not in ("", "-")]
    return [*in_files, *diff_writes(call.stdin, call.directory, depth)]


def _patch(call: Call) -> list[Effect]:
    given = Arguments(call.words, "-p --strip -i --input -d --directory -o --output")
    call.enter(given.values("-d --directory"))
    if given.has("--dry-run"):
        return []
    named = given.values("-o --output") or given.operands[:1]
    return call.writes(named) or diff_effects(call, given.values("-i --input"), given.values("-p --strip"))


def _hook_manager(call: Call) -> list[Effect]:
    return [ShellCommand(REWIRE, call.directory)] if call.words[:1] == ["uninstall"] else []


def _tdd(call: Call) -> list[Effect]:
    given = Arguments(call.words, "--reason --as -m --message")
    if not given.operands or given.has("-h --help"):
        return []
    name = " ".join(given.operands[: 2 if given.operands[0] in _GROUPS else 1])
    if name == "review submit":
        return [Verdict(call.directory, [call.environ.get("TDD_ACTOR", ""), *given.values("--as")][-1])]
    if name in ("amend", "abandon", "board goal", "pair finish") and given.has("--force"):
        name += " --force"
    elif name == "amend" and given.has("--reason"):
        name += " --reason"
    elif name == "red" and given.has("--code-first"):
        name += " --code-first"
    seats = given.operands[2:] if name == "pair join" else given.values("--as") if name == "pair start" else []
    return [ShellCommand(name, call.directory, seat=seats[0] if seats else "")]


_PROGRAMS: dict[str, Callable[[Call], list[Effect]]] = {
    **dict.fromkeys(("rm", "unlink", "trash"), _remove),
    **dict.fromkeys(("cp", "ln", "install", "rsync"), transfer),
    **dict.fromkeys(("tee", "sponge"), _operands()),
    **dict.fromkeys(("sed", "gsed"), _in_place("-l", "-e -f --expression --file")),
    **dict.fromkeys(("perl", "ruby"), _in_place("-M -I -r", "-e -E")),
    **dict.fromkeys(("awk", "gawk"), _awk),
    **dict.fromkeys(("pre-commit", "pre_commit", "prek", "lefthook", "husky"), _hook_manager),
    **dict.fromkeys(("tdd", "tddlock", "enforce"), _tdd),
    "mv": lambda call: transfer(call, moves=True),
    "touch": _operands("-d -r -t --date --reference"),
    "truncate": _operands("-s -r --size --reference"),
    "shred": _operands("-n -s"),
    "chmod": _chmod,
    "dd": lambda call: call.writes(word[3:] for word in call.words if word.startswith("of=")),
    "sort": _output("-o --output"),
    "curl": _output("-o --output"),
    "wget": _output("-O --output-document"),
    "find": _find,
    "patch": _patch,
    "apply_patch": lambda call: [*envelope_writes("\n".join([*call.words, call.stdin]), call.directory)],
}


def program_effects(call: Call) -> list[Effect]:
    if call.program == "git":
        return git_effects(call)
    return _PROGRAMS[call.program](call) if call.program in _PROGRAMS else []
