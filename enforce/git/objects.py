"""Trees and blobs: the repository's own, and ours, which live outside `.git` and out of reach of its gc."""

import os
import posixpath
import subprocess
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from enforce.git.command import Git, batches, split_paths
from enforce.git.trees import FILE_MODE as FILE_MODE
from enforce.git.trees import LINK_MODE as LINK_MODE
from enforce.git.trees import SUBMODULE_MODE as SUBMODULE_MODE
from enforce.git.trees import TREE_MODE, Row, changes_between, entry_in, paths_in, rows_in
from enforce.git.trees import Change as Change
from enforce.git.trees import Entry as Entry
from enforce.rules.digest import digest
from enforce.rules.refusal import NoVerdict, Refusal
from enforce.system.files import names_in, replace_with_equal, write_bytes
from enforce.system.paths import decoded, encoded
from enforce.system.temporary import temporary_directory

# What git must not take from the user's settings when it works on an index of ours. These would hide an edit.
_SETTINGS = ["fsmonitor=false", "ignoreStat=false", "trustctime=true", "checkStat=default", "untrackedCache=false"]
# These would write beside the real index, run a hook, or stop on a line ending.
_SETTINGS += ["splitIndex=false", f"hooksPath={os.devnull}", "safecrlf=false"]
INDEX_SETTINGS = ("-c", "index.sparse=false", *(word for core in _SETTINGS for word in ("-c", f"core.{core}")))


def blob_of(entry: Entry | None) -> str | None:
    return entry.id if entry else None


