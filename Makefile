PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PORT ?= 8000

# The tests start hundreds of processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench chaos pictures pins

demo: $(VENV)/.installed
	@$(BIN)/command-composer up --demo --port $(PORT) $(if $(DATA_DIR),--data-dir "$(DATA_DIR)") \
		$(if $(MODEL),--model "$(MODEL)") $(if $(MODEL_URL),--model-url "$(MODEL_URL)")

# Three processes keep two cores busy, since many tests wait for a lease or a timer.
test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n 3 --dist loadfile

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	COMPOSER_SECRET_KEY=unused $(BIN)/mypy

bench: $(VENV)/.installed-dev
	$(BIN)/python -m tests.benchmarks $(ARGS)

chaos: $(VENV)/.installed-dev
	$(BIN)/python -m tests.chaos $(ARGS)

pictures: $(VENV)/.installed-dev
	PICTURES=docs/images $(BIN)/pytest -q tests/manual/test_tutorial.py

pins: $(BIN)/uv
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		pyproject.toml -o constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q uv

$(VENV)/.installed $(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	@$(BIN)/uv pip install -q --compile-bytecode -p $(BIN)/python -c constraints.txt -e ".$(if $(findstring -dev,$(@F)),[dev])"
	@touch $@
