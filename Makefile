PYTHON ?= python3
RUN := .venv/bin/python -m
# The workflow ends when make does, even if make is killed outright.
WORKFLOW := LADDER_PARENT=$$PPID exec $(RUN) ladder run

.PHONY: all install test lint bench study test-slurm lock

all: install
	$(WORKFLOW) $(ARGS)

study: install
	$(WORKFLOW) examples/study.yaml $(ARGS)

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ladder needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(RUN) pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

test: install
	$(RUN) pytest $(ARGS)

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) snakemake --lint

# DATA is a folder of the public data sets; ONLY names some of the benchmarks. See docs/benchmarks.md.
bench: install
	$(RUN) benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

# The Slurm plugin calls scontrol whenever Snakemake starts, so it gets an environment of its own.
.venv-slurm/installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv-slurm
	.venv-slurm/bin/python -m pip install --quiet --constraint requirements.lock --editable '.[dev,slurm]'
	touch $@

test-slurm: .venv-slurm/installed
	tests/slurm/with-slurm .venv-slurm/bin/python -m pytest -m slurm -s tests/slurm $(ARGS)

lock:
	$(PYTHON) -m venv --clear .venv-lock
	.venv-lock/bin/python -m pip install --quiet --editable '.[dev,slurm]'
	sed -i.old '2,$$d' requirements.lock
	.venv-lock/bin/python -m pip freeze --exclude-editable >> requirements.lock
	rm -r .venv-lock requirements.lock.old
