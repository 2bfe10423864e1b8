"""`tdd hook HARNESS`: a payload on stdin, at most one JSON object on stdout, and always exit 0."""

import json
import os
import sys

from enforce.git.locate import find_root
from enforce.harnesses.event import UNNAMED, Answer, Event, Payload
from enforce.harnesses.harness import Harness
from enforce.harnesses.table import HARNESSES
from enforce.harnesses.wiring import FROM_PLUGIN, our_entries
from enforce.rules.text import json_object
from enforce.store.agent_records import Record, note_firing
from enforce.store.local import Local
from enforce.system.files import read_bytes
lazy from enforce.gates.guard.judge import guard
lazy from enforce.gates.stop.lifecycle import answer_to

MOST_PAYLOAD_BYTES = 50_000_000


def run_agent_hook(harness: str, arguments: list[str]) -> int:
    try:
        payload = _payload()
        sender = _sender(harness, payload)
        event = HARNESSES[sender].read(payload, next((word for word in arguments if word != FROM_PLUGIN), ""))
        if not event.name:
            raise ValueError("it names no event")
    except (ValueError, TypeError, AttributeError, RecursionError, OSError) as error:
        # Any other exit code, or a refusal, would have a stop hook called again without end.
        problem = f"`tdd hook {harness}` reads a hook's JSON payload on stdin, and this is none: {error}."
        print(f"tdd: {problem} `tdd doctor` checks the hooks.", file=sys.stderr)
        return 0
    root = find_root(os.path.realpath(event.directory.partition("\0")[0]))
    # A harness may be given our hooks in several places. Its own settings answer, and the others keep quiet.
    if sender != harness and _is_wired(root, HARNESSES[sender], event):
        return 0
    # Claude Code reads the settings of the directory where it was started, which need not be the root.
    project = os.environ.get(HARNESSES[harness].project_variable)
    if FROM_PLUGIN in arguments and _is_wired(project, HARNESSES[harness], event):
        return 0
    answer = _answer(event, Local(root) if root and Local(root).in_use else None, sender)
    if said := HARNESSES[sender].reply(event, answer):
        print(json.dumps(said))
    if answer.notice:
        print(answer.notice, file=sys.stderr)
    return 0


def _sender(harness: str, payload: Payload) -> str:
    """Some harnesses run the hooks of another, and send them payloads of their own."""
    guests = {name: other.also_runs for name, other in HARNESSES.items() if other.also_runs}
    return next((name for name, (host, is_its) in guests.items() if host == harness and is_its(payload)), harness)


def _is_wired(directory: str | None, harness: Harness, event: Event) -> bool:
    """Whether the harness's settings in that directory send this same event to us."""
    if not directory:
        return False
    try:
        settings = json_object(read_bytes(os.path.join(directory, harness.settings_file))) or {}
    except OSError:
        return False
    entries = [] if settings.get("disableAllHooks") else our_entries(settings)
    return any(entry.event == event.name and entry.selects(event.tool) for entry in entries)


def _payload() -> Payload:
    if sys.stdin is None or sys.stdin.isatty():
        raise ValueError("nothing is piped in")
    content = sys.stdin.buffer.read(MOST_PAYLOAD_BYTES + 1)
    if len(content) > MOST_PAYLOAD_BYTES:
        raise ValueError(f"it is larger than {MOST_PAYLOAD_BYTES // 1_000_000} MB")
    payload = json.loads(content.decode(errors="surrogateescape").lstrip("\ufeff"))
    if not isinstance(payload, dict):
        raise ValueError("it is not an object")
    return payload


def _answer(event: Event, local: Local | None, harness: str) -> Answer:
    if local:
        note_firing(local, harness, event.name)
    if local and event.is_unsigned and event.kind in ("tool", "agent stop"):
        running = set(Record(local, event.conversation).facts.get("running", ()))
        event.agent_id = event.agent_type = running.pop() if len(running) == 1 else ""
        if event.kind == "agent stop" and not event.agent_id:
            event.agent_id = event.agent_type = UNNAMED
            event.signs_tools = False
    if local and event.kind == "tool" and event.agent_id and not event.agent_type:
        # Some harnesses give a subagent's type only at its start and its stop.
        event.agent_type = Record(local, event.agent).facts.get("type", "")
    if event.kind == "tool":
        # A tool may write into a repository other than the one that the agent stands in.
        return guard(event, local)
    if local is None or not event.kind:
        return Answer()
    try:
        return answer_to(event, local)
    except Exception as error:
        # With no count of its holds, a gate that held could do so for ever.
        return Answer(notice=f"tdd: the {event.name} hook failed, and checked nothing: {error!r}. Run `tdd doctor`.")
