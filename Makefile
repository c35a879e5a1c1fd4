PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run setup test test-full test-all lint format proto pins clean

run: setup
	$(BIN)/gates-server $(ARGS)

# Without the jars only DL4J is missing, so a failed download does not stop the service.
setup: $(READY)
	-$(BIN)/gates jars

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--constraint constraints.txt --editable '.[dask,postgres]' --group dev
	$(BIN)/python -c 'import gates; gates.train("xor")'  # compiles the solver's kernel, once
	touch $@

test: setup
	$(BIN)/pytest -m 'not full' $(ARGS)

# The tests that need other programs, or much time.
test-full: setup
	$(BIN)/pytest -m full $(ARGS)

test-all: test lint test-full

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: $(READY)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

proto: $(READY)
	$(BIN)/python proto/generate.py

pins:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev --output-file constraints.txt pyproject.toml

clean:
	rm -rf .venv build dist .mypy_cache .pytest_cache .ruff_cache
