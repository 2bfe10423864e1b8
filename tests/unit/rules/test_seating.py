"""What a rule or a veto demands of a round, when it is opened and when it is counted again."""

import json

import pytest
from support.records import green_lock, round_of, verdict

from enforce.rules.demand import Demand
from enforce.rules.pair import Pair
from enforce.rules.refusal import CommandError
from enforce.rules.review import demand_refusals, shortfall, unreviewed_notice
from enforce.rules.seating import seat
from enforce.store.policy.compile import compile_policy
from enforce.store.policy.strict import made_strict

RULES = [
    {"paths": ["auth/"], "mode": "consult", "required": True, "reviewers": ["s1", "s2", "s3"]},
    {"paths": ["db/"], "mode": "solo", "required": True, "reviewers": ["dba", "dbb"]},
    {"paths": ["ui/"], "mode": "solo", "required": True, "reviewers": ["ux"]},
    {"paths": ["own/"], "mode": "panel", "required": True, "reviewers": ["pong", "s1"]},
    {"paths": ["pay/"], "mode": "panel"},
]


def compiled(config):
    return compile_policy(json.dumps(config).encode())


LISTS = compiled({"review": {"reviewers": ["a", "b"], "promote": RULES}})
VETO = compiled({"review": {"required": True, "reviewers": ["a", "b"], "veto": ["sec", "pong"]}})
VETOED = round_of("panel", verdict("a"), verdict("b"), verdict("sec", "right"), veto=["sec"])


def pair_of(*names):
    pair = Pair(())
    pair.seats = dict.fromkeys(names)
    return pair


def seated(policy, paths="", mode=None, named="", rounds=(), pair=None):
    lock = green_lock(*rounds)
    demand = Demand(policy, lock, paths.split())
    try:
        chosen, names = seat(demand, lock, pair, mode, named.split(), lambda: None)
    except CommandError as stop:
        return stop.refusals[0].code
    # A round that a request opens must never be one that a close finds too weak.
    assert shortfall(demand, round_of(chosen, reviewers=names)) == ""
    return " ".join([chosen, *names])


@pytest.mark.parametrize(
    ("paths", "mode", "named", "expected"),
    [
        ("x", None, "", "solo"),
        ("pay/x", None, "", "panel a b"),
        ("auth/x", None, "", "consult s1 s2 s3"),
        ("auth/x", "solo", "s3 s2", "consult s3 s2"),
        ("auth/x", None, "x", "consult x s1 s2"),
        ("auth/x", "panel", "x y", "review-too-weak"),
        ("auth/x", "panel", "s1 s2 x y z", "review-too-weak"),
        ("db/x", None, "", "solo dba"),
        ("db/x", None, "dbb", "solo dbb"),
        ("db/x", None, "x", "panel x dba"),
        ("db/x ui/x", None, "", "panel dba ux"),
        ("own/x", None, "", "too-few-reviewers"),
        ("own/x", None, "x", "panel x s1"),
    ],
)
def test_a_rule_names_its_reviewers(paths, mode, named, expected):
    assert seated(LISTS, paths, mode, named) == expected


@pytest.mark.parametrize(
    ("mode", "named", "rounds", "expected"),
    [
        (None, "a", [], "solo a"),
        ("panel", "", [], "panel a b sec"),
        (None, "x y", [], "panel x y sec"),
        ("consult", "x", [], "consult x sec"),
        (None, "", [VETOED], "panel a b sec"),
        ("solo", "", [VETOED], "solo sec"),
        ("solo", "a", [VETOED], "panel a sec"),
        ("solo", "a", [round_of("panel", reviewers=["a", "sec"], sealed={"sec": "d"})], "panel a sec"),
    ],
)
def test_one_with_a_veto_is_not_left_out(mode, named, rounds, expected):
    assert seated(VETO, "", mode, named, rounds) == expected


