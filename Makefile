PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
	--constraint requirements.lock --editable
COMPILE := $(BIN)/python -m compileall -q subtype_assets
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto \
	--dist loadfile --no-loadscope-reorder

.PHONY: demo test test-slow test-long lint docs benchmark lock

demo: .venv/.product
	$(BIN)/subtype demo

test: .venv/.dev
	$(PYTEST) -m 'not slow and not long'

test-slow: .venv/.dev
	$(PYTEST) -m 'slow and not long'

test-long: .venv/.dev
	$(PYTEST) -m long

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --doctree-dir build/doctrees \
		docs build/docs
	@echo build/docs/index.html

benchmark: .venv/.benchmarks
	$(BIN)/python -m benchmarks run

lock: | $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras \
		--no-header --no-annotate pyproject.toml --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv

.venv/.product: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) .
	@$(COMPILE)
	@touch $@

.venv/.dev .venv/.docs .venv/.benchmarks: .venv/.%: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) '.[$*]'
	@$(COMPILE)
	@touch $@ .venv/.product
