"""No input crashes a parser. For a long run: TDD_FUZZ=20000 make test ARGS="-k fuzzing" """

import json
import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from support.sandbox import CHECKOUT, LOCK_SCHEMA

from enforce.gates.guard.shell.script import script_effects
from enforce.harnesses.effects import Effect
from enforce.harnesses.patches import diff_writes, envelope_writes
from enforce.rules import manifest, red
from enforce.rules.kinds import Kinds
from enforce.rules.refusal import CommandError
from enforce.rules.report import Report, Result
from enforce.rules.shape import shape_of
from enforce.rules.wording import printable, refusal_lines
from enforce.runners.junit.cases import read_cases, within
from enforce.runners.node import failure as node_failure
from enforce.runners.node.results import results_of
from enforce.runners.python import failure as python_failure
from enforce.slices.disputes import dispute_readings
from enforce.store.policy.compile import compile_policy
from enforce.store.records import parse_record

fuzz = settings(
    max_examples=int(os.environ.get("TDD_FUZZ", 100)),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
KINDS = Kinds(compile_policy(None))
ODD = ["\0", "\n", "\r\n", "\t", "\udcff", "\ud800", "é", "\x1b[2J", "\\", "²", "9" * 5000]


def made_of(pieces, glue=""):
    """Text from a grammar's own tokens in any order, which reaches much further than random characters do."""
    piece = st.one_of(st.sampled_from(pieces), st.sampled_from(pieces), st.sampled_from(ODD), st.text(max_size=2))
    return st.lists(piece, max_size=25).map(glue.join)


SHELL = [
    "cd",
    "pushd",
    "popd",
    "rm",
    "mv",
    "cp",
    "ln",
    "sed",
    "perl",
    "tee",
    "dd",
    "of=",
    "git",
    "-C",
    "-c",
    "commit",
    "checkout",
    "restore",
    "apply",
    "stash",
    "reset",
    "clean",
    "tdd",
    "amend",
    "--force",
    "uv",
    "run",
    "env",
    "sudo",
    "xargs",
    "find",
    "-exec",
    "{}",
    "+",
    "sh",
    "bash",
    "eval",
    "cat",
    "echo",
    "printf",
    "patch",
    "apply_patch",
    "tar",
    "touch",
    "truncate",
    "install",
    "rsync",
    "for",
    "in",
    "do",
    "done",
    "if",
    "then",
    "fi",
    "case",
    "esac",
    "f()",
    "{",
    "}",
    "(",
    ")",
    "$(",
    "`",
    '"',
    "'",
    "$'",
    "${x",
    "${x:-a}",
    "$x",
    "x=",
    "~",
    "*",
    "{a,b}",
    "{1..3}",
    "..",
    "/",
    "--",
    "-",
    "-i",
    "-n",
    "-t",
    "-p",
    "-p1",
    "-o",
    "-rf",
    "a",
    "b.py",
    ">",
    ">>",
    ">&",
    "2>&1",
    "<",
    "<<",
    "<<<",
    "EOF",
    "|",
    "&&",
    ";",
    "&",
    "#",
]
PATCH = [
    *("*** Begin Patch\n", "*** End Patch\n", "*** Add File: ", "*** Update File: ", "*** Delete File: "),
    *(
        "*** Move to: ",
        "--- ",
        "+++ ",
        "@@ -1 +1 @@\n",
        "diff --git ",
        "rename from ",
        "rename to ",
        "a/b",
        '"a\\t',
        "/dev/null",
    ),
]
XML = ["<testsuites>", "</testsuites>", "<testsuite name='a'>", "</testsuite>", "<testcase name='a'>", "</testcase>"]
XML += ["<failure/>", "<skipped/>", "<!DOCTYPE a>", "<?xml version='1.0' encoding='", "utf-16", "'?>", "&#0;", "&x;"]
ID = ["a.py", "::", "[", "]", " > ", "test", "[#2]", "/", " "]
ERRORS = [
    "Cannot find module ",
    "'./a'",
    "TS2307",
    "a.ts:1:1 - error ",
    " is not a function",
    "expect(",
    "Error: ",
    "DID NOT RAISE",
]


@fuzz
@given(st.one_of(made_of(SHELL, " "), made_of(SHELL)))
def test_shell(script):
    assert all(isinstance(effect, Effect) for effect in script_effects(script, "/r", "/home/me"))


@fuzz
@given(made_of(PATCH), st.sampled_from([None, 0, 1, 9]))
def test_patches(patch, strip):
    writes = [*envelope_writes(patch, "/r"), *diff_writes(patch, "/r", strip)]
    assert all(write.directory == "/r" for write in writes)


@fuzz
@given(made_of([" ", ":", ": ", "a.py", "::", "`", "*"]))
def test_a_dispute_reading_has_a_reason_from_the_message(message):
    for _, reason in dispute_readings(f"DISPUTE: {message}") or []:
        assert reason.strip() and reason in message


DISPUTE_FIELD = st.lists(st.sampled_from(["a", "b c", "f[1]", "x::y", "é"]), min_size=1, max_size=3).map(": ".join)


@fuzz
@given(
    made_of(["DISPUTE:", " ", ":", "a.py", "`", "*"]), st.sampled_from(["", "- ", "  "]), DISPUTE_FIELD, DISPUTE_FIELD
)
def test_the_last_dispute_line_round_trips(earlier_text, indent, test_name, reason):
    message = f"{earlier_text}\n{indent}DISPUTE: tests/a.py: {test_name}: {reason}\nThat is all."
    readings = dispute_readings(message)
    assert (f"tests/a.py::{test_name}", reason) in readings
    assert {f"{test_id}: {text}" for test_id, text in readings} == {f"tests/a.py::{test_name}: {reason}"}


@fuzz
@given(st.lists(made_of(ID), max_size=5), made_of(ID))
def test_targets(ids, target):
    report = Report(dict.fromkeys(ids, Result("failed", "assertion")))
    try:
        named = [test for test in red.tests_named_by(report, [target, *ids[:1]]) if test in report.results]
    except CommandError as stop:
        assert all(line == printable(line) for line in refusal_lines("ERROR", stop.refusals))
    else:
        assert {test for entry in red.lock_entries(report, named) for test in red.tests_of(entry, report)} >= set(named)


@fuzz
@given(made_of(XML))
def test_junit_reports(text):
    document = text.encode(errors="surrogatepass")
    with suppress(ValueError):
        assert all(case.result.status for case in read_cases(within(document) or document))


@fuzz
@given(made_of(ERRORS), st.sampled_from(["ModuleNotFoundError", "TypeError", "AssertionError", "Failed"]), made_of(ID))
def test_python_failures(message, exception, name):
    failure = {"phase": "call", "types": [exception], "message": message, "name": name, "frames": [(name, name)]}
    project = python_failure.Project(KINDS.of, lambda module: False, lambda module: False)
    assert python_failure.failure_kind(failure, project)


@fuzz
@given(made_of(ERRORS), st.sampled_from(["Error", "TypeError", "SyntaxError", ""]), st.booleans())
def test_node_reports(message, name, in_a_test):
    error = {"phase": "test", "name": name, "code": "", "message": message, "matcher": False, "frames": [("a.js", 9)]}
    test = {"titles": [message], "status": "failed", "errors": [error], "output": message, "retried": False}
    file = {"file": "a.test.js", "project": "", "tests": [test] * in_a_test, "errors": [] if in_a_test else [error]}
    project = node_failure.Project(KINDS.of, lambda package: False, lambda path: message)
    assert len(results_of([file], [], project).results) == 1


def _words(schema):
    """Every key and choice that a schema knows."""
    if isinstance(schema, dict):
        yield from [*schema.get("properties", {}), *filter(None, schema.get("enum", []))]
        for part in schema.values():
            yield from _words(part)


def documents(name):
    word = st.sampled_from(sorted({*_words(json.loads((CHECKOUT / f"policies/{name}.schema.json").read_text()))}))
    leaf = st.one_of(
        st.none(), st.booleans(), st.integers(-1, 2), st.floats(), word, made_of(["*", "[", "/", "!", "'"])
    )
    value = st.recursive(
        leaf, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(word, inner, max_size=2), max_leaves=6
    )
    return st.dictionaries(word, value, max_size=2).map(lambda document: json.dumps(document).encode())


@fuzz
@given(st.one_of(documents("config"), st.binary(max_size=20)))
def test_configs(content):
    with suppress(CommandError):
        assert Kinds(compile_policy(content)).of(".tdd/config.json") == "control"


LOCK = {
    **{"version": 1, "id": "a", "title": "a", "phase": "red", "base": None, "revision": 1, "amendments": []},
    **{"opened": "2030-01-01T00:00:00Z", "updated": "2030-01-01T00:00:00Z", "hashes": {"t.py": "0" * 40}},
    "tests": [{"id": "t.py::a", "kind": "assertion"}],
}


@fuzz
@given(documents("lock").map(json.loads))
@example({})
@example({"phase": "rde"})
@example({"id": "b"})
def test_locks(changes):
    """A whole lock with a field or two changed opens as it was written, or is refused for a cause."""
    lock = LOCK | changes
    try:
        opened = parse_record(".tdd/locks/a.json", json.dumps(lock).encode())
    except ValueError, CommandError:
        assert changes
    else:
        assert (json.dumps(opened), opened["id"]) == (json.dumps(lock), "a")
        LOCK_SCHEMA.validate(opened)


@fuzz
@given(st.one_of(documents("lock"), st.binary(max_size=20)))
def test_scraps_are_no_locks(content):
    with pytest.raises((ValueError, CommandError)):
        parse_record(".tdd/locks/a.json", content)


@fuzz
@given(
    made_of(
        ["[tool.pytest]\n", "[pytest]\n", "[tool]\n", "a = ", "1", '{"jest":', '{"scripts":', "}", "[", "def f():", "'"]
    ),
    st.sampled_from(["pyproject.toml", "tox.ini", "package.json", "a.py"]),
)
def test_manifests_and_python_files(text, path):
    content = text.encode(errors="surrogatepass")
    assert shape_of(path, content, path != "a.py")
    mended = manifest.with_test_sections(path, text, "")
    assert mended is None or manifest.test_sections(path, mended) == {}
