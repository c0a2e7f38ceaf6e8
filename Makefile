PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow bench check

run: .venv/installed
	$(BIN)/streamlit run app.py

test: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder -m "not slow and not browser"

test-slow: .venv/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal -m "slow or browser"

bench: .venv/installed-dev
	$(BIN)/python -m bench

check: .venv/installed-dev node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11, 4) and "This needs Python 3.11.4 or later. Name one: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -r requirements.txt -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -r requirements-dev.txt
	@touch $@
