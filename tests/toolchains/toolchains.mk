# Optional: whittle with other compilers, libraries and tools than Debian 12's. docs/internals/development.md describes these.
DEBIAN_13_ROOT ?= build/debian-13
old_tools = $(CURDIR)/build/old-tools-conda

.PHONY: test-toolchains test-clang test-debian-13 test-old-tools
test-toolchains: test-clang test-debian-13

test-clang: all sqlite-workload
	@scripts/packages.sh clang counts isolation toolchains
	@cmake --preset clang --log-level=WARNING >/dev/null
	@cmake --build --preset clang
	@$(PYTHON) -B tests/toolchains/check_build.py build/clang build

test-debian-13: all
	@scripts/packages.sh debian-root
	@tests/toolchains/debian_13.sh "$(DEBIAN_13_ROOT)"

test-old-tools: all $(old_tools)/bin/git
	@scripts/packages.sh test
	cd tests/cli && OLD_TOOLS="$(old_tools)/bin" $(PYTHON) -B -m unittest test_action test_action_install

# These are the versions of Ubuntu 20.04.
$(old_tools)/bin/git:
	@command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches the old tools." >&2; exit 1; }
	micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$(old_tools)" python=3.8 git=2.25
