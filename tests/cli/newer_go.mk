# Optional: the tests of Go, with a newer release than Debian's. It needs micromamba, to fetch that from conda-forge.
GO_RELEASE ?= 1.26
newer_go = $(CURDIR)/build/go-conda-$(GO_RELEASE)
with_newer_go = PATH="$(newer_go)/bin:$$PATH" CGO_ENABLED=1 CC=gcc

.PHONY: test-newer-go
test-newer-go: $(newer_go)/bin/go
	@scripts/packages.sh build test
	@cmake --preset test --log-level=WARNING >/dev/null
	@cmake --build --preset test --target whittle whittle-runtime symbols_test
	$(with_newer_go) go version
	$(with_newer_go) build/tests/unit/symbols/symbols_test --gtest_filter='Symbols.*Go:Symbols.*GoStarts*'
	cd tests/cli && $(with_newer_go) $(PYTHON) -B test_go.py
	cd tests/cli && $(with_newer_go) $(PYTHON) -B test_harness_go.py
	cd tests/cli && $(with_newer_go) $(PYTHON) -B test_compatibility.py -k test_go

$(newer_go)/bin/go:
	@command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches Go $(GO_RELEASE)." >&2; exit 1; }
	micromamba create --quiet --yes --override-channels --channel conda-forge --prefix "$(newer_go)" go-nocgo=$(GO_RELEASE)
