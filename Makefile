# Every target sets up its environment by itself, from the pinned versions. It takes Python 3.11 or newer, git
# and make. All other programs come from conda-forge on first use, into the user's cache. See docs/developing.md.

PYTHON ?= python3
VENV := .venv
JOBS := 2
TESTS :=
BIN := $(VENV)/bin
PINS := requirements.txt requirements-dev.txt
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint requirements-dev.txt

.PHONY: help setup demo test lint bench soak install-test image-test pins

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "make %-14s%s\n", $$1, $$2}'

setup: $(VENV)/.dev ## download now all that the tests need
	$(BIN)/python -m tests.support.programs

demo: $(VENV)/.sandbox ## tour the commands against a local API server
	$(BIN)/gitsync demo

# Work stealing leaves neighbouring tests to one worker, so a file's own servers mostly start once.
test: $(VENV)/.dev ## run the unit and cluster tests, or only TESTS=PATH
	$(BIN)/python -m pytest -n $(JOBS) --dist worksteal $(TESTS)

lint: $(VENV)/.dev ## check style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.dev ## run the benchmarks
	$(BIN)/python -m tests.benchmarks

soak: $(VENV)/.dev ## run the soak tests: on a real server, and 5,000 random rollouts
	$(BIN)/python -m tests.soak
	GITSYNC_TEST_SEEDS=5000 $(BIN)/python -m pytest -n $(JOBS) tests/unit/rollout/test_random.py

install-test: $(VENV)/.dev ## install a wheel and a Git URL into new environments, and use them
	$(BIN)/python -m pytest tests/install

image-test: $(VENV)/.dev ## build the Containerfile and sync from the image
	$(BIN)/python -m pytest tests/image

pins: ## pin the newest versions that pyproject.toml allows; use Python 3.11, the oldest supported
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet .
	build/pins/bin/pip freeze --exclude gitsync > build/pins/run.txt
	build/pins/bin/pip install --quiet --upgrade setuptools '.[sandbox,dev]'
	build/pins/bin/pip freeze --all --exclude gitsync --exclude pip > build/pins/all.txt
	{ echo '# What gitsync needs to run. Written by `make pins`.'; \
	  cat build/pins/run.txt; } > requirements.txt
	{ echo '# What the sandbox, the build and the tests add. Written by `make pins`.'; \
	  echo '-r requirements.txt'; grep -vxFf build/pins/run.txt build/pins/all.txt; } > requirements-dev.txt

# pip comes last in a new environment, so one that was left half made is made again.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
	  { echo 'gitsync needs Python 3.11 or newer: run make PYTHON=/path/to/python3.11' >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

# One stamp for each set of extras. Without build isolation, the pinned setuptools does the build.
$(VENV)/.sandbox: EXTRAS := sandbox
$(VENV)/.dev: EXTRAS := sandbox,dev
$(VENV)/.sandbox $(VENV)/.dev: pyproject.toml $(PINS) | $(BIN)/pip
	$(INSTALL) setuptools
	$(INSTALL) --no-build-isolation --editable '.[$(EXTRAS)]'
	@touch $@
