# A thin front for the CMake presets.
PREFIX ?= /usr/local

.PHONY: all test lint install clean

all:
	@scripts/packages.sh build
	@cmake --preset release --log-level=WARNING >/dev/null
	@cmake --build --preset release

test:
	@scripts/packages.sh build demo test
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test
	@ctest --preset test --parallel $$(nproc)

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build

-include examples/sqlite/demo.mk pagepack/extra.mk
