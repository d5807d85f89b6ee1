# `make demo` and `make test` install all that they need into .venv. PYTHON must be 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo tools test lowest lint

demo: $(VENV)/.product
	$(BIN)/plcdsl run examples/workshop.plc

tools: $(VENV)/.tools

test: tools
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lowest: tools
	$(BIN)/python tests/project/lowest.py

lint: tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --strict

# The torch that we test with comes first. Where it has no build, pip takes another in the next rule.
$(VENV)/.python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "plcdsl needs Python 3.11 or later; name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)
	-$(BIN)/python -m pip install --quiet torch==2.13.0
	touch $@

$(VENV)/.product: pyproject.toml $(VENV)/.python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.tools: pyproject.toml $(VENV)/.python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $(VENV)/.product $@
