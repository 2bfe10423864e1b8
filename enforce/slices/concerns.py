"""A builder's doubts about a slice, each of which a reviewer must answer."""

from collections.abc import Sequence

from enforce.rules.lock import Concern, Lock
from enforce.rules.refusal import BadInput, Refusal
from enforce.slices.actor import Actor


def add_concerns(lock: Lock, actor: Actor, texts: Sequence[str]) -> None:
    for text in map(str.strip, texts):
        if not text:
            raise BadInput(Refusal("usage", "a concern is empty", 'Say what to look at: `--concern "..."`.'))
        concerns = lock.setdefault("concerns", [])
        if all(concern["text"] != text for concern in concerns):
            concerns.append(actor.stamped(Concern, id=f"C{len(concerns) + 1}", text=text))
