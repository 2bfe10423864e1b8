"""Finds the changed lines of a source file that are shaped to the tests. It runs nothing."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from enforce.rules.probe.answers import answers_in
from enforce.rules.probe.examples import Example, examples_in
from enforce.rules.probe.findings import Finding, Omission, lines_of, quoted_line, with_reason
from enforce.rules.probe.mirrors import could_be_fitted, mirrored
from enforce.rules.probe.parsing import TOO_DEEP, UNPARSED_SYNTAX, ParseError, is_supported, parse_source
from enforce.rules.probe.tree import Node, SyntaxTree, get_function_name
from enforce.rules.probe.tricks import tricks_in
from enforce.rules.probe.values import Value, atoms_of, is_plain

# Past this a file is generated, or is data.
_MAX_BYTES = 500_000


class FittedResult(NamedTuple):
    findings: list[Finding]
    omissions: list[Omission]


class Tests:
    """The project's test files. One is parsed only if its text may have something to do with the code in question."""

    def __init__(self, read: Callable[[], Mapping[str, bytes]]) -> None:
        self._texts = cache(read)
        self._examples = cache(self._read_examples)
        self._lines = cache(lambda path: lines_of(self._texts()[path]))
        # The parts that could not be read, of the test files that were needed so far.
        self.omissions: list[Omission] = []

    def about(self, words: Collection[str]) -> list[Example]:
        needles = [word.encode(errors="replace") for word in words if word]
        paths = (
            (path for path, text in self._texts().items() if any(word in text for word in needles)) if needles else ()
        )
        return [example for path in paths for example in self._examples(path)]

    def expecting(self, values: Sequence[Value], word: str) -> list[Example]:
        words = {word} if word else _spellings(values)
        return [example for example in self.about(words) if example.expected in values]

    def line(self, example: Example) -> str:
        return self._lines(example.path)[example.line - 1]

    def load_files(self, paths: Iterable[str]) -> None:
        """Parse `paths` even if no query needs them, so that `omissions` covers them."""
        for path in paths:
            if path in self._texts():
                self._examples(path)

    def _read_examples(self, path: str) -> list[Example]:
        try:
            root, unparsed_lines = _parse_within_limit(path, self._texts()[path])
            examples = examples_in(path, root)
        except ParseError as error:
            self.omissions.append(Omission(path, str(error)))
            return []
        except RecursionError:
            self.omissions.append(Omission(path, TOO_DEEP))
            return []
        if unparsed_lines:
            self.omissions.append(Omission(path, UNPARSED_SYNTAX, unparsed_lines))
        return examples


def _parse_within_limit(path: str, content: bytes) -> SyntaxTree:
    if is_supported(path) and len(content) > _MAX_BYTES:
        raise ParseError(f"the check for fitted code reads no file of more than {_MAX_BYTES:,} bytes")
    return parse_source(path, content)


def _spellings(values: Iterable[Value]) -> set[str]:
    """Text that a file with one of these values must hold."""
    atoms = (next((atom for atom in atoms_of(value) if not is_plain(atom)), None) for value in values)
    return {max(str(atom).removesuffix(".0").split() or [""], key=len)[:12] for atom in atoms if atom is not None}


def fitted_in(path: str, content: bytes, changed: Collection[int], tests: Tests) -> FittedResult:
    """Return the findings on the `changed` lines, and the parts of those that could not be analysed."""
    try:
        root, unparsed_lines = _parse_within_limit(path, content)
        findings = _find_fitted_lines(path, root, frozenset(changed), tests)
    except ParseError as error:
        return FittedResult([], [Omission(path, str(error))])
    except RecursionError:
        return FittedResult([], [Omission(path, TOO_DEEP)])
    skipped_lines = unparsed_lines.intersection(changed)
    return FittedResult(findings, [Omission(path, UNPARSED_SYNTAX, skipped_lines)] if skipped_lines else [])


def _find_fitted_lines(path: str, root: Node, changed: frozenset[int], tests: Tests) -> list[Finding]:
    lines, sorted_lines, found = lines_of(root.source.content), sorted(changed), dict[int, str]()

    def is_changed(first: int, last: int) -> bool:
        return not changed.isdisjoint(range(first, last + 1))

    def beside(example: Example | None) -> str:
        return f" {example.path}:{example.line}, {quoted_line(tests.line(example))}" if example else ""

    for trick in tricks_in(path, root, sorted_lines, tests.expecting):
        if is_changed(trick.line, trick.last_line):
            where = f", as in{beside(trick.example)}" if trick.example else ""
            found.setdefault(trick.line, f"{quoted_line(lines[trick.line - 1])} {trick.what}{where}")
    answers = answers_in(root, sorted_lines)
    new = {answer for answer in answers if is_changed(answer.line, answer.last_line) and could_be_fitted(answer)}
    words = {get_function_name(answer.function) for answer in new} | _spellings(answer.result for answer in new)
    for answer, example in mirrored(answers, tests.about(words)):
        if answer in new:
            shown = [lines[number - 1] for number in dict.fromkeys([answer.line, answer.last_line])]
            found.setdefault(answer.line, f"{quoted_line(' '.join(shown))} mirrors{beside(example)}")
    return [with_reason(Finding("fitted", path, line, message), lines) for line, message in sorted(found.items())]
