"""The shape of the compiled policy: the shipped defaults with the project's config laid over them."""

from typing import Literal, NotRequired, TypedDict

from enforce.rules.codes import NoticeKind
from enforce.rules.lock import ReviewMode
from enforce.rules.patterns import Pattern, PatternSet

CONFIG_PATH = ".tdd/config.json"


class SuiteSettings(TypedDict, total=False):
    name: str
    runner: str
    root: str
    command: list[str]
    env: dict[str, str]
    timeout: float
    files: list[Pattern]
    depends_on: list[str]
    enabled: bool
    jobs: int
    report: str
    build: list[str]


class Check(TypedDict):
    name: str
    command: list[str]
    root: str
    env: NotRequired[dict[str, str]]
    timeout: NotRequired[float]


class Role(TypedDict):
    aliases: list[str]
    kinds: list[str]
    patterns: list[Pattern]
    may_run: list[str]
    returns: Literal["red", "green"] | None


class Promotion(TypedDict):
    paths: list[Pattern]
    mode: ReviewMode
    required: NotRequired[bool]
    reviewers: NotRequired[list[str]]


class ReviewPolicy(TypedDict):
    required: bool
    mode: ReviewMode
    reviewers: list[str]
    veto: list[str]
    axes: list[str]
    advisory: list[str]
    bar: float
    promote: list[Promotion]


class PairPolicy(TypedDict):
    stall_minutes: float
    panes: dict[str, str | dict[str, str]]


class AgentSettings(TypedDict):
    command: list[str]
    fallback: NotRequired[list[str]]
    idle: NotRequired[float]
    timeout: NotRequired[float]


class Policy(TypedDict):
    mode: Literal["enforce", "warn"]
    role_policy: NotRequired[str]
    outside_slices: Literal["allow", "prove", "refuse"]
    # The same as `outside_slices` being `refuse`.
    require_slice: bool
    fail_on: list[NoticeKind]
    commit_messages: dict[str, str]
    green: Literal["all", "affected"]
    stale_hours: float
    timeout: float
    sandbox: Literal["auto", "overlay", "copy"]
    setup: NotRequired[list[str]]
    flaky: list[str]
    suites: list[SuiteSettings]
    checks: list[Check]
    overrides: list[str]
    review: ReviewPolicy
    pair: PairPolicy
    agents: dict[str, AgentSettings]
    roles: dict[str, Role]
    paths: dict[str, PatternSet]
    defaults: dict[str, list[Pattern]]
    fold_case: bool
