"""`tdd green --write-snapshots` writes what the named tests lack, and never changes a snapshot that exists."""

import pytest
from support.kits import KITS
from support.sandbox import TOOLS

RUNNERS = ["pytest", "jest", "vitest"]
HEADS = {
    "pytest": "import calc\n",
    "jest": "const calc = require('../calc');\n",
    "vitest": "import { expect, test } from 'vitest';\nimport * as calc from '../calc.js';\n",
}


def snapshot_test(name, title, call, matcher="toMatchSnapshot()"):
    if name == "pytest":
        return f"\n\ndef test_{title}(snapshot):\n    assert {call} == snapshot\n"
    return f"test('{title}', () => {{\n  expect({call}).{matcher};\n}});\n"


def start(box, name):
    """A project with one snapshot test already. Gives the kit, that test's file and the file of its snapshot."""
    kit = KITS[name]
    box.env["VIRTUAL_ENV"] = str(TOOLS / "syrupy")
    box.git("init -q")
    kit.lay_out(box)
    box.append(".gitignore", "__pycache__\n")
    box.write({kit.new_file: HEADS[name] + snapshot_test(name, "sum", "calc.add(20, 22)")})
    box.tdd("test -- " + ("--snapshot-update" if name == "pytest" else "-u"))
    (snapshot,) = box.root.glob("tests/__snapshots__/*")
    box.tdd("init")
    box.commit()
    box.git("switch -qc work")
    return kit, kit.new_file, snapshot.relative_to(box.root).as_posix()


@pytest.mark.parametrize("name", RUNNERS)
def test_a_new_snapshot_beside_an_older_one(sandbox, name):
    kit, file, snapshot = start(sandbox, name)
    sandbox.append(file, snapshot_test(name, "product", "calc.mul(7, 11)"))
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished})
    assert "`tdd green --write-snapshots`" in sandbox.refused("green", "named-fails").text
    assert sandbox.json("green --write-snapshots")["snapshots"] == [snapshot]
    assert "42" in sandbox.read(snapshot) and "77" in sandbox.read(snapshot)
    sandbox.tdd("close --commit")
    assert [made["kind"] for made in sandbox.receipts[0]["amendments"]] == ["snapshot"]
    assert "77" in sandbox.tdd("verify main").out


@pytest.mark.parametrize("name", RUNNERS)
def test_a_new_snapshot_of_code_that_exists_but_gives_something_else(sandbox, name):
    kit, file, snapshot = start(sandbox, name)
    sandbox.write({kit.source: kit.finished.replace("a * b", "0")})
    sandbox.commit()
    sandbox.append(file, snapshot_test(name, "product", "calc.mul(7, 11)"))
    *_, update, _, red, _ = sandbox.refused("red", "wrong-reason").err.split("`")
    sandbox.write({kit.source: kit.finished})
    sandbox.sh(f"{update} && {red} --commit")
    sandbox.tdd("close --commit")
    assert "77" in sandbox.read(snapshot)
    sandbox.tdd("verify main")


@pytest.mark.parametrize("name", RUNNERS)
def test_an_older_snapshot_is_not_rewritten_to_hide_a_break(sandbox, name):
    kit, file, snapshot = start(sandbox, name)
    before = sandbox.read(snapshot)
    sandbox.append(file, snapshot_test(name, "product", "calc.mul(7, 11)"))
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished.replace("a + b", "a + b + (a > 9)")})
    assert snapshot in sandbox.refused("green --write-snapshots", "regression").text
    assert sandbox.read(snapshot) == before
    assert (sandbox.phase, sandbox.lock["amendments"]) == ("red", [])


@pytest.mark.parametrize("name", RUNNERS)
def test_the_hint_for_a_snapshot_that_must_change_leads_to_green(sandbox, name):
    kit, _, _ = start(sandbox, name)
    sandbox.write({kit.old_id.partition("::")[0].replace("old", "more"): kit.new_test})
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished.replace("a + b", "a + b + (a > 9)")})
    _, _, _, update, _, amend, *_ = sandbox.json("green", expect=1)["refusals"][0]["hint"].split("`")
    sandbox.sh(f"{update} && {amend}")
    sandbox.tdd("close --commit")
    sandbox.tdd("verify main")


@pytest.mark.parametrize("name", ["jest", "vitest"])
def test_an_inline_snapshot(sandbox, name):
    kit, file, _ = start(sandbox, name)
    sandbox.append(file, snapshot_test(name, "product", "calc.mul(7, 11)", "toMatchInlineSnapshot()"))
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished})
    assert sandbox.json("green --write-snapshots", env={"CI": "true"})["snapshots"] == [file]
    assert "`77`" in sandbox.read(file)
    sandbox.tdd("close --commit")
    sandbox.tdd("verify main")


def test_one_that_a_plain_run_has_written_already(sandbox):
    kit, file, snapshot = start(sandbox, "vitest")
    sandbox.append(file, snapshot_test("vitest", "product", "calc.mul(7, 11)"))
    sandbox.tdd("red")
    sandbox.write({kit.source: kit.finished})
    sandbox.sh("node node_modules/vitest/vitest.mjs run --no-cache")
    assert "--write-snapshots" in sandbox.refused("green", "frozen-changed").text
    assert sandbox.json("green --write-snapshots")["snapshots"] == [snapshot]


def test_an_implementer_may_write_it_and_hand_back(sandbox):
    kit, file, _ = start(sandbox, "pytest")
    sandbox.append(file, snapshot_test("pytest", "product", "calc.mul(7, 11)"))
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished})
    implementer = {"TDD_ROLE": "implementer"}
    assert "`tdd green --write-snapshots`" in sandbox.refused("green", "named-fails", env=implementer).text
    sandbox.tdd("green --write-snapshots", env=implementer)
    assert sandbox.json("validate implementer")["ok"]
