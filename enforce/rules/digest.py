"""A short digest of any JSON value."""

import json
lazy from hashlib import sha256


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:32]
