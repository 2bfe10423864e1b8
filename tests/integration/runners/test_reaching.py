"""Which test files a change reaches, and which files show that something was installed."""

import json
import os
import random
import shutil
from contextlib import contextmanager

import pytest
from support.kits import CARGO_TOML, GO_MOD, KITS, install, lend_tool, package, suites_in

from enforce.rules.report import FAILED, file_of
from enforce.runners.protocol import Doubt, Job
from enforce.runners.table import RUNNERS

JAVASCRIPT = ["jest29", "jest30", "vitest1", "vitest2", "vitest3", "vitest4", "vitest5"]
# Each planted file holds this once, and some test fails when it is another number.
RIGHT, WRONG = "41", "42"


def job_for(box, file, **changes):
    suites, kinds = suites_in(box)
    suite = suites.require_owner(file)
    (temporary := box.base / f"job{len(list(box.base.glob('job*')))}").mkdir()
    owned, others = suites.files_of(suite), suites.files_outside(suite)
    job = Job(suite, box.root, box.root, suites.nested_in(suite), kinds.of, box.env, 120, temporary / "log", temporary)
    return job._replace(owned=owned, others=others, **changes)


def reached(box, test, *changed):
    """The names of the test files without their directories and endings, or the reason to run them all."""
    job = job_for(box, test)
    try:
        return {os.path.basename(file).split(".")[0] for file in RUNNERS[job.suite.runner].reaching(job, changed)}
    except Doubt as doubt:
        return str(doubt)


def failing(job):
    report = RUNNERS[job.suite.runner].run(job)
    return {file_of(test) for test in report.with_status(FAILED)} | ({"a build"} if report.failed_builds else set())


@contextmanager
def broken(box, path):
    before = box.read(path)
    box.write({path: before.replace(RIGHT, WRONG)})
    yield
    box.write({path: before})


