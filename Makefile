PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(PYTHON_VERSION) || uv python find $(PYTHON_VERSION) 2>/dev/null || echo python3)
REAL_DIR ?= $(CURDIR)/.real
BIN := .venv/bin
# INSTALLER=uv is several times as fast, but ignores pip's configuration, such as a mirror.
INSTALLER ?= pip
INSTALL_WITH_pip = $(BIN)/pip install --quiet --no-compile --disable-pip-version-check
INSTALL_WITH_uv = $(INSTALL_WITH_pip) uv && $(BIN)/uv pip install --quiet --python $(BIN)/python
WITH_MODEL = --model "$(MODEL)" $(if $(API_BASE),--api-base "$(API_BASE)")

# Without cached bytecode, each process would spend most of its time compiling its imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-real lint bench generated sample

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt .python-version
	@$(PYTHON) -V | grep -qF "Python $(PYTHON_VERSION)." || { echo "Darwin requires Python $(PYTHON_VERSION). Install it (uv python install $(PYTHON_VERSION)), or pass PYTHON=PATH."; exit 1; }
	$(PYTHON) -m venv --clear .venv
	@echo "Installing Darwin into .venv. This takes a few minutes, once."
	$(INSTALL_WITH_$(INSTALLER)) -c constraints.txt -e '.[dev]'
	@touch $@

demo: install
	@$(BIN)/darwin demo $(if $(MODEL),$(WITH_MODEL)) $(ARGS)

test: install
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

test-real: install
	bash tests/real/setup.sh "$(REAL_DIR)"
	REAL_DIR="$(REAL_DIR)" $(BIN)/pytest -m real -s $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: install
	@test -d "$(DATA)" || { echo "Set DATA to the data directory: make bench DATA=DIRECTORY. See docs/benchmarks.md."; exit 2; }
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[bench]'
	$(BIN)/python -m benchmarks.verdict
	$(BIN)/python -m benchmarks.watch
	$(BIN)/python -m benchmarks.hook
	$(BIN)/python -m benchmarks.redaction "$(DATA)/homes" "$(DATA)/transcripts"
	$(BIN)/python -m benchmarks.optimizer
	$(BIN)/python -m benchmarks.ifeval "$(DATA)/ifeval"
	$(BIN)/python -m benchmarks.scan "$(DATA)/transcripts/claude-code"
	$(BIN)/python -m benchmarks.audit "$(DATA)/tau-bench"
	$(BIN)/python -m benchmarks.routing "$(DATA)/skills/marketing" "$(DATA)/routing/queries.jsonl"
	$(BIN)/python -m benchmarks.overlap "$(DATA)/skills"
	$(BIN)/python -m benchmarks.overlap "$(DATA)/skills" --tuning
	$(BIN)/python -m benchmarks.library "$(DATA)/skills"
	$(BIN)/python -m benchmarks.commands "$(DATA)/transcripts/claude-code" "$(DATA)/skills"
	$(BIN)/python -m benchmarks.lessons "$(DATA)"
ifdef MODEL
	$(BIN)/python -m benchmarks.lessons "$(DATA)" $(WITH_MODEL)
	$(BIN)/python -m benchmarks.skills "$(DATA)" $(WITH_MODEL)
	$(BIN)/python -m benchmarks.optimizer.real $(WITH_MODEL)
	$(BIN)/python -m benchmarks.ifeval "$(DATA)/ifeval" --sample 30 $(WITH_MODEL)
	$(BIN)/python -m benchmarks.overlap "$(DATA)/skills" $(WITH_MODEL)
endif

generated: install
	$(BIN)/darwin deployments > prefect.yaml
	$(BIN)/python -m darwin.cli.reference > docs/commands.md

sample: install
	PYTHONPATH=tests $(BIN)/python -m support.sample
