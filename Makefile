PYTHON ?= python3
BIN := .venv/bin
LANGUAGES ?= $(basename $(notdir $(wildcard engine/toolchains/presets/*.toml)))
FROM_CONDA := $(CURDIR)/.venv/toolchains

.PHONY: bytecode demo test extended toolchains languages lint bench

demo: .venv/.installed
	$(BIN)/xmodel-harness demo

test: .venv/.dev-installed bytecode
	$(BIN)/pytest -q -n auto

# The tests that need further toolchains, a browser or much time.
extended: .venv/.dev-installed bytecode
	$(BIN)/pytest -q -n auto --dist loadfile -m extended

toolchains: .venv/.installed
	.ci/toolchains all

# Every preset with its real toolchain, which `make toolchains` installs. Or LANGUAGES="go zig".
languages: .venv/.dev-installed
	PATH="$$PATH:$(FROM_CONDA)/julia/bin:$(FROM_CONDA)/zig/bin:$(FROM_CONDA)/dotnet/lib/dotnet" \
	LANGUAGES="$(LANGUAGES)" $(BIN)/pytest -q -m "" \
	tests/engine/toolchains/test_presets.py tests/engine/checks/drivers/test_dialects.py

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

# RELEASED is the command of an earlier release. HUMAN_EVAL is the official evaluator's checkout,
# and SAMPLES a file of generations for it.
bench: .venv/.installed bytecode
	$(BIN)/python benchmarks/side_by_side.py $(ARGS)
	$(BIN)/python benchmarks/suite.py $(RELEASED)
	$(BIN)/python benchmarks/money.py
	$(if $(HUMAN_EVAL),$(BIN)/python benchmarks/humaneval.py $(HUMAN_EVAL) $(SAMPLES))

# As an install would. With PYTHONDONTWRITEBYTECODE set, every start would compile the source.
bytecode: .venv/.installed
	$(BIN)/python -m compileall -q engine events projections master/miniail

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev-installed: .venv/.installed
	$(BIN)/pip install -q -e '.[dev]'
	touch $@
