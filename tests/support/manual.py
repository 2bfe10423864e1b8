"""Follows a section of the manual as a reader would, and compares what its commands print with what it shows.

| A block                                              | Is                                                    |
| `console`                                            | Commands after `$ `, each with all that it prints     |
| `python` or `ts`, with a path in a comment on line 1 | The whole of that file                                |
| `diff`, with `@@ PATH` before each change            | An edit to that file                                  |

With `REWRITE_MANUAL=1`, output that differs is written into the page instead of failing the test.
"""

import os
import re

from support.sandbox import CHECKOUT, TOOLS, Ran

BLOCK = re.compile(r"(?ms)^```(\w+)\n(.*?)^```")
READERS_PROJECT = "/home/you/shop"


def anchor_of(heading):
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def sections_of(page):
    """The text under each second-level heading, by its anchor."""
    parts = re.split(r"(?m)^## (.*)\n", (CHECKOUT / page).read_text())
    return {anchor_of(heading): text for heading, text in zip(parts[1::2], parts[2::2], strict=True)}


def follow(box, page, anchor):
    shown = sections_of(page)[anchor]
    real = BLOCK.sub(lambda block: f"```{block[1]}\n{carry_out(box, block[1], block[2])}```", shown)
    if real != shown and os.environ.get("REWRITE_MANUAL"):
        (CHECKOUT / page).write_text((CHECKOUT / page).read_text().replace(shown, real))
    else:
        assert real == shown, f"{page}#{anchor} is out of date; `make transcripts` writes the real output into it"


def carry_out(box, language, block):
    """Returns the block as it should read."""
    if language == "console":
        return "".join(_run(box, *step) for step in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block))
    if language == "diff":
        for path, lines in re.findall(r"(?m)^@@ (.*)\n((?:(?!@@ ).*\n)*)", block):
            _edit(box, path, lines.splitlines())
    elif whole_file := re.fullmatch(r"(?s)(?:#|//) (\S+\.\w+)\n(.*)", block):
        box.write({whole_file[1]: whole_file[2]})
    return block


def _run(box, command, shown):
    ran = box.sh(f"exec 2>&1; {command}", expect=None)
    # Checked before any rewriting, so that a recipe that has stopped working cannot be written into the page.
    assert (ran.code != 0) == bool(Ran(0, shown, "").codes), f"`{command}` gave exit {ran.code}:\n{ran.out}"
    printed = ran.out.replace(str(box.root), READERS_PROJECT)
    for environment in (box.environments.pytest, (TOOLS / "pytest9").resolve()):
        printed = printed.replace(str(environment), f"{READERS_PROJECT}/.venv")
    printed = re.sub(r"(?m)[ \t]+$", "", printed)
    return f"$ {command}\n{shown if _steady(printed) == _steady(shown) else printed}"


def _steady(text):
    """The text without what differs from run to run: dates, ids, commits and durations."""
    text = re.sub(r"\b[0-9a-f]{7}\b", "HASH", Ran(0, text, "").text)
    return re.sub(r"\b\d+\.\d+ ?s\b", "TIME", text)


def _edit(box, path, lines):
    old = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("+"))
    new = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("-"))
    text = box.read(path)
    assert text.count(old) == 1, f"{path} should hold this once:\n{old}"
    (box.root / path).write_text(text.replace(old, new))
