PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.installed
	$(BIN)/xmodel-harness demo

test: .venv/.dev-installed
	$(BIN)/pytest -q -n auto

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

bench: .venv/.installed
	$(BIN)/python benchmarks/side_by_side.py $(ARGS)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev-installed: .venv/.installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
