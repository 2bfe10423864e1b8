"""Takes a Rust source file apart into its code and its tests, and puts the code of one version with another's tests."""

from collections import Counter
from collections.abc import Sequence

from enforce.rules.syntax.items import tokens
from enforce.rules.syntax.rust.tree import Declaration, declarations_of, for_tests, roots_of

# The modules around a declaration, its type, its name, and how many such come before it.
type _Label = tuple[tuple[str, ...], str, str, int]


def code_form(content: bytes) -> list[str]:
    roots = roots_of(content)
    return tokens(roots, [node for one in for_tests(declarations_of(roots)) for node in one.nodes])


def only_declares_modules(old: bytes, new: bytes) -> bool:
    """Whether the code gained `mod NAME;` lines and nothing else."""

    def split(content: bytes) -> tuple[set[str], list[str]]:
        roots = roots_of(content)
        declarations = declarations_of(roots)
        modules = [one for one in declarations if one.node.type == "mod_item" and not one.body]
        left_out = [node for one in [*for_tests(declarations), *modules] for node in one.nodes]
        return {" ".join(tokens(one.nodes)) for one in modules}, tokens(roots, left_out)

    (modules, rest), (modules_now, rest_now) = split(old), split(new)
    return modules <= modules_now and rest == rest_now


def tests_form(content: bytes) -> list[object]:
    return [[one.scope, tokens(one.nodes)] for _, one in sorted(_tests_in(content).items(), key=lambda pair: pair[0])]


def _tests_in(content: bytes) -> dict[_Label, Declaration]:
    seen: Counter[object] = Counter()
    labelled = {}
    for one in for_tests(declarations_of(roots_of(content))):
        seen[label := (one.scope, one.node.type, one.name)] += 1
        labelled[*label, seen[label]] = one
    return labelled


def joined(code: bytes, tests: bytes) -> bytes:
    """The first file, with the tests of the second in place of its own."""
    own, wanted = _tests_in(code), _tests_in(tests)
    texts = {label: tests[one.start : one.end] for label, one in wanted.items()}
    edits = [(one.start, one.end, texts.get(label, b"")) for label, one in own.items()]
    ends = _module_ends(declarations_of(roots_of(code))) | {(): len(code)}
    for label in (label for label in wanted if label not in own):
        scope, added = label[0], texts[label]
        while scope not in ends:
            scope, added = scope[:-1], b"mod %s {\n%s\n}" % (scope[-1].encode(), added)
        edits.append((ends[scope], ends[scope], b"\n%s\n" % added))
    for start, end, new in sorted(edits, key=lambda edit: edit[0])[::-1]:
        code = code[:start] + new + code[end:]
    return code


def _module_ends(declarations: Sequence[Declaration]) -> dict[tuple[str, ...], int]:
    """Where the closing brace of each module of the code stands."""
    ends: dict[tuple[str, ...], int] = {}
    for one in declarations:
        if one.body and not one.is_for_tests:
            ends |= {(*one.scope, one.name): one.body.end_byte - 1, **_module_ends(one.members)}
    return ends
