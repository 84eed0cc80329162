.PHONY: test-repeats
RUNS ?= 20

# Shows that threads and processes give one count under --schedule turns, and that edits move it by their own size.
test-repeats: all
	@scripts/packages.sh isolation turns
	@$(PYTHON) -B tests/repeats/run.py --runs=$(RUNS) --workloads="$(WORKLOADS)" $(ONLY)