def javascript(box, tool, more=()):
    """Returns the files in which a break can be planted."""
    is_jest = tool.startswith("jest")

    def use(name, place):
        return f"const {name} = require('{place}');\n" if is_jest else f"import {name} from '{place}';\n"

    def give(value):
        return f"{'module.exports =' if is_jest else 'export default'} {value};\n"

    def check(head, value):
        return f"{head}test('it', async () => {{ expect(Number({value})).toBe(Number('4' + '1')); }});\n"

    load, mock = ("require({})", "jest") if is_jest else ("(await import({})).default", "vi")
    jest = {
        "setupFiles": ["./setup.js"],
        "globalSetup": "./start.js",
        "moduleNameMapper": {"^@/(.*)": "<rootDir>/src/$1"},
    }
    vitest = "{ globals: true, setupFiles: ['./setup.js'], globalSetup: ['./start.js'], env: { SET: String(set) }, alias: { '@': import.meta.url.slice(7).replace(/[^/]*$/, 'src') } }"
    config = use("set", "./src/for_config.js") + (
        f"process.env.SET = set;\n{give(json.dumps(jest))}" if is_jest else give(f"{{ test: {vitest} }}")
    )
    names = ["constant", "aliased", "lazy", "computed", "spawned", "for_setup", "for_start", "for_config", "for_mock"]
    snapshot = "// Jest Snapshot v1, https://{}\n".format(
        "goo.gl/fbAQLP" if tool == "jest29" else "jestjs.io/docs/snapshot-testing"
    )
    planted = {
        **{f"src/{name}.js": give(RIGHT) for name in names},
        "src/spawned.js": f"console.log('{RIGHT}');\n",
        "src/table.json": f"[{RIGHT}]",
        "src/__mocks__/remote.js": use("mocked", "../for_mock.js") + give(f"mocked - {RIGHT} + 40 + 1"),
        "packages/money/index.js": give(RIGHT),
        "docs/read.md": RIGHT,
        "docs/through_package.md": RIGHT,
        "tests/__snapshots__/snapshot.test.js.snap": f"{snapshot if is_jest else ''}\nexports[`it 1`] = `{RIGHT}`;\n",
    }
    tests = {
        "constant": check(use("n", "../src/middle.js"), "n"),
        "aliased": check(use("n", "@/aliased.js"), "n"),
        "lazy": check("", load.format("'../src/lazy.js'")),
        "table": check(use("n", "../src/table.json"), "n[0]"),
        "mocked": check(f"{mock}.mock('../src/remote.js');\n" + use("n", "../src/remote.js"), "n"),
        "workspace": check(use("n", "money") + use("same", "pure"), "same(n)"),
        "shared": check("", "globalThis.SET_UP + Number(process.env.STARTED) - process.env.SET"),
        "snapshot": "test('it', () => { expect(40 + 1).toMatchSnapshot(); });\n",
        "computed": check("const name = '../src/comp' + 'uted.js';\n", load.format("name")),
        "read": check(use("fs", "node:fs"), "fs.readFileSync('docs/read.md', 'utf8')"),
        "spawned": check(use("child", "child_process"), "child.execFileSync(process.execPath, ['src/spawned.js'])"),
        "through_package": check(use("read", "reader"), "read('docs/through_package.md')"),
    }
    kind = {} if is_jest else {"type": "module"}
    install(box, tool)
    box.git("init -q")
    box.write(
        {
            ".gitignore": "node_modules\ndist\n",
            "package.json": package(tool, **kind),
            f"{'jest' if is_jest else 'vitest'}.config.js": config,
            "setup.js": use("n", "./src/for_setup.js") + "globalThis.SET_UP = n;\n",
            "start.js": use("n", "./src/for_start.js") + give("async () => { process.env.STARTED = n; }"),
            "README.md": "# Words\n",
            "src/middle.js": "// import 'fs'; require(name)\n" + use("n", "./constant.js") + give("n"),
            "src/remote.js": give(0),
            "src/unused.js": give(0),
            "packages/money/package.json": json.dumps({"name": "money", "main": "index.js", **kind}),
            "node_modules/pure/index.js": "module.exports = (value) => value;\n",
            "node_modules/reader/index.js": "module.exports = require('./inner');\n",
            "node_modules/reader/inner.js": "module.exports = (file) => require('fs').readFileSync(file, 'utf8');\n",
            **planted,
            **{f"tests/{name}.test.js": text for name, text in tests.items()},
            **dict(more),
        }
    )
    (box.root / "node_modules/money").symlink_to("../packages/money")
    return sorted(planted)


JS_TEST = "tests/constant.test.js"
READ_ANYTHING = {"computed", "read", "spawned", "through_package"}


@pytest.mark.parametrize("tool", JAVASCRIPT)
def test_a_change_reaches_the_files_that_import_it_and_those_that_can_read_anything(sandbox, tool):
    javascript(sandbox, tool)
    changed = ["src/constant.js", "src/aliased.js", "src/for_mock.js", "packages/money/index.js", "README.md"]
    assert reached(sandbox, JS_TEST, *changed) == {"constant", "aliased", "mocked", "workspace", *READ_ANYTHING}
    assert reached(sandbox, JS_TEST, "src/for_start.js") == (
        "src/for_start.js changed, and it acts on every test through start.js"
    )


@pytest.mark.parametrize("tool", ["jest30", "vitest5"])
def test_what_the_imports_do_not_show(sandbox, tool):
    built = "test('it', () => import('../dist/out.js'));\n"
    javascript(sandbox, tool, {"dist/out.js": "", "tests/built.test.js": built, ".env": "A=1\n"})
    assert reached(sandbox, JS_TEST, "README.md", "src/unused.js") == {"built", *READ_ANYTHING}
    assert "src/gone.js was removed" in reached(sandbox, JS_TEST, "src/gone.js")
    assert ".env may be read by" in reached(sandbox, JS_TEST, ".env")
    sandbox.append("src/for_setup.js", "import('node:fs');\n")
    assert "src/for_setup.js imports node:fs" in reached(sandbox, JS_TEST, "README.md")
    sandbox.write(
        {".tdd/config.json": json.dumps({"suites": [{"runner": tool.rstrip("0123456789"), "build": "true"}]})}
    )
    assert "build" in reached(sandbox, JS_TEST, "src/constant.js")


