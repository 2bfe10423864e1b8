"""Two processes at once, with the real `tdd`, git hooks and pytest, from `start` to `finish`."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from support.pairing import ANN, BOB, PAPERS

pytestmark = pytest.mark.real_processes

PARTNER = Path(__file__).with_name("partner.sh")


def test_two_processes_each_build_a_slice_and_review_the_others(project):
    project.commit(PAPERS)
    base = project.git("rev-parse HEAD").out.strip()

    def at_work(first, env, *part):
        words = ["sh", "-ec", f'{first}; exec sh -e "$@"', "sh", PARTNER, *part]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(words, cwd=project.root, env=project.env | env, start_new_session=True, **pipes)

    both = [at_work("tdd pair start docs/problem.md --as ann", ANN, "bob", "mul", "*", "18")]
    try:
        assert both[0].stdout.readline().startswith("STARTED")
        both.append(at_work("tdd pair join bob", BOB, "ann", "sub", "-", "3"))
        said = [process.communicate()[0] for process in both]
    finally:
        for process in both:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert [process.returncode for process in both] == [0, 0], "\n".join(said)
    assert all("FINISHED: ann and bob signed off" in text and "follow-up: tag the release" in text for text in said)
    built = {(r["title"], r["green"]["by"], r["reviews"][-1]["verdicts"][0]["by"]) for r in project.receipts}
    assert built == {("mul", "ann", "bob"), ("sub", "bob", "ann")}
    assert project.git("status --porcelain").out == ""
    project.tdd(f"verify {base}..HEAD")
