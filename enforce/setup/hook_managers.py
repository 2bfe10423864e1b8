"""Reads the configs of the hook managers that write git's hooks themselves, and says what those configs lack."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

lazy import yaml

from enforce.gates.git_hook import COMMIT_HOOKS, GIT_HOOKS
from enforce.rules.text import json_object
from enforce.runners.manifests import at, texts
from enforce.runners.node.project import manifest_in
from enforce.setup.tracked_hooks import calls, line_for
from enforce.system.files import text_of, toml_in

_LEFTHOOK_CONFIGS = [
    f"{name}{local}.{ending}"
    for local in ("", "-local")
    for name in ("lefthook", ".lefthook", ".config/lefthook")
    for ending in ("yml", "yaml", "toml", "json", "jsonc")
]
# In the order in which it looks for them, before package.json.
_SIMPLE_CONFIGS = [
    *(f"{dot}simple-git-hooks.{ending}" for dot in (".", "") for ending in ("cjs", "js", "mjs")),
    ".simple-git-hooks.json",
    "simple-git-hooks.json",
]
_PRE_COMMIT_CONFIGS = ("prek.toml", ".pre-commit-config.yaml", ".pre-commit-config.yml")
# As in .pre-commit-hooks.yaml.
_PRE_COMMIT_HOOKS: dict[str, dict[str, Any]] = {
    "tdd-commit": {"entry": "tdd hook pre-commit", "always_run": True, "stages": ["pre-commit", "pre-merge-commit"]},
    "tdd-commit-msg": {"entry": "tdd hook commit-msg", "always_run": True, "stages": ["commit-msg"]},
    "tdd-push": {"entry": "tdd hook pre-push", "always_run": True, "stages": ["pre-push"]},
}


class Owner(NamedTuple):
    """A manager that removes other hooks when it installs its own, so that only a line in its config will last."""

    name: str
    config: str
    # What has it write the hooks.
    command: str
    # The git hooks for which its config calls tdd, and for each of those that it may still skip, when it does.
    calling: list[str]
    skipped: dict[str, str]
    # The hooks that it leaves as they are when it installs its own.
    leaving: list[str]
    # What its config must gain.
    lines: list[str]

    def has_written(self, hook: Path) -> bool:
        """lefthook's script reads the config as it runs. That of simple-git-hooks holds the command itself."""
        return "call_lefthook" in text_of(hook) if self.name == "lefthook" else calls(text_of(hook), hook.name)


def owner_of_hooks(root: Path, directory: Path) -> Owner | None:
    """`directory` is where git looks for hooks."""
    configs = [name for name in _LEFTHOOK_CONFIGS if (root / name).is_file()]
    if configs or "call_lefthook" in text_of(directory / "pre-commit"):
        return _lefthook(root, configs or ["lefthook.yml"])
    # Under husky, a config of simple-git-hooks is a leftover.
    return None if directory.name == "_" else _simple_git_hooks(root)


def _lefthook(root: Path, configs: list[str]) -> Owner:
    settings = [_parsed(root / config) for config in configs]
    jobs = {name: [job for one in settings for job in _lefthook_jobs(root, one, name)] for name in GIT_HOOKS}
    calling = [name for name in GIT_HOOKS if jobs[name]]
    gaps = [_gap_in_push_job(job) for job in jobs["pre-push"]]
    skipped = {"pre-push": gaps[0]} if gaps and all(gaps) else {}
    wanted = {name: _lefthook_job(name, configs[0]) for name in GIT_HOOKS if name not in calling or name in skipped}
    leaving = [name for name in GIT_HOOKS if not any(at(one, name) for one in settings)]
    lines = _lefthook_lines(wanted, configs[0])
    # A second key of the same name is an error in YAML, and in JSON it hides the first.
    if not configs[0].endswith(".toml") and any(at(settings[0], name) for name in wanted):
        mark = "//" if ".json" in configs[0] else "#"
        lines.insert(0, f"{mark} Where the file has that hook already, put only the `tdd` entry under its `commands`.")
    return Owner("lefthook", configs[0], "lefthook install", calling, skipped, leaving, lines)


