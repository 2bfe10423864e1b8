"""The kinds of machine and checkout that decide which sandbox tdd uses."""

import json
import os
import shlex
from typing import NamedTuple

from support.restrictions import UNPRIVILEGED_ID, restrict


class System(NamedTuple):
    setting: str
    expected_kind: str
    restrictions: tuple[str, ...] = ()
    is_linked_worktree: bool = False

    @property
    def is_confined(self):
        return "no-landlock" not in self.restrictions


SYSTEMS = {
    "overlay": System("auto", "overlay"),
    "overlay-unprivileged": System("auto", "overlay", ("unprivileged",)),
    "overlay-linked-worktree": System("overlay", "overlay", ("unprivileged",), is_linked_worktree=True),
    "copy": System("copy", "copy"),
    "copy-linked-worktree": System("copy", "copy", is_linked_worktree=True),
    "copy-unprivileged-no-namespaces": System("auto", "copy", ("unprivileged", "no-namespaces")),
    "copy-unconfined": System("auto", "copy", ("no-namespaces", "no-landlock")),
}


class Machine:
    """Prepare the project in `box`, then call `hand_over`. Only the methods here can use it afterwards."""

    def __init__(self, box, system, tdd_command):
        self.box, self.system = box, system
        self._tdd_command = tdd_command
        box.env["TDD_SANDBOX"] = system.setting

    def switch_to_new_branch(self):
        if self.system.is_linked_worktree:
            self.box.git("worktree add -q -b work ../linked")
            self.box = self.box.at("linked")
        else:
            self.box.git("switch -q -c work")

    def hand_over(self):
        if "unprivileged" in self.system.restrictions and os.geteuid() == 0:
            self.box.run(["chown", "-hR", f"{UNPRIVILEGED_ID}:{UNPRIVILEGED_ID}", self.box.base])

    def build_command(self, line):
        prefix = restrict(*self.system.restrictions) if self.system.restrictions else []
        return [*prefix, *self._tdd_command, *shlex.split(line)]

    def run_json(self, line, **options):
        return json.loads(self.box.run(self.build_command(f"{line} --json"), **options).out)
