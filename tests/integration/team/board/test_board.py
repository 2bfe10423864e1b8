"""The board, through the command line."""

from concurrent.futures import ThreadPoolExecutor

from support.sandbox import CALC_WITH_MUL, NEW_TEST

GOAL = "# Multiply\nSpecific: mul\nMeasurable: tests\nAchievable: small\nRelevant: asked for\nTime-bound: 6 cycles\n"
PLAN = """
- B-1: Multiplies
  scope: calc.py
- B-2: Says a | b <i>
  after: B-1
  check: `grep -q mul README.md`
  negative: `grep -q div README.md`
- B-3: No litter
  check: `test ! -e litter`
  invariant: yes
"""
AGENT = {"CLAUDECODE": "1"}


def board_files(box):
    return {path.name: path.read_bytes() for path in box.root.glob(".tdd/board/**/*.json")}


def test_from_the_goal_to_done(project):
    box = project
    box.tdd("board goal -", stdin=GOAL)
    box.tdd("board import -", stdin=PLAN)
    assert box.json("board next")["item"]["id"] == "B-1"
    box.refused("open --item B-2", "item-blocked")
    box.tdd("open --item b-1")
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")
    assert box.git("status --porcelain").out == "" and box.lock["scope"][0][0] == "calc.py"
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("close --commit")
    box.refused("board check B-2", "check-failed", env={"TDD_ROLE": "implementer"})
    box.tdd("board show").reads("""
        BOARD: 1 of 3 items done
          goal: Multiply
          bound: 6 cycles; 2 cycles spent
          done     B-1  Multiplies
          ready    B-2  Says a | b <i> (1 of 3 attempts used)
          blocked  B-3  No litter (invariant; after B-2)
        next: Run `tdd board next`.
    """)
    box.write({"README.md": "mul div\n"})
    box.refused("board check B-2", "negative-passed")
    box.write({"README.md": "mul\n"})
    box.tdd("board check B-2", cwd="tests")
    box.tdd("board check B-3")
    box.write({"litter": ""})
    box.tdd("board converged", expect=1).reads("""
        OPEN: 1 of 3 items left: B-3
          goal: Multiply
          bound: 6 cycles; 5 cycles spent
          the check of B-3 failed with exit 1
        next: Mend the work, then run `tdd board converged`.
    """)
    box.sh("rm litter")
    assert box.json("board converged")["answer"] == "DONE"
    box.commit()
    box.tdd("board converged")
    assert box.git("status --porcelain").out == ""
    assert "| B-2 | Says a \\| b \\<i\\> | done | its check passed |" in box.tdd("board report").out


def test_gates_caps_and_overrides(plain):
    box = plain
    second_run = "'echo >> ../runs; test $(wc -l < ../runs) = 2'"
    box.tdd("board goal -", stdin=GOAL.replace("6", "3"))
    box.tdd(f"board add a A --check {second_run} --gate pass@3 --cap 1")
    box.tdd("board check a")
    assert box.read("../runs") == "\n\n"
    edit = "board edit a --gate pass^2 --reason steady"
    box.refused(edit, "override", env=AGENT)
    box.tdd(edit)
    assert box.json("board guard a")["answer"] == "CONTINUE"
    box.write({"../runs": b"\n"})
    assert "in run 2 of pass^2" in box.refused("board check a", "check-failed").text
    box.tdd("board guard a", expect=1).reads("""
        ESCALATE: a has used its cap of 1 attempt
          goal: Multiply
          bound: 3 cycles; 2 cycles spent
        next: Stop, and ask a person. They can allow more with `tdd board edit a --cap 4 --reason "..."`.
    """)
    box.tdd("board add b B --check true --negative no-such-program --after a")
    box.refused("board check b", "negative-broken")
    assert box.json("board guard b", expect=1)["reason"] == "the goal's cap of 3 cycles is spent"
    box.refused("board goal -", "goal-exists", stdin=GOAL)
    box.tdd("board goal - --force --reason more", stdin=GOAL)
    box.refused("board remove a --reason done", "item-needed")
    box.tdd("board remove b --reason unwanted")
    box.refused("board add b B", "duplicate-item", expect=2)
    report = box.tdd("board report").out
    assert all(
        part in report
        for part in ("Tester changed a (gate was pass@3): steady", "changed the goal", "Tester removed b: unwanted")
    )


def test_a_bad_plan_leaves_the_board_as_it_was(plain):
    plain.tdd("board import -", stdin=PLAN)
    before = board_files(plain)
    more = "- B-4: Sound\n- B-5: x (after B-6)\n- B-6: y (after B-5, B-9)\n"
    plain.refused("board import -", "duplicate-item", "dependency-cycle", "unknown-item", stdin=PLAN + more, expect=2)
    plain.refused("board edit B-1 --after B-2 --reason loop", "dependency-cycle", expect=2)
    assert board_files(plain) == before
    assert plain.json("board import - --new", stdin=PLAN + "- B-4: Sound")["added"] == [{"id": "B-4", "title": "Sound"}]


def test_parallel_writers_lose_nothing(plain):
    plain.tdd("board add a A --check false --cap 9")
    lines = ["board check a", "board add same S"] * 3 + ["board add b B", "board add c C"]
    with ThreadPoolExecutor(len(lines)) as pool:
        codes = sorted(ran.code for ran in pool.map(lambda line: plain.tdd(line, expect=None), lines))
    items = plain.json("board show")["items"]
    assert codes == [0, 0, 0, 1, 1, 1, 2, 2]
    assert [(item["position"], item["failures"]) for item in items] == [(1, 3), (2, 0), (3, 0), (4, 0)]


def test_no_hand_declares_an_item_done_and_no_hook_runs_a_check(project):
    box, path = project, ".tdd/board/items/a.json"
    box.tdd("board add a A --check 'touch ../ran; false'")
    box.commit()
    assert not box.exists("../ran")
    box.write({path: box.read(path).replace("false", "true")})
    box.refused("board check a", "board-tampered")
    box.refused("git commit -am easier", "board-tampered")
    box.git(f"rm -qf {path}")
    box.refused("git commit -m gone", "board-tampered", env=AGENT)
    box.git("commit -m cleared")


def test_an_item_can_ask_for_a_review(plain):
    plain.tdd("board add a A --rubric -", stdin="- look: pleases\n")
    plain.tdd("open --item a --refactor")
    plain.tdd("green")
    plain.refused("close", "review-required")
    plain.refused("review request --rubric -", "invalid-rubric", stdin="- easy\n")
    assert "- look: pleases" in plain.tdd("review request").out
    plain.tdd("review submit --as eve --score look 0.8")
    plain.tdd("close")
    plain.tdd("board converged")


def test_verify_lists_the_boards_overrides(plain):
    plain.tdd("board add a A --check false")
    plain.commit()
    plain.tdd("board edit a --check true --reason easier")
    plain.commit()
    (notice,) = plain.json("verify HEAD^")["notices"]
    assert notice["message"] == "Tester changed check in .tdd/board/items/a.json; reason: easier"


def test_the_board_does_not_converge_over_a_check_that_never_ran(project):
    project.tdd("board add B-1 Nothing --check false")
    project.tdd("open --item B-1 --refactor")
    project.tdd("close")
    assert project.json("board converged", expect=1)["answer"] == "OPEN"
