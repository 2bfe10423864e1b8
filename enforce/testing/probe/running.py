"""Finds the changed lines that no test runs, and the small changes to them that no test notices.

All of it happens in a sandbox, so not even a kill can leave a mutant in the user's tree.
"""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from enforce.execution.executor import ExecutionContext, SuiteExecutor
from enforce.execution.selection import TestTree
from enforce.execution.service import TestRunService
from enforce.rules.kinds import Kinds
from enforce.rules.probe.findings import Finding, Omission, lines_of, quoted_line, with_reason
from enforce.rules.probe.marks import Site, marked_javascript, marked_python, mutated, mutated_javascript
from enforce.rules.probe.mutants import Mutant
from enforce.rules.probe.sites import find_sites
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.rules.wording import counted, listed
from enforce.runners.node.run import INJECTED
from enforce.runners.protocol import Suite
from enforce.runners.suites import Suites
from enforce.runners.table import PYTHON_RUNNERS
from enforce.system.environment import allows_unconfined
from enforce.system.files import text_of
from enforce.system.temporary import temporary_directory
from enforce.testing.probe.changed_source import ChangedFile, ChangedSource
from enforce.testing.probe.damage import DamageDetector
from enforce.testing.probe.suite_probe import (
    Applied,
    Fate,
    Stage,
    SuiteProbe,
    run_stage,
    run_stage_in_fresh_sandbox,
    suite_probe,
)
from enforce.testing.probe.trials import Place

_JAVASCRIPT_RUNNERS = ("jest", "vitest")
_UNCONFINED_NOTE = (
    "mutants: this system cannot confine their writes, and on a disposable machine TDD_ALLOW_UNCONFINED=1 runs them"
)


class Ran(NamedTuple):
    findings: Sequence[Finding] = ()
    # A sentence for each thing that was not probed.
    left_out: Sequence[str] = ()
    mutants: int = 0
    omissions: Sequence[Omission] = ()


class _Target(NamedTuple):
    file: ChangedFile
    sites: dict[int, Site]
    suites: list[Suite]

    @property
    def is_python(self) -> bool:
        return self.file.path.endswith(".py")


@dataclass
class _Progress:
    """What one sandbox hands on to the next, after a mutant has damaged it."""

    budget: float
    # Set in the first sandbox, so that preparing it uses none of `budget`.
    deadline: float = math.inf
    # What the control run found. It is None until the first sandbox has run.
    control_result: Ran | None = None
    # The mutants that a test reaches, by number, with their files.
    mutants: dict[int, tuple[ChangedFile, Mutant]] = field(default_factory=dict)
    fates: dict[int, Fate] = field(default_factory=dict)
    # By the mutant's number, the suite's name and the stage's index.
    stage_fates: dict[tuple[int, str, int], Fate] = field(default_factory=dict)
    unreliable_tests: set[str] = field(default_factory=set)
    # Whether the next stage gave no result, and so must run with its control first.
    repeats_stage: bool = False


class _DamagedSandboxError(Exception):
    """No further trial in this sandbox can be trusted."""


def run_probe(suites: TestRunService, kinds: Kinds, source: ChangedSource, mutates: bool, budget: float) -> Ran:
    """`budget` is the seconds after which no further mutant is started."""
    if not source.files:
        return Ran()
    tree, probe_once = TestTree(source.tree, kinds), partial(_probe_in_sandbox, source, mutates)
    progress = suites.call_in_sandbox(tree, partial(probe_once, _Progress(budget)))
    unfinished_reason = "the time budget ran out, and `tdd probe --budget SECONDS` gives more"
    while progress.mutants.keys() - progress.fates.keys() and time.monotonic() <= progress.deadline:
        suites.progress("continuing in a fresh sandbox")
        try:
            progress = suites.call_in_sandbox(tree, partial(probe_once, progress))
        except NoVerdict as error:
            unfinished_reason = f"an earlier mutant damaged something outside the sandbox, and then {error}"
            break
    return _summarize_progress(progress, unfinished_reason)


