# Each target sets up whatever it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# What `make detect` examines, and its options.
SOURCE ?= examples/astronaut.jpg
OPTIONS ?= -o out

.PHONY: detect watch test lint install install-dev

detect: install
	$(BIN)/maskwatch detect $(SOURCE) $(OPTIONS)

watch: install
	$(BIN)/maskwatch watch $(CAMERA)

test: install-dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

install: $(VENV)/.base
install-dev: $(VENV)/.dev

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# The tests run on the release of PyTorch that the project is developed with.
$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet torch==2.13.0 --editable ".[train,heic,mqtt,openvino,ncnn,dev]"
	touch $@ $(VENV)/.base
