"""One line in a hook script that a team shares, such as husky's. It holds no path of this machine."""

import re
from pathlib import Path

_MARK = "# added by tddlock"
_NEW_SCRIPT = "#!/bin/sh\n"


def line_for(name: str) -> str:
    if name == "pre-push":
        # The rest of the script must still find git's list of refs on stdin.
        twice = 'tdd_refs=$(mktemp) && cat >"$tdd_refs" && exec <"$tdd_refs" 9<"$tdd_refs" && rm "$tdd_refs"'
        return f'{twice} && tdd hook {name} "$@" <&9 || exit $?'
    return f'tdd hook {name} "$@" || exit $?'


def calls(script: str, name: str) -> bool:
    """Whether shell code runs tdd's hook of this name. A comment does not."""
    return bool(re.search(rf"(?m)^(?:(?!(?<!\S)#).)*tdd hook {name}\b", script))


def install(script: Path, name: str) -> bool:
    """False if the script is not one that a line of shell can be added to."""
    text = script.read_bytes().decode(errors="surrogateescape") if script.exists() else _NEW_SCRIPT
    if calls(text, name):
        return True
    if script.is_symlink() or "\0" in text or (text.startswith("#!") and not re.match(r"#!.*\b(ba|da|z)?sh\b", text)):
        return False
    # At the top, since the script may end in `exec` or `exit`. The commit-msg hook sees what it stages.
    preamble = re.match(r"(#!.*\n)?(\. .*husky\.sh.*\n)?", text)
    split = preamble.end() if preamble else 0
    is_new = not script.exists()
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_bytes(f"{text[:split]}{line_for(name)} {_MARK}\n{text[split:]}".encode(errors="surrogateescape"))
    if is_new:
        script.chmod(0o755)
    return True


def uninstall(script: Path) -> bool:
    lines = script.read_bytes().splitlines(keepends=True) if script.is_file() else []
    kept = b"".join(line for line in lines if _MARK.encode() not in line)
    if kept == b"".join(lines):
        return False
    if kept == _NEW_SCRIPT.encode():
        script.unlink()
    else:
        script.write_bytes(kept)
    return True
