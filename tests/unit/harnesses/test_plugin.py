"""The Claude Code plugin, as it is committed."""

import runpy

from support.sandbox import CHECKOUT


def test_the_plugin_is_up_to_date():
    built = runpy.run_path(str(CHECKOUT / "plugins/build.py"))["plugin_files"]()
    files = [file for top in (".claude-plugin", "plugins/claude-code") for file in (CHECKOUT / top).rglob("*")]
    found = {file.relative_to(CHECKOUT).as_posix(): file.read_text("utf-8") for file in files if file.is_file()}
    assert found == built, "Run `make docs`."


def test_this_repository_is_no_plugin_and_enables_none():
    for path in (".claude-plugin/plugin.json", "hooks/hooks.json", ".claude/settings.json"):
        assert not (CHECKOUT / path).exists()
