# orjson and onnxruntime publish no wheels for a later one yet.
VERSION := $(shell cat .python-version)
PYTHON ?= $(or $(shell command -v python$(VERSION)),python3)
IS_RECENT := 'import sys; sys.version_info >= (3, 14) or sys.exit("Watchdesk needs Python $(VERSION). Name it with PYTHON=...")'
BIN := .venv/bin

.PHONY: install demo test bench drill lint messages requirements

install: .venv/dev-installed

demo: .venv/installed
	$(BIN)/watchdesk demo $(ARGS)

test: install
	$(BIN)/pytest $(ARGS)

# Needs PostgreSQL and Redis; docs/benchmarks.md says how to name them.
bench: install
	$(BIN)/python -m benchmarks.compare $(ARGS)
# The namespaces keep its disks private, and end all that it started.
drill: install
	unshare --map-root-user --mount --pid --kill-child --mount-proc $(BIN)/python -m drills $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

# Run it after changing a marked string, and again after translating it.
messages: install
	$(BIN)/python -m tests.catalogue

# Needs uv. Run it after changing the dependencies in pyproject.toml.
requirements:
	uv pip compile -q --upgrade --universal --python-version $(VERSION) --custom-compile-command "make requirements" \
		pyproject.toml -o requirements.txt
	uv pip compile -q --upgrade --universal --python-version $(VERSION) --custom-compile-command "make requirements" \
		--no-annotate --extra dev -c requirements.txt pyproject.toml -o requirements-dev.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c $(IS_RECENT)
	@test -x $(BIN)/pip && $(BIN)/python -c $(IS_RECENT) 2>/dev/null || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q --no-deps -r requirements.txt
	$(BIN)/pip install -q --no-deps -e .
	@touch $@

.venv/dev-installed: .venv/installed requirements-dev.txt
	$(BIN)/pip install -q --no-deps -r requirements-dev.txt
	@touch $@