@pytest.mark.parametrize(
    ("seats", "paths", "mode", "named", "rounds", "expected"),
    [
        ("ping pong", "", None, "", [], "mutual ping pong"),
        ("ping pong", "", None, "x", [], "solo x"),
        ("ping pong", "", "solo", "", [], "solo"),
        ("ping pong", "", None, "", [round_of("solo", verdict("x", "right"))], "solo x"),
        ("ping pong", "", None, "", [round_of("solo", verdict("x"), reviewers=[])], "solo"),
        ("ping pong", "", "mutual", "", [round_of("solo")], "mutual ping pong"),
        ("ping pong", "", None, "", [round_of("solo", verdict("pong"))], "mutual ping pong"),
        ("ping pong", "pay/x", "mutual", "", [], "panel a b"),
        ("ping pong", "db/x", None, "", [], "solo dba"),
        ("pong bob", "", None, "", [], "solo bob"),
        ("pong bob", "db/x", None, "", [], "panel bob dba"),
        ("pong bob", "", "mutual", "", [], "too-few-reviewers"),
        ("", "", "mutual", "", [], "too-few-reviewers"),
        ("", "", None, "", [round_of("mutual", reviewers=["ping", "pong"])], "solo"),
    ],
)
def test_a_pair_that_built_it_together_reviews_it_together(seats, paths, mode, named, rounds, expected):
    assert seated(LISTS, paths, mode, named, rounds, pair_of(*seats.split()) if seats else None) == expected


@pytest.mark.parametrize(
    ("policy", "path", "seats", "asked"),
    [
        (LISTS, "own/x", "", "panel --reviewer s1 --reviewer NAME"),
        (compiled(made_strict({})), "auth/x", "pong bob", "consult --reviewer bob --reviewer NAME"),
        (compiled(made_strict({})), "auth/x", "", "consult --reviewer NAME --reviewer NAME"),
    ],
)
def test_the_hint_for_too_few_reviewers_keeps_those_who_must_sit(policy, path, seats, asked):
    lock, pair = green_lock(), pair_of(*seats.split()) if seats else None
    with pytest.raises(CommandError) as stop:
        seat(Demand(policy, lock, [path]), lock, pair, None, [], lambda: None)
    assert f"`tdd review request --mode {asked}`" in stop.value.refusals[0].hint


def passed(mode, *names):
    return round_of(mode, *map(verdict, names))


@pytest.mark.parametrize(
    ("policy", "path", "rounds", "code"),
    [
        (LISTS, "x", [], None),
        (LISTS, "pay/x", [], None),
        (LISTS, "auth/x", [], "review-required"),
        (LISTS, "auth/x", [passed("panel", "s1", "s3")], None),
        (LISTS, "auth/x", [passed("panel", "a", "b")], "review-too-weak"),
        (LISTS, "auth/x", [passed("panel", "s1", "b")], "review-too-weak"),
        (LISTS, "auth/x", [passed("panel", "s1", "s2", "x", "y", "z")], "review-too-weak"),
        (LISTS, "auth/x", [passed("mutual", "ping", "pong")], "review-too-weak"),
        (LISTS, "db/x", [round_of("solo", verdict("x"), reviewers=[])], "review-too-weak"),
        (LISTS, "db/x", [round_of("solo", verdict("dbb"), reviewers=[])], None),
        (VETO, "x", [passed("solo", "a")], None),
        (VETO, "x", [passed("mutual", "ping", "pong")], None),
        (VETO, "x", [passed("panel", "a", "b")], "review-too-weak"),
        (VETO, "x", [passed("panel", "a", "sec")], None),
        (VETO, "x", [VETOED | {"veto": []}], "review-failed"),
        (VETO, "x", [VETOED, passed("solo", "a")], "review-too-weak"),
        (VETO, "x", [VETOED, passed("solo", "sec")], None),
    ],
)
def test_a_round_is_held_against_the_policy(policy, path, rounds, code):
    lock = green_lock(*rounds)
    assert [refusal.code for refusal in demand_refusals(Demand(policy, lock, [path]), lock)] == ([code] if code else [])


@pytest.mark.parametrize(
    ("path", "rounds", "is_told"),
    [
        ("x", [], False),
        ("auth/x", [], False),
        ("pay/x", [], True),
        ("pay/x", [passed("solo", "a")], True),
        ("pay/x", [passed("panel", "a", "b")], False),
    ],
)
def test_a_rule_that_does_not_require_its_review_tells_of_the_lack(path, rounds, is_told):
    lock = green_lock(*rounds)
    assert (path in unreviewed_notice(Demand(LISTS, lock, [path]), lock)) == is_told


def test_only_a_new_strict_config_requires_the_review():
    old, new = (Demand(compiled(config), None, ["auth/a.py"]) for config in ({"policy": "strict"}, made_strict({})))
    assert [(demand.is_required, demand.mode) for demand in (old, new)] == [(False, "consult"), (True, "consult")]
    own = {"review": {"promote": RULES[-1:], "bar": 0.5}}
    assert made_strict(own) == own | {"policy": "strict"}
