"""What a long command says while it runs."""

import time

from enforce.cli import progress


def test_a_pipe_gets_a_plain_line_now_and_then(monkeypatch, capsys):
    monkeypatch.setattr(progress, "PIPE_SECONDS", 0.05)
    with progress.Progress() as tell:
        tell("running \x1b[2J")
        time.sleep(0.5)
    assert capsys.readouterr().err.startswith("still running \\x1b[2J, 0 s\n")
