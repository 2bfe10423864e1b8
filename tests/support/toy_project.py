"""A project whose tests take milliseconds, and a user who does nothing but what tdd's hints say.

Feature N is the file src/N holding the word `ok`, and its test is the bash fixture tests/N.test.sh.
"""

import re
import shlex

from support.forked import forked_json

MOST_HINTS = 25


def fixture_for(feature):
    return f'#!/bin/bash\n\n\n\n\n[ "$(head -n 1 src/{feature} 2>/dev/null)" = ok ]\n'


def start(box):
    box.git("init -q")
    box.write({"src/0": "ok\n", "tests/0.test.sh": fixture_for(0), "README.md": "toy\n"})
    box.tdd("init")
    box.commit()


def features(box):
    return sorted(path.name.partition(".")[0] for path in box.root.glob("tests/*.test.sh"))


def write_the_code(box):
    for feature in features(box):
        if not box.exists(f"src/{feature}") or not box.read(f"src/{feature}").startswith("ok\n"):
            box.write({f"src/{feature}": "ok\n"})


def follow_hints(box):
    """Until the slice has ended and that is committed. Fails at a dead end."""
    trail, tried = [], set()
    answer = forked_json(box, ["status"])
    for _ in range(MOST_HINTS):
        if answer["ok"] and answer["phase"] == "none":
            box.git("add -A")
            committed = box.git("commit -q --allow-empty -m end", expect=None)
            if committed.code == 0:
                return
            hint, state = re.search("next: (.*)", committed.err).group(1), committed.err
        else:
            hint = answer["refusals"][0]["hint"] if answer["refusals"] else answer["next"]
            # A step that succeeded starts afresh, so that its first suggestion is taken again.
            tried = {key for key in tried if not (answer["ok"] and key[2] == "tdd close" and len(trail) < 10)}
            state = str([answer["phase"], [(r["code"], r.get("path"), r.get("test")) for r in answer["refusals"]]])
        trail.append(f"{state}\n  {hint}")
        if re.search("Write a (failing test|test that fails)", hint):
            box.write({f"tests/hinted{len(trail)}.test.sh": fixture_for(f"hinted{len(trail)}")})
        if re.search("Write the code|Change the code|Mend the code|Make it pass", hint):
            write_the_code(box)
        commands = [c for c in re.findall("`([^`]+)`", hint) if c.startswith(("tdd ", "git ")) and c != "tdd test"]
        commands += ["tdd red --allow-failing"] if "`--allow-failing`" in hint and "tdd red" in trail[-2] else []
        # Where a hint offers several ways, the user takes the first that they have not yet tried from here.
        untried = [command for command in commands if (state, hint, command) not in tried]
        command = next(iter(untried or commands[-1:]), None)
        assert command, "a hint with no command:\n" + "\n".join(trail)
        tried.add((state, hint, command))
        trail[-1] += f"\n  $ {command}"
        if command.startswith("git "):
            box.sh(command, expect=None)
            answer = forked_json(box, ["status"])
        else:
            answer = forked_json(box, shlex.split(command)[1:])
    raise AssertionError("the hints lead nowhere:\n" + "\n".join(trail))
