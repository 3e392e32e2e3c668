PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable
CLIS := tests/backends/clis

.PHONY: demo test test-all lint install

demo: .venv/.installed
	$(BIN)/adwnb demo

test: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto -m "not slow"

test-all: .venv/.installed-dev $(CLIS)/node_modules/.installed
	$(BIN)/python -m pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/.installed

$(CLIS)/node_modules/.installed: $(CLIS)/package.json
	@node -e 'process.exit(+(parseInt(process.versions.node) < 24))' || { echo "The agent CLIs need Node 24 or newer on PATH."; exit 1; }
	cd $(CLIS) && npm install --no-package-lock --no-audit --no-fund
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "adwnb needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing adwnb into .venv. The first time takes a minute or two."
	$(INSTALL) ".[local]"
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing adwnb and its test tools into .venv. The first time takes a minute or two."
	$(INSTALL) ".[local,dev]"
	@touch $@ .venv/.installed
