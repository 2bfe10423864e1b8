"""Which slices replay together, and on which trees."""

import pytest
from support.sandbox import CALC

from enforce.git.command import Git
from enforce.git.ranges import range_of
from enforce.replay.commit_checks import check_commits
from enforce.replay.groups import groups_of, members_of
from enforce.replay.repository import repository_for


def play(box, moves):
    """A name writes that function's test, and `+name` its code. The rest are commands."""
    for move in moves.split(", "):
        if move in ("mul", "sub"):
            box.write({f"tests/test_{move}.py": f"import calc\n\n\ndef test_{move}():\n    assert calc.{move}()\n"})
        elif move.startswith("+"):
            box.append("calc.py", f"def {move[1:]}(): return 1\n")
        elif move == "commit":
            box.commit()
        else:
            box.tdd(move)


@pytest.mark.parametrize(
    "moves, expected",
    [
        ("mul, red --commit", [("mul", "", "")]),
        ("mul, red --commit, +mul, close --commit", [("mul", "", "mul")]),
        ("mul, red, abandon --force --reason no, commit", []),
        ("mul, red, +mul, close, sub, red, +sub, close, commit", [("mul sub", "", "mul sub")]),
        (
            "mul, red --commit, +mul, close --commit, sub, red --commit, +sub, close --commit",
            [("mul", "", "mul"), ("sub", "mul", "mul sub")],
        ),
        (
            "mul, red --commit, +mul, green, sub, red --commit, +sub, close --commit",
            [("mul", "", "mul"), ("sub", "mul", "mul sub")],
        ),
    ],
)
def test_groups(started, moves, expected):
    """Each group is its slices, the new code that its RED runs on, and the new code that its GREEN runs on."""
    play(started, moves)
    git = Git(str(started.root), started.env)
    commits = range_of(git, None)
    with repository_for(git, commits) as repository:
        objects, policy = repository.objects, repository.policy

        def code_in(tree):
            added = objects.read(f"{tree}:calc.py").decode().removeprefix(CALC)
            return " ".join(line[4:7] for line in added.splitlines())

        checked = check_commits(objects, policy, commits)
        groups = groups_of(objects, policy, checked.steps, members_of(checked))
        found = [(" ".join(s.record["title"] for s in g.slices), code_in(g.before), code_in(g.after)) for g in groups]
    assert found == expected
