"""A throwaway repository with a corrupt lock, in which every working hook refuses and nothing is at stake."""

import json
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from enforce.git.command import Git, start
from enforce.rules.lock import lock_path
from enforce.rules.refusal import Refusal
from enforce.rules.text import json_object
from enforce.store.local import LOCAL
from enforce.system import programs
from enforce.system.files import remove_tree, write_bytes
from enforce.system.orphan_processes import contained
from enforce.system.temporary import temporary_directory

# A decoy repository has a corrupt lock, which every hook reports under this code.
_EXPECTED = "[lock-tampered]"
_SECONDS = 60


@contextmanager
def decoy_repository(git: Git) -> Iterator[Path]:
    with temporary_directory() as directory:
        write_bytes(f"{directory}/{lock_path('decoy')}", b"corrupt")
        for arguments in (["init", "-q", "--template="], ["add", "-f", ".tdd"]):
            start(arguments, directory, git.environ_for_tests)
        yield Path(directory).resolve()


def push_line(git: Git, decoy: Path) -> str:
    """What git would tell a pre-push hook of a commit with that lock. HEAD stays as it is."""

    def ask(*arguments: str) -> str:
        identity = ["-c", "user.name=doctor", "-c", "user.email=doctor@example.invalid"]
        return start([*identity, *arguments], str(decoy), git.environ_for_tests).stdout.decode().strip()

    commit = ask("commit-tree", "--no-gpg-sign", "-m", "decoy", ask("write-tree"))
    return f"refs/heads/decoy {commit} refs/heads/decoy {'0' * len(commit)}"


def forget_agents(decoy: Path) -> None:
    """So that the holds of one firing do not count against the next."""
    remove_tree(decoy / LOCAL / "agents")


def failure_of(
    what: str, command: str, directory: Path, environ: Mapping[str, str], stdin: str = "", must_refuse: bool = True
) -> Refusal | None:
    """The command goes through a shell, as it does when git or a harness runs it."""
    try:
        with contained(environ) as marked:
            done = programs.run(programs.shell_command(command), directory, marked, _SECONDS, stdin.encode())
    except OSError as error:
        hint = "Put `sh` on PATH. On Windows it comes with Git."
        return Refusal("hook-broken", f"{what} cannot be tried without a shell: {error.strerror}", hint)
    except subprocess.TimeoutExpired:
        return Refusal("hook-broken", f"{what} did not end in {_SECONDS} seconds", f"Try `{command}` by hand.")
    said = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode == 127:
        hint = "Put `tdd` on the PATH that the hook gets, as `uv tool install .` in a checkout of tddlock does, "
        hint += "or correct the command."
        return Refusal("hook-broken", f"{what} cannot find its program", hint, detail=said)
    # A harness reads an answer only from stdout and exit 0. git reads only the exit code.
    if stdin:
        is_sound = done.returncode == 0 and (not must_refuse or _EXPECTED in json.dumps(json_object(done.stdout)))
    else:
        is_sound = done.returncode != 0 and _EXPECTED in said
    hint = "Remove that entry, and run `tdd init` again (with `--agent NAME` for an agent's hook)."
    return None if is_sound else Refusal("hook-broken", f"{what} ran, but gave no refusal", hint, detail=said)
