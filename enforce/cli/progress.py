"""Shows that a run is alive: one live line on a terminal, and in a pipe a plain line now and then."""

import os
import sys
import threading
import time
from collections.abc import Callable

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.text import Text

from enforce.rules.wording import printable

PIPE_SECONDS = 30.0
_TERMINAL_SECONDS = 0.2


class Progress:
    """Call it with what has begun. `detail` gives what the runner has printed since a moment."""

    def __init__(self) -> None:
        self.detail: Callable[[float], str] = lambda since: ""
        self._doing, self._since = "", 0.0
        self._ended = threading.Event()
        self._ticker: threading.Thread | None = None

    def __call__(self, doing: str) -> None:
        self._doing, self._since = printable(doing), time.time()
        if self._ticker is None:
            is_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
            self._ticker = threading.Thread(target=self._live if is_terminal else self._plain, daemon=True)
            self._ticker.start()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *error: object) -> None:
        self._ended.set()
        if self._ticker:
            self._ticker.join()

    def _line(self) -> str:
        return f"{self._doing}, {time.time() - self._since:.0f} s"

    def _plain(self) -> None:
        while not self._ended.wait(PIPE_SECONDS):
            print(f"still {self._line()}", file=sys.stderr, flush=True)

    def _live(self) -> None:
        with Live(console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False) as live:
            while True:
                said = " ".join(printable(self.detail(self._since)).split())
                line = Text.assemble(f"{self._line()}  ", (said, "dim"), no_wrap=True, overflow="ellipsis")
                live.update(line, refresh=True)
                if self._ended.wait(_TERMINAL_SECONDS):
                    return
