PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
LINTERS := lint-types lint-format lint-imports lint-workflow
# Runs targets side by side, and all of them even if one fails.
TOGETHER = $(MAKE) --no-print-directory --keep-going --jobs=2
# tests/conftest.py deals the tests out to the workers.
PYTEST := $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --no-loadscope-reorder

.PHONY: run check test quick-tests all-tests lint $(LINTERS) pins schema parser llama test-cluster

run: .venv/.installed
	NAMESAKE_BRIEF=1 $(BIN)/snakemake --cores $(CORES)
	@echo "Open results/demo/report.html"

check: .venv/.installed-dev
	+$(TOGETHER) quick-tests $(LINTERS)

test: .venv/.installed-dev
	+$(TOGETHER) all-tests $(LINTERS)

lint: .venv/.installed-dev
	+$(TOGETHER) $(LINTERS)

quick-tests:
	$(PYTEST) -m 'not long'

all-tests:
	$(PYTEST)

lint-types:
	$(BIN)/mypy

lint-format:
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

lint-imports:
	$(BIN)/lint-imports --no-logo

lint-workflow:
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

# A run in new conda environments, then one through a one-node SLURM. docs/development.md says what
# they need. SCALE=tiny swaps the demo for a small random model.
SCALE ?= demo
test-cluster: .venv/.installed-dev
	NAMESAKE_CLUSTER_TESTS=$(SCALE) $(BIN)/pytest tests/cluster

# After raising a result version. It records anew only the pins that the raise may move.
pins: .venv/.installed-dev
	NAMESAKE_RECORD_PINS=1 $(BIN)/pytest tests/upgrade/test_results.py

schema: .venv/.installed
	$(BIN)/python -m namesake.jobs.config > workflow/schemas/config.schema.json
	$(BIN)/python -m namesake.cli.reference > docs/reference/options.md

# spaCy's English pipeline, which ConjNLI's pair creation and its tests need. It is not on PyPI.
parser: .venv/.parser

.venv/.parser: | $(BIN)/python
	micromamba create --yes --quiet --no-deps --prefix "$(CURDIR)/.venv/parser" \
		--override-channels --channel conda-forge spacy-model-en_core_web_sm=3.8.0
	find .venv/parser -name 'en_core_web_sm*' -prune -exec cp -R {} .venv/lib/python3*/site-packages \;
	touch $@

# llama.cpp's server, against which the audit of served models is tested.
llama: .venv/llama/bin/llama-server

.venv/llama/bin/llama-server: | $(BIN)/python
	micromamba create --yes --quiet --prefix "$(CURDIR)/.venv/llama" \
		--override-channels --channel conda-forge 'llama.cpp=9222=cpu*'

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "namesake needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.installed
