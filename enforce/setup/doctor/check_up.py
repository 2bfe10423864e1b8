"""Runs every check, so that one fault does not hide the next."""

import os
from collections.abc import Callable, Iterator

from enforce.execution.service import TestRunService
from enforce.execution.working_tree import not_run_in, suites_in
from enforce.harnesses.table import HARNESSES
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import CommandError, Refusal, Refused
from enforce.rules.result import CommandResult
from enforce.rules.wording import counted
from enforce.runners.protocol import Suite
from enforce.setup.doctor.decoy import decoy_repository
from enforce.setup.doctor.findings import Finding, NotRun
from enforce.setup.doctor.git_hooks import check_git_hooks
from enforce.setup.doctor.harnesses import check_harness
from enforce.setup.runner_places import runner_places
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
from enforce.store.crash_log import expected_errors
from enforce.system.programs import find_program

_HOW_TO_TRUST = "Read what was not run. If you trust it, run `tdd doctor --trust`."


def doctor(
    worktree: Worktree, actor: Actor, suites: TestRunService, show: Callable[[str], None], trust: bool = False
) -> CommandResult:
    """`show` is given the notes when there are problems too. With `trust`, it runs what tdd did not write."""
    if not worktree.local.in_use:
        raise Refused(Refusal("hook-off", "there is no .tdd/ here, so every hook is silent", "Run `tdd init`."))
    found: list[Finding] = []
    with decoy_repository(worktree.git) as decoy:
        checks = [
            _check_rules(worktree, actor),
            _check_runners(worktree, suites, trust),
            _check_sandbox(worktree, suites),
        ]
        checks += [check_git_hooks(worktree, decoy, trust)]
        checks += [check_harness(worktree, harness, decoy, trust) for harness in HARNESSES]
        for check in checks:
            try:
                with expected_errors(worktree.local):
                    found.extend(check)
            except CommandError as error:
                found += error.refusals
    notes = [finding for finding in found if isinstance(finding, str)]
    not_run = list(dict.fromkeys(finding for finding in found if isinstance(finding, NotRun)))
    notes += [f"{what}: not run, since {why}" for what, why in not_run]
    if problems := [finding for finding in found if isinstance(finding, Refusal)]:
        for note in [*notes, *([_HOW_TO_TRUST] if not_run else [])]:
            show(note)
        raise Refused(*dict.fromkeys(problems))
    fields = {"not_run": [finding.what for finding in not_run]}
    if not_run:
        message = f"HEALTHY: no fault was found, with {counted(len(not_run), 'check')} not run"
        return CommandResult(message, notes, fields, _HOW_TO_TRUST)
    return CommandResult("HEALTHY: every configured hook works", notes, fields)


def _check_rules(worktree: Worktree, actor: Actor) -> Iterator[Finding]:
    if worktree.policy["mode"] == "warn":
        yield f'mode: warn, so hooks only report. To enforce, remove "mode" from {CONFIG_PATH}.'
    worktree.lock()
    if worktree.environ.get("TDD_ROLE"):
        yield f"TDD_ROLE makes everything started from here the {actor.caller.name}"


def _check_runners(worktree: Worktree, suites: TestRunService, trust: bool) -> Iterator[Finding]:
    places, held_back = runner_places(worktree, suites, trust)
    yield from [] if places or held_back else ["no tests were found yet"]
    yield from (NotRun(f"the search for the runner of suite {name}", risk) for name, risk in held_back.items())
    commands = {suite.name: suite for suite in suites_in(worktree).all() if "command" in suite.settings}
    for name, place in places.items():
        if name in commands and not _can_start(worktree, commands[name]):
            message = f"suite {name}: `{commands[name].settings['command'][0]}` was not found"
            yield Refusal("runner-missing", message, f"Install it, or correct {CONFIG_PATH}.")
        elif isinstance(place, Refusal):
            yield Refusal("runner-missing", f"suite {name}: {place.message}", place.hint)
        else:
            yield f"suite {name}: runs from {place}"
    yield from not_run_in(worktree)


def _check_sandbox(worktree: Worktree, suites: TestRunService) -> Iterator[Finding]:
    status = suites.get_sandbox_status(worktree.policy)
    yield f"sandbox: {status.kind}, since {status.reason}"
    if not status.confines_writes:
        yield "this system cannot confine writes, so the probe tries no mutants"


def _can_start(worktree: Worktree, suite: Suite) -> bool:
    environ = {**worktree.environ, **suite.settings.get("env", {})}
    return bool(find_program(suite.settings["command"][0], environ, os.path.join(worktree.root, suite.root)))
