# A thin front for the CMake presets.
PREFIX ?= /usr/local

.PHONY: all test test-build lint bench install package clean

all:
	@scripts/packages.sh build
	@cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release

test: test-build
	@ctest --preset test --parallel $$(nproc)

test-build:
	@scripts/packages.sh build demo test
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test

# PATHS=src/base checks only those files. The build comes first because it generates some of the headers.
lint: test-build
	@scripts/packages.sh lint
	@/usr/bin/python3 -B scripts/lint.py $(PATHS)

# docs/development.md describes these variables. The report alone goes to standard output.
bench_options = $(if $(WORKLOADS),--workloads="$(WORKLOADS)") $(TRIALS:%=--trials=%) $(JOBS:%=--jobs=%)
two_builds = $(if $(AGAINST),--against="$(AGAINST)") $(DISABLE:%=--disable=%)
bench:
	@$(MAKE) --no-print-directory $(if $(strip $(two_builds)),all,test-build) >&2
	@scripts/packages.sh demo bench >&2
	@/usr/bin/python3 -B bench/$(if $(strip $(two_builds)),against.py $(two_builds),run.py) $(bench_options) $(ONLY)

install: all
	cmake --install build --prefix "$(PREFIX)"

package: all
	@scripts/packages.sh package
	@cpack --config build/CPackConfig.cmake -B build

clean:
	rm -rf build

include examples/sqlite/demo.mk pagepack/extra.mk tests/cpython/cpython.mk
