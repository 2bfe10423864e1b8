"""Adds our entries to a harness's settings, upgrades them, and takes them out, leaving all else as it is."""

from copy import deepcopy
from pathlib import Path

from enforce.harnesses.table import HARNESSES
from enforce.harnesses.wiring import Entry, Settings, entry_of, handlers_in, is_ours, our_entries, unwired_tools
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.text import decode
from enforce.setup.json_text import with_member, without_comments
from enforce.store.documents import Unreadable, parse


def _text(file: Path) -> str:
    text = decode(file.read_bytes()) if file.exists() else ""
    return text if text.strip() else "{}\n"


def _invalid(path: str, problem: str, remedy: str) -> BadInput:
    hint = f"{remedy} Then run this again; the file was not changed."
    return BadInput(Refusal("invalid-settings", problem, hint, path=path))


def read_settings(root: Path, path: str) -> Settings:
    try:
        text = _text(root / path)
        has_comments = any(path.endswith(h.settings_file) and h.allows_comments for h in HARNESSES.values())
        settings = parse((without_comments(text) if has_comments else text).encode())
    except Unreadable as error:
        raise _invalid(path, error.in_file(path), error.remedy) from error
    except UnicodeDecodeError as error:
        raise _invalid(path, f"{path} is not text", "Save it as UTF-8.") from error
    if not isinstance(settings, dict) or not isinstance(settings.get("hooks", {}), dict):
        raise _invalid(path, f"{path} is not an object with an object under `hooks`", "Make it one.")
    return settings


def text_for(root: Path, path: str, settings: Settings) -> str | None:
    """The file's own text, changed only where the settings differ. None if they do not."""
    present, text = read_settings(root, path), _text(root / path)
    try:
        for key in settings | present:
            if present.get(key) != settings.get(key):
                text = with_member(text, key, settings.get(key))
    except ValueError as error:
        raise _invalid(path, f"{path}: {error}", "Move the comment elsewhere.") from error
    return None if settings == present else text


def write_settings(file: Path, text: str) -> None:
    """In place, so that a link and a mode survive."""
    line_end = "\r\n" if file.exists() and b"\r\n" in file.read_bytes() else "\n"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.replace("\n", line_end).encode(errors="backslashreplace"))


def with_ours(settings: Settings, wiring: Settings, path: str) -> Settings:
    """An entry that the user has adapted, say to `uv run tdd hook`, counts as there."""
    hooks = deepcopy(settings.get("hooks", {}))
    for event, groups in wiring["hooks"].items():
        if not isinstance(hooks.setdefault(event, []), list):
            raise _invalid(path, f"{path}: hooks.{event} is not a list", "Make it one.")
        for group in groups:
            _wire(event, hooks[event], deepcopy(group))
    defaults = {key: value for key, value in wiring.items() if key != "hooks" and key not in settings}
    return defaults | settings | {"hooks": hooks}


def _wire(event: str, groups: list[Settings], new: Settings) -> None:
    """Brings up to date what is there of the new group, and adds the rest, so that no tool is hooked twice."""
    (shipped,) = handlers_in(new)
    wanted = entry_of(event, new, shipped)
    missing = unwired_tools(wanted, our_entries({"hooks": {event: groups}}))
    if missing and missing != wanted.tools():
        new["matcher"] = _matcher_of(wanted, missing)
    for group in groups:
        for handler in filter(is_ours, handlers_in(group)):
            entry = entry_of(event, group, handler)
            if entry.command != wanted.command and entry.bare_command() == wanted.bare_command():
                handler |= {key: shipped[key] for key in ("command", "powershell") if key in shipped}
            # A wider matcher would also start any hook of the user's in the same group.
            if missing and entry.stands_for(wanted) and len(handlers_in(group)) == 1:
                group["matcher"], missing = f"{entry.matcher}|{new['matcher']}", []
    if missing:
        # At the end, because a harness may remember the user's approval of a hook by its position.
        groups.append(new)


def _matcher_of(wanted: Entry, tools: list[str]) -> str:
    return f"^({'|'.join(tools)})$" if wanted.matcher.startswith("^") else "|".join(tools)


def without_ours(settings: Settings) -> Settings:
    hooks = dict(settings.get("hooks", {}))
    for event in {entry.event for entry in our_entries(settings)}:
        kept = []
        for group in hooks[event]:
            others = [handler for handler in handlers_in(group) if not is_ours(handler)]
            if others == handlers_in(group):
                kept.append(group)
            elif others:
                kept.append(group | {"hooks": others})
        hooks[event] = kept
        if not kept:
            del hooks[event]
    return {key: hooks if key == "hooks" else value for key, value in settings.items() if key != "hooks" or hooks}
