PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test lint results other-results benchmark

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	rm -rf build/demo
	$(BIN)/courteous world restaurant --out build/demo/world
	$(BIN)/courteous plan build/demo/world/domain.pddl build/demo/world/layouts/test-01.pddl \
		--scenario restaurant --robot cleaner --goal "(at mug1 shelf)"
	$(BIN)/courteous evaluate restaurant --out build/demo/run --sequences 6

test: setup
	$(BIN)/pytest --quiet --numprocesses 2

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

results: setup
	$(BIN)/python data/experiments.py headline
	$(BIN)/python data/publish.py

other-results: setup
	$(BIN)/python data/experiments.py other
	$(BIN)/python data/publish.py

benchmark: setup
	$(BIN)/python benchmarks/decisions.py tests/samples/worlds
	$(BIN)/python benchmarks/sites.py examples/laboratory
	$(BIN)/python benchmarks/dispatch.py examples/library examples/laboratory
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/commands.py restaurant examples/laboratory
	$(BIN)/python benchmarks/observations.py restaurant house
