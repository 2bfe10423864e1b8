"""Tells the values that inline-snapshot wrote into a test file from any other edit to it."""

import ast


def only_filled_snapshots(old: bytes, new: bytes) -> bool:
    """Whether the files differ only in what was put into the empty calls of `snapshot()`."""
    try:
        before, after = ast.parse(old), ast.parse(new)
        for earlier, later in zip(_calls(before), _calls(after), strict=True):
            if not earlier.args and not earlier.keywords:
                later.args = []
    except SyntaxError, ValueError:
        return False
    return ast.dump(before) == ast.dump(after)


def _calls(tree: ast.AST) -> list[ast.Call]:
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "snapshot"]
