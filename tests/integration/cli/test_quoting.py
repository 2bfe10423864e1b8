"""A word that a hint quotes, in a real shell."""

import pytest

from enforce.rules.wording import printable, quoted


@pytest.mark.parametrize("word", ["plain", "a b", "it's $(x)", "new\nline", "\x1b[2J\\", "\udcff"], ids=ascii)
def test_a_quoted_word_reaches_a_shell_unchanged_and_prints_safely(sandbox, word):
    assert printable(quoted(word)) == quoted(word)
    sandbox.run(["bash", "-c", f"printf %s {quoted(word)} >word"])
    assert (sandbox.root / "word").read_bytes() == word.encode(errors="surrogateescape")
