"""Where the planner's plans are kept, and which of them has yet to reach the board."""

import os
from itertools import count
from typing import TypedDict, cast

from enforce.rules.digest import digest
from enforce.rules.lock import BOARD
from enforce.slices.worktree import Worktree
from enforce.store.local import Local
from enforce.system.files import remove
from enforce.team.given import given_text
from enforce.team.run.intake import Request

_PREFIX = f"{BOARD}plan-"
_PENDING = "run/plan.json"


class Pending(TypedDict):
    """`request` names what it was written for. `is_shown` says that a run has paused for it."""

    path: str
    request: str
    is_shown: bool


def is_planners(path: str) -> bool:
    return path.startswith(_PREFIX)


def _name(request: Request | None) -> str:
    return digest(request.text if request else "")[:8]


def first_plan(request: Request) -> str:
    """Under `.tdd/`, which no agent may write. One request is planned once."""
    return f"{_PREFIX}{_name(request)}.md"


def later_plan(worktree: Worktree, request: Request | None) -> str:
    paths = (f"{_PREFIX}{_name(request)}-{number}.md" for number in count(2))
    return next(path for path in paths if kept(worktree, path) is None)


def kept(worktree: Worktree, path: str) -> Request | None:
    return Request(given_text(worktree.root, path), path) if os.path.exists(os.path.join(worktree.root, path)) else None


def pending(local: Local) -> Pending | None:
    return cast(Pending | None, local.read(_PENDING))


def set_pending(local: Local, path: str, request: Request | None, is_shown: bool = False) -> None:
    local.write(_PENDING, Pending(path=path, request=_name(request), is_shown=is_shown))


def clear_pending(local: Local) -> None:
    remove(local.path(_PENDING))


def to_build(worktree: Worktree, request: Request | None, is_prose: bool) -> list[Request]:
    """The request or its first plan, and then a later plan for it that an earlier run left unbuilt."""
    first = kept(worktree, first_plan(request)) if request and is_prose else request
    left = pending(worktree.local)
    is_wanted = (
        left and (request is None or left["request"] == _name(request)) and not (first and first.path == left["path"])
    )
    return list(filter(None, [first, kept(worktree, left["path"]) if left and is_wanted else None]))
