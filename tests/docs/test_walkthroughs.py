"""Getting started and the recipes are followed step by step, and show what the commands really print."""

import re
import shutil

import pytest
from support.kits import install
from support.manual import BLOCK, carry_out, follow, sections_of
from support.sandbox import CHECKOUT, DEV_BIN

GUIDE, RECIPES = "docs/getting-started.md", "docs/recipes.md"


def _example(box, name):
    shutil.copytree(CHECKOUT / "examples" / name, box.root, dirs_exist_ok=True)
    box.git("init -q")
    box.commit()


def _repeat(box, anchor):
    """Does what a section of the guide does. The guide's own test compares the output."""
    for language, block in BLOCK.findall(sections_of(GUIDE)[anchor]):
        carry_out(box, language, block)


def _shop(box):
    _example(box, "shop")
    _repeat(box, "set-up")


def _red(box):
    _repeat(box, "prove-that-a-test-fails")


def _green(box):
    _repeat(box, "make-it-pass")


def _closed(box):
    _repeat(box, "close-the-slice")


def _typescript(box):
    _example(box, "typescript")
    install(box, "vitest5")
    _repeat(box, "set-up")


# A recipe says in a comment where it starts.
STARTS = {
    "with no slice": (_shop,),
    "at RED": (_shop, _red),
    "at GREEN": (_shop, _red, _green),
    "after the close": (_shop, _red, _green, _closed),
    "in the TypeScript example": (_typescript,),
}


def test_getting_started(sandbox):
    _example(sandbox, "shop")
    for anchor in sections_of(GUIDE):
        follow(sandbox, GUIDE, anchor)
    assert [receipt["outcome"]["result"] for receipt in sandbox.receipts] == ["green"]
    assert sandbox.git("status --porcelain").out == ""


@pytest.mark.parametrize("anchor", [anchor for anchor, text in sections_of(RECIPES).items() if "```console" in text])
def test_a_recipe(sandbox, states, anchor):
    (start,) = re.findall(r"<!-- Starts (.*)\. -->", sections_of(RECIPES)[anchor])
    states(sandbox, *STARTS[start])
    sandbox.lend("ruff", DEV_BIN / "ruff")
    follow(sandbox, RECIPES, anchor)


def test_the_readme_runs(sandbox):
    _example(sandbox, "shop")
    installing, loop, make = re.findall(r"(?ms)^```sh\n(.*?)^```", (CHECKOUT / "README.md").read_text())
    edits = {"# write a failing test": "prove-that-a-test-fails", "# write the code": "make-it-pass"}
    for line in loop.splitlines():
        if line in edits:
            carry_out(sandbox, *BLOCK.findall(sections_of(GUIDE)[edits[line]])[0])
        else:
            sandbox.sh(line)
    assert [receipt["outcome"]["result"] for receipt in sandbox.receipts] == ["green"]
    # Installing and the demo have tests of their own, so here the targets only have to exist.
    assert "pip install ." in installing
    for line in make.splitlines():
        sandbox.run(["make", "--dry-run", "-C", CHECKOUT, line.split()[1]])
