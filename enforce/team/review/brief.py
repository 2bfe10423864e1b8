"""The reviewer's brief. Of the builders' own words it has the concerns alone: no commit message, and no reason."""

import json

from enforce.rules.lock import Lock, Review
from enforce.rules.probe.findings import describe_omissions
from enforce.rules.wording import listed, quoted
from enforce.slices.slice import Slice
from enforce.slices.view import SliceView
from enforce.slices.worktree import Worktree
from enforce.store.findings import kept_findings
from enforce.store.local import Local
from enforce.team.board.state import goal_of, item_of
from enforce.team.pages import fenced, inline
from enforce.team.review.verdict_form import blank_verdict
from enforce.testing.probe.changed_source import find_fitted_code
from enforce.testing.probe.probe import source_of_slice

_QUESTIONS = {
    "on-task": "Do the tests pin the behaviour that was asked for, and does the change do that and no more?",
    "correct": "Is the code right beyond the inputs that the tests try?",
    "right": "Is it finished and clean?",
    "smart": "Is there no simpler way?",
    "extra-mile": "Was something nearby worth doing too?",
}
_MUTUAL = "You built it together. Judge above all the half that your partner wrote. A failure by either of you stands."
_RUN_IT = (
    "Run the work first, and use it as its user would. Score what you saw it do, not what the diff promises, "
    "and say in your evidence what you ran. Leave no file behind in the repository."
)


def brief(worktree: Worktree, lock: Lock, promoted: str = "", by_reply: bool = False) -> str:
    """With `by_reply`, someone else submits the verdict that the reviewer replies with."""
    view, review = Slice(worktree, lock).view(), lock["reviews"][-1]
    concerns = [f"- {concern['id']}: {inline(concern['text'])}" for concern in lock.get("concerns", [])]
    tests = [f"- {inline(name)}" for test in lock["tests"] for name in test.get("targets", [test["id"]])]
    sections = {
        "Goal": _goal(worktree.local, lock),
        "Spec": _spec(worktree, lock),
        "Tests": ["\n".join(tests) or "A refactoring: the tests that passed before must pass still."],
        "Diff": [fenced(_diff(view), "diff")],
        "Findings of the probe": _findings(worktree, view),
        "Concerns": ["\n".join(concerns)] if concerns else [],
        "Your verdict": _form(lock, review, by_reply),
    }
    mode = review["mode"] + (f", because {inline(promoted)}" if promoted else "")
    reviewers = inline(listed(review["reviewers"], 20)) or "anyone who did not build it"
    parts = [f"# Review: {inline(lock['title'])}", f"Mode: {mode}. To be reviewed by {reviewers}."]
    if "veto" in review and len(review["reviewers"]) > 1:
        parts.append(f"A failure by {inline(listed(review['veto'], 20))} stands against any majority.")
    if review["mode"] == "mutual":
        parts.append(_MUTUAL)
    parts += [part for title, body in sections.items() if body for part in (f"## {title}", *body)]
    return "\n\n".join(parts) + "\n"


def _goal(local: Local, lock: Lock) -> list[str]:
    goal, item = goal_of(local), item_of(local, lock)
    parts = [inline(goal["title"])] if goal else []
    parts += ["\n".join(f"- {name}: {inline(text)}" for name, text in goal["sections"].items())] if goal else []
    if item:
        parts += [f"This slice is for {inline(item['id'])}: {inline(item['title'])}", inline(item.get("detail", ""))]
    return list(filter(None, parts)) or [inline(lock["title"])]


def _spec(worktree: Worktree, lock: Lock) -> list[str]:
    parts = []
    for path, entry in worktree.objects.entries(worktree.tree, lock.get("spec", [])).items():
        content = worktree.objects.read(entry.id) or b""
        parts += [inline(path), "(not text)" if b"\0" in content else fenced(content.decode(errors="replace"))]
    return parts


def _diff(view: SliceView) -> str:
    """Code that was already uncommitted at the opening is shown too, since the slice may rest on it."""
    return view.objects.patch_of([c for c in view.changes.values() if not view.kinds.is_test_output(c.path)])


def _findings(worktree: Worktree, view: SliceView) -> list[str]:
    """Those that take a run are known only where `probe` or `green --probe` ran on this tree."""
    fitted, omissions = find_fitted_code(view.objects, view.kinds, source_of_slice(view))
    findings = dict.fromkeys([*fitted, *kept_findings(worktree.local, view.lock)])
    lines = [
        f"{one.code}: {one._replace(reason='').sentence}"
        + (" The author accepts it in a comment." if one.reason else "")
        for one in findings
    ]
    lines += [f"not-probed: {sentence}" for sentence in describe_omissions(omissions)]
    return [fenced("\n".join(lines))] if lines else []


def _form(lock: Lock, review: Review, by_reply: bool) -> list[str]:
    if "rubric" in review:
        lead = f"{_RUN_IT} Score each criterion from 0 to 1. The mean of all scores must reach {review['bar']:g}."
        points = review["rubric"]
    else:
        lead = "Judge each axis by itself, and give your evidence."
        points = {axis: _QUESTIONS.get(axis, "") for axis in review["axes"]}
        points |= {f"{axis} (optional advice)": _QUESTIONS.get(axis, "") for axis in review.get("advisory", [])}
    name = quoted(review["reviewers"][0]) if len(review["reviewers"]) == 1 else "NAME"
    submitting = [
        "Fill in this form, and send it on standard input or in a file outside the repository:",
        fenced(f"tdd review submit --as {name} -"),
    ]
    return [
        lead,
        "\n".join(f"- {inline(point)}: {inline(text)}".removesuffix(": ") for point, text in points.items()),
        *(["Fill in this form, and end your reply with it:"] if by_reply else submitting),
        fenced(json.dumps(blank_verdict(review, lock.get("concerns", [])), indent=2, ensure_ascii=False), "json"),
    ]
