"""Decides which tools in tests/tools/ only `make test-slow` uses. Run as a script, it prints their names."""

import re
from pathlib import Path

TOOL_DIRECTORY = Path(__file__).resolve().parents[1] / "tools"
# The current Node is the machine's own, and only the tests of generated CI jobs use the package managers.
SLOW_TOOLS_WITHOUT_SUCCESSOR = {"node24", "python-managers"}


def find_superseded_tools(tool_names):
    """Returns each name, such as `jest29`, for which `tool_names` has a higher version, such as `jest30`."""
    versions = {}
    for name in tool_names:
        if match := re.fullmatch(r"(\D+)(\d+)", name):
            versions[name] = (match[1], int(match[2]))
    latest_versions = dict(sorted(versions.values()))
    return {name for name, (tool, version) in versions.items() if version < latest_versions[tool]}


def list_slow_tools():
    return find_superseded_tools(file.stem for file in TOOL_DIRECTORY.iterdir()) | SLOW_TOOLS_WITHOUT_SUCCESSOR


if __name__ == "__main__":
    print(*sorted(list_slow_tools()))
