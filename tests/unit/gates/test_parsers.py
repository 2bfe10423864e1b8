"""The pure readers: shell commands, patches, Windows spellings and the DISPUTE line."""

import os

import pytest
from hypothesis import given, settings
from hypothesis.strategies import lists, sampled_from

from enforce.gates.guard.shell.script import script_effects
from enforce.harnesses.effects import UNKNOWN, WRITE, Apply, Effect, ShellCommand
from enforce.harnesses.patches import diff_writes, envelope_writes
from enforce.slices.disputes import dispute_readings
from enforce.system.windows_paths import plain_spelling


def shown(effects):
    lines = []
    for effect in effects:
        if isinstance(effect, ShellCommand):
            lines.append(f"run {effect.command}")
        elif UNKNOWN not in (path := os.path.join(effect.directory, effect.path)):
            path = os.path.normpath(path).removeprefix("/r/")
            how = "apply" if isinstance(effect, Apply) else effect.how
            lines.append(path if how == WRITE else f"{how} {path}")
    return "; ".join(lines)


DIFF = "--- a/t.py\n+++ b/t.py\n@@ -1 +1 @@\n-a\n+b\n"
SKIPPED_COMMIT = "run skip hooks; run git commit"
SCRIPTS = {
    "echo x > a; echo x >> b; echo x >| c; x &> d; x 2> e; x >& f": "a; b; c; d; e; f",
    "> a": "a",
    ">a echo x": "a",
    "{ echo x; } > a; (echo x) > b; while x; do y; done > c": "a; b; c",
    "rm 2>log a": "log; remove a",
    "cat > a <<'E'\nrm b > c\nE": "a",
    "cat <<E > a && rm b\nx\nE": "a; remove b",
    "cat <<E | tee -a a b\nx\nE": "a; b",
    'echo $(rm a) `rm b` "$(rm c)" <(rm d)': "remove a; remove b; remove c; remove d",
    "cd d && echo x > a": "d/a",
    "cd d > log; cd ../e; touch a; cd -; touch b": "log; e/a; d/b",
    "(cd d; touch a); touch b": "d/a; b",
    "pushd d; touch a; popd; touch b": "d/a; b",
    "cd d | cat; touch a": "a",
    "cd $X; touch a /r/b": "b",
    'cd; touch a ~/b "$HOME/c"': "/h/a; /h/b; /h/c",
    'T=d/a; rm "$T" ${T}x "$PWD/b" $(pwd)/c': "remove d/a; remove d/ax; remove b; remove c",
    "T=a true; rm $T": "",
    'T="a b"; touch $T "$T"': "a; b; a b",
    "for f in a b; do touch $f; done": "a; b",
    "f() { touch a; }; g() { touch b; }; g": "b",
    "touch {a,b}.py '{c,d}' e\\ f \"g\"'h' $'i'": "a.py; b.py; {c,d}; e f; gh; i",
    "sh -c 'cd d; rm a'; touch b": "remove d/a; b",
    "bash -lc \"bash -c 'echo x > a'\"": "a",
    'bash -c "true\nrm a"': "remove a",
    'sh -c "rm $X a"': "remove a",
    "sh -c 'rm \"$1\"' _ a": "remove a",
    "bash <<E\nrm a\nE": "remove a",
    "echo 'rm a' | sh; sh <<< 'rm b'; eval 'rm c'": "remove a; remove b; remove c",
    "sudo -u x env A=1 timeout 5 nice -n 1 /bin/rm -rf -- -a": "remove -a",
    "\\rm a; command rm b; command -v rm c": "remove a; remove b",
    "echo a b | xargs rm; ls | xargs rm": "remove a; remove b",
    "cp a b; cp -t d a; mv c e; ln -sf a f; install -m 644 a g": "b; d; remove c; e; f; g",
    "rsync -a s/ d; rsync -n s e; rsync a host:b": "d",
    "sed -i s/a/b/ a; sed -i.bake -e x b; sed -i '' x c; sed -Ei x d; sed --in-place x e": "a; b; c; d; e",
    "perl -pi -e x a; awk -i inplace x b": "a; b",
    "dd if=a of=b; truncate -s 0 c; sort -o d e; chmod +x f; chmod u+w g; touch -r a h": "b; c; d; f; h",
    "find d -name '*.py' -delete": "remove d/**/*.py",
    "find d -type f -name a -exec sed -i x {} \\;": "d/**/a",
    "find d -mtime 3 -delete; find d -name a": "",
    f"patch -p1 <<E\n{DIFF}E": "t.py",
    f"git apply <<E\n{DIFF}E": "t.py",
    "git apply x.diff; patch -p1 < y.diff; git apply --check z; patch a b.diff": "apply x.diff; apply y.diff; a",
    "cd d && apply_patch <<'E'\n*** Begin Patch\n*** Add File: a\n+x\n*** End Patch\nE": "d/a",
    "git checkout -- a; git checkout b.py; git restore c; git checkout HEAD d": "revert a; revert b.py; revert c; revert d",
    "git checkout HEAD~1 -- a; git checkout main b; git -C d restore -s x c": "a; b; d/c",
    "git stash push -m x a; git stash -u -- b; git stash; git stash pop": "revert a; revert b; run sweep",
    "git commit -m \"$(cat <<'E'\nrm a > b, it's --no-verify\nE\n)\"": "run git commit",
    "cat > a <<E; true\nrm b\nE": "a",
    "git rm -r a; git mv b c; git rm --cached d": "remove a; remove b; c",
    "git checkout main; git checkout -b x y; git checkout v1.2; git restore --staged a; git checkout .": "run sweep; run sweep",
    "git commit -m '--no-verify -n'; git commit -mn; git push -n": "run git commit; run git commit",
    "git commit --no-verify": SKIPPED_COMMIT,
    "git commit -anm x": SKIPPED_COMMIT,
    "git commit --no-verif": SKIPPED_COMMIT,
    "git -c core.hooksPath=/dev/null commit": SKIPPED_COMMIT,
    "HUSKY=0 git commit": SKIPPED_COMMIT,
    "SKIP_SIMPLE_GIT_HOOKS=1 git commit": SKIPPED_COMMIT,
    "export SKIP=tdd-commit; git commit": SKIPPED_COMMIT,
    "env GIT_CONFIG_KEY_0=core.hooksPath git commit": SKIPPED_COMMIT,
    "SKIP=ruff git commit": "run git commit",
    "git push --no-verify; git merge --no-verify x; git merge -n x": "run skip hooks; run skip hooks; run sweep; run sweep",
    "git config core.hooksPath /dev/null; git config core.hooksPath x": "run skip hooks; run rewire",
    "git config core.hooksPath; git config --get core.hooksPath": "",
    "pre-commit uninstall; pre-commit run -a": "run rewire",
    "tdd red x; tdd --json green; tdd review submit x; tdd red --help": "run red; run green; run review submit",
    "tdd amend a --reason x; tdd amend --force --reason=x": "run amend --reason; run amend --force",
    "tdd abandon --reason --force": "run abandon",
    "uv run --with x tdd close; uvx --from tddlock tdd resolve; poetry run tdd red": "run close; run resolve; run red",
    "python3.12 -I -m enforce close; .venv/bin/tdd open x; uv -q run -m enforce red": "run close; run open; run red",
    "cat a; grep '>' b; echo 'rm a > b' \"tdd close\"; echo x >&2 2>&1 3>&- # > c": "",
    "sed s/a/b/ a; sed -n p a; wc < a; [[ a > b ]]; (( a > b )); python x.py rm a; mkdir d": "",
    'rm "$X" $(ls) d/$Y; $RM a; echo x > $F': "",
    "echo 'unclosed > a": "",
    "f() { f; f; }; f": "",
    "(" * 2000 + "x" + ")" * 2000: "",
}


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script[:50])
def test_what_a_script_does(script):
    assert shown(script_effects(script, "/r", "/h")) == SCRIPTS[script]


