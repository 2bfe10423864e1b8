"""Configs as people save them: each reads like a clean one, or is refused with its cause."""

import json

import pytest
from jsonschema import Draft202012Validator
from support.sandbox import CHECKOUT, schema

from enforce.rules.refusal import BadInput, NoVerdict
from enforce.store.policy.compile import compile_policy

CLEAN = json.dumps({"require_slice": True, "paths": {"test": ["qualité/"]}}, indent=2, ensure_ascii=False)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings(encoding, ending):
    assert compile_policy(CLEAN.replace("\n", ending).encode(encoding)) == compile_policy(CLEAN.encode())


@pytest.mark.parametrize(
    "content, message, hint",
    [
        ('{"requre_slice": true}', "unknown key `requre_slice`", "Did you mean `require_slice`?"),
        ('{"paths": {"tests": []}}', "at paths: unknown key `tests`", "Did you mean `test`?"),
        ('{"mode": "warning"}', '"warning" is not a choice', "Did you mean `warn`?"),
        ('{"timeout": "60"}', 'at timeout: expected a number, found "60"', "Write a number"),
        ('{"paths": {"test": "qa/"}}', "expected a list or an object", "Write a list"),
        ('{"roles": {"lead": {"writes": ["sorce"]}}}', "not a kind of path", "Did you mean `source`?"),
        ('{"paths": {"test": ["*.{ts,js}"]}}', "braces are not expanded", "gitignore"),
        ('{"paths": {"test": ["[z-a]"]}}', "the pattern `[z-a]` cannot be used", "gitignore"),
        ('{"paths": {"test": ["!a"]}}', "`exclude`", "gitignore"),
        ('{"setup": "make && make install"}', "not one program", '["sh", "-c"'),
        ('{"suites": [{"runner": "pytest", "root": "../x"}]}', "outside the repository", "top"),
        ('{\n"mode": "warn"\n"timeout": 1}', "line 3: broken JSON", "Mend"),
        ("{\n// why\n}", "line 2: JSON has no comments", "Remove"),
        ('{"flaky": ["a",\n]}', "line 1: JSON allows no comma", "Remove"),
        ("{'mode': 'warn'}", "straight double quotes", '"'),
        ('{"flaky": ["qa\\x"]}', "backslash", "/"),
        ('{"mode": "warn", "mode": "enforce"}', "given twice", "Keep one"),
        ('{"timeout": NaN}', "not a JSON number", "number"),
        ("", "it is empty", "{}"),
        ("[]", "expected an object", "object"),
        ('{"flaky": ["é"]}'.encode("cp1252"), "not UTF-8", "UTF-8"),
    ],
)
def test_what_is_wrong_is_named(content, message, hint):
    with pytest.raises(BadInput) as stop:
        compile_policy(content if isinstance(content, bytes) else content.encode())
    (refusal,) = stop.value.refusals
    assert refusal.message.startswith(".tdd/config.json")
    assert message in refusal.message
    assert hint in refusal.hint


def test_a_later_version_is_no_verdict():
    with pytest.raises(NoVerdict):
        compile_policy(b'{"version": 2, "novelty": 1}')


@pytest.mark.parametrize("name", ["default", "strict"])
def test_the_shipped_policies_are_valid_configs(name):
    schema("config").validate(json.loads((CHECKOUT / f"policies/{name}.json").read_text()))


@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("policies/*.schema.json")), ids=lambda path: path.name)
def test_the_schemas_are_schemas(path):
    Draft202012Validator.check_schema(json.loads(path.read_text()))
