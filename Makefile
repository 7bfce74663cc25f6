# `make demo` and `make test` do all their own set-up. To choose the interpreter: make demo PYTHON=python3.12
PYTHON ?= python3
VENV ?= .venv

BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

.PHONY: demo test lint install neural

demo: $(INSTALLED)
	$(BIN)/ctdb demo

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# mypy reads torch's and transformers' types.
lint: neural
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(INSTALLED)

neural: $(INSTALLED)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check torch==2.13.0 --editable '.[neural]'

# The mark is made last, so an install that fails or is interrupted is tried again.
$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "ctdb needs Python 3.11 or newer. Name one: make PYTHON=python3.11" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary --editable '.[dev]'
	touch $@
