"""The command tree. A command's module is loaded only when the command is used."""

from importlib import import_module

import click

from enforce.cli.respond import show_error
from enforce.rules.refusal import BadInput, CommandError, Refusal
from enforce.rules.wording import did_you_mean
from enforce.store.crash_log import expected_errors
from enforce.system.interrupts import treat_as_ctrl_c

# Each section of `tdd --help`, with its commands and the module under `enforce.cli` that holds each.
SECTIONS = {
    "The loop": {"red": "loop", "green": "green", "close": "loop", "open": "loop", "test": "trying", "watch": "trying"},
    "Looking around": dict.fromkeys(("status", "why", "log", "validate"), "reading"),
    "When a test must change, or a slice is stuck": dict.fromkeys(
        ("restore", "amend", "dispute", "resolve", "resume", "abandon"), "exits"
    ),
    "Proving a branch": {"verify": "replay", "prove": "replay", "probe": "probe"},
    "Teams": {"review": "review", "board": "board", "run": "agents", "pair": "pair", "ping": "agents"},
    "Set-up": dict.fromkeys(("init", "doctor", "completion", "uninstall", "hook"), "setup"),
}
_MODULES = {name: module for commands in SECTIONS.values() for name, module in commands.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            if ctx.resilient_parsing:
                return None
            raise BadInput(Refusal("usage", f"there is no command `{cmd_name}`", did_you_mean(cmd_name, _MODULES)))
        members = vars(import_module(f"enforce.cli.{_MODULES[cmd_name]}")).values()
        return next(member for member in members if isinstance(member, click.Command) and member.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = filter(None, (self.get_command(ctx, name) for name in names))
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:<10}", command.get_short_help_str(70)) for command in commands])


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tddlock", message="tddlock %(version)s")
@click.option("--json", "as_json", is_flag=True, hidden=True)
@click.pass_context
def tdd(ctx: click.Context, as_json: bool) -> None:
    """Makes test-first work provable.

    Write a failing test and run `tdd red`. Write the code and run `tdd green`. In between, the tests are locked.
    """
    if ctx.invoked_subcommand is None:
        click.echo(ctx.get_help())


def run(arguments: list[str]) -> int:
    # So that a harness's timeout stops the test run and removes sandboxes, as Ctrl-C does.
    treat_as_ctrl_c("SIGTERM", "SIGHUP", "SIGBREAK")
    try:
        with expected_errors(None):
            return _invoke(arguments)
    except CommandError as error:
        return show_error(error, None, "--json" in arguments)


def _invoke(arguments: list[str]) -> int:
    try:
        return int(tdd.main(arguments, prog_name="tdd", complete_var="_TDD_COMPLETE", standalone_mode=False) or 0)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "tdd"
        hint = f"See `{command} --help`."
        if error.ctx and error.ctx.parent and isinstance(error.ctx.command, click.Group):
            hint = f"Use one of: {', '.join(error.ctx.command.commands)}. {hint}"
        raise BadInput(Refusal("usage", error.format_message(), hint)) from error
    except click.Abort:
        return 130
