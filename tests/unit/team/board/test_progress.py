"""What may go on the board, and how its state is computed."""

import pytest
from support.records import green_lock, round_of, verdict

from enforce.store.board import check_digest
from enforce.team.board.item_form import item_refusals
from enforce.team.board.progress import Progress
from enforce.team.board.splits import inheriting

NOW = "2030-06-01T00:00:00.000Z"


def item(name, *runs, **terms):
    made = {"id": name, "title": name, **terms}
    return made | {
        "attempts": [
            {"at": f"2030-01-0{day}", "passed": passed, "said": "", "check": check_digest(made), "tree": "t1"}
            for day, passed in enumerate(runs, 2)
        ]
    }


def ended(name, result="green", at="2030-01-01", *reviews):
    return green_lock(*reviews, item=name, opened=at, outcome={"result": result, "at": at})


def progress(items, records=(), **bound):
    return Progress(items, records, {"title": "g", "at": "2030-01-01", **bound}, NOW, lambda: "t1")


@pytest.mark.parametrize(
    ("drafts", "said"),
    [
        ([item("b", after=["a", "c"]), item("c", check="x", gate="pass^3", scope=["src/"])], []),
        ([item("A")], ["duplicate-item"]),
        ([item("b"), item("b")], ["duplicate-item"]),
        ([item("b", after=["z"])], ["unknown-item"]),
        ([item("b", after=["b"])], ["dependency-cycle"]),
        ([item("b", after=["c"]), item("c", after=["b"])], ["dependency-cycle"]),
        ([item("b", after=["c"]), item("c", check="x", invariant=True)], ["invalid-item"]),
        *(([item(name, title="t")], ["invalid-item"]) for name in ("../x", "", "a b", "-x", "x\n")),
        *(
            ([item("b", **terms)], ["invalid-item"])
            for terms in (
                {"title": " "},
                {"negative": "x"},
                {"invariant": True},
                {"check": " "},
                {"check": "x", "gate": "pass@0"},
                {"cap": 0},
                {"scope": ["!x"]},
                {"review": "all"},
            )
        ),
    ],
)
def test_what_may_be_added(drafts, said):
    assert [refusal.code for refusal in item_refusals([item("a")], drafts)] == said


@pytest.mark.parametrize(
    ("subject", "records", "status"),
    [
        (item("a"), [], "ready"),
        (item("a"), [green_lock(item="a")], "active"),
        (item("a"), [ended("a")], "done"),
        (item("a"), [ended("b")], "ready"),
        (item("a"), [ended("a", "tests-only")], "ready"),
        (item("a"), [ended("a", "abandoned")] * 3, "stuck"),
        (item("a", cap=1), [green_lock(round_of("solo", verdict("x", "right")), item="a")], "stuck"),
        (item("a", review="solo"), [ended("a")], "ready"),
        (item("a", review="solo"), [ended("a", "green", "2030-01-01", round_of("solo", verdict("x")))], "done"),
        (item("a", True, check="x"), [], "done"),
        (item("a", True, check="x") | {"check": "y"}, [], "ready"),
        (item("a", True, False, check="x"), [], "ready"),
        (item("a", False, check="x"), [ended("a")], "ready"),
        (item("a", False, check="x"), [ended("a", at="2030-02-01")], "done"),
        (item("a", False, False, False, check="x"), [], "stuck"),
        (item("a", False, False, False, True, check="x"), [], "done"),
        (item("a", False, False, True, False, check="x"), [], "ready"),
        (item("a", after=["gone"]), [], "blocked"),
        (item("a", check="x", invariant=True), [ended("a")], "ready"),
        (item("a", True, check="x", invariant=True), [], "done"),
    ],
)
def test_a_status_is_computed(subject, records, status):
    assert progress([subject], records).status(subject) == status


def test_an_invariant_holds_only_for_the_tree_that_it_saw():
    whole = item("i", True, check="x", invariant=True)
    assert Progress([whole], [], None, NOW, lambda: "t2").status(whole) == "ready"


def test_what_is_ready_comes_in_order_and_invariants_last():
    items = [item("i", check="x", invariant=True), item("b", after=["a"]), item("a"), item("c")]
    ready = [[found["id"] for found in progress(items, map(ended, done)).ready] for done in ("", "a", "abc")]
    assert ready == [["a", "c"], ["b", "c"], ["i"]]


@pytest.mark.parametrize(
    ("items", "bound", "answer"),
    [
        ([], {}, "OPEN"),
        ([item("a")], {"cycles": 1, "deadline": "2031-01-01T00:00:00Z"}, "OPEN"),
        ([item("a")], {"deadline": "2030-01-01T00:00:00Z"}, "ESCALATE"),
        ([item("a", False, check="x")], {"cycles": 1}, "ESCALATE"),
        ([item("a", False, check="x", cap=1), item("b")], {}, "ESCALATE"),
        ([item("a", False, True, check="x")], {"cycles": 1, "deadline": "2030-01-01T00:00:00Z"}, "DONE"),
    ],
)
def test_convergence(items, bound, answer):
    assert progress(items, **bound).convergence[0] == answer


@pytest.mark.parametrize(
    ("old", "own", "terms"),
    [
        ({"scope": ["src/"], "review": "consult", "tier": "deep"}, {}, {}),
        ({"scope": ["src/"]}, {"scope": ["src/a/", "lib/"]}, {"scope": ["src/a/"]}),
        ({"scope": ["src/"]}, {"scope": ["*"]}, {}),
        ({"review": "consult", "tier": "deep"}, {"review": "solo", "tier": "deeper"}, {"tier": "deeper"}),
        ({"review": "solo"}, {"review": "panel"}, {"review": "panel"}),
        ({"rubric": {"look": "bold"}}, {"rubric": {"look": "any"}}, {}),
    ],
)
def test_a_replacement_escapes_none_of_the_terms(old, own, terms):
    assert inheriting(own, old) == old | terms
