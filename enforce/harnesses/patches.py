"""Finds the files that a patch would change."""

from enforce.harnesses.effects import REMOVE, WRITE, Write

_HEADERS = {"*** Add File": WRITE, "*** Update File": WRITE, "*** Move to": WRITE, "*** Delete File": REMOVE}


def envelope_writes(patch: str, directory: str) -> list[Write]:
    """For the `*** Begin Patch` format of the apply_patch tool."""
    writes = []
    in_update = False
    for line in patch.split("\n"):
        header, colon, path = line.strip().partition(":")
        # A header may be indented, except in an update, where a leading space marks a line of context.
        if colon and header in _HEADERS and not (in_update and line.startswith(" ") and header != "*** Move to"):
            writes.append(Write(path.strip(), directory, _HEADERS[header]))
            in_update = False
        elif line.startswith("@@"):
            in_update = True
    return writes


def diff_writes(diff: str, directory: str, strip: int | None) -> list[Write]:
    """For a unified diff. With no `strip`, git's `a/` and `b/` are taken off."""
    lines = diff.replace("\r\n", "\n").split("\n")
    paths = []
    for line, second, third in zip(lines, [*lines[1:], ""], [*lines[2:], "", ""], strict=False):
        if line.startswith(("rename from ", "rename to ", "copy to ")):
            paths.append(line.split(" ", 2)[2])
        elif line.startswith("--- ") and second.startswith("+++ ") and third.startswith("@@"):
            old, new = (side[4:].partition("\t")[0].strip('"') for side in (line, second))
            name = old if new == "/dev/null" else new
            paths.append(name.split("/", int(name[:2] in ("a/", "b/")) if strip is None else strip)[-1])
    return [Write(path, directory) for path in dict.fromkeys(paths)]
