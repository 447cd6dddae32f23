# Each target sets up what it needs in .venv. Only Python 3.11 or later has to be there.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt

.PHONY: generate check test lint bench fuzz real-model setup setup-ci

generate: $(VENV)/.compiler
	$(BIN)/toolbake generate

check: $(VENV)/.compiler
	$(BIN)/toolbake check

test: $(VENV)/.tests
	$(BIN)/python -m compileall -q codegen generated
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(VENV)/.ci
	$(BIN)/ruff check .
	$(BIN)/black --check --quiet --diff .
	$(BIN)/mypy
	$(BIN)/lint-imports

# make bench CORPUS=FOLDER takes the tools of FOLDER/*.json in place of made-up ones.
bench: $(VENV)/.tests
	$(BIN)/python -m benchmarks $(if $(CORPUS),--corpus "$(CORPUS)") $(BENCH)

FUZZ_SECONDS ?= 600
fuzz: $(VENV)/.tests
	$(INSTALL) --group fuzz
	for harness in config specs importers merge http_tools repair builtin_tools replies streams histories evals; do \
		$(BIN)/python -m tests.fuzz.$$harness -max_total_time=$(FUZZ_SECONDS) $(FUZZ) || exit; \
	done

real-model: $(VENV)/.tests
	bash tests/real_model/run.sh

setup: $(VENV)/.tests
setup-ci: $(VENV)/.ci

$(VENV)/.compiler: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt uv
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.tests: $(VENV)/.compiler
	$(INSTALL) --group test
	@touch $@

$(VENV)/.ci: $(VENV)/.tests
	$(INSTALL) --group ci
	@touch $@
