# Python 3.10 to 3.12, because msclap holds NumPy at 1.26.
PYTHON ?= $(shell command -v python3.12 || command -v python3.11 || command -v python3.10 || echo python3)
BIN := .venv/bin

.PHONY: run test lint benchmark

run: .venv/product
	$(BIN)/python app.py

test: lint
	$(BIN)/pytest

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmark: .venv/product
	$(BIN)/python -m benchmarks

.venv/product: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --editable .
	touch $@

.venv/tools: .venv/product
	$(BIN)/pip install --editable '.[dev]'
	touch $@
