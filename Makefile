PYTHON ?= $(shell python3.15 -c '' 2>/dev/null && echo python3.15 || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin
IS_SUPPORTED := -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null
# Two test processes, each with one BLAS thread, so that they do not compete for the cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2

.PHONY: start progress test test-all lint FORCE

start: $(VENV)/course.installed
	$(BIN)/coursepkg start

progress: $(VENV)/course.installed
	@$(BIN)/coursepkg progress

test: $(VENV)/test.installed
	$(PYTEST) -m "not slow"

test-all: $(VENV)/dev.installed
	$(PYTEST) -m slow --dist worksteal

lint: $(VENV)/dev.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The environment is rebuilt if its interpreter is missing or too old.
$(VENV)/pyvenv.cfg: $(shell $(BIN)/python $(IS_SUPPORTED) || echo FORCE)
	@$(PYTHON) $(IS_SUPPORTED) || { \
	  echo "The course needs Python 3.15 or later, but $(PYTHON) is $$($(PYTHON) -V 2>&1)."; \
	  echo "Install it, or name its path: make start PYTHON=/path/to/python3.15"; exit 1; }
	$(PYTHON) -m venv $(if $(wildcard $@),--clear) $(VENV)

$(VENV)/course.installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/test.installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install --editable ".[test]"
	touch $@

# PyTorch brings gigabytes of CUDA libraries, which uv installs many times faster than pip.
$(VENV)/dev.installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/python -m pip install uv
	$(BIN)/uv pip install --python $(BIN)/python --editable ".[dev]"
	touch $@ $(VENV)/test.installed
