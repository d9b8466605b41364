PYTHON ?= python3
RUN := .venv/bin/python -m
# The workflow ends when make does, even if make is killed outright.
WORKFLOW := LADDER_PARENT=$$PPID exec $(RUN) ladder run
# One worker a core, so each needs only one thread. A file's tests share their fixtures, so they stay together.
PYTEST := pytest -n auto --dist loadfile --no-loadscope-reorder
# The lock's versions have wheels up to this Python. A later one gets the newest versions that have wheels.
LOCKED_UP_TO := 3, 14
LOCK := import sys; print("--constraint requirements.lock" if sys.version_info[:2] <= ($(LOCKED_UP_TO)) else "--prefer-binary")

# $(call environment,FOLDER) makes one unless it is there.
define environment
@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ladder needs Python 3.11 or later: make PYTHON=python3.11")'
test -x $(1)/bin/pip || $(PYTHON) -m venv $(1)
endef
# $(call locked,FOLDER) REQUIREMENT installs it there.
locked = $(1)/bin/python -m pip install --quiet $$($(1)/bin/python -c '$(LOCK)') --editable

.PHONY: all install test lint bench study test-browser test-latex test-slurm test-lowest lock

all: install
	$(WORKFLOW) $(ARGS)

study: install
	$(WORKFLOW) examples/study.yaml $(ARGS)

install: .venv/installed

.venv/installed: pyproject.toml requirements.lock
	$(call environment,.venv)
	$(call locked,.venv) '.'
	$(RUN) compileall -q ladder  # as pip does for any other package; many short jobs import it
	touch $@

# An extra is installed by the first target that needs it.
.venv/installed-%: .venv/installed
	$(call locked,.venv) '.[$*]'
	touch $@

test: .venv/installed-dev
	OPENBLAS_NUM_THREADS=1 $(RUN) $(PYTEST) $(ARGS)

lint: .venv/installed-dev
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) snakemake --lint

# DATA is a folder of the public data sets; ONLY names some of the benchmarks; ARGS are flags. See docs/benchmarks.md.
bench: .venv/installed-bench
	$(RUN) benchmarks $(if $(DATA),--data "$(DATA)") $(ARGS) $(ONLY)

# These two check the report in RESULTS, which a run has made. See docs/report.md.
RESULTS ?= results

test-browser: .venv/installed-browser
	.venv/bin/python tools/check_browser.py "$(RESULTS)/report.html" build/browser

test-latex: install
	.venv/bin/python tools/check_latex.py "$(RESULTS)" build/latex

# The Slurm plugin calls scontrol whenever Snakemake starts, so it gets an environment of its own.
.venv-slurm/installed: pyproject.toml requirements.lock
	$(call environment,.venv-slurm)
	$(call locked,.venv-slurm) '.[dev,slurm]'
	touch $@

test-slurm: .venv-slurm/installed
	tests/slurm/with-slurm .venv-slurm/bin/python -m pytest -m slurm -s tests/slurm $(ARGS)

# Each `name>=version` of pyproject.toml at exactly that version. They have wheels for Python 3.11.
.venv-lowest/installed: pyproject.toml
	$(call environment,.venv-lowest)
	grep -oE '[A-Za-z0-9_-]+>=[0-9.]+' pyproject.toml | sed 's/>=/==/' > .venv-lowest/bounds.txt
	.venv-lowest/bin/python -m pip install --quiet --constraint .venv-lowest/bounds.txt --editable '.[dev]'
	touch $@

test-lowest: .venv-lowest/installed
	.venv-lowest/bin/python -m $(PYTEST) $(ARGS)

lock:
	$(PYTHON) -m venv --clear .venv-lock
	.venv-lock/bin/python -m pip install --quiet --editable '.[bench,browser,dev,slurm]'
	sed -i.old '2,$$d' requirements.lock
	.venv-lock/bin/python -m pip freeze --exclude-editable >> requirements.lock
	rm -r .venv-lock requirements.lock.old
