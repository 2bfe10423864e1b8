"""Where the job gets tddlock from. It is never the bare name, which anybody could register on PyPI."""

import json
import re
from collections.abc import Collection, Mapping
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from enforce.git.command import Git
from enforce.rules.refusal import BadInput, CommandError, Refusal
from enforce.runners.manifests import at
from enforce.system.files import toml_in

VARIABLE = "TDDLOCK_SOURCE"
HOW_TO_NAME_IT = (
    f"`{VARIABLE}=git+https://HOST/OWNER/tddlock@COMMIT tdd init --ci github` with a public URL, "
    f"or `{VARIABLE}=PATH tdd init --ci github` with a wheel of tddlock that you commit in .github/"
)
# No quote or brace, so that it is safe inside a workflow's expression.
_PLAIN = re.compile(r"[\w.:/~%@#=+-]+", re.ASCII)
# An `@` before the path would carry a credential.
_PUBLIC_URL = re.compile(r"(git\+)?https://[^/@]+/.+")


def given_source(environ: Mapping[str, str], paths: Collection[str]) -> str | None:
    """The one that the user names. `paths` are the files that a clone will have."""
    given = environ.get(VARIABLE, "").strip().removeprefix("./")
    if not given:
        return None
    is_in_clone = any(path in paths for path in (given, f"{given.rstrip('/')}/pyproject.toml"))
    if _PLAIN.fullmatch(given) and (is_in_clone or _PUBLIC_URL.fullmatch(given)):
        # pip would take a bare word for a package's name.
        return f"./{given}" if is_in_clone else given
    # The value is not repeated, since it may hold a credential.
    message = f"{VARIABLE} is neither a plain https URL without credentials, nor a path from the repository's top "
    raise BadInput(Refusal("usage", f"{message}that git does not ignore", f"Run {HOW_TO_NAME_IT}."))


def updated_source(written: str | None, own: str | None) -> str | None:
    """The place that a workflow names was the team's choice, so only its commit follows this copy."""
    if written and own and _repository(written) == _repository(own):
        return own
    return written or own


def _repository(source: str) -> str:
    return source.partition("@")[0].removesuffix(".git")


def own_source(environ: Mapping[str, str]) -> str | None:
    try:
        return pip_source(distribution("tddlock").read_text("direct_url.json"), environ)
    except PackageNotFoundError:
        return None


def pip_source(direct_url: str | None, environ: Mapping[str, str]) -> str | None:
    """The git commit that this copy came from, if another machine could get it. No credential goes with it."""
    try:
        origin = json.loads(direct_url or "")
        url, commit = origin["url"], at(origin, "vcs_info", "commit_id")
        if url.startswith("file:"):
            url, commit = _published(Path(url2pathname(urlsplit(url).path)), commit or "HEAD", environ)
        # `git@host:path` is short for an SSH URL.
        parts = urlsplit(re.sub(r"^([\w.@-]+):(?!//)/?", r"ssh://\1/", url))
        # A runner has no SSH key, and the hosts that serve SSH serve the same path over HTTPS.
        port = f":{parts.port}" if parts.port and parts.scheme == "https" else ""
    except ValueError, KeyError, TypeError, OSError, CommandError:
        return None
    below = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    source = f"git+https://{parts.hostname}{port}{parts.path}@{commit}{below}"
    # A name with no dot is this machine, or an alias in its SSH config.
    is_remote = parts.scheme in ("https", "ssh") and re.fullmatch(r"(?!127\.).+\..+", parts.hostname or "")
    return source if commit and is_remote and _PLAIN.fullmatch(source) else None


def _published(clone: Path, revision: str, environ: Mapping[str, str]) -> tuple[str, str | None]:
    """The URL of a remote that has this commit of a clone of tddlock, and the commit. No remote is asked."""
    if (clone / ".git").exists() and at(toml_in(clone / "pyproject.toml"), "project", "name") == "tddlock":
        git = Git(str(clone), environ)
        for remote in sorted(git.text("remote").split(), key=lambda name: name != "origin"):
            if git.ask("for-each-ref", "--contains", revision, f"refs/remotes/{remote}"):
                return git.text("config", f"remote.{remote}.url"), git.text("rev-parse", revision)
    return "", None
