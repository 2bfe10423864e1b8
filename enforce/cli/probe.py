"""The command that looks for code fitted to its tests, and for changes that no test pins."""

import json
import os
from collections.abc import Collection, Sequence

import click

from enforce.cli.progress import Progress
from enforce.cli.respond import json_option, show_error, wants_json
from enforce.git.command import Git
from enforce.replay.probe import probe_range
from enforce.rules.probe.findings import FINDING_CODES, HOW_TO_ACCEPT, FindingCode
from enforce.rules.refusal import CommandError
from enforce.rules.wording import counted, printable
from enforce.slices.slice import Slice
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.store.crash_log import expected_errors
from enforce.store.findings import keep_findings
from enforce.testing.probe.probe import BUDGET_SECONDS, Probed, probe, source_of_slice

_CODE = click.Choice(FINDING_CODES)
_NO_PROOF = "No finding is no proof that the code is honest: the probe sees only plain cases."


@click.command("probe", epilog="Example: tdd probe main..HEAD --fail-on fitted")
@click.argument("typed", required=False, metavar="[RANGE]")
@click.option("--only", multiple=True, type=_CODE, metavar="CODE", help="Look only for fitted, unexecuted or survivor.")
@click.option(
    "--fail-on",
    multiple=True,
    type=click.Choice([*FINDING_CODES, "not-probed"]),
    metavar="CODE",
    help="Exit 1 on a finding with this code, or with not-probed if anything was left out.",
)
@click.option(
    "--budget",
    type=click.FloatRange(min=0),
    default=BUDGET_SECONDS,
    metavar="SECONDS",
    help=f"Start no mutant after so long. The default is {BUDGET_SECONDS:g}.",
)
@json_option
def probe_command(
    typed: str | None, only: Sequence[FindingCode], fail_on: Sequence[str], budget: float, as_json: bool
) -> int:
    """Find code that is fitted to its tests, and changes that no test pins.

    It looks at the source that the open slice changed, or with RANGE at that of any branch. With neither, it
    takes all that changed since the branch left the default branch, committed or not.
    """
    as_json = wants_json(as_json)
    codes = [code for code in FINDING_CODES if not only or code in only or code in fail_on]
    try:
        with expected_errors(None), Progress() as progress:
            found = None if typed else _probe_slice(codes, budget, progress)
            name, probed, configured = found or probe_range(
                Git(os.getcwd(), os.environ), typed, codes, budget, progress
            )
    except CommandError as error:
        return show_error(error, None, as_json)
    refusals = [refusal.as_json() for refusal in probed.refusals({*fail_on, *configured})]
    headline = _headline(name, probed)
    if as_json:
        answer = {"ok": not refusals, "phase": None, "refusals": refusals, "message": headline}
        facts = {"not_probed": probed.left_out, "lines": probed.lines, "mutants": probed.mutants}
        found_here = {
            "findings": [f.as_json() for f in probed.findings if not f.reason],
            "accepted": [f.as_json() for f in probed.findings if f.reason],
        }
        click.echo(json.dumps(answer | found_here | facts, indent=2))
    else:
        is_any = any(not finding.reason for finding in probed.findings)
        last = f"next: Mend the code, or add a test. {HOW_TO_ACCEPT}" if is_any else _NO_PROOF
        click.echo("\n".join(map(printable, [headline, *(f"  {note}" for note in probed.notes), last])))
    return 1 if refusals else 0


def _probe_slice(
    codes: Collection[FindingCode], budget: float, progress: Progress
) -> tuple[str, Probed, Collection[str]] | None:
    worktree = Worktree(os.getcwd(), os.environ)
    if not worktree.local.in_use:
        return None
    with worktree:
        if not (lock := worktree.lock()):
            return None
        view, suites = Slice(worktree, lock).view(), Invocation(worktree, progress=progress).suites
        probed = probe(suites, view.kinds, source_of_slice(view), codes, budget)
        keep_findings(worktree.local, view.objects.content_digest(view.tree), probed.findings)
        return f'"{lock["title"]}"', probed, view.policy["fail_on"]


def _headline(name: str, probed: Probed) -> str:
    open_findings = [finding for finding in probed.findings if not finding.reason]
    tried = f", with {counted(probed.mutants, 'mutant')} tried" if probed.mutants else ""
    return (
        f"PROBED: {counted(len(open_findings), 'finding')} in {counted(probed.lines, 'changed line')}{tried} ({name})"
    )
