"""A repository as a replay sees it: under the policy of the range's base, with none of a worktree's local state."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from typing import NamedTuple

from enforce.git.command import Git
from enforce.git.locate import folds_case
from enforce.git.objects import Objects
from enforce.git.ranges import CommitRange
from enforce.replay.findings import Notice
from enforce.rules.lock import Lock
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.rules.refusal import BadInput
from enforce.rules.wording import short
from enforce.store.local import Local
from enforce.store.policy.files import tree_path
from enforce.store.policy.load import load_policy
from enforce.system.paths import relative_path
from enforce.system.temporary import temporary_directory
lazy from enforce.execution.service import TestRunService

# What stands in for a `role_policy` file that the base does not have.
_NO_BOUNDARIES = b'{"patterns": {}, "roles": {}}'


class Repository(NamedTuple):
    objects: Objects
    policy: Policy
    # A temporary directory for all that the replay writes.
    scratch: Local
    notices: list[Notice]
    resources: ExitStack
    # The commits whose history holds the trees of the range.
    tips: Sequence[str]


@contextmanager
def repository_for(git: Git, commit_range: CommitRange) -> Iterator[Repository]:
    commit, notices = commit_range.base or commit_range.commits[0], list[Notice]()
    with temporary_directory() as directory, closing(Objects(git, lambda: Local(directory).make("objects"))) as objects:

        @cache
        def read_file(path: str) -> bytes | None:
            inside = tree_path(relative_path(path, git.root) if os.path.isabs(path) else path)
            found = objects.read_file(commit, inside)
            if found is not None or path == CONFIG_PATH:
                return found
            message = f"could not read the role_policy file {path} in the base, so the paths were judged without it"
            notices.append(Notice("policy", message, commit, path=CONFIG_PATH))
            return _NO_BOUNDARIES

        try:
            policy = load_policy(read_file, Local(directory)) | {"fold_case": folds_case(git.root)}
        except BadInput as invalid:
            where = f"The policy comes from the range's base, {short(commit)}, so mend it there."
            raise BadInput(*(r._replace(hint=f"{r.hint} {where}") for r in invalid.refusals)) from invalid
        with ExitStack() as resources:
            yield Repository(objects, policy, Local(directory), notices, resources, [commit_range.tip, "HEAD"])


def create_run_service(repository: Repository, records: Sequence[Lock] = ()) -> TestRunService:
    """The tests that hung at the RED of one of these records keep their time limits."""
    suites = TestRunService(
        repository.objects, repository.scratch, repository.resources, is_persistent=False, tips=repository.tips
    )
    suites.time_limits = {
        test: seconds for record in records for test, seconds in record.get("hangs_after", {}).items()
    }
    return suites
