"""Which test files must run again after a change. Each answer may be a Doubt, and then they all do."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Sequence

from enforce.execution.reuse.import_graph import build_import_edges
from enforce.git.command import split_paths, start
from enforce.git.objects import Change, Objects
from enforce.rules.kinds import MANIFEST, Kinds
from enforce.rules.reach import ANYTHING, EVERY_TEST, listings_above, users_of
from enforce.rules.report import Report, file_of
from enforce.rules.syntax.languages import is_code
from enforce.runners.protocol import Doubt, Job
from enforce.runners.table import RUNNERS
from enforce.store.local import Local

_SETTINGS = re.compile(
    r"requirements.*\.(txt|in)$|(^|/)(.*\.lockb?|.*-lock\.\w+|npm-shrinkwrap\.json|pylock.*|go\.(mod|sum|work.*)"
    r"|\.?pytest\.(ini|toml)|(jest|vitest|vite|babel)\.(config|workspace)\..*|\.mocharc.*|\.env.*|\.gitattributes)$"
)


class Selection:
    """`search_code` returns the code files that contain one of its words."""

    def __init__(
        self,
        kinds: Kinds,
        search_code: Callable[[Sequence[str]], set[str]],
        local: Local,
        job: Job,
        last: Report,
        changes: Sequence[Change],
    ) -> None:
        self._kinds, self._search_code, self._local = kinds, search_code, local
        self._job, self._last, self._changes = job, last, changes
        self._paths = [change.path for change in changes]
        ran = set(map(file_of, last.results))
        removed = {change.path for change in changes if change.new is None}
        files = ran | ({*job.owned, *job.others, *job.files} - removed)
        # A source file with doctests is more than a test file.
        self._test_files = {path for path in files if kinds.of(path) != "source"}
        unseen = set(job.owned).difference(ran, job.files)
        for path in self._paths:
            if kinds.of(path) in (MANIFEST, "control") or _SETTINGS.search(path):
                raise Doubt(f"{path} changed")
            if path in unseen:
                raise Doubt(f"{path} was not in the last run")

    def with_the_same_code(self) -> set[str]:
        """Where only test files and prose changed."""
        for path in self._paths:
            if path not in self._test_files and not self._is_prose(path):
                raise Doubt(f"{path} changed")
        if self._last.uses:
            return self._following(self._paths)
        found, new = set(self._paths), self._paths
        while new:
            naming = self._naming([posixpath.splitext(posixpath.basename(path))[0] for path in new])
            new = [path for path in naming - found if self._kinds.of(path) == "test"]
            if support := set(new) - self._test_files:
                raise Doubt(f"{min(support)} may load a changed file")
            found.update(new)
        return found

    def affected(self) -> set[str]:
        if not self._changes:
            return set()
        if self._last.uses:
            return self._following([ANYTHING, *self._seen_as_used()])
        if reaching := RUNNERS[self._job.suite.runner].reaching:
            return {*reaching(self._job, self._paths), *self._paths}
        raise Doubt(f"{self._job.suite.runner} does not tell which tests a change reaches")

    def _is_prose(self, path: str) -> bool:
        return self._kinds.of(path) in ("free", "wiring") and not is_code(path)

    def _seen_as_used(self) -> set[str]:
        """Python tells of no look at a file's size or presence, so the code that names a file uses it too."""
        used, names, known = set(self._paths), [], {file for _, file in self._last.uses}
        for path, old, new in self._changes:
            name, is_edit = posixpath.basename(path), bool(old and new and old.mode == new.mode)
            if not is_edit:
                used.update(listings_above(path))
            if not is_edit and name in ("__init__.py", "conftest.py"):
                raise Doubt(f"{path} was added or removed")
            if path.endswith(".py") or path in self._test_files:
                names += [] if is_edit else [name.removesuffix(".py")]
            elif self._is_prose(path) or (is_edit and path in known):
                names.append(name)
            else:
                raise Doubt(f"{path} changed, and no test was seen to read it")
        return used | self._naming(names)

    def _following(self, used: Collection[str]) -> set[str]:
        if not used:
            return set()
        uses = self._last.uses | build_import_edges(self._local, self._job, self._last, self._paths, self._test_files)
        found = users_of(used, uses, self._test_files)
        if EVERY_TEST in found:
            shared = (p for p in self._paths if EVERY_TEST in users_of([p], uses, self._test_files))
            raise Doubt(f"every test may use {next(shared, 'what changed')}")
        return found

    def _naming(self, names: Sequence[str]) -> set[str]:
        """The code that has one of these words in it."""
        return self._search_code(names) if names else set()


def search_tree(objects: Objects, tree: str, words: Sequence[str]) -> set[str]:
    """Return the code files of `tree` that contain one of `words`."""
    search = ("grep", "-l", "-z", "-I", "-w", "-F", "--no-color", "-f", "-", tree)
    found = start(search, objects.git.root, objects.git.environ | objects.environ, os.fsencode("\n".join(words)))
    if found.returncode > 1:
        raise Doubt("git could not search the code")
    return set(filter(is_code, (path.removeprefix(f"{tree}:") for path in split_paths(found.stdout))))
