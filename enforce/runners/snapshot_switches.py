"""The environment variables that make a snapshot library overwrite what a test compares against."""

from collections.abc import Mapping

_SWITCHES = {
    "EXPECTTEST_ACCEPT",  # expecttest, for Python
    "SNAPSHOT_UPDATE",  # snap-shot-it, for Mocha
    "CHAI_JEST_SNAPSHOT_UPDATE_ALL",
    "UPDATE_SNAPSHOT",  # Vitest
    "UPDATE_SNAPSHOTS",  # cupaloy, for Go
    "UPDATE_SNAPS",  # go-snaps
    "UPDATE_EXPECT",  # expect-test, for Rust
    "INSTA_FORCE_PASS",
}
# These also have values that write nothing, or a name that a project may use for something else.
_WITH_VALUES = {
    "INSTA_UPDATE": ("always", "unseen", "force", "1"),
    "SNAPSHOTS": ("overwrite",),
    "TRYBUILD": ("overwrite",),
}


def without_snapshot_switches(environ: Mapping[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environ.items()
        if name not in _SWITCHES and value not in _WITH_VALUES.get(name, ())
    }
