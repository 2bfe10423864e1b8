"""What a round of verdicts comes to."""

import pytest
from support.records import green_lock, round_of, scores, verdict

from enforce.rules.tally import standing

TASTE = {"look": "", "feel": ""}


def decided(by, answer):
    return {"decision": {"by": by, "verdict": answer, "reason": "weighed"}}


@pytest.mark.parametrize(
    ("review", "result", "failed"),
    [
        (round_of("solo"), "waiting", []),
        (round_of("solo", verdict("a")), "passed", []),
        (round_of("solo", verdict("a", "extra-mile")), "passed", []),
        (round_of("solo", verdict("a", "smart", "on-task")), "failed", ["on-task", "smart"]),
        (round_of("solo", verdict("a") | {"axes": {}}), "failed", ["on-task", "correct", "right", "smart"]),
        (round_of("solo", verdict("a"), tree="t0"), "lapsed", []),
        (round_of("solo", verdict("ping")), "lapsed", []),
        (round_of("solo", verdict(" PONG ")), "lapsed", []),
        (round_of("solo", verdict("x"), reviewers=["a"]), "waiting", []),
        (round_of("panel", verdict("a"), reviewers=["a", "b"]), "waiting", []),
        (round_of("panel", verdict("a"), verdict("A")), "waiting", []),
        (round_of("panel", verdict("a", "right"), verdict("b", "smart"), verdict("c")), "passed", []),
        (round_of("panel", verdict("a", "right"), verdict("b", "right"), verdict("c")), "failed", ["right"]),
        (round_of("panel", verdict("a", "right"), verdict("b")), "failed", ["right"]),
        (round_of("consult", verdict("a"), verdict("b")), "undecided", []),
        (round_of("consult", verdict("a", "right"), verdict("b"), **decided("lead", "pass")), "passed", []),
        (round_of("consult", verdict("a", "right"), verdict("b"), **decided("pong", "pass")), "undecided", ["right"]),
        (round_of("consult", verdict("a"), verdict("b"), **decided("pong", "pass")), "passed", []),
        (round_of("consult", verdict("a"), verdict("b"), **decided("lead", "fail")), "failed", []),
        (
            round_of("panel", scores("a", look=0.7, feel=0.7), scores("b", look=0.9, feel=0.9), rubric=TASTE),
            "passed",
            [],
        ),
        (round_of("panel", verdict("a", "right"), verdict("b"), verdict("c"), veto=["A"]), "failed", ["right"]),
        (round_of("panel", verdict("a", "extra-mile"), verdict("b", "right"), verdict("c"), veto=["a"]), "passed", []),
        (
            round_of("panel", verdict("a"), verdict("b", "right"), verdict("c", "right"), veto=["a"]),
            "failed",
            ["right"],
        ),
        (round_of("consult", verdict("a", "right"), verdict("b"), veto=["a"]), "failed", ["right"]),
        (
            round_of("consult", verdict("a", "right"), verdict("b"), veto=["a"], **decided("x", "pass")),
            "failed",
            ["right"],
        ),
        (round_of("consult", verdict("a"), verdict("b", "right"), veto=["a"], **decided("x", "pass")), "passed", []),
        (
            round_of("panel", scores("a", look=0.8, feel=0.7), scores("b", look=1, feel=1), rubric=TASTE, veto=["a"]),
            "failed",
            ["feel"],
        ),
        (round_of("mutual", verdict("ping"), verdict("pong")), "passed", []),
        (round_of("mutual", verdict("ping"), verdict("pong", "on-task")), "failed", ["on-task"]),
        (round_of("mutual", scores("ping", look=0.7), scores("pong", look=1), rubric={"look": ""}), "failed", ["look"]),
        (round_of("mutual", verdict("pong"), reviewers=["ping", "pong"]), "waiting", []),
        (round_of("mutual", verdict("pong"), verdict("Pong")), "waiting", []),
        (round_of("mutual", verdict("pong"), verdict("eve")), "lapsed", []),
        (round_of("solo", scores("a", look=0.9, feel=0.6), rubric=TASTE), "failed", ["feel"]),
        (
            round_of(
                "solo", scores("a", look=0.7, feel=0.6), scores("pong", look=1, feel=1), rubric=TASTE, reviewers=[]
            ),
            "failed",
            ["feel", "look"],
        ),
    ],
)
def test_a_round_comes_to(review, result, failed):
    found = standing(green_lock(review))
    assert (found.result, list(found.failed)) == (result, failed)


def test_only_the_last_round_counts():
    assert standing(green_lock()).result == "none"
    assert standing(green_lock(round_of("solo", verdict("a")), round_of("solo"))).result == "waiting"


@pytest.mark.parametrize("change", [{"concerns": [{"id": "C1"}]}, {"phase": "red"}, {"provers": ["a", "pong"]}])
def test_a_pass_lapses(change):
    assert standing(green_lock(round_of("solo", verdict("a")), **change)).result == "lapsed"


def test_dissent_is_kept():
    found = standing(green_lock(round_of("panel", verdict("a", "right"), verdict("b"), verdict("c"))))
    assert list(found.dissent) == [("right", "a")]


@pytest.mark.parametrize(
    ("failed", "routes"),
    [
        (["on-task"], {"test-author": ["on-task"]}),
        (["on-task", "right", "smart"], {"test-author": ["on-task"], "implementer": ["right", "smart"]}),
        ([], {}),
    ],
)
def test_a_failure_is_routed(failed, routes):
    assert standing(green_lock(round_of("solo", verdict("a", *failed)))).routes == routes
