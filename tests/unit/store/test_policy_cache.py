"""A compiled policy is kept until anything that it was made from changes."""

import pytest

from enforce.rules import patterns
from enforce.store.local import Local
from enforce.store.policy import load


@pytest.mark.parametrize("upgraded", [patterns.__file__, "pathspec/_version.py", "policies/paths.json", "compile.py"])
def test_an_upgrade_compiles_it_again(tmp_path, monkeypatch, upgraded):
    local, read = Local(str(tmp_path)), load.read_bytes
    local.make()

    def compiled():
        load.load_policy(lambda path: b"{}", local)
        return len(list((tmp_path / ".tdd/local/policies").iterdir()))

    assert [compiled(), compiled()] == [1, 1]
    monkeypatch.setattr(load, "read_bytes", lambda file: read(file) + b"#" if file.endswith(upgraded) else read(file))
    assert compiled() == 2
