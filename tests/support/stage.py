"""A project whose agents are shell scripts, which lie outside it."""

import json
import shlex
import subprocess
from pathlib import Path

from support.sandbox import OUTPUT_SCHEMA

AGENT = Path(__file__).with_name("agent.sh")
AXES = ("on-task", "correct", "right", "smart")
# It lacks its Time-bound section.
GOAL = "# Ship it\n" + "".join(f"- {name}: yes\n" for name in ("Specific", "Measurable", "Achievable", "Relevant"))


def writes(path, text):
    return f'mkdir -p "$(dirname {path})"; printf %s {shlex.quote(text)} >{path}\n'


def says(text):
    return f"printf '%s\\n' {shlex.quote(text)}\n"


def verdict(*failed, **more):
    axes = {axis: {"verdict": "fail" if axis in failed else "pass", "evidence": f"seen {axis}"} for axis in AXES}
    return says(f"I looked {{closely}}.\n```json\n{json.dumps({'axes': axes, **more}, indent=2)}\n```")


def pins(name, value=1):
    """A bash fixture, since those run in a fraction of pytest's time."""
    return writes(f"tests/{name}.test.sh", f'#!/bin/bash\n[ "$(cat {name}.sh 2>/dev/null)" = {value} ] || exit 1\n')


def builds(name, value=1):
    return writes(f"{name}.sh", f"{value}\n")


def meets(mine, other):
    """Goes on only while the other is at work too."""
    return f'pwd >"$stage/{mine}"; for i in $(seq 600); do [ -e "$stage/{other}" ] && break; sleep 0.1; done; [ -e "$stage/{other}" ] || exit 1\n'


class Stage:
    def __init__(self, box):
        self.box = box
        self.scripts = box.base / "scripts"
        self.command = ["sh", str(AGENT), str(self.scripts)]

    def set(self, plan, agent=(), files=(), **config):
        self.box.configure(**{"agents": {"default": {"command": self.command, **dict(agent)}}, **config})
        self.box.commit({"PLAN.md": plan, **dict(files)})
        self.box.git("tag -f base")

    def cast(self, item, name, *turns):
        directory = self.scripts / f"{item}.{name}"
        directory.mkdir(parents=True, exist_ok=True)
        for number, script in enumerate(turns, 1):
            (directory / f"{number}.sh").write_text(script)

    def honest(self, item, name):
        self.cast(item, "test-author", pins(name))
        self.cast(item, "implementer", builds(name))

    def briefs(self, item, name):
        return [path.read_text() for path in sorted((self.scripts / f"{item}.{name}").glob("*.brief"))]

    @property
    def turns(self):
        return (self.scripts / "turns").read_text().splitlines() if (self.scripts / "turns").exists() else []

    @property
    def tasks(self):
        """What each turn was for, with its lens if it had one."""
        return (self.scripts / "tasks").read_text().splitlines()

    def stops(self, flags):
        return self.run(flags, expect=1)["refusals"][0]["code"]

    def run(self, flags="", expect=0, **options):
        ran = self.box.tdd(f"run PLAN.md --json {flags}", expect=expect, **options)
        self.said, answer = ran.err, json.loads(ran.out)
        OUTPUT_SCHEMA.validate(answer)
        return answer

    def start(self, flags=""):
        words = ["tdd", "run", "PLAN.md", *flags.split()]
        return subprocess.Popen(words, cwd=self.box.root, env=self.box.env, stderr=subprocess.PIPE, text=True)

    @property
    def subjects(self):
        return self.box.git("log --reverse --format=%s base..").out.splitlines()

    @property
    def patches(self):
        return sorted(self.box.root.glob(".tdd/local/saved/*/discarded.patch"))

    def is_clean(self):
        return self.box.git("status --porcelain").out == ""

    def verifies(self):
        return self.is_clean() and self.box.tdd("verify base..HEAD").out
