PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/installed
# Much of a slow test is one process importing, so two at once keep both cores busy.
PYTEST := $(BIN)/pytest --numprocesses 2

.PHONY: dvc.yaml install demo test test-quick drills rehearsal lint

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt .python-version
	@echo "Installing into .venv. The first time, this downloads several gigabytes."
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]' --quiet
	touch $@

dvc.yaml: $(INSTALLED)
	$(BIN)/python -c 'from vidcodex.pipeline.definition import dvc_yaml; open("$@", "w").write(dvc_yaml())'

demo: $(INSTALLED)
	$(BIN)/vidcodex demo .

test: $(INSTALLED)
	$(PYTEST) --dist loadgroup

test-quick: $(INSTALLED)
	$(PYTEST) --dist loadgroup -m 'not slow'

drills: $(INSTALLED)
	unshare --mount --map-root-user $(PYTEST) --dist worksteal drills --ignore drills/deployment

# Needs root, and the programs that docs/deployment.md lists.
rehearsal: $(INSTALLED)
	buildah build --layers --target training --tag vidcodex .
	buildah build --layers --target scoring --tag vidcodex-scoring .
	buildah build --layers --file drills/deployment/local/stand-in.Dockerfile --tag vidcodex-stand-in drills/deployment/local
	$(BIN)/pytest drills/deployment

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
