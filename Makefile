# Every target installs what it needs below .lab/. CONTROLLER is `newest` or `oldest`: see tools/provision.py.
PYTHON ?= python3
CONTROLLER ?= newest
BIN = .lab/$(CONTROLLER)/bin
NEWEST = .lab/newest/bin
# The tests differ much in length, so a worker that is done takes some from the others.
WORKERS = -n 3 --dist worksteal
PYTHON_VERSION ?= 3.15
PLATFORM ?= manylinux_2_28_x86_64

.PHONY: test test-stories test-matrix test-root test-machine lint sanity demo bench bundle docs
.SECONDARY:

test: lint .lab/servers/.ready .lab/browser/.ready .lab/$(CONTROLLER)/.ready
	$(BIN)/python -m pytest $(WORKERS) -m "not matrix and not root" tests/integration tests/browser tests/unit $(ARGS)

test-stories: .lab/servers/.ready .lab/$(CONTROLLER)/.ready
	$(BIN)/python -m pytest $(WORKERS) -m "not root" tests/stories $(ARGS)

test-matrix: sanity .lab/servers/.ready .lab/oldest/.ready
	.lab/oldest/bin/python -m pytest $(WORKERS) -m "not root" tests/integration tests/stories/test_manual.py tests/unit

test-root: .lab/servers/.ready .lab/newest/.ready .lab/oldest/.ready .lab/debian/.ready
	$(NEWEST)/python -m pytest -m root
	.lab/oldest/bin/python -m pytest -m root --ignore tests/browser

# Emulation keeps one core busy, so there are two guests.
test-machine: .lab/machine/.ready .lab/$(CONTROLLER)/.ready
	$(BIN)/python -m pytest -n 2 --dist loadfile tests/machine $(ARGS)

lint: .lab/newest/.ready
	$(NEWEST)/ruff check
	$(NEWEST)/ruff format --check
	$(NEWEST)/mypy
	$(NEWEST)/python -m tools.ansible_checks lint

# The newest ansible-test installs its pylint from GitHub, so only the oldest runs that test.
sanity: .lab/oldest/.ready .lab/newest/.ready .lab/servers/.ready
	.lab/oldest/bin/python -m tools.ansible_checks sanity
	$(NEWEST)/python -m tools.ansible_checks sanity --skip-test pylint

demo: .lab/servers/.ready .lab/$(CONTROLLER)/.ready
	@$(BIN)/python -m tests.lab.demo

bench: .lab/servers/.ready .lab/$(CONTROLLER)/.ready
	$(BIN)/python -m benchmarks.run $(ARGS)

bundle: .lab/newest/.ready
	$(NEWEST)/python -m tools.bundle --python-version $(PYTHON_VERSION) --platform $(PLATFORM)

docs: .lab/newest/.ready
	$(NEWEST)/python -m tools.doc_tables

.lab/bootstrap/rattler:
	$(PYTHON) tools/bootstrap.py

.lab/machine/.ready: tools/guest_image.py $(shell find tests/lab/guest -type f) .lab/servers/.ready

.lab/%/.ready: tools/provision.py | .lab/bootstrap/rattler
	PYTHONPATH=.lab/bootstrap $(PYTHON) -m tools.provision $*
	@touch $@