def _probe_in_sandbox(source: ChangedSource, mutates: bool, progress: _Progress, executor: SuiteExecutor) -> _Progress:
    """Return `progress`, once all mutants have run, the deadline has passed or the sandbox is damaged."""
    context, left_out = executor.context, list[str]()
    progress.deadline = min(progress.deadline, time.monotonic() + progress.budget)
    targets, omissions = _targets(executor.suites, source.files)
    if not targets:
        progress.control_result = Ran(omissions=omissions)
        return progress
    if mutates and not (context.sandbox and context.sandbox.confines_writes) and not allows_unconfined(context.environ):
        mutates = False
        left_out.append(_UNCONFINED_NOTE)
    with suppress(_DamagedSandboxError), ExitStack() as stack:
        executor.run_setup()
        hits = Path(stack.enter_context(temporary_directory()), "hits")
        for target in targets:
            (context.checkout / target.file.path).write_bytes(_marked(target, hits))
        detector, probes = DamageDetector(context), {}
        for name, suite in {suite.name: suite for target in targets for suite in target.suites}.items():
            context.on_progress(f"running {name} with no mutant")
            place = Place(context, suite, {"TDD_PROBE_HITS": str(hits)})
            directory = Path(stack.enter_context(temporary_directory()))
            probes[name] = stack.enter_context(suite_probe(place, hits, source.tests, directory))
            left_out += _require_control(name, probes[name])
        detector.ignore_changes()
        if progress.control_result is None:
            findings = [finding for target in targets for finding in _unexecuted(target, probes)]
            progress.control_result = Ran(findings, left_out, 0, omissions)
            progress.mutants = _list_reached_mutants(targets, probes) if mutates else {}
        _try_mutants(context, targets, probes, detector, progress)
    return progress


def _targets(found: Suites, files: Sequence[ChangedFile]) -> tuple[list[_Target], list[Omission]]:
    targets, omissions, count = [], list[Omission](), 0
    for file in files:
        is_python, affected = file.path.endswith(".py"), found.affected_by([], [file.path])
        able = [
            s
            for s in affected
            if file.is_readable and s.runner in (PYTHON_RUNNERS if is_python else _JAVASCRIPT_RUNNERS)
        ]
        others = [s.name for s in affected if s.runner not in (*PYTHON_RUNNERS, *_JAVASCRIPT_RUNNERS, "tsc")]
        if others or not able:
            why = (
                f"the tests of {listed(others)}, whose runner cannot be probed"
                if others
                else "no suite that can be probed covers it"
            )
            omissions.append(Omission(file.path, why))
        if able:
            sites, skipped = find_sites(file.path, file.content, file.lines)
            omissions += skipped
            targets += [_Target(file, dict(enumerate(sites, count)), able)] if sites else []
            count += len(sites)
    return targets, omissions


def _marked(target: _Target, hits: Path) -> bytes:
    if target.is_python:
        return marked_python(target.file.content, target.sites)
    prelude = text_of(INJECTED / "marks.js").replace("__TDD_HITS__", json.dumps(str(hits)))
    return marked_javascript(target.file.content, target.sites, prelude)


def _require_control(name: str, probe: SuiteProbe) -> list[str]:
    passing, failing = probe.control
    if not passing:
        message = f"no test of {name} passes with no mutant, so nothing can be told from one that fails"
        hint = "Make the tests pass first. To look for fitted code alone, run `tdd probe --only fitted`."
        raise NoVerdict(Refusal("suite-red", message, hint, detail="\n".join(failing[:10])))
    return [f"{counted(len(failing), 'test')} that failed with no mutant: {listed(failing)}"] if failing else []


def _unexecuted(target: _Target, probes: dict[str, SuiteProbe]) -> Iterator[Finding]:
    (path, content, _), lines = target.file, lines_of(target.file.content)
    reached = {number for suite in target.suites for number in probes[suite.name].reached}
    missed = [site for number, site in target.sites.items() if number not in reached]
    for line in sorted({site.line for site in missed}):
        site = next(site for site in missed if site.line == line)
        # A mutant in a statement that never ran is no further news.
        if not isinstance(site, Mutant) or not any(_is_within(site, other) for other in missed):
            is_partly_run = any(target.sites[number].line == line for number in reached & target.sites.keys())
            shown = content[site.start : site.end].decode(errors="replace") if is_partly_run else lines[line - 1]
            yield with_reason(Finding("unexecuted", path, line, f"no test runs {quoted_line(shown)}"), lines)


def _is_within(mutant: Mutant, other: Site) -> bool:
    return other is not mutant and other.start <= mutant.start and mutant.end <= other.end


