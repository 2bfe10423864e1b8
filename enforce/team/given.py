"""Reads a file that a user names on the command line."""

import os
import sys

from enforce.rules.refusal import BadInput, Refusal
from enforce.store.documents import Unreadable, user_text
from enforce.system.files import MOST_CONFIG_BYTES


def given_bytes(directory: str, typed: str) -> bytes:
    """`-` is standard input. The file may lie anywhere: a verdict inside the tree would change what it judges."""
    try:
        if typed == "-":
            content = sys.stdin.buffer.read(MOST_CONFIG_BYTES + 1)
        else:
            with open(os.path.join(directory, typed), "rb") as stream:
                content = stream.read(MOST_CONFIG_BYTES + 1)
    except OSError as error:
        message = f"{typed} cannot be read: {error.strerror}"
        raise BadInput(Refusal("no-such-path", message, "Name a file, or - for standard input.", path=typed)) from error
    if len(content) > MOST_CONFIG_BYTES:
        message = f"{typed} is larger than {MOST_CONFIG_BYTES // 1_000_000} MB"
        raise BadInput(Refusal("usage", message, "Make it smaller."))
    return content


def given_text(directory: str, typed: str) -> str:
    try:
        return user_text(given_bytes(directory, typed))
    except Unreadable as error:
        raise BadInput(Refusal("usage", error.in_file(typed), error.remedy, path=typed)) from error


def project_text(root: str, path: str) -> str | None:
    """A file under `.tdd/` that people may edit, if it is there. A fault in it is one of the config's."""
    try:
        return given_text(root, path) if os.path.exists(os.path.join(root, path)) else None
    except BadInput as error:
        raise BadInput(*(refusal._replace(code="invalid-config") for refusal in error.refusals)) from error
