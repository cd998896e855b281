PREFIX ?= /usr/local
JOIN ?= ON
JOBS ?= $(shell nproc)
TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/neap-dev
PYTHON := /usr/bin/python3
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
SOURCES = $(shell git ls-files '*.cpp' '*.h')
SCRIPTS = $(shell git grep -lE '^.!/(usr/bin/env |bin/)(ba)?sh' -- ':!*.py' ':!*.cpp' ':!*.md')

.PHONY: all arm64 arm64-for-tests fakecloud demo test unit-test e2e-test lint format references bench bench-tools install dist clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh build
	@test -e build/release/build.ninja || cmake -S . -B build/release -G Ninja --log-level=WARNING -DNEAP_JOIN=$(JOIN)
	@ninja -j $(JOBS) -C build/release
	@ln -sf release/neap build/neap
	@test ! build/release/neap -nt build/release/neap-arm64 || rm -f build/release/neap-arm64

# Cross-builds into build/$1 with the CMake flags $2, and puts the result where build/neap looks for it.
define cross-build
	@scripts/install-packages.sh arm64 $3
	@scripts/arm64-libraries.sh $(TOOLS)/arm64
	@test -e build/$1/build.ninja || cmake -S . -B build/$1 -G Ninja --log-level=WARNING -DNEAP_JOIN=$(JOIN) \
	--toolchain $(CURDIR)/scripts/arm64-toolchain.cmake -DARM64_LIBRARIES=$(TOOLS)/arm64 $2
	@ninja -j $(JOBS) -C build/$1 neap
	@ln -sf ../$1/neap build/release/neap-arm64
endef

arm64: all
	$(call cross-build,arm64)

# The same sources, by the compiler that takes the least time over them.
QUICKLY := -DNEAP_OPTIMISE=-O0 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19 \
	'-DCMAKE_CXX_FLAGS=-w -Xclang -fno-pch-timestamp'
arm64-for-tests: all
	$(call cross-build,arm64-quick,$(QUICKLY),clang)

fakecloud: all
	@scripts/install-packages.sh run fakecloud
	@ninja -j $(JOBS) -C build/release fakecloud-machines
	@ln -sf ../tests/fakecloud/launcher.sh build/fakecloud

demo: all
	@scripts/install-packages.sh run
	@scripts/demo.sh build/neap

test: unit-test e2e-test

# clang builds them in half of the time that g++ takes.
unit-test:
	@scripts/install-packages.sh build clang test
	@test -e build/test/build.ninja || cmake -S . -B build/test -G Ninja --log-level=WARNING -DNEAP_JOIN=$(JOIN) \
	-DNEAP_SANITIZE=ON -DCMAKE_CXX_COMPILER=clang++-19
	ninja -j $(JOBS) -C build/test
	scripts/run-offline.sh ctest --test-dir build/test -j $(JOBS) --output-on-failure

# The tests mostly wait, so more run at once than there are processors. ONLY takes a pytest -k expression.
e2e-test: fakecloud arm64-for-tests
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
	@scripts/bench.sh $(MAKE) bench-tools

bench-tools: dist
	@ninja -j $(JOBS) -C build/release simulate simulated-agents bare-nodes
	@$(AS_ROOT) scripts/make-test-image.sh /var/cache/neap-tests/debian13
	@$(AS_ROOT) scripts/make-test-image.sh /var/cache/neap-tests/debian-testing testing

# ARM64=no leaves Graviton out. On an arm64 machine there is nothing to cross-build.
ARM64 ?= $(if $(filter x86_64,$(shell uname -m)),yes,no)
install: all $(if $(filter yes,$(ARM64)),arm64)
	scripts/install.sh build/release/neap $(DESTDIR)$(PREFIX) $(LINKS)
	rm -f $(DESTDIR)$(PREFIX)/libexec/neap/neap-arm64
	$(if $(filter yes,$(ARM64)),install -D -m 755 build/arm64/neap $(DESTDIR)$(PREFIX)/libexec/neap/neap-arm64)

dist: arm64
	rm -rf build/dist
	scripts/dist.sh build/release/neap build/arm64/neap build/dist

clean:
	rm -rf build
