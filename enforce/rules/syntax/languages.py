"""Which language a file is compared in, by its name."""

import re
from typing import Literal

Language = Literal["python", "javascript", "go", "rust", "json", "text"]

_ENDINGS: dict[Language, tuple[str, ...]] = {
    "python": (".py", ".pyi"),
    "javascript": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"),
    "go": (".go",),
    "rust": (".rs",),
    "json": (".json", ".jsonc"),
}
_CODE = (
    *(ending for language, endings in _ENDINGS.items() if language != "json" for ending in endings),
    ".sh",
    ".bash",
    ".bats",
)
_UNPARSED_CODE = (
    *(".sh", ".bash", ".bats", ".c", ".cc", ".cpp", ".cs", ".dart", ".ex", ".exs", ".java", ".kt", ".lua", ".php"),
    *(".pl", ".rb", ".scala", ".svelte", ".swift", ".vue", ".zig"),
)
_SNAPSHOT = re.compile(
    r"(^|/)(__\w*snapshots?__|[^/]+\.\w+-snapshots)/|(^|/)snapshots/.*\.json$|\.(snap|approved|golden)\.\w+$"
)


def language_of(path: str) -> Language:
    if _SNAPSHOT.search(path):
        return "text"  # A test compares a snapshot letter by letter, whatever language it is in.
    return next((language for language, endings in _ENDINGS.items() if path.endswith(endings)), "text")


def is_unparsed_code(path: str) -> bool:
    """Return whether `path` is code in a language that has no parser here."""
    return path.endswith(_UNPARSED_CODE) and not _SNAPSHOT.search(path)


def is_code(path: str) -> bool:
    return path.endswith(_CODE)
