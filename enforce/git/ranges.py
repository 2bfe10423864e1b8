"""Turns a RANGE, or a push, into the commits to judge."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from enforce.git.command import Git
from enforce.rules.refusal import BadInput, CommandError, NoVerdict, Refusal
from enforce.rules.wording import quoted
from enforce.system.files import read_bytes
from enforce.system.paths import decoded

_USUAL_NAMES = ("main", "master", "trunk")


class CommitRange(NamedTuple):
    """`commits` has parents before children. `base` is None where they go back to a root."""

    name: str
    base: str | None
    tip: str
    commits: list[str]
    # The tip of the branch that the range is to be merged into, where that was named.
    upstream: str | None = None


def range_of(git: Git, typed: str | None) -> CommitRange:
    """`A..B`, `A...B`, or `A` for `A..HEAD`. With no A, the default branch."""
    start, _, end = (typed or "").replace("...", "..").partition("..")
    end = end or "HEAD"
    tip = _require(git, end)
    start = start or default_branch(git) or ""
    if not start:
        raise _no_default_branch(git)
    excluded = _require(git, start)
    base = merge_base(git, excluded, tip)
    commits = commits_of(git, tip, [excluded])
    if cut_off(git) and (base is None or cut_off(git) & set(commits)):
        raise _shallow(git, f"the history of {start}..{end} is not all here")
    if base is None:
        hint = "Name a commit that the branch grew from, as in `BASE..HEAD`."
        raise BadInput(Refusal("no-base", f"{start} and {end} have no commit in common", hint))
    return CommitRange(f"{start}..{end}", base, tip, commits, excluded)


def commit_named(git: Git, revision: str) -> str | None:
    return git.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.ask("merge-base", one, other)


def commits_of(git: Git, tip: str, excluded: Sequence[str]) -> list[str]:
    revisions = "\n".join([tip, *(f"^{commit}" for commit in excluded), ""]).encode()
    return git.text("rev-list", "--topo-order", "--reverse", "--stdin", stdin=revisions).split()


def cut_off(git: Git) -> set[str]:
    """The commits whose parents a shallow clone lacks."""
    return set(decoded(read_bytes(git.path("shallow")) or b"").split())


def default_branch(git: Git) -> str | None:
    """The target of the pull request that a CI service is building, or else the repository's main branch."""
    for variable in ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "CI_DEFAULT_BRANCH"):
        if target := git.environ.get(variable):
            return f"{_remote(git)}/{target}"
    return next((name for name in _likely_defaults(git) if commit_named(git, name)), None)


def _likely_defaults(git: Git) -> Iterator[str]:
    remote = _remote(git)
    announced = git.ask("symbolic-ref", "-q", "--short", f"refs/remotes/{remote}/HEAD")
    # A clone of somebody's working copy announces whichever branch they had checked out.
    if announced and announced != f"{remote}/{git.ask('symbolic-ref', '-q', '--short', 'HEAD')}":
        yield announced
    names = [*_USUAL_NAMES, *filter(None, [git.setting("init.defaultBranch")])]
    yield from (f"{remote}/{name}" for name in names)
    yield from names


def _remote(git: Git) -> str:
    remotes = git.text("remote").split()
    return remotes[0] if remotes and "origin" not in remotes else "origin"


def _fetch_command(git: Git) -> str:
    remote = _remote(git)
    deepen = "--unshallow " if cut_off(git) else ""
    return f"git fetch {deepen}{quoted(remote, f'+refs/heads/*:refs/remotes/{remote}/*')}"


def _require(git: Git, revision: str) -> str:
    if commit := commit_named(git, revision):
        return commit
    remote = f"{_remote(git)}/{revision}"
    if revision == "HEAD":
        hint = "Make the first commit, then run this again."
    elif commit_named(git, remote):
        hint = f"Write `{quoted(remote)}`: this clone has that branch only from its remote."
    elif cut_off(git):
        raise _shallow(git, f"it has no revision {revision}")
    elif git.text("remote"):
        hint = f"Check the spelling, or fetch it with `{_fetch_command(git)}`."
    else:
        hint = "Check the spelling. `git branch` lists the branches."
    raise BadInput(Refusal("unknown-revision", f"there is no commit `{revision}`", hint))


def _shallow(git: Git, lack: str) -> NoVerdict:
    hint = f"Run `{_fetch_command(git)}`. In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)."
    return NoVerdict(Refusal("shallow-clone", f"this clone is shallow, and {lack}", hint))


def _no_default_branch(git: Git) -> CommandError:
    if cut_off(git):
        return _shallow(git, "it lacks the default branch")
    fetch = f", or fetch the branches with `{_fetch_command(git)}`" if git.text("remote") else ""
    return BadInput(Refusal("no-base", "no default branch was found", f"Name the range, as in `BASE..HEAD`{fetch}."))


def pushed_range(git: Git, local: str, remote_tip: str | None, remote: str | None) -> CommitRange | None:
    """The commits that a push adds to the remote, or None if it adds none. `remote` may be a URL."""
    tip = commit_named(git, local)
    if tip is None:
        return None
    is_named = remote in git.text("remote").split()
    # What another remote's main branch has is upstream's work, on its way to a fork.
    shared = [f"refs/remotes/*/{name}" for name in ("HEAD", *_USUAL_NAMES)]
    patterns = [f"refs/remotes/{remote}" if is_named else "refs/remotes", *shared]
    known = git.text("for-each-ref", "--format=%(objectname)", *patterns).split()
    known += filter(None, [remote_tip and commit_named(git, remote_tip)])
    missing_parents = cut_off(git)
    commits = [commit for commit in commits_of(git, tip, known) if commit not in missing_parents]
    if not commits:
        return None
    default = default_branch(git)
    base = merge_base(git, default, tip) if default else None
    if base is None or base in commits:
        base = commit_named(git, f"{commits[0]}^")
    return CommitRange(local, base, tip, commits)