def test_an_import_that_a_vite_plugin_adds_is_followed(sandbox):
    plugin = "{ name: 'adds', transform: (code, id) => id.endsWith('a.test.ts') ? `import ${JSON.stringify('./added.ts')};${code}` : null }"
    install(sandbox, "vitest5")
    sandbox.git("init -q")
    sandbox.write(
        {
            "package.json": package("vitest", type="module"),
            "vitest.config.ts": f"import {{ defineConfig }} from 'vitest/config';\nexport default defineConfig({{ plugins: [{plugin}] }});\n",
            "a.test.ts": "",
            "b.test.ts": "// @vitest-environment happy-dom\nimport words from './words.md?raw';\nwords;\n",
            "c.test.ts": "import type { A } from './added';\nimport { test } from 'vitest';\n",
            "d.test.ts": "import.meta.glob('./pages/*.ts');\n",
            "added.ts": "export type A = 1;\n",
            "words.md": "",
        }
    )
    assert reached(sandbox, "a.test.ts", "added.ts") == {"a", "d"}
    assert reached(sandbox, "a.test.ts", "words.md") == {"b", "d"}


IMPORT_FORMS = {
    "deferred": "import defer * as rates from './rates';",
    "deferred_call": "import.defer('./rates');",
    "source_call": "import.source('./rates');",
    "type_export": "export type * from './rates';",
    "named_type_export": "export type * as rates from './rates';",
    "type_query": "type Rates = typeof import('./rates');",
    "mock": "jest.mock('./rates');",
    "vitest_mock": "vi.mock('./rates', async (load) => load<typeof import('./other')>());",
    "vitest_actual": "vi.importActual<typeof import('./other')>('./rates');",
    "long_type_arguments": "jest.requireActual<{ getRate(): number; setRate(rate: number): void }>('./rates');",
    "optional_call": "require?.('./rates');",
    "comment_before_name": "import rates from /* the default table */ './rates';",
    "comment_marker_in_template": "const pattern = `\n/*.js`;\nrequire('./rates');\n/* end */",
}


def test_every_form_of_import_is_followed(sandbox):
    """ts-jest checks types, so an import of types alone counts too."""
    install(sandbox, "jest30")
    sandbox.git("init -q")
    sandbox.write(
        {
            "package.json": package("jest", jest={"preset": "ts-jest"}),
            "rates.ts": "export type Rate = 1;\n",
            "other.ts": "export {};\n",
            "unrelated.test.ts": "// import './rates';\nimport defer * as other from './other';\n",
            **{f"{name}.test.ts": f"{text}\n" for name, text in IMPORT_FORMS.items()},
        }
    )
    assert reached(sandbox, "mock.test.ts", "rates.ts") == set(IMPORT_FORMS)


@pytest.mark.parametrize("tool", ["jest30", "vitest5"])
def test_a_file_that_cannot_be_read_is_named_and_selects_every_test(sandbox, tool):
    install(sandbox, tool)
    sandbox.git("init -q")
    sandbox.write({"package.json": package(tool), "a.test.js": "import './prices.js';\n", "rates.js": ""})
    (sandbox.root / "prices.js").write_text("import './rates.js';\n", encoding="utf-16")
    assert reached(sandbox, "a.test.js", "rates.js") == "prices.js could not be read: it is not UTF-8 text"


def test_types_reach_a_test_under_ts_jest(sandbox):
    install(sandbox, "jest30")
    sandbox.git("init -q")
    sandbox.write(
        {
            "package.json": package("jest", jest={"preset": "ts-jest"}),
            "a.test.ts": "import type { A } from './types';\n",
            "b.test.ts": "export {};\n",
            "types.ts": "export type A = 1;\n",
            "globals.d.ts": "declare const B: 1;\n",
        }
    )
    assert reached(sandbox, "a.test.ts", "types.ts") == {"a"}
    assert "may declare types" in reached(sandbox, "a.test.ts", "globals.d.ts")


