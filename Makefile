PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint extras

demo: .venv/installed
	rm -rf demo
	$(BIN)/witnesslab eval --simulation --output demo/honesty

test: .venv/dev-installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without these, the tests of the optional parts skip.
extras: .venv/dev-installed
	$(BIN)/pip install --quiet --editable '.[dev,any-llm,dask,inspect,local,nli]' 'torch==2.13.0'

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
