"""Builds the hook entries of a harness's settings, and finds ours among them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from enforce.harnesses.event import EventKind

type Settings = dict[str, Any]

# Ends a command where the harness would take the exit code of a missing `tdd` for a refusal. The shell's own complaint
# is the warning. Windows PowerShell reads this too, which it would not do with `||`.
NEVER_FAILS = "; exit 0"
_WARNING = "tdd is not installed or failed to start, so its hooks check nothing here."
# For a harness that shows nothing of what a hook prints to standard error.
OR_WARNS = f""" || echo '{{"additionalContext": "{_WARNING} Tell the user.", "systemMessage": "{_WARNING}"}}'"""
# The last is from an earlier release.
_ENDINGS = (NEVER_FAILS, OR_WARNS, " || exit 1")
# Follows the harness's name in the hooks of a plugin.
FROM_PLUGIN = "--plugin"
# Any hook of ours but git's, which a user may have a harness run for reasons of their own.
_OURS = r"""\b(tdd(\.exe)?|enforce)["']? hook (?!pre-|commit-)[a-z]"""


class Entry(NamedTuple):
    """One of our hooks as it is configured. `timeout` is in the harness's own unit."""

    event: str
    matcher: str
    command: str
    timeout: float | None

    def selects(self, tool: str) -> bool:
        try:
            return self.matcher in ("", "*") or re.fullmatch(self.matcher, tool) is not None
        except re.error:
            return False

    def tools(self) -> list[str]:
        """The tools that a shipped matcher lists. An empty name stands for an event with no matcher."""
        return self.matcher.strip("^$()").replace(".*", "").split("|")

    def stands_for(self, wanted: Entry) -> bool:
        """Whether it does the work of that shipped entry, or a part of it."""
        return unwired_tools(wanted, [self]) != wanted.tools()

    def bare_command(self) -> str:
        """The same for every release of `tdd init`."""
        return next((self.command.removesuffix(end) for end in _ENDINGS if self.command.endswith(end)), self.command)


def timeout_for(kind: EventKind) -> int:
    """How many seconds a hook needs. When a subagent hands back, the suites may have to run."""
    return {"tool": 30, "agent end": 30, "agent stop": 600}.get(kind, 60)


def grouped_hooks(command: str, hooks: Iterable[tuple[str, str, int]]) -> dict[str, list[Settings]]:
    """For the harnesses that nest each handler in a group. Each hook is an event, a matcher and a timeout."""
    events: dict[str, list[Settings]] = {}
    for event, matcher, timeout in hooks:
        handlers = {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
        events.setdefault(event, []).append({"matcher": matcher, **handlers} if matcher else handlers)
    return events


def handlers_in(group: object) -> list[Any]:
    """Some harnesses nest handlers in a group with a matcher. In others the group is the handler."""
    nested = group.get("hooks") if isinstance(group, dict) else None
    return nested if isinstance(nested, list) else [group]


def is_ours(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and re.search(_OURS, command) is not None


def entry_of(event: str, group: Settings, handler: Settings) -> Entry:
    timeout = handler.get("timeout", handler.get("timeoutSec"))
    return Entry(event, str(group.get("matcher") or ""), handler["command"], timeout)


def our_entries(settings: Settings) -> list[Entry]:
    hooks = settings.get("hooks")
    return [
        entry_of(event, group, handler)
        for event, groups in (hooks.items() if isinstance(hooks, dict) else ())
        if isinstance(groups, list)
        for group in groups
        for handler in filter(is_ours, handlers_in(group))
    ]


def unwired_tools(wanted: Entry, present: list[Entry]) -> list[str]:
    same_event = [entry for entry in present if entry.event == wanted.event]
    return [tool for tool in wanted.tools() if not any(not tool or entry.selects(tool) for entry in same_event)]
