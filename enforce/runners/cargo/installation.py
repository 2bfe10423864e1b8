"""Lists the files whose times show that Rust, or a crate from outside the repository, has changed."""

import re
from collections.abc import Iterator
from pathlib import Path

from enforce.runners.protocol import Job, directories_above
from enforce.system.environment import home_in
from enforce.system.files import text_of
from enforce.system.programs import find_program

_SETTINGS = (".cargo/config.toml", ".cargo/config", "rust-toolchain.toml", "rust-toolchain", ".tool-versions")
_PATH = re.compile(r"""\bpath\s*=\s*["']([^"']+)""")


def installed_files(job: Job) -> Iterator[Path]:
    """A crate from a registry is fixed by Cargo.lock, which a library often keeps out of git."""
    environ, directory = job.environ, job.home / job.suite.root
    for program in ("cargo", environ.get("RUSTC", "rustc"), "cc", *job.suite.settings.get("command", [])[:1]):
        if found := find_program(program, environ):
            yield Path(found)
    user = home_in(environ)
    # The programs that rustup puts on PATH stay the same files when it changes the toolchain.
    rustup, cargo = (Path(environ.get(f"{tool.upper()}_HOME") or user / f".{tool}") for tool in ("rustup", "cargo"))
    yield from (rustup / "settings.toml", *sorted(rustup.glob("toolchains/*/bin/rustc*")))
    yield from (cargo / "config.toml", cargo / "config", directory / "Cargo.lock")
    yield from (place / name for place in (directory, *directory.parents) for name in _SETTINGS)
    for crate in list_crates_outside(job):
        yield from (crate / "Cargo.toml", crate / "build.rs", *sorted(crate.glob("src/**/*.rs")))


def list_crates_outside(job: Job) -> list[Path]:
    """Return the directory of each path dependency that lies outside the repository."""
    home = job.home.resolve()
    found = {home / job.suite.root, *(home / above for file in job.owned for above in directories_above(file))}
    waiting = list(found)
    while waiting:
        crate = waiting.pop()
        new = {(crate / path).resolve() for path in _PATH.findall(text_of(crate / "Cargo.toml"))} - found
        found, waiting = found | new, [*waiting, *filter(Path.is_dir, new)]
    return sorted(crate for crate in found if not crate.is_relative_to(home))
