"""On a terminal and in a pipe: progress, colour, completion, help, `watch` and `log --stats`."""

import os
import pty
import select
import signal
import subprocess
import time

import pytest
from support.sandbox import CALC, CALC_WITH_MUL, DEV_BIN, NEW_TEST, WEAK_TEST

SLOW = CALC_WITH_MUL.replace("    return a * b", "    import time\n    time.sleep(1.5)\n    return a * b")


class Terminal:
    def __init__(self, box, words, env=None):
        self.screen, child_end = pty.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), child_end)
        self.child = subprocess.Popen(words, cwd=box.root, env=box.env | {"TERM": "xterm"} | (env or {}), **streams)
        os.close(child_end)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.kill()
        self.child.wait()
        os.close(self.screen)

    def until(self, wanted):
        seen, deadline = b"", time.monotonic() + 120
        while wanted.encode() not in seen:
            assert select.select([self.screen], [], [], max(0, deadline - time.monotonic()))[0], seen
            try:
                seen += os.read(self.screen, 4096)
            except OSError:
                pytest.fail(f"it ended without {wanted!r}: {seen!r}")
        return seen.decode(errors="replace")


@pytest.mark.parametrize("env, heading", [({}, "\x1b[32m\x1b[1mGREEN:"), ({"NO_COLOR": "1"}, "\x1b[2KGREEN:")])
@pytest.mark.real_processes
def test_a_terminal_gets_live_progress_and_colour_unless_told_not_to(red, env, heading):
    red.write({"calc.py": SLOW})
    with Terminal(red, ["tdd", "green"], env) as terminal:
        shown = terminal.until("next:")
    assert "running pytest, 1 s" in shown
    assert "tests/test_new.py" in shown.partition("GREEN")[0]
    assert heading in shown


@pytest.mark.real_processes
def test_watch_runs_on_each_save_and_says_when_green_is_worth_it(red):
    before = red.lock
    with Terminal(red, ["tdd", "watch"], {"NO_COLOR": "1"}) as terminal:
        terminal.until("[named-fails]")
        red.write({"calc.py": CALC_WITH_MUL})
        terminal.until("Run `tdd green` to prove it.")
        red.write({"tests/test_new.py": WEAK_TEST})
        terminal.until("[frozen-changed]")
        terminal.child.send_signal(signal.SIGINT)
        assert terminal.child.wait(30) == 0
    assert red.lock == before


@pytest.mark.parametrize(
    "line, offered",
    [
        ("tdd re", "red restore resolve resume"),
        ("tdd red --al", "--allow-failing"),
        ("tdd red tests/test_n", "tests/test_new.py"),
        ("tdd red tests/test_new.py::", "test_mul TestMore TestMore::test_in"),
        ("tdd red tests/test_new.py::TestMore::t", "test_in"),
        ("tdd validate i", "implementer"),
    ],
)
def test_bash_completes(plain, line, offered):
    plain.write({"tests/test_new.py": NEW_TEST + "class TestMore:\n    def test_in(self): pass\n"})
    script = 'eval "$(tdd completion bash)"; COMP_LINE=$1 COMP_POINT=${#1}; _tdd_complete tdd; echo "${COMPREPLY[@]}"'
    assert set(plain.run(["bash", "-c", script, "bash", line]).out.split()) - {"review"} == set(offered.split())
    assert not plain.exists(".tdd")


def test_stats_show_the_cost_and_the_catch(red):
    red.write({"calc.py": CALC + "x = 1\n"})
    red.refused("green", "named-fails")
    red.tdd("dispute test_mul --reason why")
    red.tdd("resolve --reason so")
    red.write({"calc.py": CALC_WITH_MUL})
    red.tdd("close")
    red.tdd("log --stats").reads(f"""
        1 past slice
          slices: 1 green
          amendments: none
          overrides: 1 resolve
          in this worktree since {red.json("log")["refused"][0]["at"][:10]}: 3 test runs in 0.0 s
          refusals: 1 named-fails
    """)


@pytest.mark.real_processes
def test_a_broken_installation_gives_no_traceback(plain):
    command = [
        DEV_BIN / "python",
        "-c",
        "import sys; sys.modules['enforce.steps.green'] = None; import enforce.__main__",
    ]
    ran = subprocess.run([*command, "green"], cwd=plain.root, env=plain.env, capture_output=True, text=True)
    assert (ran.returncode, "Traceback" in ran.stderr, "[internal-error]" in ran.stderr) == (3, False, True)
