"""Follows a change back through what a run saw each file use."""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable

# As a user: the runner, a plugin or a library, on behalf of any test.
EVERY_TEST = ""
# As what is used: a child process, which may read any file.
ANYTHING = "*"
# As what is used: an import whose name the run could not observe.
ANY_MODULE = "<any module>"
# An edge that marks a run without `sys.monitoring`, in which no call of `importlib` was observed.
UNMONITORED_RUN = (ANY_MODULE, ANY_MODULE)


def listings_above(path: str) -> list[str]:
    """The directories whose listing may change when this file comes or goes. Each ends in a slash."""
    parts = path.split("/")[:-1]
    return ["/".join(parts[:depth]) + "/" for depth in range(len(parts) + 1)]


def users_of(used: Iterable[str], uses: Iterable[tuple[str, str]], test_files: Collection[str]) -> set[str]:
    """These files, and all that use them by any number of steps."""
    users: dict[str, set[str]] = defaultdict(set)
    for user, file in uses:
        if user == EVERY_TEST and posixpath.basename(file) == "conftest.py":
            users[file].update(test for test in test_files if test.startswith(file.removesuffix("conftest.py")))
        # The runner loads each test file, for that file's own tests.
        elif user != EVERY_TEST or file not in test_files:
            users[file].add(user)
    found = set(used)
    waiting = list(found)
    while waiting:
        further = users[waiting.pop()] - found
        found |= further
        waiting += further
    return found
