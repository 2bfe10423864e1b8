"""Which command plays a part, and how to tell that it cannot play."""

import os
import re
from typing import NamedTuple

from enforce.harnesses.table import HARNESSES
from enforce.rules.policy import CONFIG_PATH, AgentSettings, Policy
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.roles import known_role
from enforce.store.board import Draft
from enforce.system.process import NOT_STARTED

CRITIC = "slice-critic"


class Part(NamedTuple):
    """`name` is who the agent is, and `role` what it may do. `tier` only chooses its command."""

    name: str
    role: str = CRITIC
    tier: str = ""

    def on(self, item: Draft) -> Part:
        return self._replace(tier=item.get("tier", ""))


TEST_AUTHOR, IMPLEMENTER = (Part(role, role) for role in ("test-author", "implementer"))
AUDITOR, PLANNER = Part("auditor"), Part("planner")


_OUTAGES = {
    "rate-limited": r"rate.?limit|usage limit|hit your .{0,20}limit|quota|too many requests|overloaded"
    r"|resource.exhausted|credit balance|\b(429|529)\b",
    "signed out": r"not (logged|signed) in|unauthenticated|unauthori[sz]ed|authenticat\w+.(failed|error|required)"
    r"|/login|(log|sign) ?in (again|first)|api.?key|auth method|\b401\b",
}


def _keys(key: str, tier: str) -> list[str]:
    return [f"{key}@{tier}", key] if tier else [key]


def has_own_agent(policy: Policy, part: Part) -> bool:
    return any(key in policy["agents"] for key in _keys(part.name, part.tier))


def tiers_in(policy: Policy) -> list[str]:
    return list(dict.fromkeys(key.rpartition("@")[2] for key in policy["agents"] if "@" in key))


def configured(policy: Policy, part: Part) -> AgentSettings | None:
    """By its name, then by any name for its role, and then the default."""
    plain = (key.removesuffix(f"@{part.tier}") for key in reversed(policy["agents"]))
    names = [part.name, *(name for name in plain if known_role(policy, name) == part.role), "default"]
    return next(
        (policy["agents"][key] for name in names for key in _keys(name, part.tier) if key in policy["agents"]), None
    )


def agent_for(policy: Policy, part: Part) -> AgentSettings:
    if agent := configured(policy, part):
        return agent
    example = '"agents": {"default": {"command": "claude --permission-mode acceptEdits"}}'
    hint = f'Name one under "{part.role}" or "default" in {CONFIG_PATH}, and commit that. For example: {example}'
    raise BadInput(Refusal("no-agent", f"no agent is configured for the {part.name}", hint, path=CONFIG_PATH))


def program_of(command: list[str]) -> str:
    return os.path.basename(command[0])


def with_preset(command: list[str]) -> list[str]:
    """A command that is already headless stays as it is, unless it has nothing but the word for that."""
    preset = next((h for h in HARNESSES.values() if h.headless and h.program == program_of(command)), None)
    program, *words = command
    if preset is None or (len(words) > 1 and set(words) & set(preset.headless)):
        return command
    return [program, *preset.before, *(word for word in words if word not in preset.headless), *preset.after]


def outage(code: int, last_words: str) -> str | None:
    """Why an agent that failed could not work at all, if that is so."""
    if code in NOT_STARTED:
        return "missing"
    return next((reason for reason, signs in _OUTAGES.items() if re.search(signs, last_words, re.IGNORECASE)), None)
