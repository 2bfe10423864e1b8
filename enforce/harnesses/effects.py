"""What a tool call would do, as far as its text shows."""

from typing import Literal

# Stands in a word or a directory for a part that only running the command would reveal.
UNKNOWN = "\0"

# To revert is to put back what git has in its index or at HEAD.
type How = Literal["write", "remove", "revert"]
WRITE: How = "write"
REMOVE: How = "remove"
REVERT: How = "revert"

# What a command can do besides those that a role is granted by name.
SKIP_HOOKS = "skip hooks"
REWIRE = "rewire"
# Changes files or HEAD all over the worktree, and names no path.
SWEEP = "sweep"


# Plain classes, because the guard would pay for building a named tuple's class on every call.
class Write:
    """`path` may be a directory or, from a shell, a wildcard. With `sources`, they are copied to it or into it."""

    def __init__(self, path: str, directory: str, how: How = WRITE, sources: tuple[str, ...] = ()) -> None:
        self.path, self.directory, self.how, self.sources = path, directory, how, sources


class ShellCommand:
    """`command` is named as in a policy. `spelling` is the part of the text that shows it.

    `seat` is the name under which it joins a pair, if it does.
    """

    def __init__(self, command: str, directory: str, spelling: str = "", seat: str = "") -> None:
        self.command, self.directory, self.spelling, self.seat = command, directory, spelling, seat


class Apply:
    """A diff that lies in a file. `strip` is how many leading directories its names lose."""

    def __init__(self, path: str, directory: str, strip: int | None) -> None:
        self.path, self.directory, self.strip = path, directory, strip


Effect = Write | ShellCommand | Apply
