"""What `why`, `status`, `log` and `--commit` say agrees with what the guard and the steps do."""

import pytest
from support.agent_hooks import Claude
from support.sandbox import CALC_WITH_MUL, OLD_TEST


@pytest.mark.parametrize(
    "path, is_writable", [("tests/out/a.txt", True), ("tests/out/conftest.py", False), ("tests/data.txt", False)]
)
def test_why_agrees_with_the_guard_on_ignored_files(red, path, is_writable):
    red.write({".git/info/exclude": "tests/out/\n"})
    assert (Claude(red).write(path).codes == []) == is_writable
    assert ("lead" in red.json(f"why {path}")["writers"]) == is_writable


def test_a_file_that_is_saved_while_the_tests_run_is_named(red):
    # The code writes it here, since nothing can tell that from an editor saving it at the same moment.
    red.write({"calc.py": CALC_WITH_MUL + "\n\nopen('query.sql', 'w').write('select 1')\n"})
    assert "written while the tests ran: query.sql" in red.tdd("green").out
    assert "not committed, since it appeared while the tests ran: query.sql" in red.tdd("close --commit").out


@pytest.mark.parametrize("policy, overrides", [("strict", {"amend --reason": 1}), ("default", {})])
def test_stats_count_what_the_policy_calls_an_override(started, policy, overrides):
    started.configure(policy=policy)
    started.commit()
    started.tdd("open --refactor tidy")
    started.tdd("amend tests/test_old.py --reason more")
    started.write({"tests/test_old.py": OLD_TEST + "    assert calc.add(0, 0) == 0\n"})
    started.tdd("amend")
    started.tdd("close")
    assert started.json("log --stats")["overrides"] == overrides
