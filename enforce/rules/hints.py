"""Fits a hint to its reader, who may be an agent that is not allowed every command in it.

A hint gives each way on in a sentence of its own, with its commands in backquotes. No verdict depends on this.
"""

import re
from collections.abc import Iterator

from enforce.rules.policy import Policy
from enforce.rules.roles import FOR_ANYONE, Caller, command_refusal, may_run

_SENTENCE = re.compile(r"""(?:`[^`]*`|[^.`]|\.(?! ))+\.?""")
_COMMAND = re.compile(r"`(tdd (?:review|board|pair) [a-z]+|tdd [a-z]+|(?:git add [^`]*&& )?git commit)([^`]*)`")
_FOR_SOMEONE_ELSE = re.compile(r"\b([Aa] person|[Hh]and back|The lead)\b")
_FLAGS = ("--force", "--reason", "--code-first")


def for_caller(policy: Policy, caller: Caller, hint: str) -> str:
    """Without the sentences whose commands the caller may not run, and with what to do about those instead."""
    kept, barred = list[str](), list[str]()
    for sentence in map(str.strip, _SENTENCE.findall(hint) if caller.roles else []):
        commands = [command for command in _commands_in(policy, sentence) if command_refusal(policy, caller, command)]
        if commands and not _FOR_SOMEONE_ELSE.search(sentence):
            barred += commands
        else:
            kept.append(re.sub("^Or (.)", lambda found: found[1].upper(), sentence) if not kept else sentence)
    if not barred:
        return hint
    return " ".join([*kept, _instead(policy, caller, barred[0], is_only_way=not kept)])


def _commands_in(policy: Policy, sentence: str) -> Iterator[str]:
    """As a policy names them."""
    for words, rest in _COMMAND.findall(sentence):
        name = words.removeprefix("tdd ") if words.startswith("tdd ") else "git commit"
        flag = next((flag for flag in _FLAGS if flag in rest.split()), "")
        yield f"{name} {flag}" if f"{name} {flag}" in policy["overrides"] and name not in FOR_ANYONE else name


def _instead(policy: Policy, caller: Caller, command: str, is_only_way: bool) -> str:
    if command.startswith("amend") and not command_refusal(policy, caller, "dispute") and caller.name != "lead":
        return 'If a test is wrong, run `tdd dispute TEST --reason "..."`.'
    others = " or ".join(f"the {name}" for name in policy["roles"] if may_run(policy, name, command))
    shown = command if command.startswith("git ") else f"tdd {command}"
    way = f"hand back, since {shown} is for {others}" if others else f"stop and ask a person, who can run {shown}"
    return f"{way[0].upper()}{way[1:]}." if is_only_way else f"For anything else, {way}."