@pytest.mark.slow
def test_the_projects_of_jest_29_with_a_set_up_above_them_and_a_babel_plugin(sandbox):
    install(sandbox, "jest29")
    sandbox.git("init -q")
    projects = [{"rootDir": name, "displayName": name} for name in "ab"]
    sandbox.write(
        {
            "package.json": package("jest", jest={"projects": projects, "globalSetup": "./start.js"}),
            "start.js": "module.exports = () => { throw new Error('it ran'); };\n",
            "a/.babelrc": '{"plugins": ["./plugin.js"]}',
            "a/plugin.js": "module.exports = () => ({});\n",
            "a/a.test.js": "require('pure');\n",
            "a/__mocks__/pure.js": "require('../../value');\n",
            "b/b.test.js": "require('pure');\n",
            "node_modules/pure/index.js": "",
            "value.js": "",
        }
    )
    assert reached(sandbox, "a/a.test.js", "value.js") == {"a"}
    assert "acts on every test" in reached(sandbox, "a/a.test.js", "start.js")
    assert "acts on every test" in reached(sandbox, "a/a.test.js", "a/plugin.js")


@pytest.mark.parametrize("tool", ["vitest2", "vitest5"])
def test_each_vitest_project_resolves_with_its_own_aliases(sandbox, tool):
    install(sandbox, tool)
    sandbox.git("init -q")
    projects = json.dumps(
        [
            {
                "test": {
                    "name": name,
                    "include": [f"{name}.test.js"],
                    "environment": "node",
                    "alias": {"it": f"{sandbox.root}/for_{name}.js"},
                }
            }
            for name in "ab"
        ]
    )
    config = {"vitest.workspace.js": f"export default {projects};"}
    config = (
        config if tool == "vitest2" else {"vitest.config.js": f"export default {{ test: {{ projects: {projects} }} }};"}
    )
    tests = dict.fromkeys(["a.test.js", "b.test.js"], "import 'it';\n")
    sandbox.write({"package.json": package(tool, type="module"), **config, **tests, "for_a.js": "", "for_b.js": ""})
    assert reached(sandbox, "a.test.js", "for_b.js") == {"b"}


def go(box):
    def check(name, imports, value):
        listed = "".join(f'import "{one}"\n' for one in ["testing", "fmt", *imports])
        body = f'if fmt.Sprint({value}) != "4"+"1" {{ t.Error("no") }}'
        return {f"{name}/{name}_test.go": f"package {name}\n{listed}func TestIt(t *testing.T) {{ {body} }}\n"}

    planted = {
        "base/base.go": f"package base\nconst N = {RIGHT}\n",
        "embedded/files/n.txt": RIGHT,
        "reads/testdata/n.txt": RIGHT,
        "sized/sized.go": f"package sized\ntype Row = [{RIGHT}]int\n",
    }
    lend_tool(box, "go")
    box.git("init -q")
    box.write(
        {
            "go.mod": GO_MOD,
            **planted,
            "middle/middle.go": 'package middle\nimport "example.com/calc/base"\nconst N = base.N\n',
            "embedded/embedded.go": 'package embedded\nimport _ "embed"\n//go:embed files/*.txt\nvar N string\n',
            "reads/reads.go": 'package reads\nimport "os"\nfunc N() string { n, _ := os.ReadFile("testdata/n.txt"); return string(n) }\n',
            "cmd/main.go": 'package main\nimport "example.com/calc/sized"\nvar _ [40 + 1]int = sized.Row{}\nfunc main() {}\n',
            **check("base", [], "N"),
            **check("top", ["example.com/calc/middle"], "middle.N"),
            **check("embedded", [], "N"),
            **check("reads", [], "N()"),
            **check("alone", ["os"], 'os.Getenv("NONE") + "4" + "1"'),
        }
    )
    return sorted(planted)


