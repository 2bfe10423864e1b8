"""The pair's log: one JSON object a line, only ever appended to, in the main worktree's local state."""

import os
from contextlib import AbstractContextManager, suppress
from hashlib import sha256

from enforce.rules.pair import VERSION, Move, MoveKind, Pair
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.store import journal
from enforce.store.local import PAIR_LOG, Local, pair_home
from enforce.store.records import require_known_version
from enforce.system.files import append_line, names_in, read_bytes, read_lines, replace


def digest_of(file: str) -> str | None:
    """None for a file that is gone. A checkout may change line endings, which changes nothing that was agreed."""
    content = read_bytes(file) if os.path.isfile(file) else None
    return None if content is None else sha256(content.replace(b"\r\n", b"\n")).hexdigest()


class PairLog:
    def __init__(self, root: str) -> None:
        self._local = Local(pair_home(root))
        self.file = os.path.join(self._local.root, PAIR_LOG)
        self._directory = os.path.dirname(self.file)

    def live(self) -> Pair | None:
        pair = self._read(self.file)
        if pair is None or pair.is_finished:
            return None
        pair.changed = {stage for stage, given in pair.proposals.items() if digest_of(given.file) != given.digest}
        return pair

    def latest(self) -> Pair | None:
        """The pair at work, or else the last one that finished."""
        # In this order, because a log may be put away at any moment.
        if pair := self.live() or self._read(self.file):
            return pair
        ended = [os.path.join(self._directory, n) for n in names_in(self._directory) if n.startswith("ended-")]
        return next((pair for file in reversed(ended) if (pair := self._read(file)) and pair.is_finished), None)

    def exclusive(self) -> AbstractContextManager[None]:
        if not os.access(self._local.directory if os.path.isdir(self._local.directory) else self._local.root, os.W_OK):
            message = f"the pair's state is in {self._local.directory}, which cannot be written from here"
            hint = "Let your sandbox write that directory. For Codex, start it with `--add-dir` and that path."
            raise NoVerdict(Refusal("pair-read-only", message, hint))
        return self._local.exclusive("pair.mutex")

    def append(self, pair: Pair, kind: MoveKind, by: str, **facts: object) -> None:
        move: Move = {"at": journal.now(), "move": kind, "by": by, **facts}
        pair.apply(move)
        os.makedirs(self._directory, exist_ok=True)
        append_line(self.file, move)

    def put_away(self) -> None:
        """Keeps the log under another name. Hooks then find no pair, at the cost of one stat."""
        if os.path.exists(self.file):
            replace(self.file, os.path.join(self._directory, f"ended-{journal.now().replace(':', '')}.jsonl"))

    def _read(self, file: str) -> Pair | None:
        pair = Pair(())
        for move in read_lines(file):
            with suppress(ValueError, LookupError, TypeError, AttributeError):
                require_known_version(file, move, VERSION)
                if isinstance(move["at"], str) and (pair.log or move["move"] == "start"):
                    pair.apply(move)
        return pair if pair.log else None
