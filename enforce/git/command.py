"""Starts git. Every other module asks through here."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile

from enforce.rules.refusal import BadInput, NoVerdict, Refusal
from enforce.system.paths import decoded, encoded

# Nearly every command needs these, so they come with the first question to git.
_USUAL_PATHS = ("objects", "index", "MERGE_HEAD", "logs/HEAD", "reftable/tables.list", "hooks")
_DAMAGED_OBJECT = ("corrupt", "is empty", "unable to stream", "unable to unpack", "not a tree object")
# A command line on Windows holds 32,767 characters.
_MOST_CHARACTERS_AT_ONCE = 25_000


def split_paths(output: bytes) -> list[str]:
    return list(filter(None, decoded(output).split("\0")))


def joined_paths(paths: Iterable[str]) -> bytes:
    return b"".join(encoded(path) + b"\0" for path in paths)


def batches(paths: Iterable[str]) -> Iterator[list[str]]:
    """For a git command that takes paths only as arguments."""
    batch, room = list[str](), _MOST_CHARACTERS_AT_ONCE
    for path in paths:
        size = len(f' "{path}"')
        if batch and size > room:
            yield batch
            batch, room = [], _MOST_CHARACTERS_AT_ONCE
        batch.append(path)
        room -= size
    if batch:
        yield batch


def start(
    arguments: Iterable[str], directory: str, environ: Mapping[str, str], stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["git", *arguments], cwd=directory, env=environ, input=stdin, capture_output=True)
    except FileNotFoundError as error:
        raise NoVerdict(Refusal("git-failed", "git was not found", "Install git, and put it on PATH.")) from error


class Git:
    """One worktree. The environment is passed on whole, since in a hook it names the index to judge."""

    def __init__(self, directory: str, environ: Mapping[str, str]) -> None:
        # Paths are names and never globs, and a question must not take the index's lock.
        self.environ = {**environ, "GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"}
        for conflicting in ("GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"):
            self.environ.pop(conflicting, None)
        self.users_environ = dict(environ)
        questions = [word for name in _USUAL_PATHS for word in ("--git-path", name)]
        found = start(["rev-parse", "--local-env-vars", "--show-toplevel", *questions], directory, self.environ)
        if found.returncode:
            said = decoded(found.stderr).strip()
            if "not a git repository" in said or "must be run in a work tree" in said:
                hint = "Change to your project's directory, or run `git init` here."
                raise BadInput(Refusal("not-a-repository", f"{directory} is not inside a git worktree", hint))
            raise NoVerdict(Refusal("git-failed", "git cannot open this repository", "Do as git says.", detail=said))
        answers = decoded(found.stdout).removesuffix("\n").split("\n")
        # No name of a variable is an absolute path, and the top is one.
        variables = list(takewhile(lambda answer: not os.path.isabs(answer), answers))
        top, *paths = answers[len(variables) :]
        # Without git's own variables, through which a test's `git init` would reach this repository.
        self.environ_for_tests = {k: v for k, v in environ.items() if k not in (*variables, "GIT_REFLOG_ACTION")}
        if len(paths) != len(_USUAL_PATHS):
            # A directory's name holds a newline, so the answers cannot be told apart.
            top = decoded(start(["rev-parse", "--show-toplevel"], directory, self.environ).stdout)[:-1]
            paths = []
        self.root = os.path.realpath(top)
        here = os.path.realpath(directory)
        self._paths = {n: os.path.normpath(os.path.join(here, p)) for n, p in zip(_USUAL_PATHS, paths, strict=False)}

    def run(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
        done = start(arguments, self.root, self.environ | dict(env or {}), stdin)
        if done.returncode:
            name = next(word for word in arguments if not word.startswith("-") and "=" not in word)
            said, hint = decoded(done.stderr), "Mend what git reports, then run the command again."
            if "GIT_OBJECT_DIRECTORY" in (env or {}) and any(sign in said for sign in _DAMAGED_OBJECT):
                hint = "Delete .tdd/local/objects/, which holds tdd's snapshots. If this stays, run `git fsck`."
            raise NoVerdict(Refusal("git-failed", f"git {name} failed", hint, detail=said))
        return done.stdout

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return decoded(self.run(*arguments, stdin=stdin, env=env)).removesuffix("\n")

    def ask(self, *arguments: str, env: Mapping[str, str] | None = None) -> str | None:
        """For a question that git answers with a failure: None then."""
        done = start(arguments, self.root, self.environ | dict(env or {}))
        return None if done.returncode else decoded(done.stdout).removesuffix("\n")

    def path(self, name: str) -> str:
        """Where git really keeps `index`, `hooks` and the like, in a linked worktree or a submodule too."""
        return self._paths.get(name) or os.path.join(self.root, self.text("rev-parse", "--git-path", name))

    def setting(self, name: str) -> str | None:
        return self.ask("config", "--get", name)
