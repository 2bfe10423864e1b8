"""`tdd init --agent`: a harness's hooks, the role files and the skills. And their removal."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from enforce.harnesses.harness import Harness
from enforce.harnesses.table import HARNESSES
from enforce.harnesses.wiring import our_entries
from enforce.rules.refusal import BadInput, Refusal, Refused
from enforce.setup.hook_settings import read_settings, text_for, with_ours, without_ours, write_settings
from enforce.setup.signed_files import holds, is_signed, is_the_users, is_unedited, signed
from enforce.system.files import text_of
from enforce.system.programs import find_program
from enforce.system.shipped import shipped_text

ROLES = ("test-author", "implementer", "slice-critic")
_SKILLS = {"tdd-loop": "hooks/agents/lead.md", "tdd-pair": "hooks/agents/pair.md"}
# What a harness needs in a settings file that sets nothing.
_FORMAT_KEYS = {"version", "$version"}


def planned_settings(root: Path, names: Sequence[str], in_slice: bool) -> dict[str, str | None]:
    """Every file is read before any is written, so that a bad one stops the whole command."""
    planned = {}
    for name in names:
        path = HARNESSES[name].settings_file
        planned[name] = upgraded_settings(root, HARNESSES[name])
        if in_slice and planned[name]:
            message = f"{path} sets up hooks, so it may not change while a slice is open"
            raise Refused(Refusal("frozen-path", message, "Close the slice, then run this again.", path=path))
    return planned


def upgraded_settings(root: Path, harness: Harness) -> str | None:
    """The text that the harness's settings file should have. None if it is to stay as it is."""
    path = harness.settings_file
    if harness.script:
        script = shipped_text(harness.script)
        return None if is_the_users(root / path) or holds(root / path, script) else signed(script, root / path)
    settings = read_settings(root, path) or harness.new_settings or {}
    return text_for(root, path, with_ours(settings, harness.wiring, path))


def install_agents(root: Path, planned: dict[str, str | None]) -> list[str]:
    notes = []
    for name, settings in planned.items():
        harness = HARNESSES[name]
        if settings:
            write_settings(root / harness.settings_file, settings)
        kept = [path for path in _whole_files(harness) if is_the_users(root / path)]
        for path, text in pages_of(harness).items():
            if path not in kept:
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(signed(text, root / path), encoding="utf-8", newline="\n")
        roles = f"{', '.join(ROLES)} in {os.path.dirname(harness.role_file)}/"
        notes.append(f"{name}: hooks in {harness.settings_file}; {harness.to_finish}")
        notes.append(f"{name}: {roles}, the loop in {harness.skills}/")
        notes += [f"{name}: your own {path} is kept as it is" for path in kept]
    if planned and not find_program("tdd", os.environ):
        notes.append("the agents' hooks need `tdd` on PATH, and it is not there now")
    return notes


def _whole_files(harness: Harness) -> list[str]:
    return [*([harness.settings_file] if harness.script else []), *pages_of(harness)]


def uninstall_agents(root: Path) -> list[str]:
    notes = []
    for name, harness in HARNESSES.items():
        file = harness.settings_file
        try:
            notes += [f"removed the hooks from {file}"] if not harness.script and _unwire(root, file) else []
        except BadInput:
            if "tdd hook" in text_of(root / file):
                notes.append(f"{file} cannot be edited safely and still runs tdd; remove those entries yourself")
        pages = [path for path in _whole_files(harness) if is_signed(root / path)]
        edited = [path for path in pages if not is_unedited(root / path)]
        for path in set(pages) - set(edited):
            _delete(root / path)
        # Several harnesses share the skills, so those do not show whose files these were.
        if any(path not in edited and not path.startswith(harness.skills) for path in pages):
            notes.append(f"removed the agent files of {name}")
        elif pages != edited:
            notes.append(f"removed the skills in {harness.skills}/")
        notes += [f"kept {path}, which you edited" for path in edited]
    return list(dict.fromkeys(notes))


def _unwire(root: Path, path: str) -> bool:
    settings = read_settings(root, path)
    if not our_entries(settings):
        return False
    left = without_ours(settings)
    rest = text_for(root, path, left) or ""
    has_comments = "".join(rest.split()) != json.dumps(left, separators=(",", ":"))
    if left.keys() <= _FORMAT_KEYS and not has_comments and not (root / path).is_symlink():
        _delete(root / path)
    else:
        write_settings(root / path, rest)
    return True


def _delete(file: Path) -> None:
    file.unlink()
    with suppress(OSError):
        os.removedirs(file.parent)


def pages_of(harness: Harness) -> dict[str, str]:
    pages = {harness.role_file.format(role): _role_page(role, harness.role_file) for role in ROLES}
    return pages | {f"{harness.skills}/{name}/SKILL.md": shipped_text(page) for name, page in _SKILLS.items()}


def _role_page(role: str, file: str) -> str:
    summary, _, body = shipped_text(f"hooks/agents/roles/{role}.md").partition("\n\n")
    if file.endswith(".toml"):
        return f"name = \"{role}\"\ndescription = {json.dumps(summary)}\ndeveloper_instructions = '''\n{body}'''\n"
    return f"---\nname: {role}\ndescription: {json.dumps(summary)}\n---\n\n{body}"
