"""What a git command does to named files, and whether it gets round the hooks."""

from enforce.gates.guard.shell.call import Call
from enforce.gates.guard.shell.options import Arguments
from enforce.gates.guard.shell.programs import diff_effects, transfer
from enforce.harnesses.effects import REMOVE, REVERT, REWIRE, SKIP_HOOKS, SWEEP, WRITE, Effect, ShellCommand

_HOOKED = ("commit", "merge", "pull", "push", "rebase", "am", "cherry-pick", "revert")
_HOOKS_PATH = "core.hookspath"
_EVERYTHING = (".", "./", ":/")
_TEXT_OPTIONS = "-m --message -F --file -C -c -t --author --date --trailer --fixup --squash -S? -u?"


def git_effects(call: Call) -> list[Effect]:
    general = Arguments(call.words, "-C -c --git-dir --work-tree --namespace --config-env", in_order=True)
    if not general.operands or "--help" in general.operands[1:2]:
        return []
    call.enter(general.values("-C --work-tree"))
    command, *call.words = general.operands
    sweeps = [ShellCommand(SWEEP, call.directory, f"git {command}")] if _sweeps(command, call.words) else []
    return [*_effects(call, command, general.values("-c --config-env")), *sweeps]


def _sweeps(command: str, words: list[str]) -> bool:
    given = Arguments(words, _TEXT_OPTIONS + " -e --exclude")
    paths = given.operands[given.before_dashes :] if given.before_dashes is not None else []
    if command in ("checkout", "restore", "stash") and set(_EVERYTHING) & set(given.operands):
        return not given.has("-S --staged") or given.has("-W --worktree")
    if command == "stash":
        return not paths and given.operands in ([], ["push"], ["save"])
    if command == "checkout":
        return not paths and len(given.operands) == 1 and "." not in given.operands[0]
    if command == "clean":
        return not given.has("-n --dry-run") and set(given.operands) <= set(_EVERYTHING)
    if command == "reset":
        return given.has("--hard --keep --merge --soft")
    return command in ("switch", *_HOOKED) and command not in ("commit", "push")


def _effects(call: Call, command: str, settings: list[str]) -> list[Effect]:
    if command in _HOOKED:
        return _hooked(call, command, settings)
    if command == "commit-tree":
        return [ShellCommand(SKIP_HOOKS, call.directory, "git commit-tree")]
    if command == "config":
        return _config(call)
    if command in ("checkout", "restore"):
        return _checkout(call, command)
    given = Arguments(call.words, "-p -e --exclude --include")
    if command == "apply" and not given.has("--check --stat --numstat --summary --cached"):
        return diff_effects(call, given.operands, given.values("-p"))
    if given.has("-n --dry-run --cached"):
        return []
    if command == "stash" and (given.before_dashes is not None or given.operands[:1] == ["push"]):
        stashed = Arguments(call.words, "-m --message").operands
        return call.writes([path for path in stashed if path not in ("push", ".")], REVERT)
    if command == "rm":
        return call.writes(given.operands, REMOVE)
    return transfer(call, moves=True) if command == "mv" else []


def _hooked(call: Call, command: str, settings: list[str]) -> list[Effect]:
    given = Arguments(call.words, _TEXT_OPTIONS)
    if given.has("--dry-run --abort"):
        return []
    # git takes any unambiguous start of a long option.
    ways = [name for name, _ in given.options if len(name) >= len("--no-veri") and "--no-verify".startswith(name)]
    ways += ["-n"] if command == "commit" and given.has("-n") else []
    ways += [f"-c {setting}" for setting in settings if setting.lower().startswith(_HOOKS_PATH)]
    ways += [f"{name}={value}" for name, value in call.environ.items() if _switches_hooks_off(name, value)]
    skips: list[Effect] = [ShellCommand(SKIP_HOOKS, call.directory, way) for way in ways]
    return [*skips, ShellCommand("git commit", call.directory)] if command == "commit" else skips


def _switches_hooks_off(name: str, value: str) -> bool:
    if name in ("SKIP", "PREK_SKIP", "LEFTHOOK_EXCLUDE"):
        return "tdd" in value
    if name == "SKIP_SIMPLE_GIT_HOOKS":
        return value == "1"
    if name in ("HUSKY", "LEFTHOOK"):
        return value in ("0", "false")
    return name == "HUSKY_SKIP_HOOKS" or (name.startswith("GIT_CONFIG_") and _HOOKS_PATH in value.lower())


def _config(call: Call) -> list[Effect]:
    given = Arguments(call.words, "-f --file --type --default")
    words = [word.lower() for word in given.operands]
    if _HOOKS_PATH not in words or "get" in words or given.has("--get --get-all --get-regexp"):
        return []
    value = words[words.index(_HOOKS_PATH) + 1 :]
    if value[:1] in ([""], ["/dev/null"], ["nul"]):
        return [ShellCommand(SKIP_HOOKS, call.directory, "git config core.hooksPath")]
    changes_it = value or "unset" in words or given.has("--unset --unset-all")
    return [ShellCommand(REWIRE, call.directory)] if changes_it else []


def _checkout(call: Call, command: str) -> list[Effect]:
    given = Arguments(call.words, "-s --source -b -B --orphan")
    if given.has("-b -B --orphan --ours --theirs") or (given.has("-S --staged") and not given.has("-W --worktree")):
        return []
    origins, paths = given.values("-s --source"), given.operands
    if command == "checkout":
        # With no `--`, a first word is a file only if it looks like one, and otherwise a revision.
        is_file = bool(paths) and paths[0].rpartition("/")[2].rpartition(".")[2].isalpha() and "." in paths[0]
        count = given.before_dashes if given.before_dashes is not None else 0 if is_file else 1
        origins, paths = paths[:count], paths[count:]
    if set(origins) - {"HEAD", "@"}:
        return call.writes(paths, WRITE)
    # Reverting everything touches only what differs, which takes git to tell.
    return call.writes([path for path in paths if path not in _EVERYTHING], REVERT)
