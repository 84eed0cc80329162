# A thin front for the CMake presets.
PREFIX ?= /usr/local
# The system's Python has the modules that Debian's packages install.
PYTHON ?= $(or $(wildcard /usr/bin/python3),python3)

.PHONY: all test test-quick test-sanitize test-no-engine test-build developer-build lint bench install package portable clean

all:
	@scripts/packages.sh build
	@cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release

test: test-build
	@ctest --preset test --parallel $$(nproc)

test-quick: developer-build
	@ctest --preset quick --parallel $$(nproc)

test-sanitize test-no-engine: test-%:
	@scripts/packages.sh build test slow $(filter sanitize,$*)
	@cmake --preset $* --log-level=WARNING >/dev/null
	@cmake --build --preset $*
	@ctest --preset $* --parallel $$(nproc)

# After this, ctest can run any test.
test-build: developer-build
	@scripts/packages.sh demo slow

developer-build:
	@scripts/packages.sh build test
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test

# PATHS=src/base checks only those files. The build comes first because it generates some of the headers.
lint: developer-build
	@scripts/packages.sh demo lint
	@$(PYTHON) -B scripts/lint.py $(PATHS)

# docs/internals/development.md describes these variables. The report alone goes to standard output.
bench_options = $(if $(WORKLOADS),--workloads="$(WORKLOADS)") $(TRIALS:%=--trials=%) $(JOBS:%=--jobs=%) \
  $(if $(filter no,$(VALGRIND)),--no-valgrind)
two_builds = $(if $(AGAINST),--against="$(AGAINST)") $(DISABLE:%=--disable=%)
bench:
	@$(MAKE) --no-print-directory $(if $(strip $(two_builds)),all,test-build) >&2
	@scripts/packages.sh demo bench isolation turns >&2
	@$(PYTHON) -B bench/$(if $(strip $(two_builds)),against.py $(two_builds),run.py) $(bench_options) $(ONLY)

install: all
	cmake --install build --prefix "$(PREFIX)"

package: all
	@scripts/packages.sh package
	@cpack --config build/CPackConfig.cmake -B build

portable: all
	@scripts/packages.sh portable
	@cmake --build --preset release --target whittle-static
	@$(PYTHON) -B packaging/portable.py build build

clean:
	rm -rf build build-no-engine

include examples/sqlite/demo.mk pagepack/extra.mk tests/cli/actionlint.mk tests/cli/harnesses.mk \
  tests/cli/newer_go.mk tests/cli/random_calls.mk tests/counts/counts.mk tests/fuzz/fuzz.mk tests/gate/gate.mk \
  tests/portable/portable.mk tests/release/release.mk tests/repeats/repeats.mk tests/speed_check/speed_check.mk \
  tests/suites/suites.mk tests/toolchains/toolchains.mk
