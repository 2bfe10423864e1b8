# Every target installs what it needs, under .venv/ and .tools/.
PYTHON ?= python3
# The oldest interpreter that the pytest plugin supports, where the machine has one.
OLD_PYTHON ?= $(shell for p in python3.9 $$HOME/.pyenv/versions/3.9*/bin/python $(PYTHON); do \
	$$p -c '' 2>/dev/null && echo $$p && break; done)
PIP = -m pip install --quiet --disable-pip-version-check
BIN = .venv/bin

# The runners that the tests hand to scratch projects: one for each file in tests/tools/.
TOOLS = $(patsubst tests/tools/%.txt,.tools/%/ready,$(wildcard tests/tools/*.txt)) \
	$(patsubst tests/tools/%.json,.tools/%/ready,$(wildcard tests/tools/*.json)) \
	$(patsubst tests/tools/%.conda,.tools/%/ready,$(wildcard tests/tools/*.conda))
SLOW_TOOLS := $(patsubst %,.tools/%/ready,$(shell $(PYTHON) tests/support/tool_versions.py))
PYTEST = $(BIN)/pytest -q -n auto --dist worksteal

define NPM_INSTALL
	mkdir -p $(@D) && cp $< $(@D)/package.json
	cd $(@D) && npm install --silent --no-audit --no-fund --no-package-lock --ignore-scripts
	@touch $@
endef

.PHONY: setup test test-slow test-all test-quick test-clients test-windows lint format docs transcripts demo

setup: .venv/ready $(TOOLS)

test: .venv/ready $(filter-out $(SLOW_TOOLS),$(TOOLS))
	$(PYTEST) -m 'not slow' $(ARGS)

# Every test that `make test` omits: old runner versions, package installations and long scenarios.
test-slow: setup
	$(PYTEST) -m slow $(ARGS)

test-all: setup
	$(PYTEST) $(ARGS)

# The tests that start no process, and so need no runner.
test-quick: .venv/ready
	$(BIN)/pytest -q tests/unit $(ARGS)

# Drives the real agent clients against a scripted model. Needs Linux, with `unshare` and `ip`.
test-clients: .venv/ready .tools/pytest9/ready .tools/clients/ready
	$(BIN)/pytest -q tests_clients $(ARGS)

# Runs a Windows Python and git under Wine. Needs Debian on x86-64, root and micromamba.
test-windows: .venv/ready .tools/wine/ready
	tests_windows/run.sh $(ARGS)

lint: .venv/ready
	$(BIN)/ruff check --output-format concise .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/mypy --platform darwin --cache-dir .mypy_cache/darwin
	$(BIN)/lint-imports --no-logo

format: .venv/ready
	$(BIN)/ruff check --quiet --fix-only .
	$(BIN)/ruff format --quiet .

docs: .tools/demo/ready transcripts
	$(BIN)/python docs/write_commands.py
	$(BIN)/python plugins/build.py
	.tools/demo/bin/python docs/draw_demo.py

# Runs getting started and the recipes, and writes what their commands print into the pages.
transcripts: .venv/ready .tools/pytest9/ready .tools/vitest5/ready
	REWRITE_MANUAL=1 $(BIN)/pytest -q tests/docs/test_walkthroughs.py $(ARGS)

demo: .tools/demo/ready
	@.tools/demo/bin/python examples/demo.py

include benchmarks/bench.mk

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) --editable '.[dev]'
	@touch $@

.tools/demo/ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python $(PIP) --editable . pytest
	@touch $@

.tools/clients/ready: tests_clients/package.json
	$(NPM_INSTALL)

.tools/wine/ready: tests_windows/install.sh
	$< $(@D)
	@touch $@

.tools/%/ready: tests/tools/%.txt
	$(if $(filter pytest7,$*),$(OLD_PYTHON),$(PYTHON)) -m venv --clear $(@D)
	$(@D)/bin/python $(PIP) --requirement $<
	@touch $@

# No install scripts: lefthook's would put its hooks into this repository.
.tools/%/ready: tests/tools/%.json
	$(NPM_INSTALL)

# Without one of these the other tests can still run. Those that need it skip, and are listed at the end.
.tools/%/ready: tests/tools/%.conda | .venv/ready
	@echo installing $* from conda-forge
	@$(BIN)/python tests/tools/install_from_conda.py $< $(@D) && touch $@ || \
		echo "!!! $* COULD NOT BE INSTALLED FROM CONDA-FORGE, SO THE TESTS THAT NEED IT WILL NOT RUN !!!" >&2
