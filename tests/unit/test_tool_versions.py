"""The rule that assigns a tool to `make test-slow`."""

from support.tool_versions import find_superseded_tools


def test_only_the_highest_version_of_each_tool_is_current():
    tool_names = ["mocha9", "mocha12", "mocha10", "jest30", "django", "new-git"]
    assert find_superseded_tools(tool_names) == {"mocha9", "mocha10"}
