"""Checks a config, lays it over a shipped policy, and compiles the patterns."""

import json
import posixpath
from collections import Counter
from collections.abc import Callable
from string import Formatter
from typing import Any, cast

from enforce.harnesses.table import settings_patterns
from enforce.rules.commit_messages import PLACEHOLDERS
from enforce.rules.kinds import KINDS
from enforce.rules.patterns import Pattern, PatternSet, compile_pattern
from enforce.rules.policy import CONFIG_PATH, Policy, Role
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.wording import did_you_mean, nearest
from enforce.store.documents import Unreadable, parse, violations
from enforce.store.policy.role_policy import apply_role_policy
from enforce.store.records import require_known_version
from enforce.system.programs import words_of
from enforce.system.shipped import shipped_text

CONFIG_VERSION = 1


def compile_policy(content: bytes | None, read_file: Callable[[str], bytes | None] = lambda path: None) -> Policy:
    try:
        config = {} if content is None else read_config(content)
        settings = _shipped("default") | (_shipped("strict") if config.get("policy") == "strict" else {})
        shipped_roles = settings["roles"]
        review = _shipped("default")["review"] | settings["review"] | config.get("review", {})
        review["promote"] = [rule | {"paths": _patterns(rule["paths"], "review.promote")} for rule in review["promote"]]
        settings |= config | {"review": review, "pair": settings["pair"] | config.get("pair", {})}
        settings |= _outside_slices(config, settings["require_slice"])
        roles = shipped_roles | {n: shipped_roles.get(n, {}) | r for n, r in config.get("roles", {}).items()}
        settings["roles"] = {name: _role(name, role) for name, role in roles.items()}
        settings["paths"] = {kind: _pattern_set(kind, given) for kind, given in config.get("paths", {}).items()}
        settings["suites"] = [_entry(f"suites[{index}]", suite) for index, suite in enumerate(settings["suites"])]
        settings["checks"] = [_entry(f"checks[{index}]", check) for index, check in enumerate(settings["checks"])]
        for name, count in Counter(check["name"] for check in settings["checks"]).items():
            if count > 1:
                raise Unreadable(f"{count} checks are called {name}", 'Give each a "name" of its own.', ", at checks")
        for name, agent in settings["agents"].items():
            for key in agent.keys() & {"command", "fallback"}:
                agent[key] = _words(agent[key], f"agents.{name}.{key}")
        for step, template in settings["commit_messages"].items():
            _check_template(template, f", at commit_messages.{step}")
        if "setup" in settings:
            settings["setup"] = _words(settings["setup"], "setup")
    except Unreadable as error:
        raise BadInput(_refusal(error)) from error
    settings["defaults"] = {group: _patterns(texts, group) for group, texts in _shipped("paths").items()}
    settings["defaults"]["wiring"] += _patterns(settings_patterns(), "wiring")
    policy = cast(Policy, settings | {"fold_case": False})
    if "role_policy" in policy:
        apply_role_policy(policy, policy["role_policy"], read_file(policy["role_policy"]))
    return policy


def read_config(content: bytes) -> dict[str, Any]:
    try:
        config = parse(content)
    except Unreadable as error:
        raise BadInput(_refusal(error)) from error
    require_known_version(CONFIG_PATH, config, CONFIG_VERSION)
    if problems := [_refusal(problem) for problem in violations(config, "config")]:
        raise BadInput(*sorted(problems))
    return dict(config)


def _outside_slices(config: dict[str, Any], is_required: bool) -> dict[str, object]:
    """Either key sets both, since `require_slice` is another way to say `refuse`."""
    setting = config.get("outside_slices", "refuse" if is_required else "allow")
    if config.get("require_slice", setting == "refuse") != (setting == "refuse"):
        problem = f"require_slice contradicts outside_slices, which is {setting}"
        raise Unreadable(problem, "Remove require_slice.", ", at require_slice")
    return {"outside_slices": setting, "require_slice": setting == "refuse"}


def _refusal(error: Unreadable) -> Refusal:
    return Refusal("invalid-config", error.in_file(CONFIG_PATH), error.remedy, path=CONFIG_PATH)


def _shipped(name: str) -> dict[str, Any]:
    return dict(json.loads(shipped_text(f"policies/{name}.json")))


def _patterns(texts: list[str], key: str) -> list[Pattern]:
    compiled = []
    for text in texts:
        try:
            compiled.append(compile_pattern(text))
        except ValueError as error:
            remedy = "Write it as a line of .gitignore."
            raise Unreadable(f"the pattern `{text}` cannot be used: {error}", remedy, f", at {key}") from error
    return compiled


def _pattern_set(kind: str, given: list[str] | dict[str, list[str]]) -> PatternSet:
    lists = {"include": given} if isinstance(given, list) else given
    key = f"paths.{kind}"
    return {"include": _patterns(lists["include"], key), "exclude": _patterns(lists.get("exclude", []), key)}


def _role(name: str, role: dict[str, Any]) -> Role:
    writes = role.get("writes", [])
    key = f"roles.{name}.writes"
    for entry in writes:
        if entry not in KINDS and entry.isalpha() and nearest(entry, KINDS):
            remedy = f"{did_you_mean(entry, KINDS)} For a directory, write `{entry}/`."
            raise Unreadable(f"`{entry}` is not a kind of path", remedy, f", at {key}")
    return {
        "aliases": role.get("aliases", []),
        "kinds": [entry for entry in writes if entry in KINDS],
        "patterns": _patterns([entry for entry in writes if entry not in KINDS], key),
        "may_run": [*role.get("may_run", []), *role.get("grants", [])],
        "returns": role.get("returns"),
    }


def _entry(key: str, given: dict[str, Any]) -> dict[str, Any]:
    """Of a suite or of a check."""
    root = posixpath.normpath(given.get("root", "").replace("\\", "/"))
    if root.startswith("/") or root.split("/")[0] == "..":
        raise Unreadable("the root lies outside the repository", "Give it from the repository's top.", f", at {key}")
    suite = given | {"root": "" if root == "." else root}
    for name in given.keys() & {"command", "build"}:
        suite[name] = _words(given[name], f"{key}.{name}")
    if "files" in given:
        suite["files"] = _patterns(given["files"], f"{key}.files")
    return suite


def _check_template(template: str, where: str) -> None:
    for_a_brace = "For a brace as text, write it twice."
    try:
        fields = [parts[1:] for parts in Formatter().parse(template) if parts[1] is not None]
    except ValueError as error:
        raise Unreadable("a brace has no partner", for_a_brace, where) from error
    for name, form, conversion in fields:
        if name not in PLACEHOLDERS or form or conversion:
            written = f"{{{name}{f'!{conversion}' if conversion else ''}{f':{form}' if form else ''}}}"
            choices = ", ".join(f"{{{known}}}" for known in PLACEHOLDERS)
            raise Unreadable(f"unknown placeholder `{written}`", f"Use one of: {choices}. {for_a_brace}", where)
    if not template.strip():
        raise Unreadable("the template is blank", "Write one, or remove the key.", where)


def _words(command: str | list[str], key: str) -> list[str]:
    """No shell runs a command, so what only a shell understands is an error and not an argument."""
    remedy = 'Write it as a list of words; for a shell, as ["sh", "-c", "..."].'
    try:
        words = words_of(command)
    except ValueError as error:
        raise Unreadable(f"the command cannot be split into words: {error}", remedy, f", at {key}") from error
    if not words or "=" in words[0] or (isinstance(command, str) and {"&&", "||", "|", ";", ">"} & set(words)):
        raise Unreadable("the command is not one program with its arguments", remedy, f", at {key}")
    return words
