"""The steps that install the project's Go and Rust."""

import posixpath
import re

from enforce.setup.workflow.project import Project
from enforce.setup.workflow.steps import Script, Step
from enforce.setup.workflow.versions import Pin, pin_of, setup_action

PROGRAMS = {"go", "gofmt", "golangci-lint", "cargo", "rustc", "rustfmt"}
# Before this, the `go` line of a module did not have to name a Go that could build it.
_FIRST_BINDING_GO = (1, 21)
_GO_VERSION = re.compile(r"(?m)^(?:go |toolchain go)(\d+(?:\.\d+)+)")
_RUST_COMPONENTS = {"clippy": "clippy", "fmt": "rustfmt", "rustfmt": "rustfmt"}


def go_steps(project: Project) -> list[Step]:
    modules = sorted({module for use in project.uses for module in project.having(use.directory, "go.mod")[:1]})
    if not modules and not project.starts("go", "gofmt", "golangci-lint"):
        return []
    steps: list[Step] = [setup_action("go", _go_version(project, modules), cache=False)]
    steps += [Script("Download the Go modules", ["go mod download"], module) for module in modules]
    if project.starts("golangci-lint"):
        settings = "".join(project.text("", path) for path in project.paths if "/.golangci." in f"/{path}")
        is_old = settings and not re.search(r"""version["']?\s*[:=]\s*["']?2""", settings)
        path = f"github.com/golangci/golangci-lint{'' if is_old else '/v2'}/cmd/golangci-lint"
        steps.append(Script("Install golangci-lint", [f"GOTOOLCHAIN=auto go install {path}@latest"]))
    return steps


def _go_version(project: Project, modules: list[str]) -> Pin:
    """One Go runs every module, so it is the newest that any of them asks for."""
    pins = list(filter(None, (pin_of(project, module, "go") for module in modules or [""])))
    for name in ("go.work", "go.mod"):
        for directory in (above for module in modules for above in project.having(module, name)[:1]):
            asked = _GO_VERSION.findall(project.text(directory, name))
            pins += [Pin(version, posixpath.join(directory, name)) for version in asked]
    binding = [pin for pin in pins if _numbers(pin) >= _FIRST_BINDING_GO]
    return max(binding, key=_numbers, default=Pin("stable"))


def _numbers(pin: Pin) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", pin.version)))


def rust_steps(project: Project) -> list[Step]:
    """GitHub's runners come with rustup and a stable Rust."""
    scripts: dict[str, list[str]] = {}
    for use in project.uses:
        for directory in project.having(use.directory, "Cargo.toml")[:1]:
            components = [name for word, name in _RUST_COMPONENTS.items() if word in use.words]
            lines = scripts.setdefault(directory, _rust_toolchain(project, directory))
            lines += [f"rustup component add {name}" for name in components]
    return [
        Script("Install the Rust dependencies", [*dict.fromkeys(lines), "cargo fetch"], directory)
        for directory, lines in scripts.items()
    ]


def _rust_toolchain(project: Project, directory: str) -> list[str]:
    if project.having(directory, "rust-toolchain.toml", "rust-toolchain"):
        # With no name, rustup installs the one in that file.
        return ["rustup toolchain install"]
    pin = pin_of(project, directory, "rust")
    return [f"rustup default {pin.version}"] if pin else []
