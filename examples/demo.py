"""Takes examples/shop through the real loop in a temporary directory, refusals included."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

NEW_TEST = """

def test_ten_items_get_ten_percent_off():
    assert total([100] * 10) == 900
"""
DISCOUNT = "return sum(prices) * 9 // 10 if len(prices) >= 10 else sum(prices)"


class Demo:
    def __init__(self, base: Path) -> None:
        self.project = base / "shop"
        shutil.copytree(Path(__file__).with_name("shop"), self.project, ignore=shutil.ignore_patterns("__pycache__"))
        (base / ".gitconfig").write_text("[user]\nname = Demo\nemail = demo@example.com\n")
        # Sealed, so that no git setting, role or agent marker of the caller's changes what happens.
        self.environ = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "HOME": str(base),
            "GIT_CONFIG_NOSYSTEM": "1",
            "LANG": "C.UTF-8",
            "TERM": os.environ.get("TERM", "dumb"),
        }

    def say(self, text: str) -> None:
        print(f"\n# {text}", flush=True)

    def run(self, command: str, expect: int = 0, shown: bool = True) -> None:
        if shown:
            print(f"$ {command}", flush=True)
        for part in command.split(" && "):
            code = subprocess.run(shlex.split(part), cwd=self.project, env=self.environ, stderr=sys.stdout).returncode
        if code != expect:
            sys.exit(f"The demo expected exit {expect} from `{command}`, and got {code}.")

    def edit(self, path: str, old: str, new: str) -> None:
        file = self.project / path
        file.write_text(file.read_text().replace(old, new))


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="tdd-demo-") as base:
        demo = Demo(Path(base))
        demo.run("git init -q -b main && git add -A && git commit -qm shop", shown=False)
        demo.say("Set the repository up.")
        demo.run("tdd init")
        demo.run("git add -A && git commit -qm tddlock", shown=False)

        demo.say("Write a test for a bulk discount, and prove that it fails.")
        demo.edit("tests/test_cart.py", "== 350\n", "== 350\n" + NEW_TEST)
        demo.run("tdd red tests/test_cart.py::test_ten_items_get_ten_percent_off")
        demo.run("git add -A && git commit -qm 'Test the bulk discount'")

        demo.say("Take the shortcut: weaken the test until it passes.")
        demo.edit("tests/test_cart.py", "== 900", ">= 900")
        demo.run("git commit -am 'Make it pass'", expect=1)
        demo.run("tdd restore")

        demo.say("Give everybody the discount. The new test passes, and an older one does not.")
        demo.edit("shop/cart.py", "return sum(prices)", "return sum(prices) * 9 // 10")
        demo.run("tdd green", expect=1)

        demo.say("Write the real code.")
        demo.edit("shop/cart.py", "return sum(prices) * 9 // 10", DISCOUNT)
        demo.run("tdd green")
        demo.run("tdd close --commit")


if __name__ == "__main__":
    main()
