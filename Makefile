PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-trixie test-guest check lint venv

demo: .venv/.installed
	@$(BIN)/python scripts/briefly.py $(BIN)/snakemake --config study=demo

# A busy host can leave a real verdict open, so these tests get a second try, one at a time.
PYTEST_TIMED = $(BIN)/pytest $(shell grep -rlF mark.timed tests --include='test_*.py' | sort)
timed = $(PYTEST_TIMED) -n $(1) -m '$(2)' || $(PYTEST_TIMED) -n 1 -m '$(2)' --last-failed

# With fewer processes, a core would often be idle while they wait for Slurm or the disk.
test: lint
	$(BIN)/pytest -n 4 --dist=loadgroup --no-loadscope-reorder --durations=15 -m 'not timed'
	$(call timed,2,timed and not alone)
	$(call timed,1,alone)

# The two-node smoke study on Debian 13's Slurm and runtimes. Needs root and debootstrap.
test-trixie:
	bash tests/trixie/run.sh

# The same Debian 13 as an emulated guest, with cgroup v2, NFS and Lmod. Also needs QEMU.
test-guest:
	bash tests/guest/run.sh

# The linters, and the tests that need no runtime, Slurm or download.
check: lint
	$(BIN)/pytest --numprocesses=2 --quiet -m 'not slow'

lint: .venv/.installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

venv: .venv/.installed

# The pip that comes with Python 3.11 takes nearly twice as long over our packages.
.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	  "Tare needs Python 3.11 or later. Name one: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv && $(BIN)/pip install --quiet 'pip>=25' || { rm -rf .venv; exit 1; }

# Without bytecode, every job spends seconds on compiling what it imports. pip would compile on one
# core, and the packages' own tests too. Like pip, this passes over a file that does not compile.
define install
$(BIN)/pip install --quiet --no-compile --use-pep517 --editable $(1)
$(BIN)/python -m compileall -qq -j0 -x /tests/ .venv/lib workflow || true
endef

.venv/.installed: pyproject.toml | .venv/pyvenv.cfg
	$(call install,.)
	touch $@

.venv/.installed-for-tests: pyproject.toml | .venv/pyvenv.cfg
	$(call install,'.[test]')
	touch .venv/.installed $@
