"""Whether git ignores or tracks a path, read from the disk by a caller too hurried to start git."""

import os
from fnmatch import fnmatchcase

from enforce.git.locate import common_directory, git_directory
from enforce.system.files import read_bytes
from enforce.system.paths import decoded, encoded


class Ignores:
    def __init__(self, root: str, fold_case: bool) -> None:
        self._root = root
        self._fold = fold_case
        self._lines: dict[str, list[str]] = {}
        self._index: bytes | None = None

    def is_ignored(self, path: str) -> bool:
        """`path` ends in a slash for a directory."""
        names = path.rstrip("/").split("/")
        # Nothing below an ignored directory can be brought back.
        matches = (self._matches(names[:n], n < len(names) or path.endswith("/")) for n in range(1, len(names) + 1))
        return any(matches) and not self.is_tracked(path)

    def is_tracked(self, path: str) -> bool | None:
        """None where the index is compressed or split, and so does not spell its paths out."""
        if self._index is None:
            self._index = read_bytes(os.path.join(git_directory(self._root), "index")) or b""
        name = encoded(path)
        if path.endswith("/"):
            return name in self._index
        # An entry's name follows the low byte of its length, or two bytes of extra flags.
        if any(before + name + b"\0" in self._index for before in (bytes([len(name) & 0xFF]), b"\0")):
            return True
        return None if self._index[4:8] == b"\0\0\0\4" or b"link\0\0" in self._index else False

    def _matches(self, names: list[str], is_directory: bool) -> bool:
        """The last matching line of the nearest file decides."""
        nearest_first = [(os.path.join(self._root, *names[:n], ".gitignore"), n) for n in range(len(names))][::-1]
        spelled = [name.lower() for name in names] if self._fold else names
        for file, depth in [*nearest_first, *((file, 0) for file in self._outer_files())]:
            for line in reversed(self._read(file)):
                pattern = line.removeprefix("!")
                if (is_directory or not pattern.endswith("/")) and _fits(pattern.rstrip("/"), spelled[depth:]):
                    return pattern == line
        return False

    def _outer_files(self) -> list[str]:
        common = common_directory(self._root)
        settings = os.path.join(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"), "git")
        personal = os.path.join(settings, "ignore")
        for config in (f"{settings}/config", os.path.expanduser("~/.gitconfig"), f"{common}/config"):
            for key, _, value in (line.partition("=") for line in self._read(config, fold=False)):
                if key.strip().lower() == "excludesfile":
                    personal = os.path.join(self._root, os.path.expanduser(value.strip(' "')))
        return [os.path.join(common, "info", "exclude"), personal]

    def _read(self, file: str, fold: bool = True) -> list[str]:
        if file not in self._lines:
            text = decoded(read_bytes(file) or b"").removeprefix("\ufeff") if os.access(file, os.R_OK) else ""
            lines = (text.lower() if fold and self._fold else text).splitlines()
            self._lines[file] = [line.rstrip(" ") for line in lines if line.strip() and not line.startswith("#")]
        return self._lines[file]


def _fits(pattern: str, names: list[str]) -> bool:
    if "/" not in pattern:
        return _name_fits(pattern, names[-1])
    return _parts_fit(pattern.removeprefix("/").split("/"), names)


def _parts_fit(parts: list[str], names: list[str]) -> bool:
    if not parts or not names:
        return not parts and not names
    if parts[0] == "**":
        return len(parts) == 1 or any(_parts_fit(parts[1:], names[skip:]) for skip in range(len(names)))
    return _name_fits(parts[0], names[0]) and _parts_fit(parts[1:], names[1:])


def _name_fits(pattern: str, name: str) -> bool:
    # The text test spares compiling the many patterns that cannot match.
    pattern = pattern.replace("\\", "")
    literals = pattern.partition("[")[0].replace("?", "*").split("*")
    if literals == [pattern]:
        return pattern == name
    return all(literal in name for literal in literals) and fnmatchcase(name, pattern.replace("[^", "[!"))
