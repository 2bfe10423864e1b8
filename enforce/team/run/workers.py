"""`--jobs`: starts items in worktrees of their own, and lands each once its merge is proved."""

import json
import os
import subprocess
import sys
import threading
from queue import SimpleQueue
from typing import Any, Self

from enforce.execution.service import TestRunService
from enforce.git import branches
from enforce.rules.commit_messages import Occasion
from enforce.rules.pair import shared_path
from enforce.rules.patterns import typed_pattern
from enforce.rules.refusal import BadInput, CommandError, NoVerdict, Refusal, Refused
from enforce.rules.wording import listed
from enforce.slices.hooked_commit import messages_for
from enforce.slices.worktree import Worktree
from enforce.steps.invocation import Invocation
from enforce.store.board import Item, item_path, parse_entry, write_entries
from enforce.store.local import Local
from enforce.store.saved import save_patch
from enforce.system.programs import start_apart
from enforce.team.board.parked import branch_of, parked_branches
from enforce.team.board.state import progress
from enforce.team.run import worker
from enforce.team.run.checks import require_checks, require_green_suites
from enforce.team.run.context import RunContext
from enforce.team.run.discard import save_changes, save_ignored_before_merge
from enforce.team.run.lanes import create_lane, get_lane_directory, save_lane_changes
from enforce.team.run.turn import gap_in

WORKER_BRANCHES = "tdd/lane/"
# In a worker's local state while its worktree is whole, and has the worker's branch checked out.
_READY = "run/ready.json"
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")


