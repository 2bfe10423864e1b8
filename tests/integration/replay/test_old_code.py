"""Older trees must really run older code, under every runner and however the project is installed."""

import json
import sys
import sysconfig

import pytest
from support.branches import BOTH, forge, fresh_clone, verified
from support.kits import KITS, install, package
from support.sandbox import CALC, CALC_WITH_MUL, DEV_BIN, NEW_TEST, TOOLS


def begin(box):
    box.git("init -q")
    box.commit()
    box.git("switch -q -c work")


@pytest.mark.parametrize("name", ["jest", "vitest", "bash"])
def test_an_honest_slice_and_a_forged_one(sandbox, name):
    kit = KITS[name]
    kit.lay_out(sandbox)
    begin(sandbox)
    sandbox.write({kit.new_file: kit.new_test})
    sandbox.tdd("red --commit")
    sandbox.write({kit.source: kit.finished})
    sandbox.tdd("close --commit")
    forge(sandbox, kit.old_id)
    sandbox.commit()
    clone = fresh_clone(sandbox)
    if kit.tool:
        install(clone, kit.tool)
    answer = clone.json("verify", expect=1)
    assert [(row["red"], row["green"]) for row in answer["slices"]] == [BOTH, ("refused", "proved")]
    assert [refusal["code"] for refusal in answer["refusals"]] == ["red-passes"]
    assert clone.json("prove")["tests"] == [kit.new_id]
    assert clone.git("status --porcelain --ignored").out == ("!! node_modules/\n" if kit.tool else "")


@pytest.mark.parametrize("tool", ["jest30", "vitest5"])
def test_an_npm_workspace_link(sandbox, tool):
    head = "import { expect, test } from 'vitest';\nimport calc from '@shop/calc';\n"
    head = head if tool == "vitest5" else "const calc = require('@shop/calc');\n"
    sandbox.write(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps({"private": True, "workspaces": ["packages/*"]}),
            "packages/calc/package.json": json.dumps({"name": "@shop/calc", "version": "1.0.0", "bin": "cli.js"}),
            "packages/calc/cli.js": "#!/usr/bin/env node\nconsole.log(require('./index').mul(2, 3));\n",
            "packages/calc/index.js": "module.exports = { mul: (a, b) => 0 };\n",
        }
    )
    sandbox.sh("npm install --offline --silent --no-audit --no-fund --no-package-lock")
    assert (sandbox.root / "node_modules/@shop/calc").is_symlink()
    sandbox.write({"package.json": package(tool, workspaces=["packages/*"])})
    install(sandbox, tool)
    begin(sandbox)
    sandbox.write({"tests/mul.test.js": head + "test('mul', () => { expect(calc.mul(2, 3)).toBe(6); });\n"})
    sandbox.write({"tests/cli.test.sh": '[ "$(node_modules/.bin/calc)" = 6 ]\n'})
    sandbox.commit({"packages/calc/index.js": "module.exports = { mul: (a, b) => a * b };\n"})
    assert sorted(sandbox.json("prove")["tests"]) == ["tests/cli.test.sh", "tests/mul.test.js::mul"]


@pytest.mark.parametrize(("with_uv", "kind"), [(False, "copy"), (True, "copy"), (True, "overlay")])
def test_an_editable_src_install_that_needs_an_ignored_generated_file(sandbox, with_uv, kind):
    sandbox.env["TDD_SANDBOX"] = kind
    # With a backend in the tree, `uv run` can build the project offline.
    backend = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    imports = (
        f"import sys\nsys.path.append({sysconfig.get_path('purelib')!r})\nfrom hatchling.build import build_editable\n"
    )
    sandbox.write({"backend.py": imports})
    backend += '[tool.hatch.build]\ndev-mode-dirs = ["src"]\n'
    project = '[project]\nname = "calc"\nversion = "1"\n' + ("[tool.uv]\n" if with_uv else "")
    generated = "from calc._version import VERSION\n"
    sandbox.write({"pyproject.toml": backend + project, ".gitignore": "_version.py\n.venv\n"})
    sandbox.write({"src/calc/__init__.py": generated + CALC, "src/calc/_version.py": "VERSION = 1\n"})
    begin(sandbox)
    build = "from hatchling.build import build_editable; print(build_editable('../dist'))"
    wheel = sandbox.run([sys.executable, "-c", build]).out.strip()
    uv = DEV_BIN / "uv"
    sandbox.run([uv, "venv", "-q", "--offline", "--python", TOOLS / "pytest9/bin/python"])
    sandbox.run([uv, "pip", "install", "-q", "--offline", "--python", ".venv", f"../dist/{wheel}"])
    (packages,) = sandbox.root.glob(".venv/lib/*/site-packages")
    (packages / "pytest").symlink_to(next(TOOLS.glob("pytest9/lib/*/site-packages/pytest")))
    (packages / "tools.pth").write_text(str((packages / "pytest").readlink().parent))
    if with_uv:
        sandbox.lend("uv", uv)
    del sandbox.env["VIRTUAL_ENV"]
    sandbox.write({"tests/test_new.py": NEW_TEST, "src/calc/__init__.py": generated + CALC_WITH_MUL})
    forge(sandbox)
    sandbox.commit()
    installed = {path: path.read_text() for path in packages.glob("*.pth")}
    assert any(str(sandbox.root / "src") in text for text in installed.values())
    assert verified(sandbox) == ([BOTH], [])
    assert {path: path.read_text() for path in packages.glob("*.pth")} == installed
    assert sandbox.git("status --porcelain").out == ""
