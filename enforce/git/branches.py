"""Moves HEAD, and keeps branches and linked worktrees, for the work that `tdd run` sets aside or does apart."""

import os

from enforce.git.command import Git, start
from enforce.git.objects import INDEX_SETTINGS, Objects
from enforce.system.files import remove_tree
from enforce.system.paths import decoded


def branches_below(git: Git, prefix: str, *filters: str) -> list[str]:
    return git.text("for-each-ref", "--format=%(refname:lstrip=2)", *filters, f"refs/heads/{prefix}").split()


def checked_out(git: Git) -> str | None:
    """The ref that HEAD names, or None if it is detached."""
    return git.ask("symbolic-ref", "-q", "HEAD")


def is_ancestor(git: Git, commit: str, of: str) -> bool:
    return git.ask("merge-base", "--is-ancestor", commit, of) is not None


def commits_since(git: Git, base: str, *paths: str) -> list[str]:
    return git.text("rev-list", f"{base}..HEAD", "--", *paths).split()


def move_head(git: Git, ref: str | None, commit: str) -> None:
    """The index follows, and the files stay as they are."""
    if checked_out(git) != ref:
        git.run(*(["symbolic-ref", "HEAD", ref] if ref else ["update-ref", "--no-deref", "HEAD", commit]))
    git.run("reset", "-q", commit, "--")


def save_on_branch(objects: Objects, branch: str, tree: str, head: str, message: str) -> None:
    """Like a stash, this runs no hook: what is saved may be the very thing that a hook refuses."""
    git = objects.git
    # A snapshot's objects lie outside the repository, and a branch needs them inside.
    wanted = f"{tree}\n^{objects.tree_of(head)}\n".encode()
    pack = git.run("pack-objects", "-q", "--revs", "--stdout", stdin=wanted, env=objects.environ)
    git.run("unpack-objects", "-q", stdin=pack)
    commit = git.text("commit-tree", "-p", head, "-F", "-", tree, stdin=message.encode(errors="replace"))
    git.run("update-ref", f"refs/heads/{branch}", commit)


def delete_branch(git: Git, branch: str) -> None:
    git.run("update-ref", "-d", f"refs/heads/{branch}")


def add_worktree(git: Git, place: str, branch: str) -> None:
    """On the branch, which starts at HEAD if it is new. Whatever was in that place is dropped."""
    remove_worktree(git, place)
    if branch not in branches_below(git, branch):
        git.run("branch", "--no-track", branch, "HEAD")
    git.run(*INDEX_SETTINGS, "worktree", "add", "-q", "-f", place, branch)


def remove_worktree(git: Git, place: str) -> None:
    remove_tree(os.path.dirname(place))
    git.ask("worktree", "remove", "-f", "-f", place)


def merge_onto(git: Git, commit: str, branch: str, message: str) -> str | None:
    """Leaves HEAD detached at the result, through the user's hooks. Gives what went wrong, if anything did."""
    git.run("checkout", "-q", "-f", "--detach", commit)
    done = start(["merge", "--ff", "--no-edit", "-m", message, branch], git.root, git.users_environ)
    return decoded(done.stdout + done.stderr) if done.returncode else None


def merge_here(git: Git, branch: str, message: str) -> bool:
    """Through the user's hooks. If it fails, all is as it was."""
    done = start(["merge", "--ff", "--no-edit", "-m", message, branch], git.root, git.users_environ)
    if done.returncode:
        git.ask("merge", "--abort")
    return not done.returncode


def fast_forward(git: Git, commit: str) -> None:
    git.run("merge", "-q", "--ff-only", commit)
