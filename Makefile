PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
# On Linux, PyPI's torch brings several gigabytes of CUDA. Name another of PyTorch's indexes to use a GPU.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

# On macOS, tests need what casemanager/openmp.py does for the program. Other systems ignore it.
OPENMP = DYLD_LIBRARY_PATH=$(wildcard $(CURDIR)/.venv/lib/python*/site-packages/torch/lib)

.PHONY: run test test-slow test-faults fuzz-api lint install

run: .venv/installed
	$(BIN)/casemanager serve --samples $(ARGS)

# The two test processes have a core each, so torch keeps to one thread.
PYTEST = $(OPENMP) OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

test: .venv/installed-dev
	$(PYTEST) -m "not slow" $(ARGS)

# Journeys in Chromium, crawls, races, stateful tests, and whatever else takes seconds.
test-slow: .venv/installed-dev
	$(PYTEST) -m slow $(ARGS)

# Faults and deployment, on servers that the tests start for themselves. docs/reference/monitoring.md lists what they need.
test-faults: .venv/installed-faults
	OMP_NUM_THREADS=1 $(BIN)/pytest tests/faults --ignore tests/faults/test_api_fuzzing.py $(ARGS)

# Schemathesis on the whole API, on both databases. It is too slow for CI.
fuzz-api: .venv/installed-faults
	$(BIN)/pytest tests/faults/test_api_fuzzing.py $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python -m django makemigrations --check --dry-run

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -m casemanager.platform_check
	$(PYTHON) -m venv .venv
	$(PIP) --no-deps --no-index torch 2>/dev/null || $(PIP) --no-deps --index-url $(TORCH_INDEX) torch
	$(PIP) --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	touch $@

.venv/installed-faults: .venv/installed-dev
	$(PIP) --editable '.[faults]'
	touch $@
