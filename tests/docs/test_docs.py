"""The manual's commands run, and its references say what the code does."""

import ast
import json
import re
import runpy
import shutil
from typing import get_args

import pytest
from support.manual import anchor_of
from support.sandbox import CHECKOUT, OUTPUT_SCHEMA, schema

from enforce.cli.main import SECTIONS
from enforce.rules.codes import Code, NoticeKind
from enforce.store.policy.compile import compile_policy

PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
COMMANDS = runpy.run_path(str(CHECKOUT / "docs/write_commands.py"))


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (CHECKOUT / page).read_text())


@pytest.fixture
def shop(sandbox):
    shutil.copytree(CHECKOUT / "examples/shop", sandbox.root, dirs_exist_ok=True)
    sandbox.git("init -q")
    sandbox.commit()
    return sandbox


def test_the_pairing_page_runs(shop):
    shop.commit({name: f"The {name}.\n" for name in ("PROBLEM.md", "SOLUTION.md", "PLAN.md")})
    assert "FINISHED: ann and bob signed off" in shop.sh("".join(blocks("docs/pairing.md", "sh"))).out


def test_the_command_reference_is_current_and_each_command_has_an_example():
    page = COMMANDS["PAGE"].read_text()
    assert page == COMMANDS["page"](), "run `make docs`"
    contexts = [context for section in SECTIONS for context in COMMANDS["commands_in"](section)]
    assert [context.command_path for context in contexts if not context.command.epilog] == []
    OUTPUT_SCHEMA.validate(json.loads(blocks("docs/commands.md", "json")[0]))


def test_the_refusal_reference_has_every_code_and_no_other():
    rows = re.findall(r"(?m)^\| (`[^|]*`) \|", (CHECKOUT / "docs/refusals.md").read_text())
    documented = {code for row in rows for code in re.findall("`(.*?)`", row)}
    sources = (ast.parse(file.read_text()) for file in (CHECKOUT / "enforce").rglob("*.py") if file.name != "codes.py")
    spelled = {node.value for source in sources for node in ast.walk(source) if isinstance(node, ast.Constant)}
    notices = set(get_args(NoticeKind))
    assert documented | notices == set(get_args(Code))
    assert {kind for kind in notices if f"`{kind}`" not in (CHECKOUT / "docs/ci.md").read_text()} == set()
    assert notices == set(schema("config").schema["properties"]["fail_on"]["items"]["enum"])
    assert documented - spelled == set()


def test_every_setting_is_in_the_manual_and_the_example_is_valid():
    settings = json.loads((CHECKOUT / "policies/config.schema.json").read_text())["properties"].keys() - {"$schema"}
    assert {key for key in settings if f"`{key}`" not in (CHECKOUT / "docs/configuration.md").read_text()} == set()
    assert compile_policy(blocks("docs/configuration.md", "json")[0].encode())["require_slice"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in map(anchor_of, headings)
    assert page.name == "README.md" or f"(docs/{page.name})" in PAGES[0].read_text()


def test_the_architecture_names_only_files_that_exist():
    paths = re.findall(r"`([\w/]+/(?:[\w.]+)?)`", (CHECKOUT / "docs/architecture.md").read_text())
    places = (CHECKOUT, CHECKOUT / "enforce", CHECKOUT / "tests")
    assert len(paths) > 30
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
