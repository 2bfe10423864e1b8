"""Fires each hook that a harness is given, and looks for the settings that silently switch hooks off."""

import json
import os
import re
import time
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from enforce.git.locate import common_directory
from enforce.harnesses.harness import Harness, Site
from enforce.harnesses.table import HARNESSES
from enforce.harnesses.wiring import FROM_PLUGIN, Entry, Settings, our_entries, unwired_tools
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.wording import listed
from enforce.setup.agents import pages_of, upgraded_settings
from enforce.setup.doctor.decoy import failure_of, forget_agents
from enforce.setup.doctor.findings import Finding, NotRun
from enforce.setup.hook_settings import read_settings
from enforce.setup.signed_files import is_the_users
from enforce.slices.worktree import Worktree
from enforce.store.agent_records import last_firings
from enforce.store.local import Local
from enforce.system.files import text_of

# The events at which a hook must report the decoy's corrupt lock.
_SPEAKING = ("tool", "session start", "stop", "agent stop")
_SCRIPTS_COMMAND = re.compile(r"""(?m)^const COMMAND =\s+(["'])(.+)\1;?\s*$""")


def check_harness(worktree: Worktree, name: str, decoy: Path, trust: bool) -> Iterator[Finding]:
    root, harness, again = Path(worktree.root), HARNESSES[name], f"Run `tdd init --agent {name}`."
    path = harness.settings_file
    try:
        present = _entries(root, harness)
    except BadInput as error:
        yield from error.refusals if "tdd hook" in text_of(root / path) else ()
        return
    main, has_fired = os.path.dirname(common_directory(worktree.root)), bool(last_firings(worktree.local, name))
    site = Site(worktree.root, main, has_fired, partial(_read, root))
    plugin = harness.plugin_hooks(site)
    check_entries = partial(_check_entries, worktree.local, name, decoy, trust)
    if present:
        yield from check_entries(present, path, again)
        yield from _check_files(worktree, name, again)
        yield from [f"{name}: the plugin is enabled too, and leaves these hooks to {path}"] if plugin else []
    elif plugin:
        yield f"{name}: guarded by the plugin, for you alone unless the others install it too"
        yield from check_entries(our_entries(site.read(plugin)), plugin, "Update the plugin, or install it again.")
    elif harness.script and (root / path).exists():
        hint = f"Delete that file. {again}"
        yield Refusal("hook-off", f"{path} is not tddlock's plugin, so {name} is not guarded", hint, path)
    # A directory such as .github is no sign that the harness is in use.
    elif (own := path.partition("/")[0]) != ".github" and (root / own).is_dir():
        yield f"{name}: has a directory here, but is not guarded. {again}"
    if present or plugin:
        yield from harness.switches(site)


def _entries(root: Path, harness: Harness) -> list[Entry]:
    if not harness.script:
        return our_entries(read_settings(root, harness.settings_file))
    found = _SCRIPTS_COMMAND.search(text_of(root / harness.settings_file))
    return [entry._replace(command=found[2]) for entry in our_entries(harness.wiring)] if found else []


def _check_entries(
    local: Local, name: str, decoy: Path, trust: bool, present: list[Entry], path: str, remedy: str
) -> Iterator[Finding]:
    harness = HARNESSES[name]
    for wanted in our_entries(harness.wiring):
        unwired = unwired_tools(wanted, present)
        newer = [tool for tool in unwired if (tool or wanted.event) in harness.wired_since]
        if tools := [tool for tool in unwired if tool not in newer]:
            yield Refusal("hook-off", _lack(name, wanted, tools), remedy, path)
        if newer:
            yield f"{_lack(name, wanted, newer)}, which this release adds. {remedy}"
        for entry in present:
            if entry.stands_for(wanted):
                yield from _fire(local, name, entry, wanted, decoy, trust)


def _lack(name: str, wanted: Entry, tools: list[str]) -> str:
    return f"{name} has no {wanted.event} hook" + (f" for {listed(tools)}" if any(tools) else "")


def _check_files(worktree: Worktree, name: str, again: str) -> Iterator[Finding]:
    root, harness = Path(worktree.root), HARNESSES[name]
    path = harness.settings_file
    if harness.script and is_the_users(root / path):
        yield f"{name}: {path} was edited, and only its command can be tried. To start afresh, delete it. {again}"
    with suppress(BadInput):
        if upgraded_settings(root, harness):
            yield f"{name}: {path} is not as this release writes it. {again}"
    if missing := [page for page in pages_of(harness) if not (root / page).exists()]:
        yield f"{name}: lacks {listed(missing)}. {again}"
    if worktree.committed(path) is None:
        yield f"{name}: {path} is not committed, so a new worktree or clone has no hooks"


def _fire(local: Local, name: str, entry: Entry, wanted: Entry, decoy: Path, trust: bool) -> Iterator[Finding]:
    harness, tool = HARNESSES[name], next(tool for tool in wanted.tools() if not tool or entry.selects(tool))
    what = f"{name} {entry.event}" + (f" ({tool})" if tool else "")
    payload = {"hook_event_name": entry.event, "cwd": str(decoy), "session_id": "doctor", "agent_type": "implementer"}
    arguments = {"file_path": "a.py", "command": "touch a.py", "agent_name": "implementer"}
    sample = {**payload, "tool_name": tool, "tool_input": arguments, **harness.sample(tool)}
    event = harness.read(sample, entry.event)
    kind = event.kind
    forget_agents(decoy)
    environ = {**os.environ, **{h.project_variable: local.root for h in HARNESSES.values() if h.project_variable}}
    # Without the ending that hides its exit code, which tells a missing program from a silent one.
    fired = (entry.bare_command(), Path(local.root), environ, json.dumps(sample), kind in _SPEAKING)
    may_run = trust or entry.bare_command().removesuffix(f" {FROM_PLUGIN}") == wanted.bare_command()
    if may_run and (failure := failure_of(f"{what}, `{entry.command}`,", *fired)):
        yield failure
        return
    if kind == "agent stop" and isinstance(entry.timeout, int | float) and entry.timeout < (wanted.timeout or 0):
        message = f"{what} has a timeout of {entry.timeout:g}, so a long test run lets the agent go unchecked"
        yield Refusal("hook-off", message, f"Set it to {wanted.timeout} in {harness.settings_file}.")
    if not may_run:
        yield NotRun(what, f"tdd did not write `{entry.command}`")
        return
    last = last_firings(local, name).get(entry.event)
    when = (
        time.strftime("the agent last used it at %Y-%m-%d %H:%M UTC", time.gmtime(last))
        if last
        else "no agent has used it here yet"
    )
    does = "works, and denied a trial" if kind in _SPEAKING and kind != "session start" and event.can_hold else "works"
    yield f"{what}: {does}; {when}"


def _read(root: Path, path: str) -> Settings:
    with suppress(BadInput, tomllib.TOMLDecodeError):
        file = os.path.expanduser(path)
        return tomllib.loads(text_of(root / file)) if file.endswith(".toml") else read_settings(root, file)
    return {}
