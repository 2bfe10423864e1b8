"""The commands that set a repository up."""

import click
from click.shell_completion import FishComplete, ZshComplete

from enforce.cli.respond import command, wants_json
from enforce.gates.agent_hook import run_agent_hook
from enforce.gates.git_hook import GIT_HOOKS, run_git_hook
from enforce.harnesses.table import HARNESSES
from enforce.rules.result import CommandResult
from enforce.rules.wording import printable
from enforce.setup.doctor.check_up import doctor
from enforce.setup.init import init, uninstall
from enforce.steps.invocation import Invocation
from enforce.system.shipped import shipped_text

_STRICT = "Source changes only inside a slice, only a person amends with a reason, and sensitive paths need a review."
_AGENT = "Hold this coding agent to the rules too. Can be repeated."
_TRUST = "Also run the hook commands and settings that tdd did not write. Read them first."


class _HarnessName(click.Choice[str]):
    """Also takes a harness's other names, in any case."""

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        typed = "-".join(value.lower().replace("_", " ").split())
        name = next((name for name, harness in HARNESSES.items() if typed in (name, *harness.aliases)), value)
        return super().convert(name, param, ctx)


@command("init", "tdd init --agent claude-code")
@click.option("--strict", is_flag=True, help=_STRICT)
@click.option("--agent", "agents", multiple=True, type=_HarnessName(list(HARNESSES)), help=_AGENT)
@click.option("--ci", type=click.Choice(["github"]), help="Write a workflow that runs `tdd verify`.")
def init_command(call: Invocation, strict: bool, agents: tuple[str, ...], ci: str | None) -> CommandResult:
    """Write the config, and install the hooks of git and of agents."""
    return init(*call.parts, strict, agents, ci is not None)


@click.command("completion", epilog='Example: eval "$(tdd completion bash)"')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> int:
    """Print the script that completes commands, tests and roles."""
    if shell == "bash":
        click.echo(shipped_text("hooks/completion/tdd.bash"), nl=False)
    else:
        script = ZshComplete if shell == "zsh" else FishComplete
        click.echo(script(context.find_root().command, {}, "tdd", "_TDD_COMPLETE").source())
    return 0


@command("uninstall", "tdd uninstall", exclusive=False)
def uninstall_command(call: Invocation) -> CommandResult:
    """Undo `tdd init`. Receipts, and a config that you edited, stay."""
    return uninstall(call.worktree, call.actor)


@click.command("hook", epilog="Example: tdd hook pre-commit")
@click.argument("name", type=click.Choice([*GIT_HOOKS, *HARNESSES]))
@click.argument("arguments", nargs=-1)
def hook_command(name: str, arguments: tuple[str, ...]) -> int:
    """What the installed hooks run."""
    return (run_agent_hook if name in HARNESSES else run_git_hook)(name, list(arguments))


@command("doctor", "tdd doctor", exclusive=False)
@click.option("--trust", is_flag=True, help=_TRUST)
def doctor_command(call: Invocation, trust: bool) -> CommandResult:
    """Fire each hook, find each runner, and name what is off.

    Hooks are fired at a throwaway repository, so nothing here changes. A hook that tdd did not write is shown,
    and not run. Exits 1 if anything is off.
    """

    def show(note: str) -> None:
        if not wants_json(click.get_current_context().params["as_json"]):
            click.echo(printable(note))

    return doctor(*call.parts, show, trust)
