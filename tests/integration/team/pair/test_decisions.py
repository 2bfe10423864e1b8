"""Rejections, notes and the hardening."""

from support.pairing import BOB, LOG, Member, let_time_pass


def test_a_rejection_reaches_the_proposer_and_holds_until_a_new_proposal(two):
    ann, bob = two
    ann.pair("start docs/problem.md --as ann")
    bob.pair("join bob")
    bob.refused("reject solution --reason early", "out-of-order")
    bob.pair("agree problem")
    bob.refused("reject problem --reason late", "not-proposed")
    bob.refused("reject solution --reason none", "not-proposed")
    ann.pair("propose solution docs/solution.md")
    ann.refused("reject solution --reason mine", "own-proposal")
    bob.refused("reject solution --reason ' '", "usage", expect=2)
    bob.pair("reject solution --reason 'it needs {a} lock'")
    assert "YOUR MOVE: bob rejected the solution: it needs {a} lock" in ann.pair("wait").out
    bob.refused("wait --timeout 0", "wait-timeout")
    bob.refused("agree solution", "not-proposed")
    assert bob.status()["pair"]["stages"] == {"problem": "agreed", "solution": "rejected", "plan": "none"}
    assert "ended by force" not in (page := bob.pair("status --format markdown").out)
    assert "| bob | rejected the solution: it needs {a} lock |" in page
    ann.pair("propose solution docs/solution.md")
    bob.pair("agree solution")


def test_a_problem_that_a_person_set_falls_to_whoever_rejects_it(toy, two):
    ann, bob = two
    Member(toy, {}).pair("start docs/problem.md")
    ann.pair("join ann")
    bob.pair("join bob")
    bob.pair("reject problem --reason vague")
    assert "tdd pair propose problem" in bob.pair("wait").out


def test_decisions_are_listed_and_printed_at_the_end(toy, agreed):
    ann, bob = agreed
    bob.pair("propose plan docs/solution.md")
    ann.pair("reject plan --reason 'that is the solution'")
    bob.pair("propose plan docs/plan.md")
    ann.pair("agree plan")
    ann.pair("take")
    let_time_pass(toy)
    bob.refused("note ''", "usage", expect=2)
    bob.pair("note 'cents, not floats'")
    bob.refused("wait --timeout 0", "partner-stalled")
    assert [(made["kind"], made["by"], made["stage"], made["text"]) for made in ann.status()["decisions"]] == [
        ("rejection", "ann", "plan", "that is the solution"),
        ("note", "bob", None, "cents, not floats"),
    ]
    ann.refused("propose hardening docs/plan.md", "usage", expect=2)
    assert "cents" not in ann.pair("finish").out
    assert "  ann rejected the plan: that is the solution\n  bob noted: cents, not floats\n" in bob.pair("finish").out


def start_hardened(ann, bob):
    ann.pair("start docs/problem.md --as ann --harden")
    bob.pair("join bob")
    ann.refused("propose hardening docs/plan.md", "out-of-order")
    bob.pair("agree problem")
    for stage in ("solution", "plan"):
        ann.pair(f"propose {stage} docs/{stage}.md")
        bob.pair(f"agree {stage}")
    assert "tdd pair propose hardening FILE" in ann.pair("take").out


def test_a_hardened_pair_finishes_on_an_agreed_hardening_of_todays_source(toy, two):
    ann, bob = two
    start_hardened(ann, bob)
    ann.refused("finish", "not-hardened")
    toy.write({"tried.xyz": "Two writers at once.\n", "src/a": "one\n"})
    ann.refused("propose hardening tried.xyz", "dirty-tree")
    ann.box.sh("git add src && git commit -qm a")
    ann.pair("propose hardening tried.xyz")
    assert "waits for bob to agree" in ann.refused("finish", "not-hardened").err
    ann.refused("wait --timeout 0", "wait-timeout")
    assert "the hardening waits for you" in bob.pair("wait").out
    bob.pair("reject hardening --reason 'no crash was tried'")
    assert "no crash was tried" in ann.pair("wait").out
    toy.append("tried.xyz", "A kill.\n")
    ann.pair("propose hardening tried.xyz")
    bob.pair("agree hardening")

    ann.box.commit({"docs/more.md": "No source.\n"})
    assert bob.status()["pair"]["stages"]["hardening"] == "agreed"
    toy.write({"src/a": "two\n"})
    assert bob.status()["pair"]["stages"]["hardening"] == "lapsed"
    ann.box.commit()
    assert "source has changed" in ann.refused("finish", "not-hardened").err
    bob.refused("agree hardening", "proposal-changed")
    ann.pair("propose hardening tried.xyz")
    bob.pair("agree hardening")
    ann.box.sh("git rm -q tried.xyz && git commit -qm tidy")
    ann.pair("finish")
    assert "no follow-ups" in bob.pair("finish").out


def test_a_hardening_crosses_worktrees(toy, two):
    toy.git("worktree add -q ../bobs -b bob")
    ann, bob = two[0], Member(toy, BOB, "bobs")
    start_hardened(ann, bob)
    ann.box.commit({"src/a": "one\n", "docs/tried.md": "Races.\n"})
    bob.refused("propose hardening docs/plan.md", "heads-differ")
    ann.pair("propose hardening docs/tried.md")
    assert "Run `git merge" in bob.refused("agree hardening", "heads-differ").err
    bob.box.git("merge main")
    bob.pair("agree hardening")
    ann.pair("finish")
    bob.pair("take")
    bob.box.commit({"src/b": "late\n"})
    bob.refused("finish", "not-hardened")
    assert "the work has no agreed hardening" in Member(toy, {}).pair("finish --force --reason enough").out
    assert not toy.exists(LOG)
