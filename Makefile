PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test test-slow lint docs bench

run: .venv/.run
	$(BIN)/chemwidgets serve

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: .venv/.dev
	$(BIN)/pytest -m slow tests/slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.dev
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs docs/_build

bench: .venv/.dev
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ .venv/.run
