"""Editing one member of a user's JSON file."""

import pytest

from enforce.setup.json_text import with_member


def test_a_comment_is_never_lost():
    with pytest.raises(ValueError, match="comment"):
        with_member('{"hooks": {/* mine */}}', "hooks", {"a": 1})
    assert with_member('{"hooks": {}, "b": "}"}', "hooks", None) == '{"b": "}"}'
