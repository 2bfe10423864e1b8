"""Lays the boundaries of a team's `role-policy.json` over a compiled policy."""

import re
from typing import Any

from enforce.rules.patterns import Pattern
from enforce.rules.policy import Policy, Role
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.roles import known_role
from enforce.rules.wording import did_you_mean
from enforce.store.documents import Unreadable, parse

# These files are written for `grep -E`, which has classes that Python lacks.
_CLASSES = {
    "alpha": "a-zA-Z",
    "digit": "0-9",
    "alnum": "a-zA-Z0-9",
    "lower": "a-z",
    "upper": "A-Z",
    "xdigit": "0-9a-fA-F",
    "space": r"\s",
    "blank": r" \t",
}
_SHAPE = 'Write it as {"patterns": {NAME: REGEX}, "roles": {ROLE: {"allow" or "deny": [NAME]}}}.'


def apply_role_policy(policy: Policy, path: str, content: bytes | None) -> None:
    try:
        if content is None:
            raise Unreadable("the file that role_policy names does not exist", "Correct role_policy in the config.")
        document = parse(content)
        expressions = {name: _expression(name, text) for name, text in _section(document, "patterns").items()}
        boundaries = {name: _boundary(name, given, expressions) for name, given in _section(document, "roles").items()}
    except Unreadable as error:
        raise BadInput(Refusal("invalid-config", error.in_file(path), error.remedy, path=path)) from error
    itself = f"^{re.escape(path.removeprefix('./'))}$"
    shipped = dict(policy["roles"])
    for name, boundary in boundaries.items():
        role = known_role(policy, name)
        base = shipped.get(role or "") or Role(aliases=[], kinds=[], patterns=[], may_run=[], returns=None)
        # An alias sets its role's boundary, unless the file bounds that role under another name too.
        is_shared = sum(known_role(policy, other) == role for other in boundaries) > 1
        own = name if role is None or is_shared else role
        aliases = base["aliases"] if own == role else []
        writable = _writable(boundary, expressions, itself)
        policy["roles"][own] = {**base, "aliases": aliases, "kinds": [], "patterns": writable}
    # What only the test's author may write is a test, whatever the default patterns make of it.
    tests = [n for n in _names(policy, boundaries, "red", "allow") if n in _names(policy, boundaries, "green", "deny")]
    patterns = policy["paths"].setdefault("test", {"include": [], "exclude": []})
    patterns["include"] += [[f"`{name}` of {path}", "", expressions[name]] for name in tests]
    policy["defaults"]["wiring"].append([path, "", itself])


def _section(document: object, key: str) -> dict[str, Any]:
    section = document.get(key) if isinstance(document, dict) else None
    if not isinstance(section, dict):
        raise Unreadable(f"it has no object under `{key}`", _SHAPE)
    return {name: value for name, value in section.items() if not name.startswith(("_", "$"))}


def _expression(name: str, text: object) -> str:
    if not isinstance(text, str):
        raise Unreadable("a pattern must be text", _SHAPE, f", at patterns.{name}")
    expression = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), text)
    try:
        re.compile(f"(?:{expression})")
    except re.error as error:
        raise Unreadable(f"not a regular expression: {error.msg}", "Correct it.", f", at patterns.{name}") from error
    return expression


def _boundary(role: str, given: object, expressions: dict[str, str]) -> dict[str, list[str]]:
    boundary = {key: given[key] for key in ("allow", "deny") if key in given} if isinstance(given, dict) else {}
    if not boundary or not all(isinstance(names, list) for names in boundary.values()):
        raise Unreadable("a role needs a list under `allow` or `deny`", _SHAPE, f", at roles.{role}")
    for name in (str(name) for names in boundary.values() for name in names):
        if name not in expressions:
            raise Unreadable(f"there is no pattern `{name}`", did_you_mean(name, expressions), f", at roles.{role}")
    return {key: [str(name) for name in names] for key, names in boundary.items()}


def _writable(boundary: dict[str, list[str]], expressions: dict[str, str], itself: str) -> list[Pattern]:
    """No boundary lets a role redraw the boundaries."""
    denied = boundary.get("deny", [])
    start = f"^(?!{itself})" + "".join(f"(?!.*?(?:{expressions[name]}))" for name in denied)
    outside = f" outside {', '.join(denied)}" if denied else ""
    if "allow" not in boundary:
        return [[f"files{outside}", "", start]]
    return [[f"{name}{outside}", "", f"{start}.*?(?:{expressions[name]})"] for name in boundary["allow"]]


def _names(policy: Policy, boundaries: dict[str, dict[str, list[str]]], returns: str, key: str) -> list[str]:
    roles = [name for name in boundaries if policy["roles"][known_role(policy, name) or name]["returns"] == returns]
    return list(dict.fromkeys(name for role in roles for name in boundaries[role].get(key, [])))
