# make demo   create .venv, train a model and explain a text
# make test   lint, check the layers and the types, and run the tests
# Choose the interpreter with PYTHON=python3.12.

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/python cli.py train beer-single
	$(BIN)/python cli.py explain "huge tan head, thick lacing"

test: lint
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info[:2] <= (3, 13) else \
		"tp_rationale needs Python 3.11, 3.12 or 3.13. Name one, as in: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: setup.py constraints.txt | $(BIN)/python
	@echo "Installing TensorFlow and the other dependencies into $(VENV). This takes a few minutes."
	$(INSTALL) -e .
	touch $@

$(VENV)/.installed-dev: setup.py constraints.txt | $(BIN)/python
	@echo "Installing the dependencies and the test tools into $(VENV). This takes a few minutes."
	$(INSTALL) -e ".[dev]"
	touch $@ $(VENV)/.installed
