"""The parts that one command is made from. Its caller hands each step those that the step needs."""

from collections.abc import Callable
from functools import cached_property

from enforce.rules.report import SuiteRun
from enforce.slices.actor import Actor
from enforce.slices.worktree import Worktree
lazy from enforce.execution.service import TestRunService


class Invocation:
    """`home` is the checkout whose installed dependencies a short-lived worktree borrows."""

    def __init__(
        self,
        worktree: Worktree,
        actor: Actor | None = None,
        progress: Callable[[str], None] = lambda text: None,
        home: str = "",
    ) -> None:
        self.worktree, self.actor, self.progress = worktree, actor or Actor(worktree), progress
        self.home = home or worktree.root

    @cached_property
    def suites(self) -> TestRunService:
        worktree = self.worktree
        return TestRunService(
            worktree.objects,
            worktree.local,
            worktree.resources,
            is_persistent=True,
            home=self.home,
            progress=self.progress,
        )

    @property
    def parts(self) -> tuple[Worktree, Actor, TestRunService]:
        return self.worktree, self.actor, self.suites

    def save_results(self) -> None:
        """Let later commands reuse this one's test results."""
        if "suites" in vars(self):
            self.suites.save_results()

    @property
    def runs(self) -> list[SuiteRun]:
        return self.suites.runs if "suites" in vars(self) else []