class Workers:
    def __init__(self, context: RunContext, jobs: int) -> None:
        self._context, self._jobs = context, jobs
        self._events: SimpleQueue[tuple[str, dict[str, Any] | None]] = SimpleQueue()
        self._landed: list[Item] = []
        self.running: dict[str, tuple[Item, subprocess.Popen[bytes]]] = {}
        # What went wrong with each item whose merge failed. Those are done again, alone.
        self.clashes: dict[str, CommandError] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for _, child in self.running.values():
            assert child.stdin
            child.stdin.close()
        for _, child in self.running.values():
            child.wait()

    def is_begun(self, item: Item) -> bool:
        return bool(branches.branches_below(self._context.worktree.git, branch_of(item, WORKER_BRANCHES)))

    def suits(self, item: Item) -> bool:
        is_bounded = bool(item.get("scope")) and not item.get("invariant")
        is_movable = self._jobs > 1 and is_bounded and not ("check" in item and self._has_python_package())
        # Parked work is taken back by a merge into the user's own branch.
        is_movable = is_movable and branch_of(item) not in parked_branches(self._context.worktree.git)
        return item["id"] not in self.clashes and (is_movable or self.is_begun(item))

    def _has_python_package(self) -> bool:
        """A worker has no virtualenv, and an editable install would give its check the user's code."""
        worktree = self._context.worktree
        return any(os.path.basename(path) in _PYTHON_MANIFESTS for path in worktree.objects.paths(worktree.tree))

    def has_room_for(self, item: Item) -> bool:
        worktree = self._context.worktree
        items = (item, *(other for other, _ in self.running.values()))
        own, *others = (list(map(typed_pattern, each.get("scope", []))) for each in items)
        files, fold_case = worktree.objects.paths(worktree.tree), worktree.policy["fold_case"]
        return len(others) < self._jobs and not any(shared_path(own, other, files, fold_case) for other in others)

    def _place(self, item: Item) -> str:
        return get_lane_directory(self._context.worktree.git, branch_of(item, WORKER_BRANCHES))

    def start(self, item: Item) -> bool:
        """Return False if `item` gets no lane, in which case it must run in the user's worktree."""
        worktree, place = self._context.worktree, self._place(item)
        branch = branch_of(item, WORKER_BRANCHES)
        if not (self.is_begun(item) and Local(place).read(_READY)):
            if problem := create_lane(self._context, place, branch):
                self._abandon_lanes(item, problem)
                return False
            Local(place).write(_READY, {"item": item["id"]})
        plan = self._context.briefs.plan
        command = [sys.executable, "-P", "-m", worker.__name__, worktree.root, item["id"], plan]
        environ, pipe = self._context.starter.worktree.git.environ_for_tests, subprocess.PIPE
        # In a process group of its own, so that Ctrl-C reaches it once, through its standard input.
        child = start_apart(command, place, environ, stdin=pipe, stdout=pipe)
        self.running[item["id"]] = (item, child)
        threading.Thread(target=self._listen, args=(item["id"], child), daemon=True).start()
        return True

    def _abandon_lanes(self, item: Item, problem: str) -> None:
        context, branch = self._context, branch_of(item, WORKER_BRANCHES)
        git, objects = context.worktree.git, context.worktree.objects
        self._jobs = 1
        context.alert(f"NOTICE: items run one at a time, in this worktree, since {problem}")
        committed = objects.diff(git.text("merge-base", "HEAD", branch), branch)
        save_changes(context, objects, committed, f"the earlier work on {item['id']}, in")
        branches.remove_worktree(git, self._place(item))
        branches.delete_branch(git, branch)

    def _listen(self, name: str, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout
        last = None
        for event in map(json.loads, child.stdout):
            if "say" in event:
                self._context.say(event["say"])
            else:
                last = event
        self._events.put((name, last))

    def land_next(self) -> None:
        """Waits for a worker to end."""
        self._context.suites.progress(f"working on {listed(self.running)}")
        name, last = self._events.get()
        item, child = self.running.pop(name)
        assert child.stdin
        child.wait()
        child.stdin.close()
        if last is None:
            raise NoVerdict(Refusal("interrupted", f"the process for {name} was killed", "Run the command again."))
        if "stop" in last:
            kind = next(kind for kind in (Refused, BadInput, NoVerdict) if kind.exit_code == last["exit_code"])
            stop = kind(*(Refusal(*fields) for fields in last["stop"]))
            # The turns that the others are taking have been paid for.
            while stop.refusals[0].code == "budget-spent" and self.running:
                self.land_next()
            raise stop
        self._context.alerts += last["alerts"]
        self._land(item)

    def _land(self, item: Item) -> None:
        context, place, branch = self._context, self._place(item), branch_of(item, WORKER_BRANCHES)
        worktree = context.worktree
        merging = Invocation(
            Worktree(place, worktree.git.environ_for_tests), None, context.suites.progress, worktree.root
        )
        os.unlink(Local(place).path(_READY))
        save_lane_changes(context, place)
        try:
            merge_commit = self._proved_merge(merging.worktree, merging.suites, item, branch)
            save_ignored_before_merge(context, merge_commit)
            branches.fast_forward(worktree.git, merge_commit)
        except CommandError as error:
            gap_in(error)
            self._set_aside(item, branch, error)
        finally:
            merging.worktree.resources.close()
            merging.worktree.objects.close()
        save_lane_changes(context, place)
        branches.remove_worktree(worktree.git, place)
        branches.delete_branch(worktree.git, branch)
        worktree.refresh()

    def _proved_merge(self, merging: Worktree, suites: TestRunService, item: Item, branch: str) -> str:
        """Made in the worker's worktree, so that the user's branch never holds a merge that is not proved."""
        ours = self._context.worktree.git.text("rev-parse", "HEAD")
        for subject in messages_for(self._context.worktree, Occasion("merge", item["title"], item["id"])):
            if not (said := branches.merge_onto(merging.git, ours, branch, subject)):
                break
        if said:
            message = f"{item['id']} does not merge with the work done beside it"
            raise Refused(Refusal("merge-failed", message, "Build on that work.", detail=said))
        merging.refresh()
        assert merging.head
        if item["id"] in progress(merging).done:
            if beside := [change.path for change in merging.objects.diff(branch, merging.head)]:
                own = [change.path for change in merging.objects.diff(ours, merging.head)]
                why = f"{item['id']} must work with what was done beside it"
                require_green_suites(merging, suites, [*own, *beside], why, ours)
                require_checks(self._context, merging, suites, [*self._landed, item])
                self._context.say(f"{item['id']}  MERGED: the suites and the checks pass on the result")
            self._landed.append(item)
        return merging.head

    def _set_aside(self, item: Item, branch: str, error: CommandError) -> None:
        """Its failed attempts still count."""
        context, path = self._context, item_path(item["id"])
        worktree = context.worktree
        patch = save_patch(worktree.objects, worktree.git.text("merge-base", "HEAD", branch), branch, context.keeper)
        context.say(f"{item['id']}  discarded, to be done again on the merged work; patch: {context.shown(patch)}")
        entry = parse_entry(path, worktree.objects.read(f"{branch}:{path}") or b"")
        entry["attempts"] = [attempt for attempt in entry["attempts"] if not attempt["passed"]]
        write_entries(worktree.local, {path: entry})
        context.commit(Occasion("board", f"{item['id']} did not merge", item["id"]))
        self.clashes[item["id"]] = Refused(*(r._replace(hint=f"The last try is in {patch}.") for r in error.refusals))
