"""What `tdd init --strict` puts into a config."""

import json
from typing import Any

from enforce.system.shipped import shipped_text


def made_strict(config: dict[str, Any]) -> dict[str, Any]:
    """The config spells out the required rules, since a config that only names the strict policy does not have them.

    Rules that the project wrote itself stay as they are.
    """
    shipped = json.loads(shipped_text("policies/strict.json"))["review"]["promote"]
    review = {"promote": [rule | {"required": True} for rule in shipped]} | config.get("review", {})
    return config | {"policy": "strict", "review": review}