def _lefthook_jobs(root: Path, settings: Any, name: str) -> Iterator[dict[str, Any]]:
    """Those that call tdd for this hook, whether they are listed as commands, as scripts or as jobs."""
    hook, scripts = at(settings, name), root / str(at(settings, "source_dir") or ".lefthook") / name
    waiting = [at(hook, "commands", key) for key in texts(at(hook, "commands"))]
    waiting += [{**_table(at(hook, "scripts", key)), "script": key} for key in texts(at(hook, "scripts"))]
    waiting += _list(at(hook, "jobs"))
    while waiting:
        job = {"files": at(hook, "files"), **_table(waiting.pop())}
        waiting += _list(at(job, "group", "jobs"))
        code = text_of(scripts / str(job["script"])) if "script" in job else str(job.get("run"))
        if calls(code, name) and job.get("skip") is not True:
            yield job


def _gap_in_push_job(job: dict[str, Any]) -> str:
    if not job.get("use_stdin"):
        return "gives tdd no list of what is pushed"
    has_own_files = job["files"] and "{files}" in str(job.get("run"))
    return "" if has_own_files or "script" in job else "skips tdd when you push a branch that is not checked out"


def _lefthook_job(name: str, config: str) -> dict[str, str | bool]:
    if name in COMMIT_HOOKS:
        return {"run": f"tdd hook {name}"}
    # lefthook skips a command that it has no files for, and by default those are what HEAD has to push.
    return {"run": f"tdd hook {name} {{1}} {{files}}", "files": f"echo {shlex.quote(config)}", "use_stdin": True}


def _lefthook_lines(jobs: dict[str, dict[str, str | bool]], config: str) -> list[str]:
    lines = []
    for name, job in jobs.items():
        if config.endswith(".toml"):
            lines += [f"[{name}.commands.tdd]", *(f"{key} = {json.dumps(value)}" for key, value in job.items())]
        elif ".json" in config:
            lines.append(f'"{name}": {json.dumps({"commands": {"tdd": job}})},')
        else:
            entries = (f"      {key}: {'true' if value is True else value}" for key, value in job.items())
            lines += [f"{name}:", "  commands:", "    tdd:", *entries]
    return lines


def _simple_git_hooks(root: Path) -> Owner | None:
    config = next((name for name in _SIMPLE_CONFIGS if (root / name).is_file()), "package.json")
    text = text_of(root / config)
    settings = manifest_in(root).get("simple-git-hooks") if config == "package.json" else json_object(text)
    if config == "package.json" and not isinstance(settings, dict):
        return None
    # A config in JavaScript is not run, so its text is all there is to go by.
    commands = {name: "".join(texts([at(settings, name)])) for name in GIT_HOOKS}
    code = re.sub(r"(?m)^\s*//.*", "", text) if settings is None else ""
    calling = [name for name in GIT_HOOKS if calls(commands[name] or code, name)]
    wanted = {
        name: "; ".join(filter(None, [line_for(name), commands[name]])) for name in GIT_HOOKS if name not in calling
    }
    lines = [f'"{name}": {json.dumps(command, ensure_ascii=False)},' for name, command in wanted.items()]
    if lines and settings is None:
        lines.insert(0, "// Where a hook has a command already, put it after this one and a semicolon.")
    preserved = at(settings, "preserveUnused")
    leaving = [name for name in GIT_HOOKS if not commands[name] and (preserved is True or name in texts(preserved))]
    return Owner("simple-git-hooks", config, "npx simple-git-hooks", calling, {}, leaving, lines)


def stages_under_pre_commit(root: Path) -> tuple[str, set[str]]:
    """The config of pre-commit or prek, and the git hooks in which it runs tdd whatever files have changed."""
    config = next((name for name in _PRE_COMMIT_CONFIGS if (root / name).is_file()), "")
    settings, stages = _parsed(root / config) if config else None, set[str]()
    for hook in (hook for repo in _list(at(settings, "repos")) for hook in _list(at(repo, "hooks"))):
        # What the config says of a hook of ours overrides what our manifest does.
        hook = _PRE_COMMIT_HOOKS.get(str(at(hook, "id")), {}) | _table(hook)
        gates = {gate for name, gate in GIT_HOOKS.items() if calls(str(hook.get("entry")), name)}
        named = texts(hook.get("stages")) or texts(at(settings, "default_stages")) or list(GIT_HOOKS)
        # pre-commit still takes `commit`, `merge-commit` and `push` for the names of stages.
        running = [name for name in GIT_HOOKS if name in named or name.removeprefix("pre-") in named]
        stages.update(name for name in running if GIT_HOOKS[name] in gates and hook.get("always_run"))
    return config, stages


def _parsed(config: Path) -> Any:
    if config.suffix == ".toml":
        return toml_in(config)
    text = text_of(config)
    if ".json" in config.suffix:
        return json_object(re.sub(r"(?m)^\s*//.*|,(?=\s*[]}])", "", text))
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return None


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
