"""Runs the demo on a terminal, and draws what it showed as demo.svg."""

import io
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

DOCS = Path(__file__).parent
# The live progress line, from hiding the cursor to erasing it.
PROGRESS = r"(?s)\x1b\[\?25l.*?\x1b\[\?25h\r*(\x1b\[1A\x1b\[2K)?"


def transcript() -> str:
    screen, demos_end = pty.openpty()
    command = [sys.executable, str(DOCS.parent / "examples/demo.py")]
    shown = b""
    with subprocess.Popen(command, stdout=demos_end, env={"PATH": os.environ["PATH"], "TERM": "xterm"}) as demo:
        os.close(demos_end)
        with suppress(OSError):  # That is how Linux ends a terminal's output.
            while chunk := os.read(screen, 4096):
                shown += chunk
    if demo.returncode:
        sys.exit(shown.decode())
    return re.sub(PROGRESS, "", shown.decode()).replace("\r", "").strip()


def main() -> None:
    console = Console(record=True, width=110, file=io.StringIO())
    for line in transcript().split("\n"):
        console.print(Text.from_ansi(line, style={"#": "bright_black", "$": "bold cyan"}.get(line[:1], "")))
    # Without the web font, so that the picture fetches nothing.
    picture = re.sub(r"(?s)\s*@font-face \{.*?\}", "", console.export_svg(title="make demo", unique_id="demo"))
    (DOCS / "demo.svg").write_text(picture.replace("Fira Code, monospace", "DejaVu Sans Mono, Menlo, monospace"))


if __name__ == "__main__":
    main()
