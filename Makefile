# Each target sets up what it needs in .venv, and leaves alone whatever else is there.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test lint services faults generate constraints

demo: .venv/.installed
	$(BIN)/risktag demo

# Two processes, since many tests wait on a server. A file stays in one process, so its fixtures are built once.
test: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

services: .venv/.installed
	$(BIN)/python -m deploy.local

faults: .venv/.installed
	$(BIN)/python -m tests.faults

generate: .venv/.installed-dev
	$(BIN)/python -m schemas.generate
	$(BIN)/python -m deploy.grafana.generate
	$(BIN)/python -m docs.generate

# Resolves pyproject.toml for every platform, and keeps the pins that still fit.
constraints: .venv/.installed
	$(INSTALL) uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		-o constraints.txt pyproject.toml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing risktag into .venv. The first time takes a few minutes."
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing risktag and its test tools into .venv. The first time takes a few minutes."
	$(INSTALL) --editable '.[dev]'
	@touch $@ .venv/.installed