def test_a_change_reaches_the_go_packages_that_are_built_from_it(sandbox):
    go(sandbox)
    for changed, expected in {
        "base/base.go": {"base_test", "top_test"},
        "base/base_test.go": {"base_test"},
        "middle/removed.go": {"top_test"},
        "embedded/files/new.txt": {"embedded_test"},
        "alone/testdata/fuzz/FuzzIt/input": {"alone_test"},
        "README.md": set(),
    }.items():
        assert reached(sandbox, "base/base_test.go", changed) == {*expected, "reads_test"}, changed
    with broken(sandbox, "sized/sized.go"):
        assert reached(sandbox, "base/base_test.go", "sized/sized.go") == "a package that has no tests does not build"
    sandbox.write({".gitignore": "files/\n"})
    assert reached(sandbox, "base/base_test.go", "README.md") == {"embedded_test", "reads_test"}
    shutil.rmtree(sandbox.root / "middle")
    assert "does not load" in reached(sandbox, "base/base_test.go", "middle/middle.go")


def cargo(box):
    def crate(name, needs=""):
        return {f"{name}/Cargo.toml": CARGO_TOML.replace("calc", name) + f"[lib]\ndoctest = false\n{needs}"}

    def check(value):
        return f"#[test]\nfn it() {{ assert_eq!({value}.to_string(), (40 + 1).to_string()); }}\n"

    planted = {
        "base/src/lib.rs": f"pub const N: u8 = {RIGHT};\n",
        "top/tests/common/mod.rs": f"pub const N: u8 = {RIGHT};\n",
        "top/src/value.rs": f"pub const N: u8 = {RIGHT};\n",
        "included.txt": RIGHT,
        "built.txt": RIGHT,
    }
    script = 'fn main() { println!("cargo:rerun-if-changed=../built.txt"); println!("cargo:rustc-env=N={}", std::fs::read_to_string("../built.txt").unwrap()); }'
    lend_tool(box, "rust")
    box.git("init -q")
    box.write(
        {
            "Cargo.toml": '[workspace]\nresolver = "2"\nmembers = ["base", "top", "built"]\n',
            **planted,
            **crate("base"),
            **crate("top", '[dependencies]\nbase = { path = "../base" }\n'),
            **crate("built"),
            "top/src/lib.rs": f"macro_rules! make {{ ($n:ident) => {{ #[test] fn $n() {{ assert_eq!(crate::value::N, 40 + 1); }} }} }}\npub mod value;\nmod made;\n{check('base::N')}",
            "top/src/made.rs": "make!(by_macro);\n",
            "top/tests/helped.rs": "mod common;\n" + check("common::N"),
            "top/tests/included.rs": check('include_str!("../../included.txt")'),
            "built/build.rs": script,
            "built/src/lib.rs": "mod scripted;\n",
            "built/src/scripted.rs": check('env!("N")'),
        }
    )
    return sorted(planted)


def test_a_change_reaches_the_cargo_targets_that_are_built_from_it(sandbox):
    cargo(sandbox)
    for changed, expected in {
        "base/src/lib.rs": {"lib", "made", "helped"},
        "top/tests/common/mod.rs": {"helped"},
        "README.md": set(),
    }.items():
        assert reached(sandbox, "top/src/lib.rs", changed) == {*expected, "included", "scripted"}, changed
    assert "in no module" in reached(sandbox, "top/src/lib.rs", "top/src/gone.rs")


def test_a_run_of_a_rust_file_has_the_tests_that_a_macro_makes(sandbox):
    cargo(sandbox)
    with broken(sandbox, "top/src/value.rs"):
        job = job_for(sandbox, "top/src/lib.rs", targets=["top/src/made.rs"], whole_suite=False)
        assert failing(job) == {"top/src/made.rs"}


