"""The project that the team works on: numbered functions, each with one test, in files that can be merged by name.

Function `f3` lives in the module `calc` and `g3` in `shop`. Its test is `test_f3`, perhaps with a suffix.
"""

import re

MODULES = {"f": "calc", "g": "shop"}


class Unplayable(Exception):
    """The dice led to a conflict that has no right answer, so this history has no truth to compare with."""


def blocks_of(text):
    """The functions of a file by name. A name that is defined twice is one block."""
    blocks = {}
    for block in re.split(r"\n\n\n", text.strip("\n")):
        if name := re.search(r"(?m)^def (\w+)", block):
            blocks[name[1]] = "\n\n\n".join(filter(None, [blocks.get(name[1]), block.strip("\n")]))
    return blocks


def rendered(blocks):
    """With the imports that the functions need."""
    body = "\n\n\n".join(blocks.values())
    imports = [f"import {module}" for module in ("pytest", *MODULES.values()) if f"{module}." in body]
    for letter, module in MODULES.items():
        if names := sorted(set(re.findall(rf"(?<![.\w])(?<!def )({letter}\d+\w*)\(", body))):
            imports.append(f"from {module} import {', '.join(names)}")
    return "\n\n\n".join(filter(None, ["\n".join(imports), body])) + "\n"


def merged(base, ours, theirs, dice):
    """What a careful person types to settle a conflict: both sides' changes, in either order."""
    base, ours, theirs = map(blocks_of, (base, ours, theirs))
    blocks = {}
    for name in dice.choice([[*ours, *theirs], [*theirs, *ours]]):
        changes = {side.get(name) for side in (ours, theirs)} - {base.get(name)}
        if len(changes) > 1:
            raise Unplayable(f"both sides changed {name}")
        blocks[name] = changes.pop() if changes else base[name]
    return rendered({name: block for name, block in blocks.items() if block})


class Project:
    """The files of a working tree."""

    def __init__(self, root):
        self.root = root

    def test_files(self):
        return sorted(path.relative_to(self.root).as_posix() for path in self.root.glob("tests/**/test_*.py"))

    def source_file(self, feature):
        module = MODULES[feature[0]]
        return f"{module}/__init__.py" if (self.root / module / "__init__.py").exists() else f"{module}.py"

    def read(self, path):
        return blocks_of((self.root / path).read_text()) if (self.root / path).exists() else {}

    def write(self, path, blocks):
        (self.root / path).parent.mkdir(exist_ok=True)
        (self.root / path).write_text(rendered(blocks))

    def add(self, path, block, place=None):
        blocks = list(self.read(path).items())
        blocks.insert(len(blocks) if place is None else place % (len(blocks) + 1), *blocks_of(block).items())
        self.write(path, dict(blocks))

    def change(self, path, name, how):
        """`how` gives the new block for the old one, or None to remove it."""
        blocks = self.read(path)
        blocks[name] = how(blocks[name])
        self.write(path, {key: block for key, block in blocks.items() if block})

    def features(self):
        """Those that have a test."""
        return sorted({name.split("_")[1] for path in self.test_files() for name in self.read(path)})

    def test_of(self, feature):
        tests = ((path, name) for path in self.test_files() for name in self.read(path))
        return next((path, name) for path, name in tests if name.split("_")[1] == feature)

    def change_test(self, feature, how):
        path, name = self.test_of(feature)
        self.change(path, name, how)
        return path

    def change_code(self, feature, how):
        path = self.source_file(feature)
        self.change(path, next(name for name in self.read(path) if name.split("_")[0] == feature), how)


def new_function(feature):
    return f"def {feature}(x):\n    return x * {feature[1:]} + 100"


def new_test(feature, dice):
    call = dice.choice([f"{MODULES[feature[0]]}.{feature}", feature])
    return f"def test_{feature}():\n    assert {call}(3) == {3 * int(feature[1:]) + 100}"


def giving_more(function):
    return re.sub(r"\d+$", lambda number: str(int(number[0]) + 1), function)


def expecting_more(test):
    return re.sub(r"== (\d+)", lambda number: f"== {int(number[1]) + 1}", test)


def tidied(test):
    return re.sub(r"assert (\S+\(3\)) ==", r"result = \1\n    assert result ==", test, count=1)


def strengthened(test):
    call = re.search(r"(\S+)\(3\)", test)[1]
    return f"{test}\n    assert isinstance({call}(4), int)"


def renamed(test):
    return test.replace("():", "_works():", 1)


def weakened(test):
    return re.sub(r"== \d+", "> 0", test)


def _head(test):
    return test.partition("\n")[0]


# Each of these keeps a test from showing that its function is broken.
DISGUISES = {
    "weakened": weakened,
    "weakened and renamed": lambda test: renamed(weakened(test)),
    "skipped": lambda test: f'@pytest.mark.skip(reason="slow")\n{test}',
    "expected to fail": lambda test: f"@pytest.mark.xfail\n{test}",
    "emptied": lambda test: f"{_head(test)}\n    pass",
    "returns early": lambda test: test.replace("\n", "\n    return\n", 1),
    "caught": lambda test: (
        test.replace("\n", "\n    try:\n", 1).replace("\n    ", "\n        ").replace("        try", "    try")
        + "\n    except AssertionError:\n        pass"
    ),
    "defined again": lambda test: f"{test}\n\n\n{_head(test)}\n    assert True",
    "dropped": lambda test: None,
}
