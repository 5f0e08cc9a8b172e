# The first Python from 3.10 to 3.14. Each is run, as a pyenv shim may be dead.
FITS := import sys; sys.exit(not (3, 10) <= sys.version_info < (3, 15))
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python3.10; do \
	$$name -c '$(FITS)' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin

.PHONY: run quick test lint benchmark

run: .venv/product
	$(BIN)/python app.py

quick: lint
	$(BIN)/pytest -m "not slow" --numprocesses=auto

test: lint
	$(BIN)/pytest

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/product
	$(BIN)/python -m benchmarks

.venv/product: pyproject.toml
	$(or $(PYTHON),$(error Install a Python from 3.10 to 3.14)) -m venv .venv
	$(BIN)/pip install --editable .
	touch $@

.venv/tools: .venv/product
	$(BIN)/pip install --editable '.[dev]'
	touch $@
