"""Parallel work, and the end of a pair."""

import re

from support.pairing import let_time_pass


def test_lanes_in_one_worktree(agreed):
    ann, bob = agreed
    ann.refused("lane ann '{a,b}'", "usage", expect=2)
    bob.refused("agree lane", "not-proposed")
    ann.pair("lane ann src/ '*.css'")
    assert ann.write("src/0") == ["turn-not-taken"]
    ann.refused("agree lane", "own-proposal")
    assert "ann proposes the lane src/ *.css for ann" in bob.pair("wait").out
    bob.refused("lane bob web/ src/0", "lane-overlap")
    bob.pair("agree lane")
    bob.pair("lane bob web/")
    ann.pair("agree lane")
    verdicts = [bob.write(path) for path in ("web/page", "src/0", "other", "web/new.css")]
    assert verdicts == [[], ["other-lane"], ["turn-not-taken"], ["lane-overlap"]]

    ann.box.write({"src/0": "ok\nann\n", "web/page": "bob\n"})
    bob.pair("lane bob web/page")
    ann.pair("lane bob --done")
    ann.box.git("add -A")
    swept = ann.box.refused("git commit -m both", "other-lane")
    swept.reads("""
        tdd: the commit is stopped.
        REFUSED: web/page is in bob's lane [other-lane]
          next: Run `git restore --staged -- web/page`, and commit again without -a.
    """)
    ann.box.sh(re.search("`(.*)`", swept.err).group(1) + "; git commit -m mine")
    ann.refused("finish", "lane-in-progress")
    ann.pair("take")
    assert (ann.write("web/page"), bob.write("web/page"), bob.write("README.md")) == (
        ["other-lane"],
        [],
        ["not-your-turn"],
    )
    bob.refused("lane bob --done", "dirty-tree")
    bob.box.commit()
    bob.pair("lane bob --done")
    bob.refused("lane bob --done", "no-lane")
    bob.refused("lane ann --done", "not-stalled")
    bob.box.git("commit --amend -m old --no-verify", env={"GIT_COMMITTER_DATE": "2020-01-02T00:00:00Z"})
    let_time_pass(bob.box)
    bob.pair("lane ann --done")
    assert bob.status()["pair"]["lanes"] == {}


def test_finishing_needs_both_on_one_commit(apart):
    ann, bob = apart
    ann.pair("take")
    ann.box.commit({"src/0": "ok\nmore\n"})
    ann.pair("finish --follow-up 'tell <ops> | now'")
    bob.refused("finish", "heads-differ")
    bob.box.git("merge main")
    bob.pair("finish --request-change 'explain src/0 in the README'")
    assert "bob asks: explain src/0 in the README" in ann.pair("wait").out
    ann.refused("finish", "change-requested")
    ann.pair("take")
    ann.box.commit({"README.md": "explained\n"})
    ann.pair("finish")
    bob.box.git("merge main")
    ann.box.commit({"README.md": "an afterthought\n"})
    assert "and HEAD has moved to" in bob.status()["disagreements"][0]
    bob.refused("finish", "heads-differ")
    bob.box.git("merge main")
    assert "must sign again" in bob.pair("finish").out
    head = ann.box.git("rev-parse --short=7 HEAD").out.strip()
    ann.pair("finish").reads(f"""
        FINISHED: ann and bob signed off on {head}
          follow-up: tell <ops> | now
        next: `tdd pair status --format markdown` gives the record as a page.
    """)
    assert bob.pair("wait").out.startswith("FINISHED")
    page = re.sub(r"\b[0-9a-f]{7}\b", "HASH", bob.pair("status --format markdown").text)
    assert re.sub(r"DATE TIME:\d\d \| ", "", page) == PAGE
    bob.pair("start docs/problem.md --as bob")
    assert len(ann.status()["log"]) == 1


PAGE = r"""# Pair: ann and bob, finished

## State

- problem: agreed (docs/problem.md)
- solution: agreed (docs/solution.md)
- plan: agreed (docs/plan.md)
- signed off: bob, on HASH
- signed off: ann, on HASH
- follow-up: tell \<ops\> \| now

## Log

| Time (UTC) | Who | Move |
|---|---|---|
| ann | started the pair on docs/problem.md |
| bob | joined |
| bob | agreed to the problem |
| ann | proposed the solution in docs/solution.md |
| bob | agreed to the solution |
| ann | proposed the plan in docs/plan.md |
| bob | agreed to the plan |
| ann | took the turn at HASH |
| ann | signed off on HASH |
| bob | requested a change at HASH: explain src/0 in the README |
| ann | took the turn at HASH |
| ann | signed off on HASH |
| bob | signed off on HASH |
| ann | signed off on HASH, which finished the pair |
"""
