PYTHON ?= python3
# A folder with the photo sets in data/ and the reference outputs in weights/: see docs/internals/development.md.
DATASETS ?= ../shared

BIN := .venv/bin
UV := $(CURDIR)/.uv/bin/uv
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: run demo test test-datasets test-install test-lowest test-wine test-tools lock lint bench speed scale

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv

.venv/installed: pyproject.toml uv.lock | $(UV)
	$(UV) sync --quiet --locked --extra dev
	touch $@

lock: | $(UV)
	$(UV) lock $(ARGS)

run: .venv/installed
	$(BIN)/foundyou $(ARGS)

demo: .venv/installed
	$(BIN)/python -m examples.demo_photos build/demo
	$(BIN)/foundyou find build/demo/cup.jpg --box 75,15,482,390 --in build/demo/photos \
		--overlays build/demo/found --library build/demo/library

test: .venv/installed test-tools
	$(BIN)/pytest

test-datasets: .venv/installed
	FOUNDYOU_DATASETS=$(DATASETS) $(BIN)/pytest -m datasets

test-install: .venv/installed
	UV=$(UV) bash tests/installed.sh $(ARGS)

test-lowest: .venv/installed
	$(UV) pip compile --quiet --resolution lowest-direct pyproject.toml >.venv/lowest.txt
	UV=$(UV) UV_CONSTRAINT=$(CURDIR)/.venv/lowest.txt bash tests/installed.sh

test-wine: .venv/installed
	UV=$(UV) bash tests/wine.sh $(ARGS)

test-tools:
	@for tool in chromium firefox-esr exiftool strace; do command -v $$tool >/dev/null || missing=yes; done; \
	[ -z "$$missing" ] || { $(SUDO) apt-get update -qq && \
		$(SUDO) apt-get install -y -qq chromium firefox-esr libimage-exiftool-perl strace; }

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks.quality $(DATASETS) build/bench $(ROWS)

speed: .venv/installed
	$(BIN)/python -m benchmarks.speed $(DATASETS) build/speed $(ROWS)

scale: .venv/installed
	$(BIN)/python -m benchmarks.scale $(DATASETS) build/scale
