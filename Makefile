PYTHON ?= python3
BIN := .venv/bin
# `make test SLOW_SHARE=3` adds one share of the slow tests.
SELECTION := $(if $(SLOW_SHARE),--slow-share=$(SLOW_SHARE),-m "not slow")

.PHONY: run test test-slow check

run: .venv/installed
	$(BIN)/streamlit run app.py

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(SELECTION)

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 -m slow

check: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later. Name one: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	@touch $@
