"""What the probe makes of syntax alone."""

import pytest
from support.fitted import SETS, findings_in, samples

from enforce.rules.probe.findings import Finding, with_reason
from enforce.rules.probe.marks import marked_python, mutated
from enforce.rules.probe.mutants import find_mutants
from enforce.rules.probe.parsing import parse_source
from enforce.rules.probe.sites import find_sites
from enforce.rules.probe.statements import select_probed_lines

EVERY_STATEMENT = b'''"""A module."""
from __future__ import annotations
import contextlib
LIMIT: int = 3
class Box:
    size: int
    def grow(self, by=1): self.size = by + 1; return self
def total(rows, *, strict=False):
    found = [row * 2 for row in rows if row >= 0]
    with contextlib.suppress(KeyError) as quiet, contextlib.nullcontext():
        for number, row in enumerate(found):
            if row > LIMIT and not strict: continue
            elif (half := row // 2) == 1:
                found[number] += half
    match found:
        case [0, *_]:
            yield -1
    while len(found) < 5:
        found.append(f"{found[0] + 1:>{LIMIT}}")
    yield from found
RESULT = list(total([0, 1, 2, -1])), Box().grow().size
'''


@pytest.mark.parametrize("name", SETS)
def test_the_rates_on_the_labelled_samples(name):
    fitted, honest = (list(map(findings_in, samples(name, label).values())) for label in ("fitted", "honest"))
    assert (len(fitted), len(honest)) == (60, 40)
    assert sum(map(bool, fitted)) >= 51
    assert not any(honest)


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.py", "ok = a >= b and c", "ok = a > b and c"),
        ("a.py", "ok = a is not None", "ok = a is None"),
        ("a.py", "n = max(a, b)", "n = min(a, b)"),
        ("a.py", "n = f('é', a + b)", "n = f('é', a - b)"),
        ("a.py", "ok = ((a)) not  in (b)  # <", "ok = ((a)) in (b)  # <"),
        ("a.py", "a = b = load()", "a = b = None"),
        ("a.py", "if (ready): go()", "if (not (ready)): go()"),
        ("a.py", "rows = {**p for p in parts if len(p) > n}", "rows = {**p for p in parts if len(p) >= n}"),
        ("a.py", "text = render(t'{a + 1}')", "text = None"),
        ("a.py", "def f[T: Is[1] = Is[2]](a: Is[3]) -> Is[4]: ...", None),
        ("a.py", "type Row[T = Is[1]] = Is[2]", None),
        ("a.py", "__lazy_modules__ = ['json']", None),
        ("a.py", "save(row)", "None"),
        ("a.py", "logger.info('%d', a + 1)", None),
        ("a.py", "raise ValueError(a + 1)", None),
        ("a.ts", "const ok: Is<1> = a === b;", "const ok: Is<1> = a !== b;"),
        ("a.ts", "type One = 1;", None),
        ("a.ts", "const m = f<typeof import('./x')>() || b;", "const m = f<typeof import('./x')>() && b;"),
        ("a.js", "function f() { return[a] }", "function f() { return undefined }"),
        ("a.js", "if (ready) go();", "if (!(ready)) go();"),
        ("a.js", "console.log(a + 1);", None),
    ],
)
def test_the_one_mutant_of_a_line(path, line, expected):
    mutants = find_mutants(parse_source(path, line.encode()).root, [1], path == "a.py")
    assert [mutated(line.encode(), mutant).decode() for mutant in mutants] == ([expected] if expected else [])


def test_marks_change_nothing_that_python_code_does():
    sites = dict(enumerate(find_sites("a.py", EVERY_STATEMENT, range(1, 30))[0]))
    plain, reached = {}, []
    marked = {"hit": reached.append}
    exec(EVERY_STATEMENT, plain)
    exec(marked_python(EVERY_STATEMENT, sites).replace(b"__import__('tddlock_marks').", b""), marked)
    assert (marked["RESULT"], marked["__doc__"]) == (plain["RESULT"], "A module.")
    assert set(reached) == set(sites)


def test_lines_that_no_test_is_meant_to_run():
    source = b"if TYPE_CHECKING:\n    a = 1\nb = 2  # pragma: no cover\nc = 3\nif __name__ == '__main__':\n    main()\n"
    assert select_probed_lines(parse_source("a.py", source).root, range(1, 7)) == {4}


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        (["", "x = 1  # tdd: accept the spec says so"], "the spec says so"),
        (["", "x = 1; /* tdd: accept fitted: a real table */"], "a real table"),
        (["  // tdd: accept a real table", "x = 1"], "a real table"),
        (["y = 2  # tdd: accept another line", "x = 1"], ""),
        (["", "x = 1  # tdd: accept survivor only that"], ""),
        (["", "x = 1  # tdd: accept"], ""),
    ],
)
def test_a_comment_with_a_reason_accepts_a_finding(lines, reason):
    assert with_reason(Finding("fitted", "a.py", 2, ""), lines).reason == reason
