"""Runs inside the offline namespace: starts a client in a tmux server of its own, and acts out a list of steps.

Usage: in_tmux.py SOCKET COMMAND STEPS, the last two as JSON. It prints what each `run` step gave, as JSON.
"""

import json
import re
import subprocess
import sys
import time

_PATIENCE_SECONDS = 60
socket, command, steps = sys.argv[1], *map(json.loads, sys.argv[2:])


def tmux(*words):
    done = subprocess.run(["tmux", "-u", "-f", "/dev/null", "-S", socket, *words], check=True, capture_output=True)
    return done.stdout.decode()


def screen():
    return tmux("capture-pane", "-p", "-t", "agent")


def until(pattern):
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not re.search(pattern, screen()):
        if time.monotonic() > deadline:
            sys.exit(f"the screen never showed {pattern}:\n{screen()}\n{json.dumps(results, indent=1)}")
        time.sleep(0.1)


def run(words):
    """`lag` is how long it went on after its last line of output first stood on the screen."""
    history = []
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        while process.poll() is None:
            history.append((time.monotonic(), screen()))
            time.sleep(0.05)
        ended, said = time.monotonic(), process.stdout.read()
    last = said.strip().rpartition("\n")[2]
    lag = next((ended - at for at, seen in history if last in seen), None)
    results.append({"code": process.returncode, "said": said, "lag": lag, "screen": screen()})


results = []
tmux("new-session", "-d", "-s", "agent", "-x", "100", "-y", "40", "sh", "-c", '"$@"; exec sh', "sh", *command)
for verb, what in steps:
    if verb == "keys":
        tmux("send-keys", "-t", "agent", *what)
    else:
        {"until": until, "run": run, "sleep": time.sleep}[verb](what)
print(json.dumps(results))
