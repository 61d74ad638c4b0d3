PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
READY := $(VENV)/.ready
WINDOWS := build/windows

.PHONY: demo test test-browser test-embedding test-model test-oldest test-windows lint generate lock

demo: $(INSTALLED)
	@$(BIN)/vcsdd demo

test: $(READY)
	$(BIN)/pytest -q -n auto

# Needs `chromium` on PATH.
test-browser: $(READY)
	$(BIN)/pytest -q -m browser

# Fetches the default embedding model from its hub, once.
test-embedding: $(READY)
	$(BIN)/pytest -q -m real_embedding

# Needs REAL_MODEL_URL, a model server on loopback.
test-model: $(READY)
	$(BIN)/pytest -q -m real_model

# Runs vcsdd on CPython for Windows, under Wine.
test-windows: $(READY) $(WINDOWS)/.ready
	$(BIN)/pytest -q -m windows tests/windows

$(WINDOWS)/.ready: tests/windows/set_up.sh pyproject.toml requirements-dev.txt | $(READY)
	PATH="$(abspath $(BIN)):$$PATH" tests/windows/set_up.sh $(WINDOWS)
	touch $@

# Generated files are left out: their wording follows the locked versions.
test-oldest: $(READY)
	$(BIN)/uv venv --quiet --clear --python $(PYTHON) build/oldest
	$(BIN)/uv pip install --quiet --python build/oldest --resolution lowest-direct -e ".[mcp,voice]"
	$(BIN)/uv pip install --quiet --python build/oldest build django hatchling hypothesis pytest pytest-xdist uv
	build/oldest/bin/pytest -q -n auto -k "not are_current"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict vcsdd
	$(BIN)/lint-imports --no-cache

# The schemas, the command reference and the phase diagram. Tests fail when they are out of date.
generate: $(READY)
	$(BIN)/python -m vcsdd.validation.schemas
	$(BIN)/python -m docs.generate

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements-dev.txt

# vcsdd and what it needs to run, at the locked versions.
$(INSTALLED): pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements-dev.txt -e .
	$(BIN)/python -m compileall -q vcsdd
	touch $@

# The extras and the development tools as well.
$(READY): $(INSTALLED)
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
