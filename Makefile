PYTHON ?= python3
BIN := .venv/bin
OLDEST ?= .tools/oldest
# A third worker runs while a browser test waits. tests/conftest.py puts the long files first.
IN_PARALLEL := -n 3 --dist loadfile --no-loadscope-reorder
# The tests start many kernels, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-oldest test-slow lint docs bench

run: .venv/.run
	$(BIN)/chemwidgets serve

test: .venv/.dev
	$(BIN)/pytest $(IN_PARALLEL)

# The lowest version that pyproject.toml allows of each dependency: the API, then the widgets in a kernel and a browser.
test-oldest: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct --only-binary :all: \
		--overrides .ci/oldest.txt --requirements pyproject.toml
	$(BIN)/uv pip install --quiet --python $(OLDEST) --no-deps --editable .
	$(BIN)/uv pip install --quiet --python $(OLDEST) hypothesis numpydoc playwright pytest pytest-xdist
	$(OLDEST)/bin/pytest $(IN_PARALLEL) -m "" tests/browser/test_every_notebook.py tests/cli/test_commands.py \
		tests/test_docstrings.py::test_examples_run

test-slow: .venv/.dev
	$(BIN)/pytest -m slow tests/slow tests/browser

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
	$(BIN)/python -m pip install --editable ".[serve]"
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ .venv/.run