def _list_reached_mutants(
    targets: Sequence[_Target], probes: dict[str, SuiteProbe]
) -> dict[int, tuple[ChangedFile, Mutant]]:
    """One that runs at an import may take the whole suite, so those come after the quick ones."""
    quick_mutants, import_time_mutants = {}, {}
    for target in targets:
        for number, site in target.sites.items():
            reaching = {*probes[suite.name].reached.get(number, ()) for suite in target.suites}
            if isinstance(site, Mutant) and "" in reaching:
                import_time_mutants[number] = target.file, site
            elif isinstance(site, Mutant) and reaching:
                quick_mutants[number] = target.file, site
    return quick_mutants | import_time_mutants


def _try_mutants(
    context: ExecutionContext,
    targets: Sequence[_Target],
    probes: dict[str, SuiteProbe],
    detector: DamageDetector,
    progress: _Progress,
) -> None:
    """Add to `progress.fates`. Raise _DamagedSandboxError after the first stage that damages the sandbox."""
    for index, (number, (file, mutant)) in enumerate(progress.mutants.items(), 1):
        if number in progress.fates or time.monotonic() > progress.deadline:
            continue
        context.on_progress(f"trying mutant {index} of {len(progress.mutants)}, at {file.path}:{mutant.line}")
        target = next(target for target in targets if number in target.sites)
        applied = partial(_applied, context.checkout, target, mutant, detector)
        stages = {}
        for suite in target.suites:
            for stage_index, stage in enumerate(probes[suite.name].list_stages(number)):
                if stage.tests:
                    stages[number, suite.name, stage_index] = stage
        is_intact = True
        for key, stage in stages.items():
            if key not in progress.stage_fates:
                if not is_intact:
                    raise _DamagedSandboxError
                is_intact = _record_stage(progress, key, stage, applied) and not detector.is_damaged()
            if progress.stage_fates[key] == "killed":
                break
        fates = [progress.stage_fates.get(key) for key in stages]
        progress.fates[number] = "killed" if "killed" in fates else "survived" if "survived" in fates else "untried"
        if not is_intact:
            raise _DamagedSandboxError


def _record_stage(progress: _Progress, key: tuple[int, str, int], stage: Stage, applied: Applied) -> bool:
    """Run `stage` and record its fate. Return whether its tests still pass with no mutant."""
    number = key[0]
    if progress.repeats_stage:
        progress.stage_fates[key], unreliable_tests, is_intact = run_stage_in_fresh_sandbox(stage, number, applied)
        progress.unreliable_tests |= unreliable_tests
        progress.repeats_stage = False
        return is_intact
    if not (fate := run_stage(stage, number, applied, progress.unreliable_tests)):
        progress.repeats_stage = True
        raise _DamagedSandboxError
    progress.stage_fates[key] = fate
    return True


def _summarize_progress(progress: _Progress, unfinished_reason: str) -> Ran:
    control = progress.control_result
    assert control
    findings, left_out = list(control.findings), list(control.left_out)
    reported_lines = {(finding.path, finding.line) for finding in findings}
    unfinished, untried = [], []
    for number, (file, mutant) in progress.mutants.items():
        fate, location = progress.fates.get(number), f"{file.path}:{mutant.line}"
        if fate is None:
            unfinished.append(location)
        elif fate == "untried":
            untried.append(location)
        elif fate == "survived" and (file.path, mutant.line) not in reported_lines:
            findings.append(_survivor(file, mutant))
    if unfinished:
        left_out.append(f"{listed(unfinished, 10)}: {unfinished_reason}")
    if untried:
        left_out.append(f"{listed(untried, 10)}: the tests that reach it fail with no mutant")
    return Ran(findings, left_out, len(progress.fates) - len(untried), control.omissions)


@contextmanager
def _applied(checkout: Path, target: _Target, mutant: Mutant, detector: DamageDetector) -> Iterator[None]:
    """A Python mutant is in its file already, and its number turns it on."""
    if target.is_python:
        yield
        return
    file = checkout / target.file.path
    file.write_bytes(mutated_javascript(target.file.content, mutant))
    try:
        yield
    finally:
        # If the mutant removed the directory, `detector` finds the file missing.
        with suppress(OSError):
            file.write_bytes(target.file.content)
            detector.accept_file(file)


def _survivor(file: ChangedFile, mutant: Mutant) -> Finding:
    lines, changed = lines_of(file.content), lines_of(mutated(file.content, mutant))
    message = (
        f"no test fails when {quoted_line(lines[mutant.line - 1])} becomes {quoted_line(changed[mutant.line - 1])}"
    )
    return with_reason(Finding("survivor", file.path, mutant.line, message), lines)
