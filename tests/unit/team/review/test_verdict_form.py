"""A verdict answers all that its round asks, and nothing else."""

import pytest
from support.records import round_of, verdict

from enforce.team.review.submit import parse_verdict
from enforce.team.review.verdict_form import blank_verdict, form_refusals, tidied

AXES = verdict("a")["axes"]
CONCERNS = [{"id": "C1", "text": "rounding"}]
TASTE = round_of("solo", rubric={"look": "", "feel": ""})


@pytest.mark.parametrize(
    ("review", "concerns", "answer", "codes"),
    [
        (round_of("solo"), [], {"axes": AXES}, []),
        (round_of("solo"), [], {"axes": verdict("a", "extra-mile")["axes"]}, []),
        (round_of("solo"), [], {"axes": {"right": AXES["right"]}}, ["missing-axis"] * 3),
        (round_of("solo"), [], {"axes": AXES | {"smrt": AXES["smart"]}}, ["invalid-verdict"]),
        (round_of("solo"), [], {"axes": AXES, "scores": {"look": {"score": 1}}}, ["invalid-verdict"]),
        (round_of("solo"), [], {"axes": AXES | {"smart": {"verdict": "pass", "evidence": " "}}}, ["invalid-verdict"]),
        (round_of("solo"), CONCERNS, {"axes": AXES}, ["unanswered-concern"]),
        (round_of("solo"), CONCERNS, {"axes": AXES, "concerns": {"C1": " "}}, ["unanswered-concern"]),
        (round_of("solo"), CONCERNS, {"axes": AXES, "concerns": {"C1": "fine"}}, []),
        (round_of("solo"), [], {"axes": AXES, "concerns": {"C1": "fine"}}, ["invalid-verdict"]),
        (TASTE, [], {"scores": {"look": {"score": 0}, "feel": {"score": 1}}}, []),
        (TASTE, [], {"scores": {"look": {"score": 1}}}, ["missing-axis"]),
    ],
)
def test_the_form(review, concerns, answer, codes):
    assert [refusal.code for refusal in form_refusals(review, concerns, answer)] == codes


def test_spelling_is_forgiven():
    typed = {
        "axes": {"On_Task": {"verdict": " PASS", "evidence": "e"}},
        "concerns": {"c1": "ok"},
        "candidate_tests": None,
    }
    assert tidied(typed, round_of("solo"), CONCERNS) == {
        "axes": {"on-task": {"verdict": "pass", "evidence": "e"}},
        "concerns": {"C1": "ok"},
    }
    assert tidied({"scores": {"Look": 0.5}}, TASTE, []) == {"scores": {"look": {"score": 0.5}}}


def test_two_spellings_of_one_axis_do_not_hide_each_other():
    typed = {"axes": AXES | {"Right": {"verdict": "fail", "evidence": "e"}}}
    assert len(form_refusals(round_of("solo"), [], tidied(typed, round_of("solo"), []))) == 1


def test_the_blank_form_lists_what_is_asked():
    blank = blank_verdict(round_of("solo"), CONCERNS)
    assert (list(blank["axes"]), list(blank["concerns"])) == (
        ["on-task", "correct", "right", "smart", "extra-mile"],
        ["C1"],
    )


def test_a_code_block_around_a_verdict_is_forgiven():
    assert parse_verdict(b'```json\r\n{"axes": {}}\r\n```\r\n') == {"axes": {}}
