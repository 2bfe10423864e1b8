"""All that differs between Linux, macOS and Windows stays in enforce/system/."""

import ast
import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[3] / "enforce"

# Each pattern fits the end of a dotted name. Beside it is the module of enforce/system/ to use instead.
NAMES = {
    r"sys\.platform|os\.name|^platform\.\w+|^(fcntl|msvcrt|_winapi|pwd|resource|termios)|os\.get[ug]id": "a new one",
    r"^signal(\.\w+)?": "interrupts",
    r"^psutil(\.\w+)?|os\.(kill|killpg|getpgid|setsid)": "process_tree or other_processes",
    r"os\.(fork|mkfifo)": "forking",
    r"os\.(symlink|link)|\.symlink_to": "links",
    r"shutil\.which|os\.system": "programs",
    r"shutil\.rmtree|\.st_ctime(_ns)?": "files",
    r"os\.path\.relpath|os\.fsdecode": "paths",
}
KEYWORDS = ("shell", "start_new_session", "preexec_fn", "pass_fds", "creationflags")
PLACES = re.compile(r"/proc(/.*)?|/bin/(ba)?sh|bin/python|Scripts/.*")


def faults_in(source):
    for node in ast.walk(ast.parse(source)):
        for name in names_of(node):
            for pattern, module in NAMES.items():
                if re.search(f"(?:{pattern})$", name):
                    yield node.lineno, f"{name} (use {module})"
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and PLACES.fullmatch(node.value):
            yield node.lineno, node.value
        if isinstance(node, ast.Call):
            yield from ((node.lineno, fault) for fault in call_faults(node))


def names_of(node):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [node.module or "", *(f"{node.module}.{alias.name}" for alias in node.names)]
    # A variable may be called `signal` or `platform` too, so those modules are known by their imports.
    is_variable = isinstance(node, ast.Attribute) and ast.unparse(node.value) in ("signal", "platform")
    return [ast.unparse(node)] if isinstance(node, ast.Attribute) and not is_variable else []


def call_faults(call):
    """Windows reads and writes text in its code page, and writes CRLF, unless it is told otherwise."""
    function, given = ast.unparse(call.func), {keyword.arg for keyword in call.keywords}
    name, arguments = function.rpartition(".")[2], [ast.unparse(argument) for argument in call.args]
    if function.startswith("subprocess.") or name in ("Popen", "start"):
        yield from given.intersection(KEYWORDS)
    modes = arguments[1:] if function == "open" else arguments
    opens_text = name == "open" and function != "os.open" and arguments and not re.search("b'", "".join(modes[:1]))
    # What `json.dumps` gives is one line of ASCII.
    writes_text = name == "write_text" and not arguments[0].startswith("json.dumps(")
    if (opens_text or writes_text or (name == "read_text" and not arguments)) and "encoding" not in given:
        yield f"{name} with no encoding"
    elif (writes_text or (opens_text and re.match("'[wax]", "".join(modes[:1])))) and "newline" not in given:
        yield f"{name} with no newline"


def test_no_other_package_knows_the_platform():
    files = [
        file
        for file in sorted(PACKAGE.rglob("*.py"))
        if not {"system", "injected"} & set(file.relative_to(PACKAGE).parts)
    ]
    assert len(files) > 100
    faults = [
        f"{file.relative_to(PACKAGE)}:{line}: {fault}"
        for file in files
        for line, fault in faults_in(file.read_text("utf-8"))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    "source",
    [
        "import fcntl",
        "import signal",
        "from shutil import which",
        "os.name == 'nt'",
        "(a / b).symlink_to(c)",
        "os.stat(f).st_ctime_ns",
        "subprocess.run(line, shell=True)",
        "Path('/proc', pid)",
        "file.read_text()",
        "open(file)",
        "open(file, 'w', encoding='utf-8')",
        "file.write_text(text, encoding='utf-8')",
    ],
)
def test_the_check_finds(source):
    assert len(list(faults_in(source))) == 1