class Objects:
    """`directory` gives the place for what we write, and is called only once there is something to do."""

    def __init__(self, git: Git, directory: Callable[[], str]) -> None:
        self.git = git
        self._directory = directory
        self._reader: subprocess.Popen[bytes] | None = None
        self._listed: tuple[str, list[str]] = ("", [])
        # What the last snapshot was made from, and its tree.
        self.last_snapshot: tuple[object, str] | None = None
        # One reader serves every thread of a replay.
        self._turn = threading.Lock()

    @cached_property
    def directory(self) -> str:
        return self._directory()

    @cached_property
    def environ(self) -> dict[str, str]:
        theirs = self.git.path("objects").replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        alternates = filter(None, [f'"{theirs}"', self.git.environ.get("GIT_ALTERNATE_OBJECT_DIRECTORIES")])
        return {"GIT_OBJECT_DIRECTORY": self.directory, "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(alternates)}

    @cached_property
    def empty_tree(self) -> str:
        return self.git.text("hash-object", "-t", "tree", "--stdin")

    def _look_up(self, name: str) -> tuple[str, bytes] | None:
        """The id and content of an object, such as `HEAD:a.py`, or None if there is none."""
        # Ctrl-C ends the reader too, and the clean-up still needs one.
        if self._reader and self._reader.poll() is not None:
            self.close()
        if self._reader is None:
            command, environ, pipe = ["git", "cat-file", "--batch"], self.git.environ | self.environ, subprocess.PIPE
            self._reader = subprocess.Popen(
                command, cwd=self.git.root, env=environ, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
            )
        assert self._reader.stdin and self._reader.stdout
        if "\n" in name:
            return None
        self._reader.stdin.write(encoded(name) + b"\n")
        self._reader.stdin.flush()
        header = self._reader.stdout.readline().split()
        if not header:
            self.close()
        if len(header) != 3 or not header[2].isdigit():
            return None
        content = self._reader.stdout.read(int(header[2]) + 1)
        if len(content) <= int(header[2]):
            # git gave up in the middle of a damaged object. Asked again, it fails with the reason.
            self.close()
            return header[0].decode(), self.git.run("cat-file", header[1].decode(), name, env=self.environ)
        return header[0].decode(), content[:-1]

    def close(self) -> None:
        self.last_snapshot = None
        if self._reader:
            self._reader.communicate()
            self._reader = None

    def read(self, name: str | None) -> bytes | None:
        with self._turn:
            found = self._look_up(name) if name else None
        return found[1] if found else None

    def read_file(self, tree: str, path: str) -> bytes | None:
        """Follows a link that stays inside the tree. None for a path that leaves it."""
        entry = None if path.startswith(("/", "../")) else self.entries(tree, [path]).get(path)
        content = self.read(blob_of(entry))
        if entry and entry.mode == LINK_MODE:
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), decoded(content or b"")))
            return None if target.startswith(("/", "../")) else self.read(f"{tree}:{target}")
        return content

    def resolve(self, name: str) -> str | None:
        with self._turn:
            found = self._look_up(name)
        return found[0] if found else None

    def tree_of(self, commit: str | None) -> str:
        tree = commit and self.resolve(f"{commit}^{{tree}}")
        if commit and not tree and self.resolve(commit):
            # The tree is damaged. Taken for empty, it would make every file look new, so git is left to fail.
            self.git.run("ls-tree", commit, env=self.environ)
        return tree or self.empty_tree

    def write(self, content: bytes) -> str:
        return self.git.text("hash-object", "-w", "--stdin", stdin=content, env=self.environ)

    def _rows(self, name: str) -> list[Row]:
        """Of a tree, or of a commit's tree."""
        with self._turn:
            found = self._look_up(f"{name}^{{tree}}")
        if found is None:
            # The tree is lost or damaged, and git is left to say which.
            self.git.run("ls-tree", name, env=self.environ)
            raise NoVerdict(Refusal("git-failed", f"git cannot read the tree {name}", "Run `git fsck`."))
        return rows_in(*found)

    def diff(self, old: str, new: str) -> list[Change]:
        return [] if old == new else list(changes_between(self._rows, old, new))

    def is_whole(self, tree: str, like: str) -> bool:
        """Whether an older snapshot can still be compared with a tree of today."""
        try:
            self._rows(tree)
            self.diff(tree, like)
        except NoVerdict:
            return False
        return True

    def patch_of(self, changes: Collection[Change]) -> str:
        old = self.overlay(self.empty_tree, {change.path: change.old for change in changes})
        new = self.overlay(self.empty_tree, {change.path: change.new for change in changes})
        flags = ("-p", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "-U2")
        return self.git.run("diff-tree", *flags, old, new, env=self.environ).decode(errors="replace")

    def entries(self, tree: str, paths: Iterable[str]) -> dict[str, Entry]:
        """The files at these paths, and below those that are directories."""
        found = {}
        for some in batches(sorted(set(paths))):
            for line in split_paths(self.git.run("ls-tree", "-r", "-z", tree, "--", *some, env=self.environ)):
                header, _, path = line.partition("\t")
                mode, _, object_id = header.split()
                found[path] = Entry(mode, object_id)
        return found

    def paths(self, tree: str) -> list[str]:
        """`tree` is an id. A step asks for the same one several times, so the last answer is kept."""
        known, paths = self._listed
        if known != tree:
            paths = split_paths(b"\0".join(paths_in(self._rows, tree)))
            self._listed = tree, paths
        return paths.copy()

    def content_digest(self, tree: str) -> str:
        """Names a tree by everything outside `.tdd/`, so that writing a lock does not change it."""
        top = {decoded(row[1]): entry_in(row) for row in self._rows(tree) if row[1] != b".tdd"}
        kinds = {TREE_MODE: "tree", SUBMODULE_MODE: "commit"}
        # Records hold this digest, so these must stay the lines that `git ls-tree` prints.
        return digest([f"{mode} {kinds.get(mode, 'blob')} {id_}\t{name}" for name, (mode, id_) in top.items()])

    @contextmanager
    def scratch_index(self) -> Iterator[dict[str, str]]:
        """The environment in which git uses an index of ours, empty at first."""
        with temporary_directory(self.directory) as directory:
            yield self.environ | {"GIT_INDEX_FILE": os.path.join(directory, "index")}

    def overlay(self, tree: str, entries: Mapping[str, Entry | None]) -> str:
        """The tree with these paths replaced, or removed where the entry is None."""
        if not entries:
            return tree
        absent = Entry("0", "0" * len(tree))
        ordered = sorted(entries.items(), key=lambda item: item[1] is not None)
        lines = b"".join(encoded(f"{' '.join(entry or absent)}\t{path}\0") for path, entry in ordered)
        with self.scratch_index() as env:
            self.git.run(*INDEX_SETTINGS, "read-tree", tree, env=env)
            self.git.run(*INDEX_SETTINGS, "update-index", "-z", "--replace", "--index-info", stdin=lines, env=env)
            return self.git.text(*INDEX_SETTINGS, "write-tree", "--missing-ok", env=env)

    def merge(self, base: str | None, ours: str | None, theirs: str | None) -> str | None:
        """The blob that a clean three-way merge gives; None for a conflict, a deletion or a lost blob."""
        if base in (ours, theirs):
            return theirs if base == ours else ours
        contents = [self.read(blob) for blob in (ours, base, theirs)]
        if None in contents:
            return None
        with temporary_directory(self.directory) as directory:
            files = [os.path.join(directory, name) for name in ("ours", "base", "theirs")]
            for file, content in zip(files, contents, strict=True):
                write_bytes(file, content or b"")
            if self.git.ask("merge-file", "-q", *files) is None:
                return None
            return self.git.text("hash-object", "-w", "--no-filters", files[0], env=self.environ)

    def commit(self, tree: str, *parents: str) -> str:
        """A commit among our own objects, for a git command that takes no bare tree."""
        identity = {f"GIT_{who}_{what}": "tdd" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
        flags = ["--no-gpg-sign", "-m", "scratch", *(word for parent in parents for word in ("-p", parent))]
        return self.git.text("commit-tree", *flags, tree, env=self.environ | identity)

    def keep(self, tree: str, head: str | None) -> None:
        """Copies what only the index or a stash may hold, since gc would take that from the repository."""
        self.pack(f"{tree}\n^{self.tree_of(head)}\n".encode(), "--revs")

    def pack(self, wanted: bytes, *flags: str) -> str:
        """Gives the pack's name, or nothing if it would be empty."""
        os.makedirs(os.path.join(self.directory, "pack"), exist_ok=True)
        command = ("pack-objects", "-q", "--non-empty", "--window=0", *flags)
        # Written aside, because on Windows git fails if it has made the same pack before and has that open.
        with temporary_directory(self.directory) as aside:
            name = self.git.text(*command, os.path.join(aside, "pack"), stdin=wanted, env=self.environ)
            # git finds a pack by its index, so that comes last.
            for file in sorted(names_in(aside), key=lambda file: file.endswith(".idx")):
                replace_with_equal(os.path.join(aside, file), os.path.join(self.directory, "pack", file))
        return name
