PYTHON ?= python3
BIN := .venv/bin

# Without bytecode, every command that a test starts compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint extras

demo: .venv/installed
	rm -rf demo
	$(BIN)/witnesslab eval --simulation --output demo/honesty
	$(BIN)/witnesslab traces synthesise --trial --output demo/traces
	$(BIN)/witnesslab traces trial demo/traces/study --cases demo/traces/cases.jsonl
	$(BIN)/witnesslab traces decide demo/traces/study
	$(BIN)/witnesslab report demo/honesty demo/traces/study

# Live tests run last and alone, because a real model needs the cores to itself.
test: .venv/dev-installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not live" -n auto --dist worksteal
	$(BIN)/pytest -m live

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
