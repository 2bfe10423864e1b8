"""What the probe found in the tree that it last looked at, for the reviewer's brief."""

from collections.abc import Sequence

from enforce.rules.lock import Lock
from enforce.rules.probe.findings import Finding
from enforce.store.local import Local

_FILE = "findings.json"


def keep_findings(local: Local, tree: str, findings: Sequence[Finding]) -> None:
    """`tree` is a content digest. Earlier findings in it stay, since a plain GREEN does not look for them all."""
    if findings:
        local.write(_FILE, {"tree": tree, "findings": list(dict.fromkeys([*_found_in(local, tree), *findings]))})


def kept_findings(local: Local, lock: Lock) -> list[Finding]:
    return _found_in(local, lock["green"]["tree"]) if "green" in lock else []


def _found_in(local: Local, tree: str) -> list[Finding]:
    kept = local.read(_FILE) or {}
    return [Finding(*fields) for fields in kept["findings"]] if kept.get("tree") == tree else []
