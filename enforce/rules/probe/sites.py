"""Chooses the statements to mark and the mutants to try in one changed file."""

import warnings
from collections.abc import Collection, Sequence

from enforce.rules.probe.findings import Omission
from enforce.rules.probe.marks import Site, marked_python
from enforce.rules.probe.mutants import Mutant, find_mutants
from enforce.rules.probe.parsing import TOO_DEEP, UNPARSED_SYNTAX, ParseError, parse_source
from enforce.rules.probe.statements import find_statements, select_probed_lines
from enforce.rules.syntax.languages import language_of

# The mark of a Python mutant opens two parentheses, and Python allows 200.
_MAX_MUTANT_DEPTH = 80


def find_sites(path: str, content: bytes, changed_lines: Collection[int]) -> tuple[list[Site], list[Omission]]:
    """Return the sites on `changed_lines`, and what had to be left without one."""
    try:
        root, unparsed_lines = parse_source(path, content)
    except ParseError as error:
        return [], [Omission(path, str(error))]
    is_python = language_of(path) == "python"
    lines = sorted(select_probed_lines(root, changed_lines) - unparsed_lines)
    statements = find_statements(root, lines, is_python)
    mutants = find_mutants(root, lines, is_python)
    if is_python:
        return _keep_compilable(path, content, statements, mutants)
    # Where a statement does not parse, neither its start nor its end is known, so a mark could split it.
    sites: list[Site] = []
    skipped_lines = set(unparsed_lines.intersection(changed_lines))
    candidates: list[Site] = [*statements, *mutants]
    for site in candidates:
        if unparsed_lines.isdisjoint(map(root.source.get_line_number, (site.start, site.end - 1))):
            sites.append(site)
        else:
            skipped_lines.add(site.line)
    return sites, [Omission(path, UNPARSED_SYNTAX, frozenset(skipped_lines))] if skipped_lines else []


def _keep_compilable(
    path: str, content: bytes, statements: Sequence[Site], mutants: Sequence[Mutant]
) -> tuple[list[Site], list[Omission]]:
    """A marked file that did not compile would fail every test that imports it."""
    too_deep = _find_deeply_nested(mutants)
    sites = [*statements, *(mutant for mutant in mutants if mutant not in too_deep)]
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(marked_python(content, dict(enumerate(sites))), path, "exec", dont_inherit=True)
    except SyntaxError as error:
        return [], [Omission(path, f"its marked copy does not compile: {error.msg}")]
    except RecursionError, MemoryError:
        return [], [Omission(path, TOO_DEEP)]
    skipped_lines = frozenset(mutant.line for mutant in too_deep)
    return sites, [Omission(path, "the expression is nested too deeply to mutate", skipped_lines)] if too_deep else []


def _find_deeply_nested(mutants: Sequence[Mutant]) -> set[Mutant]:
    too_deep = set()
    enclosing_ends: list[int] = []
    for mutant in sorted(mutants, key=lambda mutant: (mutant.start, -mutant.end)):
        while enclosing_ends and enclosing_ends[-1] <= mutant.start:
            enclosing_ends.pop()
        if len(enclosing_ends) < _MAX_MUTANT_DEPTH:
            enclosing_ends.append(mutant.end)
        else:
            too_deep.add(mutant)
    return too_deep
