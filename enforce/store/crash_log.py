"""Keeps tracebacks from users: whatever goes wrong in a command leaves it as a `CommandError`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
lazy import traceback

from enforce.rules.refusal import CommandError, NoVerdict, Refusal
from enforce.store.local import Local
from enforce.system.files import write_bytes


@contextmanager
def expected_errors(local: Local | None) -> Iterator[None]:
    try:
        yield
    except CommandError:
        raise
    except KeyboardInterrupt as error:
        raise NoVerdict(Refusal("interrupted", "interrupted", "Run the command again.")) from error
    except OSError as error:
        message = f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        raise NoVerdict(Refusal("system-error", message, "Mend that, then run the command again.")) from error
    except Exception as error:
        raise NoVerdict(_internal(local, error)) from error


def _internal(local: Local | None, error: Exception) -> Refusal:
    where = ""
    with suppress(OSError):
        if local and local.in_use:
            text = "".join(traceback.format_exception(error))
            write_bytes(local.path("crash.log"), text.encode(errors="backslashreplace"), local.make())
            where = f", with {local.path('crash.log')}"
    hint = f"This is a fault in tddlock; please report it{where}. `tdd status` shows where the slice stands."
    return Refusal("internal-error", f"tdd failed: {type(error).__name__}: {error}", hint)
