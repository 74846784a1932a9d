PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export VIRTUAL_ENV := $(abspath $(VENV))
export PYO3_PYTHON := $(abspath $(BIN)/python)

.PHONY: build demo test test-rust test-python lint docs bench

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"

# One stamp for each dependency group of pyproject.toml.
$(VENV)/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --group $*
	touch $@

build: $(VENV)/demo.installed
	$(BIN)/maturin develop --release --quiet

demo: build
	$(BIN)/python examples/catch_up.py $(if $(FILE),"$(FILE)")

# The two halves build in different folders, so they can run side by side.
test: $(VENV)/demo.installed $(VENV)/test.installed
	$(MAKE) --jobs 2 --output-sync test-rust test-python

test-rust:
	cargo test --quiet

test-python: $(VENV)/test.installed build
	$(BIN)/python -m pytest --quiet

docs: $(VENV)/test.installed build
	$(BIN)/python docs/build_api.py

lint: $(VENV)/lint.installed build
	cargo fmt --check
	rustfmt --check --edition 2024 fuzz/fuzz_targets/*.rs
	cargo clippy --all-targets --all-features --quiet -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --no-deps --quiet
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest switchrs._core

bench: $(VENV)/peers.installed build
	$(BIN)/python benches/peers $(ONLY)
