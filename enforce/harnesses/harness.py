"""All that tddlock must know of an agent harness."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from enforce.harnesses.event import Answer, Event, Payload
from enforce.harnesses.wiring import Settings
from enforce.rules.refusal import Refusal

# What `tdd doctor` finds: a problem, or a note on what is sound.
type Diagnosis = Refusal | str


class Client(NamedTuple):
    """How `tdd ping` reads a client's terminal. Each is a regular expression."""

    program: str
    prompt: str
    busy_above: str
    answer: str
    decoration: tuple[str, ...]
    busy_below: str = ""
    busy_title: str = ""
    border: str = "─{8}"


class Site:
    """Where `tdd doctor` looks for a harness's other settings. `read` gives {} for a file that it cannot read."""

    def __init__(self, root: str, main_checkout: str, has_fired: bool, read: Callable[[str], Settings]) -> None:
        self.root, self.main_checkout, self.has_fired, self.read = root, main_checkout, has_fired, read


class Harness(NamedTuple):
    # Its hooks' protocol. `read` is also given the argument after the harness's name in the hook's command.
    read: Callable[[Payload, str], Event]
    reply: Callable[[Event, Answer], dict[str, object]]

    # What `tdd init` writes. `role_file` has a place for the role's name, and `to_finish` is what only a user can do.
    # `wiring` is JSON of the form {"hooks": {EVENT: [HANDLER]}}, and each handler has a "command".
    settings_file: str
    wiring: Settings
    role_file: str
    to_finish: str
    skills: str = ".agents/skills"
    allows_comments: bool = False
    # What a new settings file starts with.
    new_settings: Settings | None = None
    # For one with no hook settings: the shipped script that is its `settings_file`, and does what `wiring` says.
    script: str = ""
    # The tools and events that an earlier `tdd init` did not wire, so that to lack them is no fault.
    wired_since: tuple[str, ...] = ()
    # What else `tdd init --agent` takes for its name.
    aliases: tuple[str, ...] = ()
    # Other files that decide whether its hooks run, and those among them that it rewrites by itself.
    other_settings: tuple[str, ...] = ()
    personal_files: tuple[str, ...] = ()

    # The variables that mark its agents' shells, name their conversation, and give its hooks the project.
    shell_markers: tuple[str, ...] = ()
    conversation_variable: str = ""
    project_variable: str = ""
    # For one that also runs another harness's hooks: that harness, and how to know its own payloads.
    also_runs: tuple[str, Callable[[Payload], bool]] | None = None

    # For `tdd doctor`: what `read` needs in a test payload for a tool, beyond the fields that Claude Code sends.
    sample: Callable[[str], Payload] = lambda tool: {}
    # For `tdd doctor`: each setting that switches its hooks off.
    switches: Callable[[Site], Iterable[Diagnosis]] = lambda site: ()
    # For `tdd doctor`: the hooks file of our plugin, if that is installed and enabled here.
    plugin_hooks: Callable[[Site], str | None] = lambda site: None

    # For `tdd run`: its program, the words that mean headless, and those to put before and after the user's own.
    program: str = ""
    headless: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    client: Client | None = None


def all_hooks_disabled(site: Site, name: str, *paths: str) -> Iterator[Refusal]:
    """For the harnesses that have `disableAllHooks`. The first of the files that has it overrides the others."""
    path = next((path for path in paths if "disableAllHooks" in site.read(path)), None)
    if path and site.read(path)["disableAllHooks"]:
        message = f"disableAllHooks in {path} switches every {name} hook off"
        yield Refusal("hook-off", message, "Remove that setting.", path=path)
