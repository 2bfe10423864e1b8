"""Writes the reference in commands.md from the commands' own help."""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from enforce.cli.main import SECTIONS, tdd

PAGE = Path(__file__).with_name("commands.md")
START = "<!-- From here on, `make docs` writes this page. -->\n"


def commands_in(section: str) -> Iterator[click.Context]:
    top = click.Context(tdd, info_name="tdd")
    for name in SECTIONS[section]:
        command = tdd.get_command(top, name)
        context = click.Context(command, top, info_name=name)
        yield context
        if isinstance(command, click.Group):
            yield from (click.Context(below, context, info_name=below.name) for below in command.commands.values())


def flags_of(context: click.Context) -> list[tuple[str, str]]:
    """Each flag with its help, less `--json`, which the page explains once, and less click's range of a number."""
    options = [option for option in context.command.params if isinstance(option, click.Option)]
    records = filter(None, (option.get_help_record(context) for option in options))
    return [(flag, re.sub(r"  \[[\dx<>=]+\]|; x>=\d+", "", text)) for flag, text in records if flag != "--json"]


def described(context: click.Context, explained: set[tuple[str, str]]) -> Iterator[str]:
    """A flag that the section has already `explained` in the same words is only named."""
    command = context.command
    usage = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    yield f"### `{' '.join([context.command_path, *usage])}`"
    yield from (" ".join(paragraph.split()) for paragraph in (command.help or "").split("\n\n"))

    flags = flags_of(context)
    rows = [f"| `{escaped(flag)}` | {escaped(text)} |" for flag, text in flags if (flag, text) not in explained]
    repeated = [f"`{flag.split()[0].rstrip(',')}`" for flag, text in flags if (flag, text) in explained]
    explained.update(flags)
    if rows:
        yield "\n".join(["| Flag | Meaning |", "|---|---|", *rows])
    if repeated:
        yield f"It takes {', '.join(repeated)}, as described above."

    example = (command.epilog or "").removeprefix("Example: ")
    if example and example != context.command_path and not isinstance(command, click.Group):
        yield f"Example: `{example}`"


def escaped(text: str) -> str:
    return text.replace("|", "\\|")


def page() -> str:
    blocks = []
    for section in SECTIONS:
        explained: set[tuple[str, str]] = set()
        blocks.append(f"## {section}")
        blocks += [block for context in commands_in(section) for block in described(context, explained)]
    return PAGE.read_text().partition(START)[0] + START + "\n" + "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
