"""Each format of the `verify` report, given text that a branch's author chose."""

import re
from xml.etree import ElementTree

import pytest

from enforce.cli.verify_report import render
from enforce.git.ranges import CommitRange
from enforce.replay.findings import Fault, Notice, Row
from enforce.replay.verify import Shard, VerifyResult
from enforce.rules.refusal import Refusal

ODD = "a|b `c` <img src=x> @team\n::error::x \x1b[2J 100% \uffff ]]> ```"
COMMIT = "abcdef0123"


@pytest.fixture
def verdict():
    return VerifyResult(
        commit_range=CommitRange("main..HEAD", COMMIT, COMMIT, [COMMIT]),
        shard=Shard(),
        phase="none",
        rows=[Row("one", ODD, COMMIT, "green", [ODD], "refused", "proved")],
        faults=[Fault(Refusal("red-passes", ODD, ODD, test=f"a,b:{ODD}", detail=ODD), COMMIT, "one")],
        notices=[Notice("amendment", ODD, COMMIT, diff=f"````\n-{ODD}\n+{ODD}", reason=ODD)],
        history="proved",
        tip="proved",
        suite_runs=2,
        file_runs=1,
    )


def test_a_branchs_text_stays_text_in_markdown(verdict):
    from markdown_it import MarkdownIt

    html = MarkdownIt("commonmark").enable("table").render(render(verdict, "markdown"))
    assert html.count("<td>") == 4 + 5
    assert "<td><code>a|b `c` &lt;img src=x&gt; @team\\n::error::x" in html
    assert not re.search("img|@team|error", re.sub(r"(?s)<code.*?</code>", "", html))


def test_markdown_fits_in_a_comment_and_keeps_what_follows_a_large_diff(verdict):
    notices = [Notice("wiring", "large", COMMIT, diff="+x\n" * 30_000), Notice("policy", "small", COMMIT)]
    text = render(verdict._replace(notices=notices), "markdown")
    assert len(text) < 65_536
    assert text.endswith("` small `\n\n**Parts were left out for length.** `tdd verify` prints all.")


def test_a_branchs_text_stays_text_in_junit(verdict):
    (suite,) = ElementTree.fromstring(render(verdict, "junit"))
    assert suite.attrib == {"name": "tddlock", "tests": "2", "failures": "1", "errors": "0", "skipped": "0"}
    assert suite[0].get("name") == "a|b `c` <img src=x> @team\\n::error::x \\x1b[2J 100% \ufffd ]]> ```"
    assert suite[0][0].get("type") == "red-passes"


def test_a_branchs_text_gives_no_command_to_a_terminal_or_to_github(verdict, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    lines = render(verdict, "github").split("\n")
    token = lines[0].removeprefix("::stop-commands::")
    error, notice = lines[lines.index(f"::{token}::") + 1 :]
    assert error.startswith("::error title=tddlock red-passes,file=a%2Cb%3Aa|b `c` <img src=x> @team\\n::abcdef0: a|b")
    assert notice.startswith("::notice title=tddlock amendment::")
    assert "100%25" in notice
    assert "\x1b" not in "".join(lines)
