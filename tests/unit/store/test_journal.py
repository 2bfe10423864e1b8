"""The journal's size on disk."""

import os

from enforce.rules.refusal import Refusal
from enforce.store import journal
from enforce.store.local import Local


def test_the_journal_is_bounded_and_outlives_a_line_cut_short(tmp_path):
    local = Local(str(tmp_path))
    refusals = [Refusal("code", "x" * 100_000, "hint")] * 1000
    for _ in range(500):
        journal.record(local, "green", refusals)
    files = list(tmp_path.glob(".tdd/local/journal*"))
    assert len(files) == 2 and all(file.stat().st_size < journal.MOST_BYTES + 10_000 for file in files)
    os.truncate(local.path("journal.jsonl"), os.path.getsize(local.path("journal.jsonl")) - 10)
    journal.record(local, "close")
    assert journal.entries(local)[-1]["command"] == "close"
