# Each target sets up what it needs in a virtual environment, so Python 3.11+ and make are enough.
PYTHON ?= python3
VENV ?= .venv
FLOORS_VENV ?= .venv-floors
PEERS_VENV ?= .venv-peers

BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet $(INSTALL_FLAGS)
# Many tests start a process. Without cached bytecode, each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE
# Tests run one process a core. Thread pools on top of that spin, and slow everything down.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1 POLARS_MAX_THREADS=1
# LightGBM starts its pool regardless, so that one is told to sleep while it waits.
PYTEST := $(ONE_THREAD) OMP_WAIT_POLICY=passive \
	$(BIN)/python -m pytest -q -rs -n logical --maxprocesses 4 --dist worksteal

.PHONY: demo test test-slow test-floors _test-floors lint docs bench bench-long peers

demo: $(VENV)/.has-limette
	$(BIN)/limette demo

test: $(VENV)/.has-test
	$(PYTEST) --ignore tests/slow

test-slow: $(VENV)/.has-slow $(VENV)/.has-axe
	$(PYTEST) tests/slow

# The parts that lean most on other libraries, with the oldest allowed version of each.
test-floors:
	$(MAKE) VENV=$(FLOORS_VENV) _test-floors

# Long runs that judge our own statistics and batching. Shorter tests make the same library calls.
NOT_ON_FLOORS := \
	tests/exact/test_control.py::test_intervals_hold_the_true_weights \
	tests/exact/test_control.py::test_it_leaves_far_less_variance_than_what_is_learned \
	tests/questions/test_rule.py::test_a_rare_outcome_gets_its_whole_rule \
	tests/questions/test_rule.py::test_a_rule_holds_on_rows_that_it_never_saw \
	tests/questions/test_rule.py::test_parity_has_no_short_rule_and_says_so \
	tests/questions/test_rule.py::test_the_budget_is_never_passed \
	tests/sets/test_checkpoints.py::test_slow_models_risk_few_rows_and_others_share_batches

_test-floors: $(VENV)/.has-floors
	$(PYTEST) tests/views tests/images tests/tables tests/exact tests/cli tests/release \
		tests/questions tests/text/test_sentences.py tests/text/test_tokens.py \
		tests/engine/test_every_explainer.py tests/sets/test_checkpoint*.py tests/sets/test_picks.py \
		$(addprefix --deselect ,$(NOT_ON_FLOORS))

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs
	PATH="$(abspath $(BIN)):$$PATH" mkdocs build --strict

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks

bench-long: $(VENV)/.has-long peers
	$(BIN)/python -m benchmarks --long

# The environment in which the studies beside dice-ml and anchor-exp run.
peers:
	$(MAKE) VENV=$(PEERS_VENV) $(PEERS_VENV)/.has-peers

# Set-up. Each stamp file says that a set of packages is installed.

$(VENV)/.has-pip:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Limette needs Python 3.11 or newer. Name one: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) 'pip>=25.1'  # the first with --group
	touch $@

$(VENV)/.has-limette: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) -e .
	touch $@

$(VENV)/.has-test: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) -e '.[files,dask]' --group test
	touch $@

$(VENV)/.has-floors: pyproject.toml .ci/floors.py | $(VENV)/.has-pip
	$(BIN)/python .ci/floors.py > $(VENV)/floors.txt
	$(INSTALL) --no-compile -r $(VENV)/floors.txt -e '.[files]' --group test
	touch $@

$(VENV)/.has-bench: $(VENV)/.has-test
	$(INSTALL) --group bench
	touch $@

# torch goes first, so that no package that depends on it picks another build.
$(VENV)/.has-slow: $(VENV)/.has-test
	$(INSTALL) torch==2.13.0
	$(INSTALL) -e '.[files,dask,torch,onnx]' --group test --group slow
	$(INSTALL) --no-deps aeon==1.6.0  # Its caps would hold NumPy and Numba back for every test.
	touch $@

# Without npm there is no stamp, and the tests of accessibility skip.
$(VENV)/.has-axe: Makefile | $(VENV)/.has-pip
	if command -v npm >/dev/null; then \
		npm install --prefix $(VENV) --no-save --no-package-lock --ignore-scripts \
			--no-audit --no-fund --no-update-notifier axe-core@4.14.1 && touch $@; \
	fi

$(VENV)/.has-long: $(VENV)/.has-slow
	$(INSTALL) --group long
	touch $@

# With their own lists, dice-ml would bring XGBoost's GPU build, and anchor-exp spaCy, for texts.
$(VENV)/.has-peers: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) -e . --group peers
	$(INSTALL) --no-deps dice-ml==0.12 anchor-exp==0.0.2.0
	touch $@

$(VENV)/.has-lint: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) -e '.[files]' --group lint
	touch $@

$(VENV)/.has-docs: pyproject.toml | $(VENV)/.has-pip
	$(INSTALL) --group docs
	touch $@
