"""The one policy loader. It serves the working tree and any commit, given a way to read their files."""

import os
from binascii import crc32
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from typing import cast

from enforce.git.locate import folds_case
from enforce.harnesses.table import settings_patterns
from enforce.rules import patterns
from enforce.rules.policy import CONFIG_PATH, Policy
from enforce.store.local import Local
from enforce.system.files import names_in, read_bytes
from enforce.system.shipped import shipped_path
lazy from enforce.store.policy.compile import compile_policy

# Gives the content at a path as a config spells it, or None if there is no such file.
type ReadFile = Callable[[str], bytes | None]
# Contents by path, as text that JSON can hold.
type Texts = dict[str, str | None]


def load_policy(read_file: ReadFile, local: Local) -> Policy:
    """A policy is compiled once for each content, and then kept in `local`, because hooks cannot afford that."""
    config = read_file(CONFIG_PATH)
    name = f"policies/{crc32(config or b'', _compiler_checksum()):08x}.json"
    cached = local.read(name) or {}
    if "files" in cached and cached["files"] == texts_of(cached["files"], read_file):
        policy = cast(Policy, cached["policy"])
    else:
        policy = compile_policy(config, read_file)
        if local.in_use:
            with suppress(OSError):
                local.write(name, {"files": texts_of(files_of(policy), read_file), "policy": policy})
                local.keep_newest("policies", 4)
    return policy | {"fold_case": folds_case(local.root)}


def files_of(policy: Policy) -> list[str]:
    return [CONFIG_PATH, *filter(None, [policy.get("role_policy")])]


def texts_of(paths: Iterable[str], read_file: ReadFile) -> Texts:
    return {path: None if (content := read_file(path)) is None else content.decode("latin-1") for path in paths}


def _compiler_checksum() -> int:
    """Of the shipped data and the code that make a policy, so that an upgrade of either compiles it again."""
    directories = (shipped_path("policies"), os.path.dirname(__file__))
    files = [patterns.__file__, *(os.path.join(place, name) for place in directories for name in names_in(place))]
    # Importing pathspec, or asking for its version, takes longer than a whole hook may.
    if (pathspec := PathFinder.find_spec("pathspec")) and pathspec.origin:
        files.append(os.path.join(os.path.dirname(pathspec.origin), "_version.py"))
    return crc32(b"".join(read_bytes(file) or b"" for file in files) + repr(settings_patterns()).encode())
