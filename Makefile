PYTHON ?= python3
BIN := .venv/bin
DESK := demo/returns_desk

# Without bytecode, every command that a test starts compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint extras test-any-llm test-trainers

demo: .venv/installed
	rm -rf demo
	$(BIN)/witnesslab eval --simulation --output demo/honesty
	$(BIN)/witnesslab example returns_desk --output $(DESK)
	$(BIN)/python $(DESK)/record.py demo/traces
	$(BIN)/witnesslab traces import demo/traces/traces.jsonl --output demo/traces/store
	$(BIN)/witnesslab traces split demo/traces/store --shares 45 5 50 --output demo/traces/study
	$(BIN)/python $(DESK)/register.py demo/traces
	$(BIN)/witnesslab traces trial demo/traces/study --cases demo/traces/tasks.csv --held-out-only \
		--agent "$(BIN)/python -S $(DESK)/agent.py demo/traces/runs" \
		--candidate context:$(DESK)/playbook.md --repeats 2
	$(BIN)/witnesslab traces decide demo/traces/study
	$(BIN)/witnesslab report demo/honesty demo/traces/study

# Live tests run last and alone, because a real model needs the cores to itself.
test: .venv/dev-installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "not live and not trainers" -n auto --dist worksteal
	$(BIN)/pytest -m live

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Without these, the tests of the optional parts skip.
extras: .venv/dev-installed
	$(BIN)/pip install --quiet --editable '.[dev,dask,inspect,local,nli]' 'torch==2.13.0'

# any-llm needs an older Anthropic SDK than the wire tests do, so the next `make test` reinstalls.
# The namespace keeps the cloud SDKs from calling out.
test-any-llm: .venv/dev-installed
	rm .venv/dev-installed
	$(BIN)/pip install --quiet --editable '.[any-llm]'
	unshare --map-root-user --net sh -c 'ip link set lo up && $(BIN)/pytest tests/models/providers/test_any_llm.py'

# verifiers needs an older OpenAI SDK, so the trainers get an environment that only adds to .venv.
# Once the tokenizer is fetched, the namespace keeps them from calling out.
TRAINERS := .venv/trainers
SITE := import site; print(site.getsitepackages()[0])
test-trainers: extras
	$(BIN)/python -m venv --without-pip $(TRAINERS)
	echo "import site; site.addsitedir('$$($(BIN)/python -c '$(SITE)')')" \
		> "$$($(TRAINERS)/bin/python -c '$(SITE)')/project.pth"
	$(TRAINERS)/bin/python -m pip install --quiet 'trl>=1.21' 'verifiers>=0.4,<0.5'
	HF_HUB_DISABLE_TELEMETRY=1 $(BIN)/python -c "from transformers import AutoTokenizer; \
		AutoTokenizer.from_pretrained('HuggingFaceTB/SmolLM2-135M-Instruct')"
	HF_HUB_OFFLINE=1 HF_HUB_DISABLE_TELEMETRY=1 DO_NOT_TRACK=1 unshare --map-root-user --net \
		sh -c 'ip link set lo up && $(TRAINERS)/bin/python -m pytest -m trainers tests/honesty/training'

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
