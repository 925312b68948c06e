PYTHON ?= python3
BIN := .venv/bin
RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)
KERNELS := kernels-sasaki kernels-doudizhu
WEB_RUNTIME := $(if $(shell command -v npm 2>/dev/null),examples/portable/node_modules/.package-lock.json)
# On every core, which pip does not. The tests start many processes that might each compile.
BYTECODE = $(BIN)/python -W ignore -m compileall -qq -j 0
PYTEST = $(BIN)/pytest -q -n 2 --dist worksteal

.PHONY: demo check test docs setup checks-and-kernels lint types $(KERNELS)

demo: .venv/installed
	$(BIN)/python train.py --game sasaki --minutes 2 --out $(RUN)
	$(BIN)/python evaluate.py --game sasaki --agents demo=$(RUN) rule greedy random

# For every commit: all but the slow tests.
check: checks-and-kernels
	$(PYTEST) -m "not slow"

test: checks-and-kernels
	$(PYTEST)

docs: .venv/installed-dev
	$(BIN)/sphinx-build -W -c docs . build/docs

# Side by side. Each game is compiled once, before the tests' workers both need it.
checks-and-kernels: .venv/installed-dev
	$(BYTECODE) envs agents kkota
	@$(MAKE) --no-print-directory -j 5 lint types $(KERNELS) $(WEB_RUNTIME)

lint:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache

types:
	$(BIN)/mypy

$(KERNELS): kernels-%:
	$(BIN)/python -m tests.precompile $*

setup: .venv/installed-dev

# Without npm, the tests of the JavaScript player are skipped.
examples/portable/node_modules/.package-lock.json: examples/portable/package-lock.json
	cd examples/portable && npm ci --silent --ignore-scripts --no-audit --no-fund

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

# RLCard unpacks its tables at its first import, which fails if two processes do it at once.
.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e ".[dev]"
	$(BYTECODE) -x '/tests?/' .venv/lib || true  # some packages hold files for other Pythons
	$(BIN)/python -c "import rlcard.games.doudizhu"
	touch $@ .venv/installed
