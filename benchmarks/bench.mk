# `make bench` measures everything, and `make bench ARGS="hooks green"` only those parts.
.PHONY: bench

bench: .venv/ready .tools/pytest9/ready
	$(PYTHON) -m venv .tools/bench
	rm -rf .tools/bench/wheel
	$(BIN)/hatchling build --target wheel --directory .tools/bench/wheel >/dev/null 2>&1
	.tools/bench/bin/python -m pip uninstall --quiet --yes tddlock 2>/dev/null
	.tools/bench/bin/python $(PIP) .tools/bench/wheel/*.whl
	.tools/bench/bin/python benchmarks/run.py $(ARGS)
