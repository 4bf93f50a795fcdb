PYTHON ?= python3
OLDEST_PYTHON ?= 3.10
NEWEST_PYTHON ?= 3.13
BIN := .venv/bin
RUST := Cargo.toml Cargo.lock $(shell find rust -name Cargo.toml -o -path '*/src/*' -name '*.rs')

ifneq ($(wildcard ../shared/data),)
export WHYREC_DATA ?= $(abspath ../shared/data)
endif

# Packages are compiled as they are first imported. Without that cache, every command takes seconds to start.
unexport PYTHONDONTWRITEBYTECODE

# The tests run two at a time, and OpenBLAS's idle threads would spin.
test test-full: export OPENBLAS_NUM_THREADS = 1

.PHONY: build demo test test-core test-full lint docs bench bench-accuracy

build: .venv/built

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'pip>=25.1'
	$(BIN)/python -m pip install --quiet --no-compile --group dev
	touch $@

.venv/built: .venv/ready $(RUST)
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[all]'
	touch $@

demo: build
	$(BIN)/whyrec demo

# Installing uses one core, so the Rust tests run meanwhile.
test:
	$(MAKE) --no-print-directory -j 2 build test-core
	$(BIN)/pytest -q -n 2 --dist worksteal

test-core:
	env -u MAKEFLAGS -u MFLAGS cargo test --quiet --locked -p whyrec-core

test-full: test
	$(BIN)/pytest -q -n 2 -m slow
	.ci/install sdist
	.ci/install git
	.ci/versions oldest $(OLDEST_PYTHON)
	.ci/versions newest $(NEWEST_PYTHON)

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	cargo fmt --check
	PYO3_PYTHON=$(abspath $(BIN)/python) cargo clippy --quiet --locked --all-targets -- -D warnings

# Writes the reference pages from the code, and builds the manual. Open site/index.html.
docs: build
	$(BIN)/python -m tools.reference
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

BENCH := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python

bench: build
	$(BIN)/python -m pip install --quiet --group bench
	$(BENCH) benchmarks/speed.py
	$(BENCH) benchmarks/lattices.py
	$(BENCH) benchmarks/reading.py
	$(BENCH) benchmarks/streaming.py
	$(BENCH) benchmarks/serving.py
	$(BENCH) benchmarks/placements.py
	$(BENCH) benchmarks/limits.py
	$(BENCH) benchmarks/results.py
	$(BENCH) benchmarks/scale.py
	$(BENCH) benchmarks/large_shop.py

bench-accuracy: build
	$(BIN)/python -m pip install --quiet --group bench
	$(BENCH) benchmarks/accuracy.py
	$(BENCH) benchmarks/orders.py --scale
	$(BENCH) benchmarks/explanations.py
	$(BENCH) benchmarks/experiments.py
	$(BENCH) benchmarks/missing_facts.py
