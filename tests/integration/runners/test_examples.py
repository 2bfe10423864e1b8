"""Each example goes through the loop by the commands in its README."""

import re
import shutil

from support.kits import install
from support.sandbox import CHECKOUT


def follow(box, name):
    """Does all that the README says but the installation, which comes first in it."""
    example = CHECKOUT / "examples" / name
    shutil.copytree(example, box.root, dirs_exist_ok=True)
    box.git("init -q")
    box.commit()
    return box.sh(re.findall(r"```sh\n(.*?)```", (example / "README.md").read_text(), re.DOTALL)[1])


def test_typescript(sandbox):
    install(sandbox, "vitest5")
    follow(sandbox, "typescript").reads("""
        RED: tests/slug.test.ts::drops punctuation fails
          an assertion fails (AssertionError: expected 'hello,-world!' to be 'hello-world' // Object.is equality)
          1 other test passed, and must go on passing
          locked: tests/slug.test.ts, and every other test file
          ran vitest (node_modules) in 0.0 s
        next: Write the code, then run `tdd green`.
        GREEN: tests/slug.test.ts::drops punctuation passes, with 1 other
          ran vitest (node_modules) 2 times in 0.0 s
        next: Run `tdd close`. Or write the next test and run `tdd red`.
        CLOSED: drops punctuation
          the last GREEN still stands, so the tests did not run again
          receipt: .tdd/history/DATE-drops-punctuation-ID.json
        next: Commit the work with its receipt: `git add -A && git commit`.
    """)


def test_monorepo(sandbox):
    install(sandbox, "vitest5")
    (sandbox.root / "node_modules/@store").mkdir()
    (sandbox.root / "node_modules/@store/money").symlink_to("../../packages/money")
    install(sandbox, "jest30")
    follow(sandbox, "monorepo").reads("""
        RED: 2 tests fail
          packages/money/tests/format.test.js::puts the sign of a refund first: an assertion fails (expect(received).toBe(expected) // Object.is equality)
          services/api/tests/test_total.py::test_takes_off_a_refund: a parameter of the project's is missing (TypeError: total() got an unexpected keyword argument 'refund')
          3 other tests passed, and must go on passing
          locked: packages/money/tests/format.test.js, services/api/tests/test_total.py, and every other test file
          ran web (node_modules) in 0.0 s
          ran jest:packages/money (node_modules) in 0.0 s
          ran pytest:services/api (the active environment) in 0.0 s
        next: Write the code, then run `tdd green`.
        GREEN: 2 named tests pass, with 3 others
          not run, as the slice changed nothing there: scripts
          ran jest:packages/money (node_modules) 2 times in 0.0 s
          ran pytest:services/api (the active environment) 2 times in 0.0 s
          ran web (node_modules) in 0.0 s
        next: Run `tdd close`. Or write the next test and run `tdd red`.
        CLOSED: puts the sign of a refund first
          the last GREEN still stands, so the tests did not run again
          receipt: .tdd/history/DATE-puts-the-sign-of-a-refund-first-ID.json
        next: Commit the work with its receipt: `git add -A && git commit`.
    """)
    sandbox.commit()
    sandbox.write({"scripts/tests/latest.test.sh": '[ "$(./tag.sh)" = latest ]\n'})
    assert sandbox.json("red")["passed"] == 1
