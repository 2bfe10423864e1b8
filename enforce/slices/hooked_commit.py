"""Makes one commit through the user's hooks, which may rewrite its files or reject its message."""

import os
from collections.abc import Callable, Sequence

from enforce.git.checkout import CommitFailure, commit_only, ignored_among
from enforce.git.objects import Change
from enforce.rules.commit_messages import Convention, Occasion, commit_message
from enforce.rules.lock import BOARD, HISTORY, LOCKS
from enforce.rules.policy import CONFIG_PATH
from enforce.rules.refusal import Refusal, Refused
from enforce.rules.wording import listed
from enforce.slices.commit_convention import convention_of
from enforce.slices.tool_settings import TOOL_SETTINGS, add_tool_settings
from enforce.slices.worktree import Worktree
from enforce.store import journal

# One formatter may undo the work of another for ever.
MOST_TRIES = 3
_RECORDS = (LOCKS, HISTORY, BOARD)


class MessageRejected(Refused):
    """A commit-msg hook of the user's said no."""


class FilesRewritten(Refused):
    """The commit failed, and a hook has changed what it would hold."""


def messages_for(worktree: Worktree, occasion: Occasion, *paragraphs: str) -> list[str]:
    """The message to commit with, and then any to try if a hook rejects it."""
    found = convention_of(worktree.git)
    # A hook may ask for conventional commits in a way that no file shows.
    conventions = [found] if found else [None, Convention()]
    templates = worktree.policy["commit_messages"]
    return list(dict.fromkeys(commit_message(occasion, templates, one, *paragraphs) for one in conventions))


def setting_for(occasion: Occasion) -> str:
    return f'set "commit_messages": {{"{occasion.key}": "... {{subject}}"}} in {CONFIG_PATH}'


def commit_paths(
    worktree: Worktree,
    paths: Sequence[str],
    messages: Sequence[str],
    matters: Callable[[Change], bool] = lambda change: False,
) -> str:
    """Gives the message that was taken. If a hook rewrites files, it tries again, unless the change `matters`."""
    add_tool_settings(worktree.git, worktree.local)
    worktree.refresh("tree")
    present = (path for path in TOOL_SETTINGS if os.path.lexists(os.path.join(worktree.root, path)))
    paths = [*_without_ignored(worktree, paths), *(path for path in present if worktree.committed(path) is None)]
    rejections = []
    for message in messages:
        try:
            _commit(worktree, paths, message, matters)
            return message
        except MessageRejected as rejected:
            rejections.append(rejected)
    raise rejections[0]


def _commit(worktree: Worktree, paths: Sequence[str], message: str, matters: Callable[[Change], bool]) -> None:
    for _ in range(MOST_TRIES):
        tree, started = worktree.tree, journal.now()
        failure = commit_only(worktree.git, paths, message)
        worktree.refresh()
        if failure is None:
            return
        rewritten = [change for change in worktree.objects.diff(tree, worktree.tree) if change.path in paths]
        if changed := [change.path for change in rewritten if matters(change)]:
            said = f"a hook changed {listed(changed)}, in more than its formatting"
            raise FilesRewritten(Refusal("commit-failed", said, "Run this again.", detail=failure.said))
        # A formatter hook fails the commit that it has just mended.
        if not rewritten:
            break
    assert failure
    raise _refusal(failure, message, _gate_refused(worktree, started))


def _gate_refused(worktree: Worktree, since: str) -> bool:
    """The commit gate runs as a commit-msg hook too, and judges no message."""
    recent = (entry for entry in journal.entries(worktree.local) if entry["at"] >= since)
    return any(entry["refusals"] and not entry.get("warned") for entry in recent)


def _refusal(failure: CommitFailure, message: str, by_gate: bool) -> Refused:
    hint = "Mend what is reported above, and run this again."
    refusal = Refusal("commit-failed", "git did not commit", hint, detail=failure.said)
    if by_gate:
        return Refused(refusal)
    if failure.at_message:
        rejected = f'the commit-msg hook rejected the message "{message.splitlines()[0]}"'
        return MessageRejected(refusal._replace(message=rejected))
    if any(directory in failure.said for directory in _RECORDS):
        hint += " If a formatter or a linter objects to a file in .tdd/, add that directory to what it ignores."
    return Refused(refusal._replace(hint=hint))


def _without_ignored(worktree: Worktree, paths: Sequence[str]) -> list[str]:
    """An ignored file may hold a secret, even if a slice has locked it. Only tdd's own records go in regardless."""
    ignored = ignored_among(worktree.git, [path for path in paths if not path.startswith(_RECORDS)])
    return [path for path in paths if path not in ignored]