def test_a_long_chain_is_followed_from_its_start():
    assert shown(script_effects("rm a" + " && true" * 1000, "/r")) == "remove a"


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("*** Add File: a\n+*** Delete File: x\n*** Delete File: b c\n", "a; remove b c"),
        ("*** Update File: a\r\n*** Move to: d/b\r\n@@\r\n-x\r\n*** Update File: /r/c\r\n", "a; d/b; c"),
        ("  *** Delete File: a\n", "remove a"),
        ("*** Update File: a\n@@\n *** Delete File: quoted\n", "a"),
    ],
)
def test_envelopes(patch, expected):
    assert shown(envelope_writes(patch, "/r")) == expected


@pytest.mark.parametrize(
    ("diff", "strip", "expected"),
    [
        (DIFF, None, "t.py"),
        (DIFF, 0, "b/t.py"),
        ("--- a/d/x\t2020\n+++ /dev/null\n@@ -1 +0,0 @@\n", 1, "d/x"),
        ("rename from a b\nrename to c\n", None, "a b; c"),
        ("--- a removed comment\n+++ an added line\n x\n", None, ""),
    ],
)
def test_diffs(diff, strip, expected):
    assert shown(diff_writes(diff, "/r", strip)) == expected


@pytest.mark.parametrize(
    "spelling",
    ["C:\\r\\a.py", "\\\\?\\C:\\r\\a.py", "/C/r/a.py", "C:\\r.\\a.py. ", "C:/r/a.py::$DATA", "\\\\.\\C:\\r\\a.py"],
)
def test_windows_spellings(spelling):
    assert plain_spelling(spelling, on_windows=True) == "C:/r/a.py"


@pytest.mark.parametrize(
    ("message", "readings"),
    [
        ("Stuck.\nDISPUTE: t.py: test_a: it is 5\n", [("t.py::test_a", "it is 5")]),
        ("**DISPUTE:** `t.py`: `t.py::A::b`: no", [("t.py::A::b", "no")]),
        ("DISPUTE: t.py::test_a: no", [("t.py::test_a", "no")]),
        ("DISPUTE: t.js: a: b: c", [("t.js::a", "b: c"), ("t.js::a: b", "c")]),
        ("DISPUTE: test_a: no", [("test_a", "no")]),
        ("DISPUTE: it is wrong", []),
        ("I have no DISPUTE: t.py: a: b", None),
        ("DISPUTE: <file>: <test>: <why>", None),
        ("DISPUTE: none", None),
    ],
)
def test_dispute_lines(message, readings):
    assert dispute_readings(message) == readings


PIECES = sorted({piece for script in list(SCRIPTS)[:-1] for piece in script.split(" ")})


@given(lists(sampled_from(PIECES), max_size=8).map(" ".join))
@settings(max_examples=500, deadline=None, derandomize=True, database=None)
def test_no_script_crashes_the_reader(script):
    """A crash would refuse the command."""
    assert all(isinstance(effect, Effect) for effect in script_effects(script, "/r"))
