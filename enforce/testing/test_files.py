"""Tells the files that hold tests from their support, in trees that are not checked out."""

from collections.abc import Sequence

from enforce.git.objects import Objects
from enforce.rules.kinds import Kinds
from enforce.runners.table import test_files_among


def test_files_in(objects: Objects, kinds: Kinds, trees: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Those of the paths that are test files in any of these trees."""

    def text(path: str) -> str:
        return b"\n".join(objects.read(f"{tree}:{path}") or b"" for tree in trees).decode(errors="replace")

    return test_files_among(kinds.policy, paths, text)
