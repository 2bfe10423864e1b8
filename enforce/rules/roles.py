"""Who is calling, and what they may write and run. A role narrows the phase and never widens it."""

from collections.abc import Mapping
from typing import NamedTuple

from enforce.rules.kinds import MANIFEST, Kind
from enforce.rules.lock import AmendmentKind, Lock
from enforce.rules.patterns import first_match
from enforce.rules.policy import Policy
from enforce.rules.refusal import BadInput, Refusal
from enforce.rules.wording import did_you_mean

FOR_ANYONE = (
    *(
        "status",
        "log",
        "why",
        "validate",
        "test",
        "restore",
        "doctor",
        "verify",
        "prove",
        "probe",
        "watch",
        "completion",
    ),
    *("review show", "board show", "board next", "board guard", "board converged", "board report"),
    *("pair status", "pair wait"),
)


class Caller(NamedTuple):
    """Every role that speaks for the caller; all must agree. A person has none."""

    roles: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.roles[0] if self.roles else "person"


def known_role(policy: Policy, name: str) -> str | None:
    """The role for a name, an alias, or a harness's `plugin:name`."""
    for spelling in (name, name.rpartition(":")[2]):
        if spelling in policy["roles"]:
            return spelling
        for role, rules in policy["roles"].items():
            if spelling in rules["aliases"]:
                return role
    return None


def role_named(policy: Policy, name: str, origin: str = "") -> str:
    role = known_role(policy, name.strip())
    if role is None:
        names = [n for role, rules in policy["roles"].items() for n in (role, *rules["aliases"])]
        raise BadInput(Refusal("unknown-role", f"there is no role `{name}`{origin}", did_you_mean(name, names)))
    return role


def caller_from(policy: Policy, environ: Mapping[str, str], agent_type: str | None = None) -> Caller:
    """`agent_type` is what a harness says of its agent: empty for the main one, None outside a harness."""
    roles = []
    if environ.get("TDD_ROLE", "").strip():
        roles.append(role_named(policy, environ["TDD_ROLE"], " (from TDD_ROLE)"))
    if agent_type is not None:
        roles.append(known_role(policy, agent_type) or "lead")
    return Caller(tuple(sorted(dict.fromkeys(roles), key=lambda role: role == "lead")))


def role_writes(policy: Policy, role: str, path: str, kind: Kind) -> bool:
    rules = policy["roles"][role]
    kinds = ("test", "free") if kind == MANIFEST else (kind,)
    if any(candidate in rules["kinds"] for candidate in kinds):
        return True
    return kind != "control" and first_match(rules["patterns"], path, policy["fold_case"]) is not None


def role_refusal(policy: Policy, caller: Caller, path: str, kind: Kind) -> Refusal | None:
    for role in caller.roles:
        if not role_writes(policy, role, path, kind):
            rules = policy["roles"][role]
            allowed = ", ".join([*rules["kinds"], *(pattern[0] for pattern in rules["patterns"])])
            writes = f"writes only {allowed}" if allowed else "writes nothing"
            hint = "Leave this file as it was, and tell the lead what should change in it."
            if kind == "test" and "dispute" in rules["may_run"]:
                hint = 'Leave it as it was. If the test is wrong, run `tdd dispute TEST --reason "..."`.'
            return Refusal("role-path", f"{path} is {kind}, and the {role} role {writes}", hint, path=path)
    return None


def is_override(policy: Policy, command: str) -> bool:
    """Whether the command is kept for a person, and for a role that is granted it by name."""
    return command in policy["overrides"]


def may_run(policy: Policy, role: str, command: str) -> bool:
    """`command` is a name such as `red` or `review submit`, with the flag that makes it an override, if any."""
    granted = policy["roles"][role]["may_run"]
    if command in FOR_ANYONE or command in granted:
        return True
    if is_override(policy, command) or command == "git commit":
        return False
    return "*" in granted or command.partition(" --")[0] in granted


def command_refusal(policy: Policy, caller: Caller, command: str) -> Refusal | None:
    for role in caller.roles:
        if may_run(policy, role, command):
            continue
        shown = command if command.startswith("git ") else f"tdd {command}"
        if is_override(policy, command):
            # An editor's extension may mark a person's terminal there as an agent's.
            hint = f"Stop, and ask a person to run `{shown}` in their own terminal, outside the editor."
            return Refusal("override", f"`{shown}` is an override, which the {role} role may not use", hint)
        others = " or ".join(f"the {name}" for name in policy["roles"] if may_run(policy, name, command)) or "a person"
        hint = f"Hand back, so that {others} can run it. `tdd status` shows your own next step."
        return Refusal("role-command", f"the {role} role may not run `{shown}`", hint)
    return None


def command_of(kind: AmendmentKind) -> str:
    """The command that makes this kind of amendment, as a policy names it."""
    if kind == "snapshot":
        return "green --write-snapshots"
    return {"reason": "amend --reason", "scope": "amend --reason", "force": "amend --force"}.get(kind, "amend")


def overrides_in(policy: Policy, record: Lock) -> list[str]:
    commands = [command_of(amendment["kind"]) for amendment in record["amendments"]]
    commands += ["resolve" for dispute in record.get("disputes", []) if dispute.get("settled") == "upheld"]
    commands += ["red --code-first"] if record.get("code_first") else []
    commands += ["abandon --force"] if "outcome" in record and record["outcome"].get("forced") else []
    return [command for command in commands if is_override(policy, command)]
