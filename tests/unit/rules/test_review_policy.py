"""Which review a slice needs, who gives it, and whether the one that it has will do."""

import json

import pytest
from support.records import green_lock, round_of, scores, verdict

from enforce.rules.demand import Demand
from enforce.rules.refusal import CommandError
from enforce.rules.review import choose_reviewers, demand_refusals
from enforce.store.policy.compile import compile_policy

PROMOTE = [{"paths": ["auth/"], "mode": "panel"}, {"paths": ["*.sql"], "mode": "consult"}]


def policy(**review):
    return compile_policy(json.dumps({"review": review}).encode())


REQUIRED = policy(required=True, promote=PROMOTE)


@pytest.mark.parametrize(
    ("paths", "mode"), [(["cart.py"], "solo"), (["a.sql"], "consult"), (["a.sql", "src/auth/key.py"], "panel")]
)
def test_paths_promote(paths, mode):
    assert Demand(REQUIRED, green_lock(), paths).mode == mode


def test_the_strict_policy_promotes_and_keeps_the_other_defaults():
    strict = compile_policy(b'{"policy": "strict", "review": {"required": true}}')
    modes = [Demand(strict, green_lock(), [path]).mode for path in ("db/migrations/1.sql", "app/auth.py", "author.py")]
    assert (modes, strict["review"]["bar"]) == (["consult", "consult", "solo"], 0.8)


@pytest.mark.parametrize(
    ("lock", "paths", "code"),
    [
        (green_lock(), [], "review-required"),
        (green_lock(round_of("solo")), [], "review-pending"),
        (green_lock(round_of("consult", verdict("a"), verdict("b"))), [], "review-pending"),
        (green_lock(round_of("solo", verdict("a"), tree="t0")), [], "review-lapsed"),
        (green_lock(round_of("solo", verdict("a", "right"))), [], "review-failed"),
        (green_lock(round_of("solo", verdict("a"))), ["auth/key.py"], "review-too-weak"),
        (green_lock(round_of("solo", verdict("a"), axes=["right"])), [], "review-too-weak"),
        (green_lock(round_of("solo", scores("a", look=0.2), rubric={"look": ""}, bar=0.1)), [], "review-too-weak"),
        (green_lock(round_of("solo", verdict("a"))), ["cart.py"], None),
        (green_lock(round_of("panel", verdict("a"), verdict("b"))), ["auth/key.py"], None),
    ],
)
def test_a_required_review(lock, paths, code):
    assert [refusal.code for refusal in demand_refusals(Demand(REQUIRED, lock, paths), lock)] == (
        [code] if code else []
    )
    assert demand_refusals(Demand(policy(promote=PROMOTE), lock, paths), lock) == []


def test_a_slice_can_ask_for_a_review_that_the_policy_does_not():
    lock = green_lock(needs_review="solo")
    assert [r.code for r in demand_refusals(Demand(policy(), lock, []), lock)] == ["review-required"]


@pytest.mark.parametrize(
    ("mode", "named", "pool", "last", "chosen"),
    [
        ("solo", [], ["a", "b"], None, []),
        ("solo", ["a", "A"], [], None, ["a"]),
        ("rotate", [], ["a", "b", "c"], None, ["a"]),
        ("rotate", [], ["a", "pong", "c"], "a", ["c"]),
        ("rotate", [], ["a", "pong", "c"], "pong", ["c"]),
        ("rotate", ["a", "b"], ["x"], "b", ["a"]),
        ("panel", [], ["a", "ping", "c"], None, ["a", "c"]),
        ("solo", ["a", "b"], [], None, "usage"),
        ("solo", [" "], [], None, "usage"),
        ("solo", ["Pong"], [], None, "own-review"),
        ("rotate", [], ["ping"], None, "too-few-reviewers"),
        ("consult", ["a"], ["b", "c"], None, "too-few-reviewers"),
    ],
)
def test_reviewers_are_chosen(mode, named, pool, last, chosen):
    try:
        found = choose_reviewers(green_lock(), mode, named, pool, last)
    except CommandError as stop:
        found = stop.refusals[0].code
    assert found == chosen
