"""One run of a Python test runner, with the injected code that reports on it."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from enforce.rules.red import no_match
from enforce.rules.refusal import BadInput
from enforce.rules.report import Report, SuiteRun, function_of
from enforce.runners.protocol import Job
from enforce.runners.python.activation import (
    INJECTED,
    STARTUP,
    find_python_on_path,
    import_from_tree,
    needs_startup_path,
)
from enforce.runners.python.bytecode import safe_bytecode
from enforce.runners.python.definitions import list_defined_names
from enforce.runners.python.env import Command
from enforce.runners.python.events import events_in, outputs_in, report_of
from enforce.runners.python.imports import parse_module
from enforce.runners.python.tree_bytecode import manage_tree_bytecode
from enforce.runners.python.uv import sync_private_environment
from enforce.system import process
from enforce.system.files import text_of

# Each of these can deselect tests, load code that rewrites outcomes, or strip assertions.
_UNSET = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "PYTHONOPTIMIZE", "PYTHONINSPECT", "PYTEST_CURRENT_TEST")
# These are changed only to start the runner. The injected code restores them before any test loads.
_LAUNCH_VARIABLES = (
    "PYTHONPYCACHEPREFIX",
    "PYTHONDONTWRITEBYTECODE",
    "DJANGO_TEST_PROCESSES",
    "TDD_OBSERVE_UNITTEST",
    "TDD_PYTHON_EVENTS",
    "UV_NO_SYNC",
    "UV_PROJECT",
)


def require_written(checkout: Path, target: str) -> None:
    file, _, name = function_of(target).partition("::")
    module = parse_module(text_of(checkout / file))
    if module is None:
        return  # The run reports the syntax error.
    defined = list_defined_names(module)
    if name and name.partition("::")[0] not in defined:
        raise BadInput(no_match(target, [f"{file}::{found}" for found in defined]))


@contextmanager
def environment_for(job: Job, command: Command, inherited: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
    environ = {name: value for name, value in inherited.items() if name not in _UNSET}
    environ |= {name: value for name, value in job.suite.settings.get("env", {}).items() if name in _UNSET}
    environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if Path(command.words[0]).stem == "uv" and sync_private_environment(job, "command" in job.suite.settings):
        environ["UV_NO_SYNC"] = "1"
    python = command.python or find_python_on_path(environ)
    environ["PYTHONPATH"] = os.pathsep.join([str(INJECTED), *filter(None, [environ.get("PYTHONPATH")])])
    environ = import_from_tree(job, python, environ)
    with ExitStack() as stack:
        if not _has_private_packages(job, python):
            shared_cache = safe_bytecode(job.checkout, job.temporary / "bytecode", job.checkout == job.home)
            environ["PYTHONPYCACHEPREFIX"] = str(stack.enter_context(shared_cache))
        stack.enter_context(manage_tree_bytecode(job.checkout))
        yield environ


def _has_private_packages(job: Job, python: Path | None) -> bool:
    """Whether the installed packages are this sandbox's alone, so that the shared bytecode cache cannot serve them."""
    if not job.sandbox or not python:
        return False
    if job.sandbox.is_overlay:
        return any(path.endswith("uv.lock") for path in job.sandbox.changed_paths)
    return python.is_relative_to(job.checkout)


def observed_run(
    job: Job, command: Command, words: Sequence[str], environ: Mapping[str, str], files: list[str]
) -> Report:
    """`words` follow the command. With no `files`, the whole suite runs."""
    events = job.temporary / f"events-{len(files)}"
    events.mkdir()
    kept_paths = [*job.environ.get("PYTHONPATH", "").split(os.pathsep), STARTUP if needs_startup_path(environ) else ""]
    environ = {**environ, "TDD_PYTHON_EVENTS": str(events)}
    order = {
        "checkout": str(job.checkout),
        "home": str(job.home),
        "redirect": environ.get("TDD_REDIRECT", ""),
        "targets": list(job.targets),
        "targets_only": job.targets_only,
        "only": files or None,
        "files": files or job.files_to_run,
        "is_exact": job.hangs_after is not None or job.writes_snapshots,
        "records_reach": job.records_reach,
        "left_out": list(job.left_out),
        "writes_snapshots": job.writes_snapshots,
        "nested": [*job.nested, *(file for file in job.others if file.endswith(".py"))],
        "environ": {name: job.environ.get(name) for name in _LAUNCH_VARIABLES},
        "launch_environ": {name: environ.get(name) for name in _LAUNCH_VARIABLES},
        "added_paths": [path for path in environ["PYTHONPATH"].split(os.pathsep) if path and path not in kept_paths],
        "added_arguments": list(words),
        "import_root": str(job.directory) if command.needs_import_root else None,
    }
    (events / "order.json").write_text(json.dumps(order))
    outputs = partial(outputs_in, events)
    has_reported, is_overdue = (events / "finished").exists, partial(job.is_overdue, events / "started")
    words = [*command.words, *words]
    try:
        ended = process.execute(words, job.directory, environ, job.log, job.timeout, has_reported, is_overdue, outputs)
    except process.TooMuchOutput as error:
        started = [event["started"] for event in events_in(events) if "started" in event]
        is_certain = started and len(list(events.glob("*.jsonl"))) == 1
        raise process.TooMuchOutput(job.log, started[-1] if is_certain else None) from error
    ran = SuiteRun(job.suite.name, job.suite.runner, command.how, str(job.log), ended.seconds)
    return report_of(job, events_in(events), ended)._replace(runs=(ran,))
