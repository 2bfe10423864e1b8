"""Makes histories, honest and forged."""

import json
import re

from support.sandbox import CALC, CALC_WITH_MUL, NEW_TEST, OLD_TEST

from enforce.rules.lock import checksum_of, record_path

STAMP = {"at": "2030-01-01T00:00:00Z", "by": "Tester", "role": "person"}
PROOF = {**STAMP, "tree": "0", "source": "0", "passed": 1}
MUL = "tests/test_new.py::test_mul"
BOTH = ("proved", "proved")


def _start(box):
    box.git("init -q")
    box.commit({"calc.py": CALC, "tests/test_old.py": OLD_TEST, "README.md": "# calc\n", ".tdd/config.json": "{}\n"})
    box.git("switch -q -c work")


def _red(box):
    box.write({"tests/test_new.py": NEW_TEST})
    box.tdd("red --commit")


def _close(box):
    box.write({"calc.py": CALC_WITH_MUL})
    box.tdd("close --commit")


STARTED = (_start,)
AT_RED = (*STARTED, _red)
CLOSED = (*AT_RED, _close)


def on_main(box, files):
    box.git("switch -q main")
    box.commit(files)
    box.git("switch -q work")


def configure_base(box, **settings):
    on_main(box, {".tdd/config.json": json.dumps(settings)})
    box.git("rebase -q main")


def blob(box, path):
    return box.git(f"hash-object {path}").out.strip()


def forge(box, test=MUL, name="forged", result="green", **fields):
    """Writes a sealed record by hand for the files as they are."""
    file = test.partition("::")[0]
    record = {
        "version": 1,
        "id": name,
        "title": name,
        "phase": "green" if result else "red",
        "base": box.git("rev-parse HEAD").out.strip(),
        "opened": STAMP["at"],
        "updated": STAMP["at"],
        "revision": 1,
        "tests": [{"id": test, "kind": "assertion"}],
        "hashes": {file: blob(box, file)},
        "amendments": [],
        **({"green": PROOF, "outcome": {**STAMP, "result": result}} if result else {}),
    }
    return reseal(box, record | fields)


def reseal(box, record):
    record = record | {"revision": record["revision"] + 1}
    box.write({record_path(record): json.dumps(record | {"seal": checksum_of(record)})})
    if "outcome" in record:
        (box.root / f".tdd/locks/{record['id']}.json").unlink(missing_ok=True)
    return record


def as_receipt(lock, **fields):
    return lock | {"phase": "green", "green": PROOF, "outcome": {**STAMP, "result": "green"}} | fields


def fresh_clone(box):
    """Has no local state, and no object that the branches do not reach."""
    box.git(f"clone -q --no-local . {box.base / 'clone'}")
    return box.at("clone")


def verified(box, options=""):
    """Each slice's RED and GREEN, and the kinds of notice, of a branch that must pass."""
    answer = box.json(f"verify {options}")
    return [(row["red"], row["green"]) for row in answer["slices"]], [notice["kind"] for notice in answer["notices"]]


def masked(ran):
    """The output with commit ids made constant."""
    out, err = (re.sub(r"\b[0-9a-f]{7}\b", "COMMIT_", text) for text in (ran.out, ran.err))
    return ran._replace(out=out, err=err)


def follow(box, hint, *commands):
    """Runs the commands of a hint that start with these words. A rebase stops at the commit that it names."""
    for start in commands:
        command = next(found for found in re.findall("`([^`]+)`", hint) if found.startswith(start))
        marked = "".join(re.findall(r"mark (\w+) `edit`", hint))
        box.sh(command, env={"GIT_SEQUENCE_EDITOR": f"sed -i.bak 's/^pick {marked}/edit {marked}/'"})
