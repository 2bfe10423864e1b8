"""A terminal program that draws itself as Claude Code does, and answers with the bytes that it was sent.

Run it as `claude`. A question with the word `slowly` keeps it busy for a second, and one with `never` for good.
"""

import os
import re
import time
import tty

RULE = "─" * 60


def draw(history, draft="", footer="? for shortcuts"):
    above = [*history[-12:], "", RULE]
    shown = draft or "\x1b[7mT\x1b[0;2mry something\x1b[0m"
    screen = "\r\n".join([*above, f"❯\xa0{shown}", RULE, f"  {footer}"])  # noqa: RUF001
    os.write(1, f"\x1b[H\x1b[2J{screen}\x1b[{len(above) + 1};3H".encode())


tty.setraw(0)
os.write(1, b"\x1b[?2004h\x1b[?1049h")
history, typed = ["stand-in"], b""
draw(history)
while not typed.endswith(b"\x04"):
    typed += os.read(0, 4096)
    text = re.sub(r"\x1b\[20[01]~", "", typed.decode(errors="replace"))
    if not typed.endswith(b"\x1b[201~\r"):
        draw(history, text)
        continue
    history += [f"> {text.strip()}", ""]
    draw(history, footer="esc to interrupt")
    time.sleep(600 if "never" in text else 1 if "slowly" in text else 0)
    heard = re.search(r": (.*) \(Answer", text).group(1)
    history += [f"● You said: {heard}", f"  at {time.time()}", "", "✻ Worked for 1s"]
    typed = b""
    draw(history)
