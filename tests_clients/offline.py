"""Runs one command beside the scripted model, in a network namespace that has only loopback.

`play` starts this file again inside the namespace, with the job on stdin and the outcome on stdout.
"""

import json
import os
import shutil
import subprocess
import sys
from typing import NamedTuple

from scripted_model import ScriptedModel

# Stands for the model's address in a command and its environment, since the port is chosen inside.
MODEL_URL = "@MODEL_URL@"
_SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
_SECONDS = 240


class Played(NamedTuple):
    """`heard` is each part's last request to the model, and `left` its steps that were never asked for."""

    code: int
    out: str
    err: str
    heard: dict[str, str]
    left: dict[str, list]


def play(words, directory, environ, script):
    """The command gets `environ` and nothing else. Whatever it leaves running dies with the namespace."""
    as_root = [] if os.geteuid() == 0 else ["--map-root-user"]
    unshare = [shutil.which("unshare", path=_SYSTEM_PATH), *as_root, "--net", "--pid", "--kill-child", "--mount-proc"]
    job = json.dumps({"words": words, "directory": str(directory), "environ": environ, "script": script})
    done = subprocess.run(
        [*unshare, sys.executable, "-B", __file__],
        input=job,
        env={"PATH": _SYSTEM_PATH},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return Played(**json.loads(done.stdout))


def _inside(job):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    links = json.loads(subprocess.run(["ip", "-json", "link"], check=True, capture_output=True).stdout)
    if [link["ifname"] for link in links if "UP" in link["flags"]] != ["lo"]:
        sys.exit("an interface other than loopback is up")
    model = ScriptedModel(job["script"])
    job = json.loads(json.dumps(job).replace(MODEL_URL, f"http://127.0.0.1:{model.server_port}"))
    done = subprocess.run(
        job["words"],
        cwd=job["directory"],
        env=job["environ"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=_SECONDS,
    )
    left = {part: steps for part, steps in model.left.items() if steps}
    return Played(done.returncode, done.stdout, done.stderr, model.heard, left)


if __name__ == "__main__":
    print(json.dumps(_inside(json.load(sys.stdin))._asdict()))
