"""Rebuilds the Claude Code plugin, and the marketplace file that lists it, from what `tdd init` would write."""

import json
import shutil
import tomllib
from binascii import crc32
from pathlib import Path

from enforce.harnesses.claude_code import HARNESS, PLUGIN, PLUGIN_HOOKS, wiring
from enforce.harnesses.wiring import FROM_PLUGIN
from enforce.setup.agents import pages_of

CHECKOUT = Path(__file__).resolve().parents[1]
DIRECTORY = "plugins/claude-code"


def plugin_files() -> dict[str, str]:
    """By their paths from the top of the repository."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    files = {path.removeprefix(".claude/"): text for path, text in pages_of(HARNESS).items()}
    files[PLUGIN_HOOKS] = _json(wiring(f"tdd hook claude-code {FROM_PLUGIN}"))
    # Claude Code updates an installed plugin only when its version changes.
    version = f"{project['version']}+{crc32(_json(files).encode()):08x}"
    about = {"name": PLUGIN, "description": f"{project['description']} Needs the `tdd` command."}
    owner = {"name": PLUGIN}
    manifest = about | {"version": version, "author": owner, "license": project["license"]}
    files[".claude-plugin/plugin.json"] = _json(manifest)
    marketplace = about | {"owner": owner, "plugins": [about | {"source": f"./{DIRECTORY}"}]}
    placed = {f"{DIRECTORY}/{path}": text for path, text in files.items()}
    return placed | {".claude-plugin/marketplace.json": _json(marketplace)}


def _json(value: object) -> str:
    return json.dumps(value, indent=2) + "\n"


if __name__ == "__main__":
    built = plugin_files()
    shutil.rmtree(CHECKOUT / DIRECTORY, ignore_errors=True)
    for path, text in built.items():
        (CHECKOUT / path).parent.mkdir(parents=True, exist_ok=True)
        (CHECKOUT / path).write_text(text, encoding="utf-8", newline="\n")