PROJECTS = {
    "jest30": (lambda box: javascript(box, "jest30"), JS_TEST),
    "vitest5": (lambda box: javascript(box, "vitest5"), JS_TEST),
    "go": (go, "base/base_test.go"),
    "cargo": (cargo, "top/src/lib.rs"),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_planted_break_fails_a_selected_file(sandbox, name):
    """For a long run, set TDD_BREAKS to 20, which plants every break. TDD_SEED picks other ones."""
    lay_out, test = PROJECTS[name]
    places = lay_out(sandbox)
    random.Random(os.environ.get("TDD_SEED", "1")).shuffle(places)
    for path in places[: int(os.environ.get("TDD_BREAKS", "2"))]:
        with broken(sandbox, path):
            job = job_for(sandbox, test)
            whole = failing(job)
            assert 0 < len(whole) <= 2, path
            try:
                selected = RUNNERS[job.suite.runner].reaching(job_for(sandbox, test), [path])
            except Doubt:
                continue
            assert whole <= set(selected), path


def installation(box, test):
    job = job_for(box, test)
    files = (file for file in RUNNERS[job.suite.runner].installed(job) if file.exists())
    return {file: (file.stat().st_mtime_ns, file.stat().st_size) for file in files}


@pytest.mark.parametrize("name", ["jest", "vitest", "mocha", "node", "go", "cargo", "bash"])
def test_neither_a_run_nor_a_new_test_looks_like_an_installation(sandbox, name):
    kit = KITS[name]
    kit.lay_out(sandbox)
    test = file_of(kit.old_id)
    # The first run of Cargo writes its lock file.
    sandbox.run(["cargo", "generate-lockfile"]) if name == "cargo" else None
    before = installation(sandbox, test)
    assert not failing(job_for(sandbox, test))
    sandbox.write({kit.new_file: kit.new_test, "notes.txt": ""})
    assert installation(sandbox, test) == before != {}


def test_each_way_to_change_a_node_package_shows(sandbox):
    KITS["node"].lay_out(sandbox)
    files = [
        "node_modules/.package-lock.json",
        "node_modules/.modules.yaml",
        "node_modules/.yarn-state.yml",
        "node_modules/declared/lib/edited.js",
        "node_modules/@scope/other/package.json",
        "node_modules/declared/node_modules/inner/package.json",
        "node_modules/.pnpm/deep@1/node_modules/deep/package.json",
        "packages/money/node_modules/its_own/package.json",
    ]
    sandbox.write({"package.json": '{"dependencies": {"declared": "*", "money": "*"}}', **dict.fromkeys(files, "{}")})
    (sandbox.root / "node_modules/money").symlink_to("../packages/money")
    for file in files:
        before = installation(sandbox, "tests/old.test.js")
        sandbox.append(file, " ")
        assert installation(sandbox, "tests/old.test.js") != before, file
    before = installation(sandbox, "tests/old.test.js")
    sandbox.write(dict.fromkeys(["node_modules/.vite/a.js", "node_modules/.cache/a.js", "packages/money/a.js"], ""))
    assert installation(sandbox, "tests/old.test.js") == before


@pytest.mark.parametrize(
    ("name", "manifest", "line", "file"),
    [
        ("go", "go.mod", "replace example.com/lib => ../lib\n", "../lib/lib.go"),
        ("cargo", "Cargo.toml", '[dependencies]\nlib = { path = "../lib" }\n', "../lib/src/lib.rs"),
    ],
)
def test_a_dependency_outside_the_repository_counts_as_installed(sandbox, name, manifest, line, file):
    KITS[name].lay_out(sandbox)
    sandbox.append(manifest, line)
    sandbox.write({file: ""})
    assert (sandbox.root / file).resolve() in installation(sandbox, file_of(KITS[name].old_id))


def test_a_test_that_only_writes_files_is_not_reached_by_every_change(sandbox):
    KITS["jest"].lay_out(sandbox)
    sandbox.git("init -q")
    heads = {
        "writes": "const fs = require('fs');\nfs.appendFileSync('log', '.');",
        "named": "import { writeFileSync } from 'node:fs';",
        "reads": "const fs = require('fs');\nfs.appendFileSync('log', fs.readFileSync('a'));",
        "both": "import fs, { writeFileSync } from 'node:fs';",
    }
    sandbox.write({f"tests/{name}.test.js": f"{head}\ntest('it', () => {{}});\n" for name, head in heads.items()})
    assert reached(sandbox, "tests/old.test.js", "calc.js") == {"old", "reads", "both"}
