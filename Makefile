PREFIX ?= /usr/local
JOIN ?= ON
JOBS ?= $(shell nproc)
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/neap-dev
PYTHON := /usr/bin/python3
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
SOURCES = $(shell git ls-files '*.cpp' '*.h')
SCRIPTS = $(shell git grep -lE '^.!/(usr/bin/env |bin/)(ba)?sh' -- ':!*.py' ':!*.cpp' ':!*.md')

.PHONY: all fakecloud demo test unit-test e2e-test lint format references bench install clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh build
	@test -e build/release/build.ninja || cmake -S . -B build/release -G Ninja --log-level=WARNING -DNEAP_JOIN=$(JOIN)
	@ninja -j $(JOBS) -C build/release
	@ln -sf release/neap build/neap

fakecloud: all
	@scripts/install-packages.sh run fakecloud
	@ninja -j $(JOBS) -C build/release fakecloud-machines
	@ln -sf ../tests/fakecloud/launcher.sh build/fakecloud

demo: all
	@scripts/install-packages.sh run
	@scripts/demo.sh build/neap

test: unit-test e2e-test

unit-test:
	@scripts/install-packages.sh build test
	@test -e build/test/build.ninja || cmake -S . -B build/test -G Ninja --log-level=WARNING -DNEAP_JOIN=$(JOIN) -DNEAP_SANITIZE=ON
	ninja -j $(JOBS) -C build/test
	scripts/run-offline.sh ctest --test-dir build/test -j $(JOBS) --output-on-failure

# The tests mostly wait, so more run at once than there are processors. ONLY takes a pytest -k expression.
e2e-test: fakecloud
	@scripts/install-packages.sh test
	@scripts/conda-tools.sh $(TOOLS)/conda
	@ninja -j $(JOBS) -C build/release sign-probe contract-probe simulate
	@$(AS_ROOT) scripts/make-test-image.sh /var/cache/neap-tests/debian13
	scripts/run-offline.sh $$(command -v $(TOOLS)/conda/bin/python || echo $(PYTHON)) -m pytest -q -n 6 $(if $(ONLY),-k '$(ONLY)')

lint:
	@scripts/install-packages.sh build lint
	@scripts/conda-tools.sh $(TOOLS)/conda
	@clang-format-19 --dry-run --Werror $(SOURCES)
	shellcheck $(SCRIPTS)
	if test -x $(TOOLS)/conda/bin/ruff; then $(TOOLS)/conda/bin/ruff check && $(TOOLS)/conda/bin/ruff format --check; \
	else echo "skipped: ruff"; fi
	$(PYTHON) -m mypy tools bench tests/fakecloud
	$(PYTHON) tools/check_layers.py src
	@cmake -S . -B build/lint -G Ninja --log-level=WARNING -DNEAP_SANITIZE=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
	$(PYTHON) tools/tidy.py build/lint $(TOOLS)/tidy

format:
	@scripts/conda-tools.sh $(TOOLS)/conda
	@clang-format-19 -i $(SOURCES)
	$(TOOLS)/conda/bin/ruff check --quiet --fix-only && $(TOOLS)/conda/bin/ruff format --quiet

references: all
	@ninja -j $(JOBS) -C build/release write-references
	build/release/write-references

bench: fakecloud
	@scripts/install-packages.sh test
	@ninja -j $(JOBS) -C build/release simulate
	@$(AS_ROOT) scripts/make-test-image.sh /var/cache/neap-tests/debian13
	@$(AS_ROOT) scripts/make-test-image.sh /var/cache/neap-tests/debian-testing testing
	@failed=0; for benchmark in bench/*.py; do echo "== $$benchmark"; \
	scripts/run-offline.sh env PYTHONPATH=tests/e2e $(PYTHON) $$benchmark || failed=1; done; exit $$failed

install: all
	install -D -m 755 build/release/neap $(DESTDIR)$(PREFIX)/bin/neap

clean:
	rm -rf build
