"""Runs the parts of the probe that are asked for."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from enforce.execution.service import TestRunService
from enforce.rules.kinds import Kinds
from enforce.rules.probe.findings import (
    HOW_TO_ACCEPT,
    HOW_TO_ANALYSE,
    REMEDIES,
    Finding,
    FindingCode,
    describe_omissions,
)
from enforce.rules.refusal import Refusal
from enforce.slices.view import SliceView
from enforce.testing.probe.changed_source import ChangedSource, changed_source, find_fitted_code
lazy from enforce.testing.probe.running import run_probe

BUDGET_SECONDS = 300.0


class Probed(NamedTuple):
    findings: Sequence[Finding]
    # A sentence for each thing that was not probed.
    left_out: Sequence[str]
    lines: int
    mutants: int

    @property
    def notes(self) -> list[str]:
        found = [f"{finding.sentence} [{finding.code}]" for finding in self.findings]
        return [*found, *(f"not probed: {sentence}" for sentence in self.left_out)]

    def refusals(self, fail_on: Collection[str]) -> list[Refusal]:
        failing = (finding for finding in self.findings if finding.code in fail_on and not finding.reason)
        refusals = [
            Refusal(one.code, one.sentence, f"{REMEDIES[one.code]} {HOW_TO_ACCEPT}", path=one.path) for one in failing
        ]
        if "not-probed" in fail_on:
            refusals += [Refusal("not-probed", f"not probed: {sentence}", HOW_TO_ANALYSE) for sentence in self.left_out]
        return refusals


def source_of_slice(view: SliceView) -> ChangedSource:
    tests = (change for change in view.changes.values() if view.kinds.of(change.path) == "test")
    return changed_source(view.objects, view.kinds, view.base.tree, view.tree, [*view.source_changes, *tests])


def probe(
    suites: TestRunService,
    kinds: Kinds,
    source: ChangedSource,
    codes: Collection[FindingCode],
    budget: float = BUDGET_SECONDS,
) -> Probed:
    findings, omissions = find_fitted_code(suites.objects, kinds, source) if "fitted" in codes else ([], [])
    lines = sum(len(file.lines) for file in source.files)
    if set(codes) <= {"fitted"}:
        return Probed(findings, describe_omissions(omissions), lines, 0)
    ran = run_probe(suites, kinds, source, "survivor" in codes, budget)
    findings += [finding for finding in ran.findings if finding.code in codes]
    findings.sort(key=lambda one: (one.code != "fitted", one.path, one.line))
    return Probed(findings, [*describe_omissions([*omissions, *ran.omissions]), *ran.left_out], lines, ran.mutants)
