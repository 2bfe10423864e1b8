"""A verdict must answer all that its round asks, and nothing else."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from enforce.rules.lock import Concern, Review
from enforce.rules.refusal import Refusal
from enforce.rules.wording import did_you_mean, quoted


def _asked(review: Review, concerns: Sequence[Concern]) -> dict[str, list[str]]:
    axes = list(dict.fromkeys([*review.get("axes", []), *review.get("advisory", [])]))
    return {"axes": axes, "scores": list(review.get("rubric", {})), "concerns": [concern["id"] for concern in concerns]}


def blank_verdict(review: Review, concerns: Sequence[Concern]) -> dict[str, object]:
    axis, score = {"verdict": "pass or fail", "evidence": ""}, {"score": "0 to 1", "evidence": ""}
    blanks = {"axes": axis, "scores": score, "concerns": ""}
    form = {part: dict.fromkeys(names, blanks[part]) for part, names in _asked(review, concerns).items() if names}
    return {**form, "candidate_tests": []}


def tidied(typed: Mapping[str, Any], review: Review, concerns: Sequence[Concern]) -> dict[str, Any]:
    """With names and verdicts spelled as the round spells them. What has the wrong shape is left to the schema."""
    answer = {part: value for part, value in typed.items() if value not in (None, [], {}) and part != "$schema"}
    for part, names in _asked(review, concerns).items():
        if isinstance(given := answer.get(part), dict):
            answer[part] = {}
            for key, value in given.items():
                name = _spelled(key, (name for name in names if name not in given and name not in answer[part]))
                answer[part][name] = _tidy_finding(part, value)
    return answer


def _spelled(typed: str, names: Iterable[str]) -> str:
    def letters(text: str) -> str:
        return re.sub(r"[\W_]", "", text.casefold())

    return next((name for name in names if letters(name) == letters(typed)), typed)


def _tidy_finding(part: str, value: object) -> object:
    if part == "scores" and not isinstance(value, dict):
        return {"score": value}
    if isinstance(value, dict) and isinstance(value.get("verdict"), str):
        return value | {"verdict": value["verdict"].strip().rstrip(".").lower()}
    return value


def form_refusals(review: Review, concerns: Sequence[Concern], answer: Mapping[str, Any]) -> list[Refusal]:
    """`answer` has passed its schema."""
    refusals = []
    for part, names in _asked(review, concerns).items():
        for name in (name for name in answer.get(part, {}) if name not in names):
            hint = did_you_mean(name, names) if names else f'Leave "{part}" out: this review has none.'
            refusals.append(Refusal("invalid-verdict", f"`{name}` is not among this review's {part}", hint))
    for axis, finding in answer.get("axes", {}).items():
        if not finding["evidence"].strip():
            refusals.append(Refusal("invalid-verdict", f"{axis} has no evidence", "Say what you saw, and where."))
    for part, names, flags in (
        ("axes", review.get("axes", []), "`--pass AXIS EVIDENCE` or `--fail AXIS EVIDENCE`"),
        ("scores", list(review.get("rubric", {})), "`--score CRITERION NUMBER`"),
    ):
        hint = f'Add it under "{part}", or give {flags}.'
        missing = (name for name in names if name not in answer.get(part, {}))
        refusals += [Refusal("missing-axis", f"the verdict does not judge {name}", hint) for name in missing]
    for concern in concerns:
        if not answer.get("concerns", {}).get(concern["id"], "").strip():
            hint = f'Answer it under "concerns", or give `--answer {quoted(concern["id"])} TEXT`.'
            refusals.append(Refusal("unanswered-concern", f"{concern['id']} has no answer: {concern['text']}", hint))
    return refusals
