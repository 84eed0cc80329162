# Optional: the tests of harnesses and scripts, with current releases. It needs micromamba, to fetch those from conda-forge.
HARNESS_PREFIX ?= $(CURDIR)/build/harnesses-conda
static_benchmark = $(CURDIR)/build/static-benchmark

.PHONY: test-harnesses
test-harnesses: test-build $(HARNESS_PREFIX)/bin/pytest $(static_benchmark)/libbenchmark.a
	cd tests/cli && PATH="$(HARNESS_PREFIX)/bin:$$PATH" WHITTLE_TEST_PREFIX="$(HARNESS_PREFIX)" \
	  WHITTLE_TEST_STATIC_BENCHMARK="$(static_benchmark)" $(PYTHON) -B -m unittest test_go.py test_harness_*.py test_script_functions.py

$(HARNESS_PREFIX)/bin/pytest:
	@command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches the harnesses." >&2; exit 1; }
	micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$(HARNESS_PREFIX)" \
	  benchmark 'catch2>=3' go-nocgo=$(GO_RELEASE) python=3.13 pytest pytest-benchmark

# Neither Debian nor conda-forge ships a static Google Benchmark.
$(static_benchmark)/libbenchmark.a:
	$(PYTHON) -B tests/suites/static_benchmark.py "$(static_benchmark)"
