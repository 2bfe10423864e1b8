"""The team's git repository: commits, `tdd` commands, and conflicts settled with care."""

import re
import shlex

from support.forked import forked_json
from support.histories.project import Project, Unplayable, merged, rendered


class StepRefused(Exception):
    """A `tdd` command refused the work."""


class Repository:
    def __init__(self, box, dice):
        self.box, self.dice, self.files = box, dice, Project(box.root)
        self.story = []

    def git(self, line):
        return self.box.git(line).out.strip()

    def head(self):
        return self.git("rev-parse HEAD")

    def commit(self, message):
        self.story.append(message)
        self.git("add -A")
        self.git(f"commit -q --allow-empty -m {shlex.quote(message)}")

    def tdd(self, line, may_refuse=()):
        self.story.append(f"tdd {line}")
        answer = forked_json(self.box, shlex.split(line))
        if not answer["ok"] and not {refusal["code"] for refusal in answer["refusals"]} <= set(may_refuse):
            raise StepRefused(answer["refusals"])
        return answer["ok"]

    def combine(self, line):
        """Runs a merge, a rebase, a cherry-pick or a revert to its end."""
        self.story.append(f"git {line}")
        command = line.split()[0]
        ran = self.box.git(line, expect=None)
        while ran.code:
            self.story.append("  a conflict")
            self._settle(ran)
            if "--squash" in line:
                break
            if command == "rebase" or self.git("status --porcelain"):
                ran = self.box.git(f"{command} --continue", expect=None)
            else:
                ran = self.box.git("commit --no-edit" if command == "merge" else f"{command} --skip", expect=None)
        for path in self.files.test_files():
            needed = rendered(self.files.read(path)).partition("\n\n")[0]
            present = set(re.findall(r"\w+", "".join(re.findall(r"(?m)^(?:import|from) .*\n", self.box.read(path)))))
            if not present.issuperset(re.findall(r"\w+", needed)):
                raise Unplayable(f"git merged {path} cleanly, and lost an import")

    def _settle(self, ran):
        paths = self.git("diff --name-only --diff-filter=U").split()
        if not paths and "empty" not in ran.text and "nothing to commit" not in ran.text:
            raise Unplayable(ran.text)
        for path in paths:
            stages = [self.box.git(f"show :{number}:{path}", expect=None) for number in (1, 2, 3)]
            if not path.endswith(".py") or stages[1].code or stages[2].code:
                raise Unplayable(f"one side moved or removed {path}")
            (self.box.root / path).write_text(merged(*(stage.out for stage in stages), self.dice))
        self.git("add -A")
